//! One worker, as the program that started it sees it.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::{Adapter, Job, MARK, Reply, VARIABLE};
use crate::CaseResult;
use crate::harness::lock;
use crate::native::report::printable;

/// A running worker. After any error it is of no further use, and dropping it ends it.
pub struct Process {
    child: Child,
    lines: Receiver<String>,
    timeout: Duration,
    /// Whether what it prints is passed on. A deliberate fault's noise is not.
    heard: bool,
    /// A relay has a browser to stop, which it does at the end of its input.
    relayed: bool,
}

impl Process {
    /// Starts a worker, and waits until it has opened its backend. `relay` is the program and
    /// arguments to start in place of this program's own.
    pub fn start(job: &Job, relay: &[OsString], timeout: Duration) -> Result<(Self, Adapter), String> {
        // Linux keeps this path good even if the program is rebuilt during the run.
        let program = if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { env::current_exe() };
        let child = program.map(PathBuf::into_os_string).and_then(|program| {
            let own: Vec<OsString> = env::args_os().skip(1).collect();
            let (program, arguments) = relay.split_first().unwrap_or((&program, &own));
            Command::new(program)
                .args(arguments)
                .env(VARIABLE, serde_json::to_string(job)?)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
        });
        let mut child = child.map_err(|error| format!("cannot start a worker process: {error}"))?;
        let (sender, lines) = mpsc::channel();
        listen(child.stdout.take().expect("it is piped"), sender.clone());
        listen(child.stderr.take().expect("it is piped"), sender);

        let mut process = Self { child, lines, timeout, heard: job.fault.is_none(), relayed: !relay.is_empty() };
        match process.reply(&|_| {})? {
            Reply::Opened(adapter) => Ok((process, adapter?)),
            _ => Err("the worker answered out of turn".into()),
        }
    }

    /// Runs a case. `trying` is told each input that a property reaches.
    pub fn run(&mut self, case: &str, trying: &dyn Fn(u32)) -> Result<CaseResult, String> {
        // If the worker has gone, waiting for its reply says how.
        _ = self.child.stdin.as_mut().map(|input| writeln!(input, "{case}"));
        self.result(trying)
    }

    /// Has it destroy its devices, and says how that went.
    pub fn close(mut self) -> Result<CaseResult, String> {
        self.run("", &|_| {})
    }

    fn result(&mut self, trying: &dyn Fn(u32)) -> Result<CaseResult, String> {
        match self.reply(trying)? {
            Reply::Finished(result) => Ok(*result),
            _ => Err("the worker answered out of turn".into()),
        }
    }

    fn reply(&mut self, trying: &dyn Fn(u32)) -> Result<Reply, String> {
        const POLL: Duration = Duration::from_millis(100);
        const LAST_LINES: usize = 12;

        let (mut since, mut input, mut printed) = (Instant::now(), None, VecDeque::new());
        let mut ended = None;
        let what = loop {
            match self.lines.recv_timeout(POLL) {
                Ok(line) => match line.split_once(MARK).and_then(|(_, json)| serde_json::from_str(json).ok()) {
                    Some(Reply::Trying(number)) => {
                        (since, input) = (Instant::now(), Some(number));
                        trying(number);
                    }
                    Some(reply) => return Ok(reply),
                    None => {
                        if self.heard {
                            pass_on(&line);
                        }
                        printed.push_back(line);
                        printed.drain(..printed.len().saturating_sub(LAST_LINES));
                    }
                },
                Err(silence) => {
                    // Its last lines may still be on their way, and a process that it started may
                    // keep the pipes open for good.
                    let closed = silence == RecvTimeoutError::Disconnected;
                    ended = ended.or_else(|| Some((self.child.try_wait().ok()??, Instant::now())));
                    match ended {
                        Some((status, when)) if closed || when.elapsed() > 50 * POLL => {
                            break format!("crashed ({status})");
                        }
                        None if closed => thread::sleep(POLL / 10),
                        _ => {}
                    }
                }
            }
            if ended.is_none() && since.elapsed() > self.timeout {
                break format!("hung, and was stopped after {} s", self.timeout.as_secs());
            }
        };
        let input = input.map(|number| format!(" on input {number}")).unwrap_or_default();
        let printed: String = printed.iter().flat_map(|line| ["\n", line]).collect();
        Err(format!("the process {what}{input}{printed}"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.relayed {
            _ = self.child.kill();
        }
        // Waiting closes its input first.
        _ = self.child.wait();
    }
}

/// Shows a line that a worker printed, unless it has been shown. Drivers repeat theirs for every device.
fn pass_on(line: &str) {
    static SHOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if lock(&SHOWN).insert(line.into()) {
        eprintln!("{}", printable(line));
    }
}

fn listen(pipe: impl Read + Send + 'static, sender: Sender<String>) {
    thread::spawn(move || {
        let mut lines = BufReader::new(pipe).split(b'\n').map_while(Result::ok);
        lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).trim_end().into()))
    });
}

//! Runs a contender in a process of its own, so that its crash or hang costs no other contender's results.
//!
//! The worker is this same program. Requests and replies are lines of JSON.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

use crate::contender::Contender;
use crate::session::{Request, Serve, Session, Turn};

/// Marks a reply, since drivers and layers print to standard output too.
const REPLY: &str = "bench-reply ";

type Reply = Result<Option<Turn>, String>;

/// The worker's side: answers requests until standard input closes.
pub fn serve(contender: Contender, adapter: &str) -> Result<()> {
    let mut session = Session::new(contender, adapter);
    for line in std::io::stdin().lines() {
        let reply: Reply = session.serve(&serde_json::from_str(&line?)?).map_err(|error| format!("{error:#}"));
        println!("{REPLY}{}", serde_json::to_string(&reply)?);
    }
    Ok(())
}

/// A running worker, which ends when this is dropped.
pub struct Worker {
    child: Child,
    requests: ChildStdin,
    replies: Receiver<String>,
    timeout: Duration,
}

impl Worker {
    /// Starts a worker that has `timeout` for each request.
    pub fn spawn(contender: Contender, adapter: &str, timeout: Duration) -> Result<Self> {
        let mut child = Command::new(std::env::current_exe()?)
            .args([format!("--worker={contender}"), format!("--adapter={adapter}")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start a worker process")?;
        let (requests, output) = child.stdin.take().zip(child.stdout.take()).context("the worker has no pipes")?;
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                match line.split_once(REPLY) {
                    Some((_, reply)) => drop(sender.send(reply.to_owned())),
                    None => eprintln!("{contender}: {line}"),
                }
            }
        });
        Ok(Self { child, requests, replies, timeout })
    }
}

impl Serve for Worker {
    fn serve(&mut self, request: &Request) -> Result<Option<Turn>> {
        // A write fails only when the worker has ended, which the missing reply reports with its status.
        let _ = writeln!(self.requests, "{}", serde_json::to_string(request)?);
        match self.replies.recv_timeout(self.timeout) {
            Ok(reply) => serde_json::from_str::<Reply>(&reply)?.map_err(|message| anyhow!(message)),
            Err(RecvTimeoutError::Timeout) => bail!("no answer in {:?}. --timeout allows more.", self.timeout),
            Err(RecvTimeoutError::Disconnected) => bail!("its process ended with {}", self.child.wait()?),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

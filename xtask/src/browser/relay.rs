//! A worker of the conformance suite whose work is done by a page in Chromium.
//!
//! The page asks for its job and for each line of this process's input, and posts its output. This
//! process fails when the page does, and stops the browser at the end of its input.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc;
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use tiny_http::{Request, Response};

use super::chromium;
use super::server::{Server, accept, refuse};

/// The hidden command that the suite starts for each worker. Its argument is the site's folder.
pub const RELAY_COMMAND: &str = "relay-to-browser";

pub fn relay(args: &[OsString]) -> Result<()> {
    let job = env::var("RHI_CONFORMANCE_WORKER").context("only the conformance suite runs this command")?;
    let server = Server::start(Path::new(args.first().context("there is no site to serve")?))?;
    let url = server.url();

    let (end, ending) = mpsc::channel();
    let (ask, asked) = mpsc::channel::<Request>();
    let (offer, offered) = mpsc::channel();
    let input_ended = end.clone();
    thread::spawn(move || {
        _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| offer.send(line));
        input_ended.send(Ok(()))
    });
    thread::spawn(move || {
        asked.iter().zip(offered).for_each(|(request, line)| _ = request.respond(Response::from_string(line)));
    });
    thread::spawn(move || {
        server.run(|path, request| match path {
            "job" => _ = request.respond(Response::from_string(&job)),
            "input" => _ = ask.send(request),
            "output" => accept(request, |line| _ = io::stdout().write_all(&line)),
            "failed" => accept(request, |text| _ = end.send(Err(anyhow!("{}", String::from_utf8_lossy(&text))))),
            _ => refuse(request),
        });
    });
    chromium::show(&url, &ending)
}

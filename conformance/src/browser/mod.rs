//! The suite as a worker in a browser's page, behind the relay of `cargo xtask conformance --browser`.
//!
//! wasm cannot unwind. A panic is reported to the relay, which ends as a crashed worker does.

use std::process::ExitCode;

use wasm_bindgen::prelude::*;

use crate::Candidate;
use crate::worker::{Job, Reply, work};

#[wasm_bindgen(module = "/src/browser/relay.js")]
extern "C" {
    async fn receive(path: &str) -> JsValue;
    /// Waits until the page has run the tasks that are queued now.
    pub async fn queued_tasks();
    fn post(path: &str, text: &str);
}

/// The `main` of the suite in a browser. It returns at once, and the page then runs the cases that
/// its server names.
pub fn run_program(candidates: Vec<Candidate>) -> ExitCode {
    std::panic::set_hook(Box::new(|info| post("failed", &info.to_string())));
    wasm_bindgen_futures::spawn_local(async move {
        if let Err(problem) = serve(&candidates).await {
            send(&Reply::Opened(Err(problem)));
        }
    });
    ExitCode::SUCCESS
}

async fn serve(candidates: &[Candidate]) -> Result<(), String> {
    let text = async |path: &str| receive(path).await.as_string().unwrap_or_default();
    let (job, candidate) = Job::parse(&text("job").await, candidates)?;
    work(candidate, job.settings, async || text("input").await, send).await
}

fn send(reply: &Reply) {
    post("output", &reply.line());
}

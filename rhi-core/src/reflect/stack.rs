//! Room on the stack for shader compilers.
//!
//! naga recurses, and in a debug build takes 46 KiB for each level of statements and 23 KiB for
//! each level of an expression. A 2 MiB thread would overflow on an `else if` chain of 45.

use crate::Result;

/// Runs `compile` on a stack that fits any shader within the [limits](super::limits), whatever is
/// left of the caller's. Every call that hands a shader's IR to naga or a driver goes through here.
///
/// A compiler that panics gives an error about `subject`.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn on_compiler_stack<T: Send>(
    subject: impl std::fmt::Display,
    compile: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use crate::error::error;

    let (mut compile, mut outcome) = (Some(compile), None);
    threads::run(&mut || outcome = compile.take().map(|compile| catch_unwind(AssertUnwindSafe(compile)))).map_err(|cause| {
        error!(OutOfMemory, subject, "no thread could be started to compile it: {cause}."; "Free memory or threads.")
    })?;
    outcome.expect("the job has run").unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(error!(InvalidShader, subject,
            "the shader compiler failed on it: {}.", cause.unwrap_or("it panicked");
            "Look for extreme sizes or indices in the shader, and report this if there are none."))
    })
}

/// One thread for each caller at a time, kept for a moment since shaders come in bursts.
#[cfg(not(target_family = "wasm"))]
mod threads {
    use std::sync::mpsc::{Sender, SyncSender, channel, sync_channel};
    use std::time::Duration;

    use parking_lot::Mutex;

    // A debug build at the limits fits in half of this. Only the pages that are touched take memory.
    const STACK_BYTES: usize = 64 << 20;
    const KEPT_FOR: Duration = Duration::from_secs(1);

    /// The work, and a sender that is dropped once it has returned.
    type Job = (&'static mut (dyn FnMut() + Send), Sender<()>);

    static IDLE: Mutex<Vec<SyncSender<Job>>> = Mutex::new(Vec::new());

    /// Calls `work` once on a large stack, and waits for it.
    pub fn run(work: &mut (dyn FnMut() + Send)) -> std::io::Result<()> {
        // SAFETY: only the lifetime changes. This function returns either with the job still in its
        // own hands, or after the thread that took it has finished the call and dropped `done`.
        let work = unsafe { std::mem::transmute::<&mut (dyn FnMut() + Send), &'static mut (dyn FnMut() + Send)>(work) };
        let (done, finished) = channel();
        let mut job = (work, done);
        let thread = loop {
            let idle = IDLE.lock().pop();
            let thread = idle.map_or_else(start, Ok)?;
            // The channel holds nothing, so a thread that has ended gives the job back.
            match thread.send(job) {
                Ok(()) => break thread,
                Err(refused) => job = refused.0,
            }
        };
        _ = finished.recv();
        IDLE.lock().push(thread);
        Ok(())
    }

    fn start() -> std::io::Result<SyncSender<Job>> {
        let (sender, jobs) = sync_channel::<Job>(0);
        let serve = move || {
            while let Ok((work, done)) = jobs.recv_timeout(KEPT_FOR) {
                work();
                drop(done);
            }
        };
        std::thread::Builder::new().name("shader compiler".into()).stack_size(STACK_BYTES).spawn(serve)?;
        Ok(sender)
    }
}

/// A browser starts no threads, and a wasm program has 1 MiB of stack unless it is linked with more.
/// So the compiler borrows a stack from the heap, which is kept for the next shader.
#[cfg(target_family = "wasm")]
pub(crate) fn on_compiler_stack<T>(subject: impl std::fmt::Display, compile: impl FnOnce() -> Result<T>) -> Result<T> {
    use std::cell::RefCell;

    use crate::error::error;

    // Frames are smaller than native ones, since scalars are on the engine's own stack.
    const STACK_BYTES: usize = 32 << 20;

    thread_local! {
        static STACK: RefCell<Vec<u128>> = const { RefCell::new(Vec::new()) };
    }
    STACK.with(|stack| {
        // A nested call is on it already.
        let Ok(mut stack) = stack.try_borrow_mut() else { return compile() };
        stack.try_reserve_exact(STACK_BYTES / size_of::<u128>()).map_err(
            |_| error!(OutOfMemory, subject, "there is no memory for the compiler's stack."; "Free some memory."),
        )?;
        // SAFETY: the capacity is that many bytes, aligned to 16, and nothing else uses it while it
        // is borrowed. A panic does not unwind on wasm.
        unsafe { psm::on_stack(stack.as_mut_ptr().cast(), STACK_BYTES, compile) }
    })
}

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

    let outcome = large::run(|| catch_unwind(AssertUnwindSafe(compile))).map_err(
        |cause| error!(OutOfMemory, subject, "there is no stack to compile it on: {cause}."; "Free some memory."),
    )?;
    outcome.unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(error!(InvalidShader, subject,
            "the shader compiler failed on it: {}.", cause.unwrap_or("it panicked");
            "Look for extreme sizes or indices in the shader, and report this if there are none."))
    })
}

/// A debug build at the limits fits in half of this. Only the pages that are touched take memory.
#[cfg(not(target_family = "wasm"))]
const STACK_BYTES: usize = 64 << 20;

/// The caller's own thread switches stacks. Waking another would cost more than parsing a small shader.
#[cfg(all(unix, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod large {
    use corosensei::stack::DefaultStack;
    use parking_lot::Mutex;

    /// Each keeps the pages that it has touched, so few are kept.
    const MOST_IDLE: usize = 2;

    static IDLE: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

    pub fn run<T>(work: impl FnOnce() -> T) -> std::io::Result<T> {
        let idle = IDLE.lock().pop();
        let mut stack = idle.map_or_else(|| DefaultStack::new(super::STACK_BYTES), Ok)?;
        let value = corosensei::on_stack(&mut stack, work);
        let mut idle = IDLE.lock();
        if idle.len() < MOST_IDLE {
            idle.push(stack);
        }
        Ok(value)
    }
}

#[cfg(not(any(target_family = "wasm", all(unix, any(target_arch = "x86_64", target_arch = "aarch64")))))]
mod large {
    pub fn run<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
        let builder = std::thread::Builder::new().name("shader compiler".into()).stack_size(super::STACK_BYTES);
        let outcome = std::thread::scope(|scope| builder.spawn_scoped(scope, work).map(|thread| thread.join()))?;
        Ok(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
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

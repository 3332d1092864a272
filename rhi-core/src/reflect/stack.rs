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
    use crate::error::error;

    // A debug build at the limits fits in half of this. Only the pages that are touched take memory.
    const STACK_BYTES: usize = 64 << 20;

    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("shader compiler".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, compile).map_err(|cause| {
            error!(OutOfMemory, subject, "no thread could be started to compile it: {cause}."; "Free memory or threads.")
        })?;
        thread.join().unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(error!(InvalidShader, subject,
                "the shader compiler failed on it: {}.", cause.unwrap_or("it panicked");
                "Look for extreme sizes or indices in the shader, and report this if there are none."))
        })
    })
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

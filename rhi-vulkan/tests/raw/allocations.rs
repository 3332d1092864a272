//! Counts one thread's heap allocations. The driver's own do not pass through here.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static MADE: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        MADE.set(MADE.get() + 1);
        System.alloc(layout)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        System.dealloc(pointer, layout);
    }
}

/// How many allocations `work` makes.
pub fn count(work: impl FnOnce()) -> usize {
    let before = MADE.get();
    work();
    MADE.get() - before
}

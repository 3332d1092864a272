//! What packing asks of the heap.

use std::alloc::{GlobalAlloc, System};
use std::cell::Cell;

use rhi_core::pack::{Block, Layout, Member, Rules, Type};

thread_local!(static BYTES: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: std::alloc::Layout) -> *mut u8 {
        BYTES.set(BYTES.get() + layout.size());
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: std::alloc::Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn bytes_allocated(work: impl FnOnce()) -> usize {
    let before = BYTES.get();
    work();
    BYTES.get() - before
}

fn scene(len: u32) -> Layout {
    let members = [Member::new("model", Type::MAT4X4F), Member::new("normals", Type::MAT3X3F.array(len).unwrap())];
    Layout::new(&Type::structure("Scene", members).unwrap(), Rules::WgslUniform).unwrap()
}

#[test]
fn setting_a_field_allocates_nothing() {
    let mut block = Block::new("scene", &scene(2)).unwrap();
    let field = block.layout().field("normals[0]").unwrap();
    let bytes = bytes_allocated(|| {
        block.set("model", [[1.0; 4]; 4]).unwrap().set("normals[1]", [1.0; 9]).unwrap();
        block.set(&field, glam::Mat3::IDENTITY).unwrap();
    });
    assert_eq!(bytes, 0);
}

#[test]
fn a_million_elements_cost_no_more_to_describe_than_two() {
    drop(scene(1));
    let [two, million] = [2, 1_000_000].map(|len| bytes_allocated(|| drop(scene(len))));
    assert!(two > 0 && million == two, "{two} and {million}");
}

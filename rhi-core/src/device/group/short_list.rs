//! A list that is on the stack while it is short.

use std::mem::MaybeUninit;

const INLINE: usize = 8;

/// Unlike a `SmallVec` it has no destructor of its own, so what its items borrow may be dropped
/// first. That lets a temporary be bound: `.bind("samp", &device.sampler(&desc)?).build()`.
pub(super) struct ShortList<T: Copy> {
    len: usize,
    /// The first `len` are the items, while there are no more than fit.
    inline: [MaybeUninit<T>; INLINE],
    /// The items, once there are more.
    spilled: Vec<MaybeUninit<T>>,
}

impl<T: Copy> ShortList<T> {
    #[inline]
    pub fn new() -> Self {
        Self { len: 0, inline: [const { MaybeUninit::uninit() }; INLINE], spilled: Vec::new() }
    }

    /// Whether one more item would stay on the stack.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.len < INLINE
    }

    /// The item is written straight to its place. A copy by way of the stack would stall on the stores before it.
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        let place = if self.has_room() { &mut self.inline[self.len] } else { self.spill() };
        place.write(item);
        self.len += 1;
    }

    #[cold]
    fn spill(&mut self) -> &mut MaybeUninit<T> {
        if self.len == INLINE {
            self.spilled = self.inline.to_vec();
        }
        self.spilled.push(MaybeUninit::uninit());
        &mut self.spilled[self.len]
    }

    /// Inserts `item` at `position`, which is at most the length.
    #[inline(never)]
    pub fn insert(&mut self, position: usize, item: T) {
        self.push(item);
        let items = self.inline.get_mut(..self.len).unwrap_or(&mut self.spilled);
        items.copy_within(position..items.len() - 1, position + 1);
        items[position].write(item);
    }
}

impl<T: Copy> std::ops::Deref for ShortList<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let items = self.inline.get(..self.len).unwrap_or(&self.spilled);
        // SAFETY: `push` has written each of them.
        unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), items.len()) }
    }
}

#[test]
fn it_keeps_its_order_as_it_spills() {
    let (mut list, mut model) = (ShortList::new(), Vec::new());
    for item in 0..20 {
        list.insert(item / 2, item);
        model.insert(item / 2, item);
        assert_eq!(*list, *model);
    }
}

//! A list that is on the stack while it is short.

use std::mem::MaybeUninit;

const INLINE: usize = 8;

/// Unlike a `SmallVec` it has no destructor of its own, so what its items borrow may be dropped
/// first. That lets a temporary be bound: `.bind("samp", &device.sampler(&desc)?).build()`.
pub(super) struct ShortList<T: Copy> {
    len: usize,
    /// The first `len` are the items, while there are no more than fit.
    inline: [MaybeUninit<T>; INLINE],
    spilled: Vec<T>,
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

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        let Some(place) = self.inline.get_mut(self.len) else { return self.insert(self.len, item) };
        place.write(item);
        self.len += 1;
    }

    /// Inserts `item` at `position`, which is at most the length.
    #[inline(never)]
    pub fn insert(&mut self, position: usize, item: T) {
        if self.len < INLINE {
            self.inline.copy_within(position..self.len, position + 1);
            self.inline[position].write(item);
        } else {
            if self.len == INLINE {
                self.spilled = self.to_vec();
            }
            self.spilled.insert(position, item);
        }
        self.len += 1;
    }
}

impl<T: Copy> std::ops::Deref for ShortList<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self.inline.get(..self.len) {
            // SAFETY: `push` and `insert` have written the first `len` items.
            Some(items) => unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), items.len()) },
            None => &self.spilled,
        }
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

//! Frees each object once nothing can use it, at no cost to the commands that use it.
//!
//! An encoder takes a rising [`Ticket`] when it opens, and gives it back when its work completes or
//! it is dropped. When the last [`Shared`] of an object goes, the object is buried with the number
//! of the next ticket, and freed once every earlier ticket is back. So whatever an encoder was shown
//! stays valid, on the CPU and the GPU, for as long as its ticket is out, without a reference count.

use std::collections::VecDeque;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering, fence};

use smallvec::SmallVec;

use super::gpu::Gpu;
use crate::brief_lock::BriefLock;

/// An object that owns native handles.
pub(crate) trait Release: Sized + Send + Sync + 'static {
    /// Destroys the handles.
    ///
    /// # Safety
    /// `gpu` made them, nothing uses them, and `self` is only dropped afterwards.
    unsafe fn release(&mut self, gpu: &Gpu);

    /// Where the memory of freed ones waits for new ones, if they come and go by the thousand.
    #[inline]
    fn spares(_: &Gpu) -> Option<&Spares<Self>> {
        None
    }
}

/// Memory for objects of one type. Through the allocator, churn would scatter them among the driver's.
pub(crate) struct Spares<T>(BriefLock<Vec<Room<T>>>);

/// Memory for one object.
pub(crate) struct Room<T>(Box<MaybeUninit<Node<T>>>);

impl<T> Spares<T> {
    const MOST: usize = 1 << 14;
    const BATCH: usize = 32;

    /// Takes from `at_hand`, which is refilled a batch at a time. New ones then lie side by side.
    #[inline]
    pub fn take(&self, at_hand: &mut Vec<Room<T>>) -> Room<T> {
        if let [.., next, _] = &at_hand[..] {
            crate::prefetch::prefetch(next.0.as_ptr().addr(), size_of::<Node<T>>().div_ceil(64) + 1);
        }
        at_hand.pop().unwrap_or_else(|| self.refill(at_hand))
    }

    #[cold]
    fn refill(&self, at_hand: &mut Vec<Room<T>>) -> Room<T> {
        let mut spares = self.0.lock();
        let kept = spares.len().saturating_sub(Self::BATCH);
        at_hand.extend(spares.drain(kept..));
        drop(spares);
        at_hand.resize_with(Self::BATCH, || Room(Box::new_uninit()));
        // They are used in the order that they came, which the processor's prefetcher can follow.
        at_hand.reverse();
        at_hand.pop().expect("it holds a batch")
    }
}

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(BriefLock::default())
    }
}

// The value comes first, so that its hot fields start the allocation.
#[repr(C)]
struct Node<T> {
    value: T,
    count: AtomicUsize,
    gpu: ManuallyDrop<Arc<Gpu>>,
}

/// An `Arc` whose value outlives the last reference until the tickets then out are back.
pub(crate) struct Shared<T: Release>(NonNull<Node<T>>);

// SAFETY: like `Arc`, it shares and drops a `T` that is `Send + Sync`.
unsafe impl<T: Release> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T: Release> Sync for Shared<T> {}

impl<T: Release> Shared<T> {
    /// `gpu` made every handle in `value`.
    pub fn new(gpu: &Arc<Gpu>, value: T) -> Self {
        let node = Node { value, count: AtomicUsize::new(1), gpu: ManuallyDrop::new(gpu.clone()) };
        Self(NonNull::from(Box::leak(Box::new(node))))
    }

    /// The address of the value, which no other object has while this one lives.
    #[inline]
    pub fn address(&self) -> usize {
        self.0.addr().get()
    }

    /// Starts loading the value and its count.
    #[inline]
    pub fn prefetch(&self) {
        crate::prefetch::prefetch(self.0.addr().get(), size_of::<Node<T>>().div_ceil(64) + 1);
    }

    pub fn is_unique(&self) -> bool {
        self.count().load(Ordering::Acquire) == 1
    }

    #[inline]
    fn count(&self) -> &AtomicUsize {
        // SAFETY: the node lives while any `Shared` does.
        unsafe { &(*self.0.as_ptr()).count }
    }

    #[inline]
    fn add_references(&self, references: usize) {
        // Leaked clones must not wrap the count round to a free.
        if self.count().fetch_add(references, Ordering::Relaxed) > isize::MAX as usize {
            std::process::abort();
        }
    }

    /// # Safety
    /// The caller has that many references, and does not use `self` again.
    #[inline]
    unsafe fn give_up(&self, references: usize) {
        if self.count().fetch_sub(references, Ordering::Release) == references {
            // SAFETY: those were the last.
            unsafe { self.bury() }
        }
    }

    /// # Safety
    /// No reference is left.
    #[inline(never)]
    unsafe fn bury(&self) {
        fence(Ordering::Acquire);
        // SAFETY: the caller's promise, and references made under a ticket see only `value`.
        let gpu = unsafe { ManuallyDrop::take(&mut (*self.0.as_ptr()).gpu) };
        gpu.bury(Grave { node: self.0.cast(), free: free::<T> });
    }

    /// A reference that does not borrow `self`.
    ///
    /// # Safety
    /// A ticket of the object's device is out now, and stays out for all of `'t`.
    #[inline]
    pub unsafe fn under_ticket<'t>(&self) -> &'t T {
        // SAFETY: a node buried from now on is not freed before that ticket is back.
        unsafe { &(*self.0.as_ptr()).value }
    }
}

impl<T: Release> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the node lives while any `Shared` does.
        unsafe { &(*self.0.as_ptr()).value }
    }
}

impl<T: Release> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Release> Eq for Shared<T> {}

impl<T: Release> Clone for Shared<T> {
    #[inline]
    fn clone(&self) -> Self {
        self.add_references(1);
        Self(self.0)
    }
}

impl<T: Release> Drop for Shared<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: it is one reference, and is not used again.
        unsafe { self.give_up(1) }
    }
}

/// References that were counted in advance, so that handing one out needs no atomic operation.
pub(crate) struct Stock<T: Release> {
    shared: ManuallyDrop<Shared<T>>,
    /// How many references it has. Never 0.
    left: u32,
}

impl<T: Release> Stock<T> {
    const BATCH: u32 = 1 << 12;

    /// Makes a large value where it stays, and lets `fill` complete it with handles that `gpu` makes.
    #[inline]
    pub fn build(
        gpu: &Arc<Gpu>,
        Room(room): Room<T>,
        empty: impl FnOnce() -> T,
        fill: impl FnOnce(&mut T) -> crate::Result<()>,
    ) -> crate::Result<Self> {
        let gpu = ManuallyDrop::new(gpu.clone());
        let node = Box::write(room, Node { value: empty(), count: AtomicUsize::new(Self::BATCH as usize), gpu });
        let stock = Self { shared: ManuallyDrop::new(Shared(NonNull::from(Box::leak(node)))), left: Self::BATCH };
        // SAFETY: nothing else refers to the new node.
        fill(unsafe { &mut (*stock.shared.0.as_ptr()).value }).map(|()| stock)
    }

    #[inline]
    pub fn take(&mut self) -> Shared<T> {
        if self.left == 1 {
            self.shared.add_references(Self::BATCH as usize);
            self.left += Self::BATCH;
        }
        self.left -= 1;
        Shared(self.shared.0)
    }
}

impl<T: Release> Deref for Stock<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.shared
    }
}

impl<T: Release> Drop for Stock<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: it has that many references, and `shared` is not used or dropped again.
        unsafe { self.shared.give_up(self.left as usize) }
    }
}

/// # Safety
/// `node` is a leaked `Box<Node<T>>` that nothing refers to, and `gpu` made its handles.
unsafe fn free<T: Release>(node: NonNull<()>, gpu: &Gpu) {
    // SAFETY: the caller's promise. The node's other fields need no drop.
    let room = unsafe {
        let value = &raw mut (*node.cast::<Node<T>>().as_ptr()).value;
        (*value).release(gpu);
        value.drop_in_place();
        Box::from_raw(node.cast::<MaybeUninit<Node<T>>>().as_ptr())
    };
    if let Some(mut spares) = T::spares(gpu).map(|spares| spares.0.lock())
        && spares.len() < Spares::<T>::MOST
    {
        spares.push(Room(room));
    }
}

struct Grave {
    node: NonNull<()>,
    free: unsafe fn(NonNull<()>, &Gpu),
}

// SAFETY: the node's value is `Send`.
unsafe impl Send for Grave {}

#[derive(Default)]
pub(crate) struct Graveyard {
    next_ticket: u64,
    /// The tickets that are out, in rising order.
    out: VecDeque<u64>,
    /// Each with the first ticket that cannot have seen it, in rising order.
    graves: VecDeque<(u64, Grave)>,
}

impl Graveyard {
    pub fn tickets_out(&self) -> usize {
        self.out.len()
    }

    pub fn buried(&self) -> usize {
        self.graves.len()
    }
}

impl Gpu {
    fn bury(&self, grave: Grave) {
        // An encoder that was shown the object took its ticket before that reference went.
        if self.has_tickets_out.load(Ordering::Acquire) {
            let mut graveyard = self.graveyard.lock();
            if !graveyard.out.is_empty() {
                let first_unaware = graveyard.next_ticket;
                return graveyard.graves.push_back((first_unaware, grave));
            }
        }
        // SAFETY: no reference is left, and no encoder that has seen it is recording or running.
        unsafe { (grave.free)(grave.node, self) };
    }
}

/// Keeps alive every object that is alive at any time while it is.
pub(crate) struct Ticket {
    number: u64,
    gpu: Arc<Gpu>,
}

impl Ticket {
    pub fn new(gpu: &Arc<Gpu>) -> Self {
        let mut graveyard = gpu.graveyard.lock();
        let number = graveyard.next_ticket;
        graveyard.next_ticket += 1;
        graveyard.out.push_back(number);
        gpu.has_tickets_out.store(true, Ordering::Release);
        Self { number, gpu: gpu.clone() }
    }

    /// Another ticket that keeps alive all that this one does.
    pub fn twin(&self) -> Self {
        let mut graveyard = self.gpu.graveyard.lock();
        let position = graveyard.out.partition_point(|&number| number < self.number);
        graveyard.out.insert(position, self.number);
        Self { number: self.number, gpu: self.gpu.clone() }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut graveyard = self.gpu.graveyard.lock();
        let position = graveyard.out.partition_point(|&number| number < self.number);
        graveyard.out.remove(position);
        self.gpu.has_tickets_out.store(!graveyard.out.is_empty(), Ordering::Release);
        let oldest = graveyard.out.front().copied().unwrap_or(u64::MAX);
        let ripe = graveyard.graves.partition_point(|(first_unaware, _)| *first_unaware <= oldest);
        let ripe: SmallVec<[_; 16]> = graveyard.graves.drain(..ripe).collect();
        // Freeing a group can bury its resources, which takes the lock again.
        drop(graveyard);
        for (_, grave) in ripe {
            // SAFETY: every ticket that was out when its last reference went is back.
            unsafe { (grave.free)(grave.node, &self.gpu) };
        }
    }
}

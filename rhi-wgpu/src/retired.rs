//! Bind groups that wait to be freed.
//!
//! Most of the cost of one of wgpu's groups is its half dozen allocations. Freed by the thousand, as
//! when a frame completes, those go cold and scatter the heap. So each is freed just before the next
//! group is made, which then gets the same memory back at once.

use std::collections::VecDeque;

use rhi_core::backend::{BriefLock, RawGroup};

use crate::group::handle;

/// Past this many, the oldest is freed.
const MOST: usize = 1 << 14;
/// The submissions for which a group waits, if no new one is made in its place.
const PATIENCE: u64 = 32;

#[derive(Default)]
pub(crate) struct Retired(BriefLock<State>);

#[derive(Default)]
struct State {
    /// The oldest first, each with the value of `serial` when it came.
    groups: VecDeque<(RawGroup, u64)>,
    serial: u64,
}

impl Retired {
    /// # Safety
    /// This backend made the handle, and it is not used again.
    #[inline]
    pub unsafe fn add(&self, group: RawGroup) {
        group.prefetch::<{ handle::BYTES }>();
        self.free(|State { groups, serial }| {
            groups.push_back((group, *serial));
            if groups.len() > MOST { groups.pop_front() } else { None }
        });
    }

    /// Frees the newest, if there is any. Returns whether there was.
    #[inline]
    pub fn free_one(&self) -> bool {
        self.free(|State { groups, .. }| {
            let newest = groups.pop_back();
            groups.back().inspect(|(next, _)| next.prefetch::<{ handle::BYTES }>());
            newest
        })
    }

    /// Frees them all, so that none keeps another object alive.
    pub fn clear(&self) {
        while self.free_one() {}
    }

    /// Notes a submission, and frees those that have waited too long.
    pub fn age(&self, serial: u64) {
        while self.free(|state| {
            state.serial = serial;
            state.groups.front().filter(|(_, since)| since + PATIENCE < serial)?;
            state.groups.pop_front()
        }) {}
    }

    /// Frees the group that `remove` takes from the list, if it takes one.
    #[inline]
    fn free(&self, remove: impl FnOnce(&mut State) -> Option<(RawGroup, u64)>) -> bool {
        let removed = remove(&mut self.0.lock());
        // SAFETY: `add` took the handle over, and it has left the list.
        removed.map(|(group, _)| drop(unsafe { handle::take(group) })).is_some()
    }
}

impl Drop for Retired {
    fn drop(&mut self) {
        self.clear();
    }
}

#[cfg(all(test, not(target_family = "wasm")))]
mod tests {
    use std::sync::{Arc, Weak};

    use super::*;

    /// Retires `count` new groups, and gives a function that says which of them are still alive.
    fn retire(retired: &Retired, count: usize) -> impl Fn() -> Vec<usize> + use<> {
        let backend = crate::backend(&rhi_core::Options::default()).unwrap();
        let gpu: &crate::device::Gpu = (&*backend as &dyn std::any::Any).downcast_ref().unwrap();
        let device = &gpu.context.device;
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &[] });
        let watch = |_| {
            let group =
                device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &[] });
            let weak = Arc::downgrade(&group.as_core().unwrap());
            // SAFETY: the handle is new.
            unsafe { retired.add(handle::new(group).unwrap()) };
            weak
        };
        let groups: Vec<Weak<_>> = (0..count).map(watch).collect();
        move || (0..count).filter(|&index| groups[index].strong_count() != 0).collect()
    }

    #[test]
    fn the_newest_makes_way_for_a_new_group_and_none_outwaits_its_submissions() {
        let retired = Retired::default();
        retired.age(5);
        let alive = retire(&retired, 3);
        assert!(retired.free_one());
        retired.age(5 + PATIENCE);
        assert_eq!(alive(), [0, 1]);
        retired.age(6 + PATIENCE);
        assert_eq!((alive(), retired.free_one()), (vec![], false));
    }

    #[test]
    fn the_oldest_go_once_there_are_too_many_and_the_rest_with_the_device() {
        let retired = Retired::default();
        let alive = retire(&retired, MOST + 2);
        assert_eq!(alive(), Vec::from_iter(2..MOST + 2));
        drop(retired);
        assert_eq!(alive(), [0; 0]);
    }
}

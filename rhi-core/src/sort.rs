//! One sort for every list that is ordered while a shader or pipeline is made.
//!
//! The standard sorts are compiled anew for each type of item and key, at about 9 KB a time.

/// Sorts `items` by `rank`, and keeps those of equal rank in their order.
pub(crate) fn sort_by_rank<T>(items: &mut [T], rank: impl Fn(&T) -> [u64; 2]) {
    if items.is_sorted_by_key(&rank) {
        return;
    }
    for (first, second) in swaps(items.len(), &|index| rank(&items[index])).into_iter().enumerate() {
        items.swap(first, second);
    }
}

/// For each place in turn, the place to swap it with.
fn swaps(len: usize, rank: &dyn Fn(usize) -> [u64; 2]) -> Vec<usize> {
    let mut order: Vec<_> = (0..len).map(|index| (rank(index), index)).collect();
    order.sort_unstable();
    let mut swaps: Vec<usize> = Vec::with_capacity(len);
    for (place, (_, mut from)) in order.into_iter().enumerate() {
        // An item that stood in a settled place has been swapped onwards. No place is passed twice.
        while from < place {
            from = swaps[from];
        }
        swaps.push(from);
    }
    swaps
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn it_agrees_with_the_standard_stable_sort(ranks: Vec<(u8, bool)>) {
            let mut ours: Vec<_> = ranks.iter().map(|&(a, b)| [u64::from(a % 8), b.into()]).zip(0..).collect();
            let mut standard = ours.clone();
            super::sort_by_rank(&mut ours, |item| item.0);
            standard.sort_by_key(|item| item.0);
            prop_assert_eq!(ours, standard);
        }
    }
}

//! The cases, one file for each topic.
//!
//! A file has a `pub fn cases(group: &mut Group)` that lists its own, with [`add!`] for functions
//! and [`Group::each`] for the rows of a table. Its name goes in the list below.

use crate::{Case, Group};

macro_rules! topics {
    ($($topic:ident),+ $(,)?) => {
        /// Every case of the suite.
        pub fn cases() -> Vec<Case> {
            let mut cases = Vec::new();
            $($topic::cases(&mut Group::new(stringify!($topic), &mut cases));)+
            cases
        }
    };
}

mod bad_input;
mod binds;
mod bundles;
mod compute;
mod drawing;
mod indirect;
mod interrupts;
mod layout;
mod lifetime;
mod marks;
mod mips;
mod order;
mod pictures;
mod programs;
mod queries;
mod rows;
mod shaders;
mod splitting;
mod transfers;
mod uniforms;
mod windows;
mod zeroing;

topics! {
    bad_input,
    binds,
    bundles,
    compute,
    drawing,
    indirect,
    interrupts,
    layout,
    lifetime,
    mips,
    order,
    pictures,
    programs,
    queries,
    rows,
    splitting,
    transfers,
    uniforms,
    windows,
    zeroing,
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_plain_and_differ_in_more_than_letter_case() {
        let mut seen = std::collections::HashSet::new();
        for case in super::cases() {
            let name = case.name();
            assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_:".contains(c)), "{name}");
            assert!(seen.insert(name.to_lowercase()), "{name} is there twice");
        }
    }
}

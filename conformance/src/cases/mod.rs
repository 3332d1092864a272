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

mod attachments;
mod bad_input;
mod binds;
mod blending;
mod builtins;
mod bundles;
mod compute;
mod depth_stencil;
mod drawing;
mod features;
mod formats;
mod indirect;
mod interrupts;
mod layout;
mod lifetime;
mod limits;
mod marks;
mod mesh;
mod mips;
mod nesting;
mod order;
mod pictures;
mod pipeline_cache;
mod probe;
mod programs;
mod queries;
mod raster;
mod reflection;
mod robustness;
mod round_trip;
mod rows;
mod rules;
mod safety;
mod sampling;
mod shaders;
mod splitting;
mod stages;
mod transfers;
mod uniforms;
mod vertex_input;
mod web;
mod windows;
mod zeroing;

topics! {
    attachments,
    bad_input,
    binds,
    blending,
    builtins,
    bundles,
    compute,
    depth_stencil,
    drawing,
    features,
    formats,
    indirect,
    interrupts,
    layout,
    lifetime,
    limits,
    mips,
    nesting,
    order,
    pictures,
    programs,
    queries,
    raster,
    robustness,
    pipeline_cache,
    reflection,
    round_trip,
    rows,
    rules,
    sampling,
    safety,
    splitting,
    stages,
    transfers,
    uniforms,
    vertex_input,
    web,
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

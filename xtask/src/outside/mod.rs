//! Commands that use the crates as a stranger does, from a new project outside the checkout.

mod footprint;
mod install;
mod project;

pub use footprint::footprint;
pub use install::verify_install;

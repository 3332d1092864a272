//! A backend at the start of its life: it opens, and runs nothing.

use rhi_core::backend::{Backend, Null};
use rhi_core::{AdapterInfo, Options, Result};

/// Lists the adapters that it can open.
pub fn adapters() -> Result<Vec<AdapterInfo>> {
    Ok(vec![Null::new().properties().adapter])
}

/// Opens the adapter that `options` choose.
pub fn backend(options: &Options) -> Result<Box<dyn Backend>> {
    options.choose(&adapters()?)?;
    Ok(Box::new(Null::new()))
}

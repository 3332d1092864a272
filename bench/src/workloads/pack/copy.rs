//! `pack` as one copy of structs that were padded by hand: the floor.

use super::{Job, job, padded};

pub fn prepare(items: u32) -> Box<dyn Job> {
    job(items, padded, |values, out| {
        out.copy_from_slice(bytemuck::cast_slice(values));
        Ok(())
    })
}

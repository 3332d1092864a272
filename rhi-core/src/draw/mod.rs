//! The drawing layer: vertices, indices, uniforms and textures by name, and one call for each draw.
//!
//! A [`Renderer`] makes [`Program`]s, [`Indices`], [`Image`]s, [`Target`]s and [`Frame`]s. A program
//! makes [`Vertices`] and [`Uniforms`](crate::Uniforms), since its shader has their types.
//! [`Pass::draw`] takes a program and any of these, and sees the values that were set before it.
//!
//! It is built on the public device layer alone, whose objects it also takes.

mod bind;
mod element;
mod frame;
mod image;
mod indices;
mod inputs;
mod pass;
mod program;
mod stream;
mod target;
mod uploads;
mod variant;
mod vertices;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use element::Element;
pub use frame::Frame;
pub use indices::Indices;
pub use inputs::{Inputs, Instances, Slot};
use parking_lot::Mutex;
pub use pass::Pass;
pub use program::Program;
pub use target::{Target, TargetDesc};
pub use vertices::{Attribute, Vertices};

pub use self::image::Image;
use crate::error::require;
use crate::{Device, Result, Sampler, SamplerDesc};

/// Makes the objects of the drawing layer, and orders their changes. Clones are the same renderer.
#[derive(Clone)]
pub struct Renderer(Arc<Shared>);

struct Shared {
    device: Device,
    schedule: Mutex<uploads::Schedule>,
    layouts: Mutex<vertices::Layouts>,
}

impl Renderer {
    /// A renderer that draws with `device`.
    pub fn new(device: &Device) -> Self {
        Self(Arc::new(Shared { device: device.clone(), schedule: Mutex::default(), layouts: Mutex::default() }))
    }

    /// The device that it draws with.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The sampler with this description.
    pub fn sampler(&self, desc: &SamplerDesc) -> Result<Sampler> {
        self.device().sampler(desc)
    }

    fn require_own(&self, maker: &Self, subject: impl std::fmt::Display) -> Result<()> {
        require!(Arc::ptr_eq(&self.0, &maker.0), ForeignObject, subject, "another renderer made it.";
            "Draw it in a frame of that renderer. Clones of a renderer are the same one.");
        Ok(())
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Renderer").field(self.device()).finish()
    }
}

/// A number that is never 0 and never given twice.
fn stamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

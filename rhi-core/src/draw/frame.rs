//! Frames.

use super::uploads::Uploads;
use super::{Image, Pass, Renderer, Target};
use crate::{Color, Encoder, RenderPassDesc, Result, Submission, Texture};

/// Passes that run in order once the frame is [submitted](Frame::submit).
///
/// Several frames may be open at once, on any threads, and be submitted in any order or dropped.
/// Each draw still sees the values that were set before it.
#[must_use = "a frame is drawn only if it is submitted"]
pub struct Frame {
    encoder: Encoder,
    uploads: Uploads,
}

impl Renderer {
    /// Opens a frame.
    pub fn frame(&self) -> Frame {
        Frame { encoder: self.device().labeled_encoder("frame"), uploads: Uploads::open(self) }
    }
}

impl Frame {
    /// Begins a pass that clears the target: colour to `color`, depth to 1 and stencil to 0.
    pub fn clear(&mut self, target: &Target, color: impl Into<Color>) -> Result<Pass<'_>> {
        self.render(target.pass(Some(color.into())))
    }

    /// Begins a pass that draws over what the target holds.
    pub fn load(&mut self, target: &Target) -> Result<Pass<'_>> {
        self.render(target.pass(None))
    }

    /// Begins a pass on any attachments of the device layer.
    pub fn render<'a>(&mut self, desc: impl Into<RenderPassDesc<'a>>) -> Result<Pass<'_>> {
        Pass::new(self.encoder.render(desc), &mut self.uploads)
    }

    /// The device layer's encoder, for compute passes, copies and reads between its passes.
    pub fn encoder(&mut self) -> &mut Encoder {
        &mut self.encoder
    }

    /// The texture of an image, for this frame's device-layer commands. It holds the pixels that
    /// were set last, and the next `set` may move the image to another.
    pub fn texture<'a>(&self, image: &'a Image) -> Result<&'a Texture> {
        image.locate(&self.uploads)
    }

    /// Hands the frame to the GPU. If one of its passes failed, this returns that error and draws nothing.
    pub fn submit(self) -> Result<Submission> {
        self.uploads.submit(self.encoder)
    }
}

impl std::fmt::Debug for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Frame").field(&self.uploads.frame).finish()
    }
}

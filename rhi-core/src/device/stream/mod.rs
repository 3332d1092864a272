//! Uploads in the background, under a budget of bytes for each frame.
//!
//! A streamed resource reaches its user only through [`Streamed`], and only once its last piece is
//! submitted. So nothing can see it torn, and binding it costs what binding any other does.

mod line;
mod upload;

use std::sync::Arc;

use bytemuck::NoUninit;

use self::line::Worker;
use self::upload::{Source, Target, Upload};
use super::{Buffer, BufferDesc, Device, Pixels, Texture, TextureDesc, TextureOptions};
use crate::Result;
use crate::error::require;

/// Uploads new buffers and textures in the order given, at most so many bytes in each frame.
///
/// Clones are the same streamer, and any thread may use it. It copies on a thread of its own, and
/// through the GPU's transfer queue where the backend has one. In a browser it copies in
/// [`Streamer::next_frame`]. Dropping the last clone lifts the budget from what is left.
///
/// ```
/// # use rhi_core::*;
/// # fn frames(device: &Device, pixels: Vec<u8>, placeholder: &Texture) -> Result<()> {
/// let streamer = device.streamer(16 << 20)?;
/// let wall = streamer.texture_from(&TextureDesc::new(Format::Rgba8UnormSrgb, 4096, 4096).mips(), pixels)?;
/// loop {
///     streamer.next_frame();
///     let texture = wall.try_get()?.unwrap_or(placeholder);
///     // Draw with it.
/// }
/// # }
/// ```
#[derive(Clone)]
pub struct Streamer(Arc<Pace>);

/// Keeps the budget in force while anyone can start a frame.
struct Pace(Arc<Worker>);

impl Drop for Pace {
    fn drop(&mut self) {
        self.0.line.lift_budget();
    }
}

impl Device {
    /// Makes a streamer that uploads at most `bytes_per_frame` in each frame.
    ///
    /// Each piece counts as at least 16 KiB, for the submission that it costs. A piece is at least a row,
    /// or a layer of depth or stencil. One that is larger than the budget has a frame to itself.
    pub fn streamer(&self, bytes_per_frame: u64) -> Result<Streamer> {
        require!(bytes_per_frame > 0, InvalidSize, "create streamer", "its budget is 0 bytes a frame.";
            "Give it some, such as 16 MiB.");
        Ok(Streamer(Arc::new(Pace(Arc::new(Worker::start(self, bytes_per_frame)?)))))
    }
}

impl Streamer {
    /// Starts a frame, with a whole budget. What the last one left unused does not carry over.
    pub fn next_frame(&self) {
        self.0.0.line.next_frame();
    }

    /// The bytes that are still to be uploaded.
    pub fn pending_bytes(&self) -> u64 {
        self.0.0.line.pending_bytes()
    }

    /// Streams a buffer that holds `data`, as [`Device::buffer_from`] makes one.
    pub fn buffer_from<'a, T: NoUninit>(
        &self,
        desc: impl Into<BufferDesc<'a>>,
        data: impl AsRef<[T]> + Send + 'static,
    ) -> Result<Streamed<Buffer>> {
        let source = Source::new(data);
        let buffer = self.device().unset_buffer(desc.into(), source.bytes().len() as u64)?;
        Ok(self.enqueue(buffer.clone(), Target::Buffer(buffer), vec![source]))
    }

    /// Streams a texture whose first level is `data`, as [`Device::texture_from`] makes one.
    pub fn texture_from<T: NoUninit>(
        &self,
        desc: &TextureDesc,
        data: impl AsRef<[T]> + Send + 'static,
    ) -> Result<Streamed<Texture>> {
        let source = Source::new(data);
        match desc.levels_on_cpu(self.device().gpu(), source.bytes())? {
            Some(levels) => self.texture_from_mips(desc, levels),
            None => self.enqueue_texture(desc, vec![source]),
        }
    }

    /// Streams a texture with the bytes of each level, as [`Device::texture_from_mips`] makes one.
    pub fn texture_from_mips(
        &self,
        desc: &TextureDesc,
        levels: impl IntoIterator<Item = impl AsRef<[u8]> + Send + 'static>,
    ) -> Result<Streamed<Texture>> {
        let sources: Vec<_> = levels.into_iter().map(Source::new).collect();
        desc.check_level_count(sources.len())?;
        self.enqueue_texture(desc, sources)
    }

    /// Converts an image on this thread, and streams it, as [`Device::texture_from_image`] makes one.
    pub fn texture_from_image<'a>(
        &self,
        image: impl Into<Pixels<'a>>,
        options: TextureOptions,
    ) -> Result<Streamed<Texture>> {
        let (desc, texels) = self.device().image_texels(image.into(), options)?;
        self.texture_from(&desc, texels.into_owned())
    }

    /// The device that it uploads to.
    pub fn device(&self) -> &Device {
        &self.0.0.line.device
    }

    fn enqueue_texture(&self, desc: &TextureDesc, levels: Vec<Source>) -> Result<Streamed<Texture>> {
        let (texture, chain) =
            self.device().unfilled_texture(desc, &levels.iter().map(Source::bytes).collect::<Vec<_>>())?;
        Ok(self.enqueue(texture.clone(), Target::Texture(texture, chain.map(Box::new)), levels))
    }

    fn enqueue<T>(&self, resource: T, target: Target, sources: Vec<Source>) -> Streamed<T> {
        let worker = self.0.0.clone();
        Streamed { resource, upload: worker.line.enqueue(target, sources), _worker: worker }
    }
}

impl std::fmt::Debug for Streamer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Streamer").field("pending_bytes", &self.pending_bytes()).finish()
    }
}

/// A [`Buffer`] or [`Texture`] that a [`Streamer`] is filling. Dropping every clone cancels the rest.
#[derive(Clone)]
#[must_use = "dropping it cancels the upload"]
pub struct Streamed<T> {
    resource: T,
    upload: Arc<Upload>,
    _worker: Arc<Worker>,
}

impl<T> Streamed<T> {
    /// Whether the GPU has all of it. Never blocks.
    pub fn is_ready(&self) -> Result<bool> {
        self.upload.is_ready()
    }

    /// The resource, if it is ready. Never blocks.
    pub fn try_get(&self) -> Result<Option<&T>> {
        Ok(self.is_ready()?.then_some(&self.resource))
    }

    /// The resource, once it is ready. That takes frames, which some other task must start.
    pub async fn get(&self) -> Result<&T> {
        self.upload.submitted().await?.await?;
        Ok(&self.resource)
    }

    /// The resource now. Whatever is left is uploaded first, on this thread and outside the budget,
    /// so every command sees all of it. After a failure this tries again, with nothing lost.
    pub fn hurry(&self) -> Result<&T> {
        self.upload.hurry()?;
        Ok(&self.resource)
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Streamed<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Streamed").field(&self.resource).finish()
    }
}

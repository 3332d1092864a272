//! Native handles, and images that were made elsewhere.
//!
//! # The contract of every call here
//!
//! - **Ownership.** You destroy nothing that the RHI made, and destroy what you made before the last
//!   handle to the [`Device`] or its resources is dropped. Hold a resource until your own work with
//!   it is complete: the RHI waits only for its own.
//! - **The queue** is used only inside [`with_queue`].
//! - **Images** are in the `GENERAL` layout and belong to [`Handles::queue_family`] whenever the
//!   RHI's work can run.
//! - **Order.** Each of the RHI's submissions ends with a barrier that makes its writes visible to
//!   all later work on the queue, and expects the same of yours: end with a memory barrier from what
//!   you did to `ALL_COMMANDS`, with `MEMORY_READ | MEMORY_WRITE`.

use std::any::Any;

pub use ash;
use ash::vk::{self, Handle};
use rhi_core::backend::Raw;
use rhi_core::{Buffer, Device, Format, Result, Texture, TextureDesc, native};

use crate::device::Vulkan;

/// The Vulkan objects under a device. They are valid while it lives.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Handles<'a> {
    /// The loader.
    pub entry: &'a ash::Entry,
    /// The instance.
    pub instance: &'a ash::Instance,
    /// The adapter.
    pub physical_device: vk::PhysicalDevice,
    /// The device. It has the extensions for external memory and semaphores that the adapter offers.
    pub device: &'a ash::Device,
    /// The family of its one queue.
    pub queue_family: u32,
}

/// The Vulkan objects under `device`.
///
/// # Safety
/// They are used under the [module's contract](self).
pub unsafe fn handles(device: &Device) -> Result<Handles<'_>> {
    let gpu = &native::backend::<Vulkan>(device, "handles")?.gpu;
    Ok(Handles {
        entry: gpu.instance.entry,
        instance: &gpu.instance.raw,
        physical_device: gpu.adapter.raw,
        device: &gpu.raw,
        queue_family: gpu.adapter.family,
    })
}

/// Lends the queue to `work`. What it submits runs after all that the RHI has been given so far.
///
/// # Safety
/// The [module's contract](self) holds. `work` keeps no copy of the queue and makes no call to the RHI.
pub unsafe fn with_queue<T>(device: &Device, work: impl FnOnce(vk::Queue) -> T) -> Result<T> {
    let backend = native::backend::<Vulkan>(device, "queue")?;
    device.flush()?;
    Ok(backend.queue.hold(work))
}

/// The Vulkan format that stands for `format` on `device`. Those of depth and stencil vary by adapter.
pub fn format(device: &Device, format: Format) -> Result<vk::Format> {
    Ok(native::backend::<Vulkan>(device, "format")?.gpu.formats.native(format))
}

/// The image under `texture`. It can be copied to and from, besides its usage. An sRGB texture with
/// mips may be an image of its plain twin's format.
///
/// # Safety
/// It is used under the [module's contract](self).
pub unsafe fn export_texture(texture: &Texture) -> Result<vk::Image> {
    native::backend::<Vulkan>(texture.device(), "export texture")?;
    native::texture(texture).map(crate::convert::native)
}

/// The Vulkan buffer under `buffer`. It can be copied to and from, besides its usage.
///
/// # Safety
/// It is used under the [module's contract](self).
pub unsafe fn export_buffer(buffer: &Buffer) -> Result<vk::Buffer> {
    native::backend::<Vulkan>(buffer.device(), "export buffer")?;
    native::buffer(buffer).map(crate::convert::native)
}

/// A texture over an image of yours, with the contents that it has.
///
/// `owner` is dropped when the RHI has finished with the image, on any thread, or at once if this
/// fails. That is the moment to destroy the image, and the device is still alive then.
///
/// # Safety
/// The [module's contract](self) holds, and:
/// - The image is this device's, is bound to memory, lives as long as `owner`, and is wrapped once.
/// - It has `desc`'s [format](format()), sizes and samples, and optimal tiling.
/// - It has `desc`'s usage, with `TRANSFER_SRC` and `TRANSFER_DST`.
/// - It has `CUBE_COMPATIBLE` if it is square with six layers or more, `TYPE_2D_ARRAY_COMPATIBLE` if
///   it is a volume to draw to, and `MUTABLE_FORMAT` if `desc` has twin views.
/// - Work that is already submitted has put it in `GENERAL` and written all of it.
/// - Dropping `owner` makes no call to the RHI, and drops none of its objects.
pub unsafe fn import_texture(
    device: &Device,
    image: vk::Image,
    desc: &TextureDesc,
    owner: impl Any + Send + Sync,
) -> Result<Texture> {
    let gpu = &native::backend::<Vulkan>(device, "import texture")?.gpu;
    // SAFETY: the caller's promises make it as an image that the backend created and prepared.
    unsafe {
        native::wrap_texture(device, desc, true, |info| {
            Raw::new(image.as_raw(), crate::texture::Texture::foreign(gpu, image, info.shape, Box::new(owner)))
        })
    }
}

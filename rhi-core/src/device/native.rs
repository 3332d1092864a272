//! What a backend crate builds its interop on: the backend under a device, the handles under
//! resources, and resources over handles that were made elsewhere. Programs use their backend
//! crate's `interop` module instead.

use std::any::Any;

use super::{Buffer, BufferDesc, Device, Texture, TextureDesc};
use crate::Result;
use crate::backend::{Backend, RawBuffer, RawTexture, TextureInfo};
use crate::error::{Subject, error, require};

/// The backend under `device`, or an error about `call` if it is not a `B`.
pub fn backend<'a, B: Backend>(device: &'a Device, call: &str) -> Result<&'a B> {
    (&*device.gpu().backend as &dyn Any).downcast_ref().ok_or_else(|| {
        error!(ForeignObject, call, "the device belongs to another backend ({}).", device.adapter().backend;
            "Use the `interop` module of the crate that opened it.")
    })
}

/// The handle under `texture`, valid while the texture lives. Its first contents have been submitted.
pub fn texture(texture: &Texture) -> Result<RawTexture> {
    texture.device().flush().map(|_| texture.inner.raw)
}

/// The handle under `buffer`, valid while the buffer lives. Its first contents have been submitted.
pub fn buffer(buffer: &Buffer) -> Result<RawBuffer> {
    buffer.device().flush().map(|_| buffer.inner.raw)
}

/// A texture over the handle that `wrap` gives, once `desc` has passed the device's rules.
///
/// # Safety
/// The handle is as one that the device's backend made for `wrap`'s argument, and has been
/// prepared and written. Without `copies` it need not be a source or destination of copies.
pub unsafe fn wrap_texture(
    device: &Device,
    desc: &TextureDesc,
    copies: bool,
    wrap: impl FnOnce(&TextureInfo) -> RawTexture,
) -> Result<Texture> {
    desc.check(device.gpu(), Subject("import texture", desc.label))?;
    let info = desc.as_described();
    let raw = device.gpu().created(Ok(wrap(&info)))?;
    Ok(device.texture_over(raw, desc, info.usage, copies))
}

/// A buffer over the handle that `wrap` gives, once `size` has passed the device's rules.
///
/// # Safety
/// The handle is as one that the device's backend made in device memory for this usage and size,
/// and has been written.
pub unsafe fn wrap_buffer(
    device: &Device,
    desc: BufferDesc,
    size: u64,
    wrap: impl FnOnce() -> RawBuffer,
) -> Result<Buffer> {
    let subject = Subject("import buffer", desc.label);
    require!(size != 0 && size.is_multiple_of(4), InvalidSize, subject, "it has {size} bytes.";
        "Make its size a multiple of 4, and not 0.");
    Ok(device.buffer_over(device.gpu().created(Ok(wrap()))?, desc, size))
}

/// The texture that `options` ask for, for an 8-bit image that the browser copies, and whether to flip the image.
#[cfg(target_family = "wasm")]
pub fn describe_image(options: super::TextureOptions<'_>, size: [u32; 2]) -> (TextureDesc<'_>, bool) {
    options.for_bytes(size)
}

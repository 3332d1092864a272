//! Set-up for this RHI, on any backend, through its public API alone.

use anyhow::{Result, ensure};
use rhi_core::backend::Null;
use rhi_core::{Device, Format, Options, RenderPipeline, RenderPipelineDesc, Texture, TextureDesc};

use super::Size;

const FORMAT: Format = Format::Rgba8Unorm;

/// Opens the adapter with exactly this name, with a backend's `open`.
pub fn open(backend: fn(&Options) -> rhi_core::Result<Device>, name: &str) -> Result<Device> {
    let device = backend(&Options::default().adapter(name))?;
    let opened = &device.adapter().name;
    ensure!(opened == name, "it opened {opened:?} instead of {name:?}");
    Ok(device)
}

/// Opens a device on the backend that does nothing.
pub fn open_null() -> Result<Device> {
    Ok(Device::new(Box::new(Null::new()), &Options::default())?)
}

/// An RGBA8 texture to draw into.
pub fn target(device: &Device, size: Size) -> Result<Texture> {
    Ok(device.texture(&TextureDesc::target(FORMAT, size.width, size.height))?)
}

/// A pipeline that draws triangles into a [`target`].
pub fn render_pipeline(device: &Device, wgsl: &str) -> Result<RenderPipeline> {
    Ok(device.render_pipeline(&RenderPipelineDesc::new(&device.shader(wgsl)?).color(FORMAT))?)
}

/// Waits for everything that was submitted.
pub fn wait(device: &Device) -> Result<()> {
    Ok(device.flush()?.wait()?)
}

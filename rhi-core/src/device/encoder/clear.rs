//! Zeroing buffers and textures.

use std::ops::Range;

use super::{Encoder, Recorder};
use crate::backend::PrepareInfo;
use crate::device::buffer::BufferInner;
use crate::device::cut::Extent;
use crate::device::gpu::aligned;
use crate::device::lifetime::Shared;
use crate::device::region::Texels;
use crate::device::texture::TextureInner;
use crate::device::{BufferDesc, BufferSlice, Device, RenderPassDesc, Texture, TextureRegion, ViewDesc};
use crate::hazard::{Access, Role, Span};
use crate::{Aspect, BufferUsage, Color, Result, TextureUsage, ViewDimension};

const CALL: &str = "clear texture";
/// The size of the buffer of zeros. It holds the longest row: 65,536 texels of 16 bytes.
const ZEROS: u64 = 1 << 20;

impl Encoder {
    /// Zeroes bytes whose offset, and whose end unless it is the buffer's, are multiples of 4.
    pub fn clear_buffer<'a>(&mut self, slice: impl Into<BufferSlice<'a>>) -> Result<()> {
        const CALL: &str = "clear buffer";
        let (slice, (device, recorder)) = (slice.into(), self.ready()?);
        let buffer = slice.check(device.gpu(), CALL, BufferUsage::empty())?;
        aligned(slice.subject(CALL), "the offset", slice.start, 4)?;
        if slice.end != buffer.size {
            aligned(slice.subject(CALL), "the size", slice.len(), 4)?;
        }
        recorder.clear_buffer(buffer, slice.start..slice.end.next_multiple_of(4));
        Ok(())
    }

    /// Zeroes a region of a texture in any format.
    ///
    /// Depth and stencil are cleared by a pass, so their texture needs [`TextureUsage::RENDER`].
    /// For a value other than zero, start a pass with [`Texture::cleared`].
    pub fn clear_texture<'a>(&mut self, region: impl Into<TextureRegion<'a>>) -> Result<()> {
        let (region, (device, recorder)) = (region.into(), self.ready()?);
        let texels = region.check(device.gpu(), CALL)?;
        if !texels.format().is_color() || texels.texture.shape.samples > 1 {
            return self.clear_by_passes(region.texture, &texels);
        }
        if texels.is_empty() { Ok(()) } else { recorder.copy_zeros(device.zeros()?, texels) }
    }

    fn clear_by_passes(&mut self, texture: &Texture, texels: &Texels) -> Result<()> {
        texels.texture.require_usage(texels.subject(CALL), TextureUsage::RENDER)?;
        let view = |layer| texture.view(&ViewDesc::new().dimension(ViewDimension::D2).mip(texels.mip).layer(layer));
        let (format, first) = (texels.format(), texels.origin[2]);
        for view in (first..first + texels.size[2]).map(view).collect::<Result<Vec<_>>>()? {
            let mut target = if format.is_color() { view.cleared(Color::TRANSPARENT) } else { view.loaded() };
            if format.has_depth() && texels.aspect != Aspect::Stencil {
                target = view.cleared_depth(0.0);
            }
            if format.has_stencil() && texels.aspect != Aspect::Depth {
                target = target.cleared_stencil(0);
            }
            self.render(RenderPassDesc::from(target).label(CALL)).end()?;
        }
        Ok(())
    }
}

// These take checked arguments, on a list that is recording outside any pass.
impl Recorder {
    pub fn clear_buffer(&mut self, buffer: &BufferInner, range: Range<u64>) {
        if !range.is_empty() {
            self.before_transfer(&[buffer.access(range.clone(), Role::CopyDestination)]);
            // SAFETY: the range is whole words of the native buffer.
            unsafe { self.commands.clear_buffer(buffer.raw, range) };
        }
    }

    pub fn prepare_texture(&mut self, texture: &TextureInner, zero: bool) {
        let shape = &texture.shape;
        // Transfers may follow an unzeroed texture at once, so it counts as writing no layer.
        let span = Span::texels(shape.format, Aspect::All, 0..shape.mip_count, 0..if zero { shape.size[2] } else { 0 });
        self.before_transfer(&[Access::texture(texture.id, span, Role::CopyDestination)]);
        // SAFETY: the texture is new, and no submission has prepared it.
        unsafe {
            self.commands.prepare(if zero {
                PrepareInfo::Zeroed(texture.raw)
            } else {
                PrepareInfo::Unwritten(texture.raw)
            })
        };
    }

    /// Zeroes colour texels by copies from [`Device::zeros`].
    pub fn copy_zeros(&mut self, zeros: &BufferInner, texels: Texels) -> Result<()> {
        let extent = Extent::tight(texels, texels.footprint(CALL)?);
        self.before_transfer(&[zeros.access(0..ZEROS, Role::Read), extent.written()]);
        for cut in extent.cuts(ZEROS) {
            // SAFETY: the extent borrows its texture, and the device keeps the zeros, which hold any cut.
            unsafe { self.commands.copy(&cut.upload(zeros.raw, 0)) };
        }
        Ok(())
    }
}

impl Device {
    /// A buffer on the GPU that nothing ever writes.
    pub(in crate::device) fn zeros(&self) -> Result<&Shared<BufferInner>> {
        if let Some(zeros) = self.0.zeros.get() {
            return Ok(zeros);
        }
        let buffer = self.buffer(BufferDesc::new(BufferUsage::empty()).label("zeros").scratch(), ZEROS)?;
        Ok(self.0.zeros.get_or_init(|| buffer.inner))
    }
}

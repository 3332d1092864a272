//! Copies on the GPU, under WebGPU's rules.

use super::{Encoder, Recorder};
use crate::backend::{BufferRows, CopyInfo};
use crate::device::cut::staged_rows;
use crate::device::gpu::{Gpu, aligned};
use crate::device::region::Texels;
use crate::device::{BufferSlice, Device, TextureRegion};
use crate::error::require;
use crate::hazard::{Access, Role};
use crate::{Aspect, BufferUsage, Dimension, Footprint, FormatCaps, Pitch, ROW_ALIGNMENT, Result};

/// Vulkan holds a row below 2^31 bytes, and may count 8 for a texel of stencil. It also needs an
/// image's height in texels to fit in 32 bits. No buffer within WebGPU's default limit can reach this.
const PITCH_LIMIT: u32 = 1 << 28;
/// The most bytes that a copy between textures puts in a buffer at once. It is more than any row of blocks.
const DETOUR_BYTES: u64 = 4 << 20;

impl Encoder {
    /// Copies all of `src` to the start of `dst`, in another buffer. The offsets and the size are
    /// multiples of 4.
    pub fn copy_buffer<'a>(&mut self, src: impl Into<BufferSlice<'a>>, dst: impl Into<BufferSlice<'a>>) -> Result<()> {
        const CALL: &str = "copy buffer";
        let (src, dst, (device, recorder)) = (src.into(), dst.into(), self.ready()?);
        let from = src.check(device.gpu(), CALL, BufferUsage::empty())?;
        let to = dst.check(device.gpu(), CALL, BufferUsage::empty())?;
        let size = src.len();
        require!(from.id != to.id, InvalidCopy, src.subject(CALL), "the source and destination are one buffer.";
            "Copy through a second buffer.");
        require!(size <= dst.len(), OutOfBounds, dst.subject(CALL),
            "{size} bytes do not fit in a destination of {}.", dst.len(); "Copy a smaller slice.");
        aligned(src.subject(CALL), "the source offset", src.start, 4)?;
        aligned(dst.subject(CALL), "the destination offset", dst.start, 4)?;
        aligned(src.subject(CALL), "the size", size, 4)?;
        if size != 0 {
            let written = to.access(dst.start..dst.start + size, Role::CopyDestination);
            recorder.before_transfer(&[from.access(src.start..src.end, Role::Read), written]);
            // SAFETY: the ranges are aligned and lie in two different buffers.
            unsafe {
                recorder.commands.copy(&CopyInfo::Buffer {
                    src: from.raw,
                    src_offset: src.start,
                    dst: to.raw,
                    dst_offset: dst.start,
                    size,
                })
            };
        }
        Ok(())
    }

    /// Fills `dst` from rows in `src`, whose row pitch is a multiple of [`ROW_ALIGNMENT`].
    pub fn copy_buffer_to_texture<'a>(
        &mut self,
        src: impl Into<BufferSlice<'a>>,
        pitch: Pitch,
        dst: impl Into<TextureRegion<'a>>,
    ) -> Result<()> {
        const CALL: &str = "copy buffer to texture";
        let (device, recorder) = self.ready()?;
        let texels = dst.into().check(device.gpu(), CALL)?;
        let footprint = texels.writable_footprint(CALL)?;
        let (rows, read) = check_rows(device.gpu(), CALL, src.into(), pitch, &texels, footprint)?;
        if !texels.is_empty() {
            recorder.before_transfer(&[read, texels.access(Role::CopyDestination)]);
            // SAFETY: the region and its rows have passed WebGPU's rules.
            unsafe {
                recorder.commands.copy(&CopyInfo::BufferToTexture { src: rows, dst: texels.place(), size: texels.size })
            };
        }
        Ok(())
    }

    /// Copies `src` to rows in `dst`, whose row pitch is a multiple of [`ROW_ALIGNMENT`].
    pub fn copy_texture_to_buffer<'a>(
        &mut self,
        src: impl Into<TextureRegion<'a>>,
        dst: impl Into<BufferSlice<'a>>,
        pitch: Pitch,
    ) -> Result<()> {
        const CALL: &str = "copy texture to buffer";
        let (device, recorder) = self.ready()?;
        let texels = src.into().check(device.gpu(), CALL)?;
        let (rows, access) =
            check_rows(device.gpu(), CALL, dst.into(), pitch, &texels, texels.readable_footprint(device.gpu(), CALL)?)?;
        if !texels.is_empty() {
            recorder.before_transfer(&[texels.access(Role::Read), Access { role: Role::CopyDestination, ..access }]);
            // SAFETY: the region and its rows have passed WebGPU's rules.
            unsafe {
                recorder.commands.copy(&CopyInfo::TextureToBuffer { src: texels.place(), dst: rows, size: texels.size })
            };
        }
        Ok(())
    }

    /// Copies between regions of one size in blocks, whose formats are equal or sRGB twins.
    pub fn copy_texture<'a>(
        &mut self,
        src: impl Into<TextureRegion<'a>>,
        dst: impl Into<TextureRegion<'a>>,
    ) -> Result<()> {
        const CALL: &str = "copy texture";
        let (device, recorder) = self.ready()?;
        let (src, dst) = (src.into().check(device.gpu(), CALL)?, dst.into().check(device.gpu(), CALL)?);
        let (from, to, subject) = (&src.texture.shape, &dst.texture.shape, dst.subject(CALL));
        require!(from.format == to.format || from.format.twin() == Some(to.format), InvalidCopy, subject,
            "the source is {:?}, but the destination is {:?}.", from.format, to.format; "Convert by drawing instead.");
        require!(from.samples == to.samples, SampleCount, subject,
            "the source has {} samples, but the destination has {}.", from.samples, to.samples; "Resolve in a pass instead.");
        let [block_width, block_height] = from.format.block_size();
        let blocks =
            |[width, height, depth]: [u32; 3]| [width.div_ceil(block_width), height.div_ceil(block_height), depth];
        require!(blocks(src.size) == blocks(dst.size), InvalidCopy, subject,
            "the source region is {:?}, but the destination is {:?}.", src.size, dst.size; "Give both the same size.");
        require!(src.aspect == Aspect::All && dst.aspect == Aspect::All, InvalidCopy, subject,
            "depth and stencil are copied together."; "Leave the aspect out.");
        let (read, written) = (src.access(Role::Read), dst.access(Role::CopyDestination));
        let shared = read.span.overlaps(&written.span) || (from.dimension == Dimension::D3 && src.mip == dst.mip);
        require!(src.texture.id != dst.texture.id || !shared, InvalidCopy, subject,
            "the source and destination share a level and layer of one texture."; "Copy through a second texture.");
        device.gpu().require_caps(src.subject(CALL), from.format, FormatCaps::COPY_SOURCE)?;
        if from.samples > 1 {
            device.gpu().require_features(
                src.subject(CALL),
                crate::Features::MULTISAMPLED_READS,
                "a copy of samples",
            )?;
        }
        if src.is_empty() {
            return Ok(());
        }
        // Vulkan copies neither between 1D and other images, nor between a whole block and one that an edge cuts.
        if src.size != dst.size || (from.dimension == Dimension::D1) != (to.dimension == Dimension::D1) {
            // SAFETY: both regions have passed WebGPU's rules, and are not empty.
            return unsafe { recorder.copy_through_buffer(device, &src, &dst, src.footprint(CALL)?) };
        }
        recorder.before_transfer(&[read, written]);
        // SAFETY: both regions have passed WebGPU's rules, and Vulkan's above.
        unsafe { recorder.commands.copy(&CopyInfo::Texture { src: src.place(), dst: dst.place(), size: src.size }) };
        Ok(())
    }
}

/// Checks the buffer's side of a copy with a texture, and gives its rows and a read of them.
fn check_rows(
    gpu: &Gpu,
    call: &str,
    slice: BufferSlice,
    pitch: Pitch,
    texels: &Texels,
    footprint: Footprint,
) -> Result<(BufferRows, Access)> {
    let (buffer, subject) = (slice.check(gpu, call, BufferUsage::empty())?, slice.subject(call));
    aligned(subject, "the row pitch", pitch.row_pitch.into(), ROW_ALIGNMENT)?;
    let format = texels.format();
    aligned(subject, "the offset", slice.start, if format.is_color() { format.block_bytes() } else { 4 })?;
    // With one image, a huge `image_rows` means nothing, and so does a huge pitch with one row.
    let image_rows = pitch.image_rows.filter(|_| footprint.images() > 1).unwrap_or(footprint.rows());
    require!(image_rows.max(footprint.images()) <= 1 || pitch.row_pitch.max(image_rows) < PITCH_LIMIT, LimitExceeded, subject,
        "rows are {} bytes apart and images {image_rows} rows, but both must be below {PITCH_LIMIT}.", pitch.row_pitch;
        "Copy each row or image by itself.");
    footprint.check_fits(subject, pitch, slice.len())?;
    let rows = BufferRows { buffer: buffer.raw, offset: slice.start, row_pitch: pitch.row_pitch, image_rows };
    Ok((rows, buffer.access(slice.start..slice.start + footprint.bytes_at(pitch), Role::Read)))
}

impl Recorder {
    /// Copies texels by way of a buffer, a piece at a time.
    ///
    /// # Safety
    /// The list is recording outside any pass. The regions are checked, and both have `footprint`.
    unsafe fn copy_through_buffer(
        &mut self,
        device: &Device,
        src: &Texels,
        dst: &Texels,
        footprint: Footprint,
    ) -> Result<()> {
        let size = footprint.bytes_at(footprint.aligned()).min(DETOUR_BYTES);
        let buffer = device.buffer(BufferUsage::empty(), size)?;
        let between = &buffer.inner;
        for ((piece, src), (_, dst)) in src.pieces(footprint, DETOUR_BYTES).zip(dst.pieces(footprint, DETOUR_BYTES)) {
            let rows = staged_rows(between.raw, 0, piece.footprint);
            // SAFETY: the caller's promise, and a piece's aligned rows fit in the buffer.
            unsafe {
                self.before_transfer(&[src.access(Role::Read), between.access(0..size, Role::CopyDestination)]);
                self.commands.copy(&CopyInfo::TextureToBuffer { src: src.place(), dst: rows, size: src.size });
                self.before_transfer(&[between.access(0..size, Role::Read), dst.access(Role::CopyDestination)]);
                self.commands.copy(&CopyInfo::BufferToTexture { src: rows, dst: dst.place(), size: dst.size });
            }
        }
        Ok(())
    }
}

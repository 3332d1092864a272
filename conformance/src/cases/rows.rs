//! Rows of texels keep their bytes, whatever their length and pitch.

use proptest::prelude::*;
use proptest::sample::select;
use rhi_core::{BufferUsage, Format, Pitch, Rule, TextureDesc};

use crate::*;

pub fn cases(group: &mut Group) {
    add!(
        group,
        a_width_of_65_reads_back_unskewed,
        the_last_row_of_a_pitched_upload_needs_no_padding,
        any_size_reads_back_as_tight_rows,
        any_source_pitch_uploads_to_any_rectangle,
        a_copy_to_a_buffer_leaves_the_bytes_between_rows,
        a_copy_from_a_buffer_skips_the_bytes_between_rows,
        a_buffer_pitch_is_accepted_only_as_a_multiple_of_256,
        any_bytes_of_a_buffer_can_be_written_and_read,
    );
}

/// A format, with the bytes of its texel, and a size.
#[derive(Clone, Copy, Debug)]
struct Plane {
    format: Format,
    texel: u32,
    width: u32,
    height: u32,
}

impl Plane {
    fn any() -> impl Strategy<Value = Self> {
        use Format::*;
        // Integer formats, because a copy may change the bits of a NaN.
        let formats = select(&[(R8Uint, 1), (Rg8Uint, 2), (Rgba8Unorm, 4), (Rgba16Uint, 8), (Rgba32Uint, 16)]);
        let widths = prop_oneof![1..300u32, (4..9u32, 0..3u32).prop_map(|(power, step)| (1 << power) + step - 1)];
        (formats, widths, 1..6u32).prop_map(|((format, texel), width, height)| Self { format, texel, width, height })
    }

    fn desc(self) -> TextureDesc<'static> {
        TextureDesc::new(self.format, self.width, self.height)
    }

    fn row(self) -> usize {
        (self.texel * self.width) as usize
    }

    /// The bytes that its rows span at `pitch`.
    fn span(self, pitch: usize) -> usize {
        pitch * (self.height as usize - 1) + self.row()
    }

    /// Copies its rows from one pitch to another.
    fn copy(self, from: &[u8], from_pitch: usize, to: &mut [u8], to_pitch: usize) {
        for y in 0..self.height as usize {
            to[y * to_pitch..][..self.row()].copy_from_slice(&from[y * from_pitch..][..self.row()]);
        }
    }
}

async fn a_width_of_65_reads_back_unskewed(cx: &Cx) -> Outcome {
    let image = Image::from_fn([65, 3], |x, y| [x as u8, y as u8, 0, 255]);
    let bytes = cx.texture_of(&image)?.read().await?;
    same(bytes.len(), 780)?;
    same_items(&bytes, image.bytes())
}

async fn the_last_row_of_a_pitched_upload_needs_no_padding(cx: &Cx) -> Outcome {
    let (texture, data) = (cx.target(3, 2)?, pattern(32));
    cx.submit_write_texture_strided(&texture, &data, Pitch::new(20))?;
    let short = cx.submit_write_texture_strided(&texture, &[0u8; 31], Pitch::new(20));
    cx.refused_naming(short, Rule::DataSize, &["31", "32"])?;
    same_items(&texture.read().await?, &[&data[..12], &data[20..]].concat())
}

async fn any_size_reads_back_as_tight_rows(cx: &Cx) -> Outcome {
    cx.property(Plane::any(), async |plane| {
        let data = pattern(plane.span(plane.row()));
        same_items(&cx.texture_from(&plane.desc(), &data)?.read().await?, &data)
    })
    .await
}

async fn any_source_pitch_uploads_to_any_rectangle(cx: &Cx) -> Outcome {
    cx.property((Plane::any(), 0..300usize, 0..9u32, 0..3u32), async |(plane, padding, x, y)| {
        let whole = Plane { width: plane.width + x + 1, height: plane.height + y + 1, ..plane };
        let (texture, pitch) = (cx.texture(&whole.desc())?, plane.row() + padding);
        let data = pattern(plane.span(pitch));
        let region = texture.mip(0).rect(x, y, plane.width, plane.height);
        cx.record(|encoder| encoder.write_texture_strided(region, &data, Pitch::new(pitch as u32)))?;

        let mut expected = vec![0; whole.span(whole.row())];
        let corner = y as usize * whole.row() + (x * plane.texel) as usize;
        plane.copy(&data, pitch, &mut expected[corner..], whole.row());
        same_items(&texture.read().await?, &expected)
    })
    .await
}

/// A plane, with a pitch and an offset that a copy with a buffer accepts.
fn placed_plane() -> impl Strategy<Value = (Plane, usize, usize)> {
    (Plane::any(), 0..2usize, 0..5usize).prop_map(|(plane, spare, step)| {
        (plane, plane.row().next_multiple_of(256) + spare * 256, step * plane.texel as usize)
    })
}

async fn a_copy_to_a_buffer_leaves_the_bytes_between_rows(cx: &Cx) -> Outcome {
    cx.property(placed_plane(), async |(plane, pitch, offset)| {
        let data = pattern(plane.span(plane.row()));
        let mut expected = vec![0xee; offset + plane.span(pitch) + 3];
        let (texture, buffer) =
            (cx.texture_from(&plane.desc(), &data)?, cx.buffer_from(BufferUsage::empty(), &expected)?);
        let rows = buffer.slice(offset as u64..);
        cx.record(|encoder| encoder.copy_texture_to_buffer(&texture, rows, Pitch::new(pitch as u32)))?;
        plane.copy(&data, plane.row(), &mut expected[offset..], pitch);
        same_items(&buffer.read().await?, &expected)
    })
    .await
}

async fn a_copy_from_a_buffer_skips_the_bytes_between_rows(cx: &Cx) -> Outcome {
    cx.property(placed_plane(), async |(plane, pitch, offset)| {
        let data = pattern(offset + plane.span(pitch));
        let (texture, buffer) = (cx.texture(&plane.desc())?, cx.buffer_from(BufferUsage::empty(), &data)?);
        let rows = buffer.slice(offset as u64..);
        cx.record(|encoder| encoder.copy_buffer_to_texture(rows, Pitch::new(pitch as u32), &texture))?;
        let mut expected = vec![0; plane.span(plane.row())];
        plane.copy(&data[offset..], pitch, &mut expected, plane.row());
        same_items(&texture.read().await?, &expected)
    })
    .await
}

async fn a_buffer_pitch_is_accepted_only_as_a_multiple_of_256(cx: &Cx) -> Outcome {
    let (texture, buffer) = (cx.target(4, 2)?, cx.buffer(BufferUsage::empty(), 2048)?);
    let pitches = prop_oneof![16..1100u32, (1..17u32).prop_map(|step| step * 64)];
    cx.property(pitches, async |pitch| {
        let copied = cx.record(|encoder| encoder.copy_texture_to_buffer(&texture, &buffer, Pitch::new(pitch)));
        if pitch.is_multiple_of(256) { Ok(copied?) } else { cx.refused(copied, Rule::Misaligned) }
    })
    .await
}

async fn any_bytes_of_a_buffer_can_be_written_and_read(cx: &Cx) -> Outcome {
    cx.property((0..9usize, 0..70usize, 0..9usize), async |(before, len, after)| {
        let mut expected = vec![0xee; before + len + after];
        let (buffer, data) = (cx.storage(&expected)?, pattern(len));
        cx.record(|encoder| encoder.write_buffer(&buffer, before as u64, &data))?;
        expected[before..][..len].copy_from_slice(&data);
        same_items(&buffer.read().await?, &expected)?;
        same_items(&buffer.slice(before as u64..(before + len) as u64).read().await?, &data)
    })
    .await
}

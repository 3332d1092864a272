//! Each level is the area-weighted average of the one above, in linear light.

mod alpha;
mod commands;
mod reference;
mod sizes;
mod values;

use rhi_core::{Features, Format, MipDesc, MipFilter, Texture, TextureDesc, mip_chain};

use self::reference::{Layout, Level, Texel};
use crate::*;

pub fn cases(group: &mut Group) {
    values::cases(group);
    sizes::cases(group);
    alpha::cases(group);
    commands::cases(group);
}

/// The ways in which levels are made.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    /// With all that the adapter has.
    Native,
    /// With four storage textures, and few formats that can be stored.
    Portable,
    /// With render passes, as on OpenGL.
    Drawn,
    /// With `mip_chain`.
    Cpu,
}

const WAYS: [Way; 4] = [Way::Native, Way::Portable, Way::Drawn, Way::Cpu];
const GPU_WAYS: [Way; 3] = [Way::Native, Way::Portable, Way::Drawn];

/// Makes chains in one way.
struct Maker {
    cx: Cx,
    way: Way,
}

impl Maker {
    async fn new(cx: &Cx, way: Way) -> Outcome<Self> {
        let cx = match way {
            Way::Native | Way::Cpu => cx.second().await,
            Way::Portable => cx.portable().await,
            Way::Drawn => cx.with(|options| options.without(Features::TWIN_VIEWS)).await,
        };
        Ok(Self { cx: cx?, way })
    }

    /// Every level of a texture made from `data`.
    async fn levels(&self, desc: &TextureDesc<'_>, data: &[u8]) -> Outcome<Vec<Vec<u8>>> {
        match self.way {
            Way::Cpu => Ok(mip_chain(desc, data)?),
            _ => read_levels(&self.cx.texture_from(desc, data)?).await,
        }
    }

    /// Checks every level of a texture of noise against the reference.
    async fn check(&self, format: Format, form: Form, filter: MipFilter, seed: u64) -> Outcome {
        let data = Layout::of(format).noise(form.size(), seed);
        let levels = self.levels(&form.desc(format).mip_filter(filter), &data).await?;
        same_items(&levels[0], &data)?;
        let levels: Vec<_> = levels.iter().map(|level| Layout::of(format).decode(level)).collect();
        // Rounding alone leaves half a step, and the least or greatest value needs none.
        let steps = match (filter, self.way) {
            (MipFilter::Min | MipFilter::Max, _) => 0.0,
            (_, Way::Cpu) if format != Format::Rg11b10Ufloat => 0.52,
            _ => 2.0,
        };
        match_reference(format, form, filter, &levels, steps)
            .map_err(|stop| stop.about(format_args!("{format:?} {form:?} {:?}", self.way)))
    }
}

/// The dimension and size of a texture.
#[derive(Clone, Copy, Debug)]
enum Form {
    Flat(u32, u32),
    Array(u32, u32, u32),
    Cube(u32),
    Cubes(u32, u32),
    Volume(u32, u32, u32),
}

impl Form {
    fn desc(self, format: Format) -> TextureDesc<'static> {
        let desc = match self {
            Self::Flat(width, height) => TextureDesc::new(format, width, height),
            Self::Array(width, height, layers) => TextureDesc::array(format, width, height, layers),
            Self::Cube(side) => TextureDesc::cube(format, side),
            Self::Cubes(side, cubes) => TextureDesc::cube_array(format, side, cubes),
            Self::Volume(width, height, depth) => TextureDesc::volume(format, width, height, depth),
        };
        desc.mips()
    }

    fn size(self) -> [u32; 3] {
        match self {
            Self::Flat(width, height) => [width, height, 1],
            Self::Array(width, height, depth) | Self::Volume(width, height, depth) => [width, height, depth],
            Self::Cube(side) => [side, side, 6],
            Self::Cubes(side, cubes) => [side, side, 6 * cubes],
        }
    }

    /// How many of its axes shrink.
    fn axes(self) -> usize {
        if matches!(self, Self::Volume(..)) { 3 } else { 2 }
    }
}

async fn read_levels(texture: &Texture) -> Outcome<Vec<Vec<u8>>> {
    let mut encoder = texture.device().encoder();
    let reads = (0..texture.shape().mip_count).map(|mip| encoder.read_texture(texture.mip(mip)));
    let reads = reads.collect::<Result<Vec<_>, _>>()?;
    texture.device().submit(encoder)?;
    let mut levels = Vec::new();
    for read in reads {
        levels.push(read.values().await?);
    }
    Ok(levels)
}

/// Checks that `levels` end at one texel, and are within `steps` of what follows from the first.
fn match_reference(format: Format, form: Form, filter: MipFilter, levels: &[Vec<Texel>], steps: f64) -> Outcome {
    let layout = Layout::of(format);
    let mut expected = Level { size: form.size().map(|side| side as usize), texels: levels[0].clone() };
    for (mip, actual) in levels.iter().enumerate().skip(1) {
        expected = expected.next(form.axes(), filter);
        same(actual.len(), expected.texels.len())?;
        if let Some(at) = layout.first_wrong(actual, &expected.texels, steps) {
            let (size, actual, expected) = (expected.size, actual[at], expected.texels[at]);
            return fail(format_args!("texel {at} of level {mip}, {size:?}, is {actual:?} and not {expected:?}"));
        }
    }
    holds(expected.size[..form.axes()].iter().all(|side| *side == 1), "the chain ends at one texel")
}

fn generate(cx: &Cx, texture: &Texture, desc: &MipDesc) -> rhi_core::Result<()> {
    cx.record(|encoder| encoder.generate_mips_with([texture], desc))
}

//! Mip generation, on the device layer's own passes.

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::gpu::Gpu;
use super::group::Owner;
use super::lifetime::Shared;
use super::pipeline::PipelineInner;
use super::texture::TextureInner;
use super::view::View;
use super::{BindGroup, Device, Encoder, Pipeline, RenderPipeline, RenderPipelineDesc, Texture, TextureView};
use crate::backend::ViewInfo;
use crate::error::{Subject, require};
use crate::hazard::Listing;
use crate::{Aspect, Format, FormatCaps, NumberKind, Result, TextureUsage, ViewDimension};

const CALL: &str = "generate mips";

/// The pipelines made so far. They hold no `Device`, which holds them.
#[derive(Default)]
pub(crate) struct MipPipelines(Mutex<HashMap<Format, Shared<PipelineInner>>>);

/// All that one texture's levels need, made before anything is recorded. It holds no `Device`.
pub(crate) struct Chain {
    texture: Shared<TextureInner>,
    pipeline: Shared<PipelineInner>,
    steps: Vec<(BindGroup, std::sync::Arc<View>)>,
}

/// Whether textures of `format` can have their levels generated.
pub(super) fn can_generate(gpu: &Gpu, format: Format) -> bool {
    format.is_color() && format.kind() == NumberKind::Float && gpu.caps(format).contains(FormatCaps::RENDER)
}

impl Chain {
    pub fn new(texture: &Texture) -> Result<Self> {
        let (device, format, subject) = (texture.device(), texture.format(), Subject(CALL, texture.label()));
        require!(can_generate(device.gpu(), format), FormatUnsupported, subject,
            "{format:?} cannot be averaged and drawn to on this device."; "Write each level yourself.");
        require!(texture.inner.view_dimension == ViewDimension::D2, InvalidView, subject,
            "it is {:?}.", texture.inner.view_dimension; "Use a 2D texture.");
        let pipeline = device.mip_pipeline(format)?;
        let view = |mip: u32, usage| {
            let (dimension, aspect) = (ViewDimension::D2, Aspect::All);
            let info = ViewInfo { format, dimension, aspect, mips: mip..mip + 1, layers: 0..1, usage };
            // SAFETY: the texture has this level, and was made with this usage for its mips.
            unsafe { texture.inner.native_view(device.gpu(), info, true) }
        };
        let step = |mip| {
            let source = TextureView { texture: texture.clone(), inner: view(mip - 1, TextureUsage::SAMPLED)? };
            Ok((pipeline.group(0).bind(0, &source).build()?, view(mip, TextureUsage::RENDER)?))
        };
        let steps = (1..texture.shape().mips).map(step).collect::<Result<_>>()?;
        Ok(Self { texture: texture.inner.clone(), pipeline: pipeline.inner.clone(), steps })
    }

    /// Records chains level by level, so that they share their barriers.
    pub fn record(chains: &[&Self], encoder: &mut Encoder) -> Result<()> {
        let device = encoder.device().clone();
        for index in 0..chains.iter().map(|chain| chain.steps.len()).max().unwrap_or(0) {
            for chain in chains {
                let Some((group, view)) = chain.steps.get(index) else { continue };
                let texture = Texture { inner: chain.texture.clone(), owner: Owner::new(&device) };
                let target = TextureView { texture, inner: view.clone() };
                let pipeline = RenderPipeline(Pipeline { inner: chain.pipeline.clone(), device: device.clone() });
                let mut pass = encoder.render(target.cleared([0.0; 4]));
                pass.listing = Listing::Complete;
                pass.pipeline(&pipeline).group(group).draw(0..3);
                pass.end()?;
            }
        }
        Ok(())
    }
}

impl Device {
    fn mip_pipeline(&self, format: Format) -> Result<Pipeline> {
        let mut pipelines = self.0.mips.0.lock();
        if !pipelines.contains_key(&format) {
            let shader = self.named_shader("mips.wgsl", include_str!("level.wgsl"))?;
            let pipeline = self.render_pipeline(&RenderPipelineDesc::new(&shader).label(CALL).color(format))?;
            pipelines.insert(format, pipeline.inner.clone());
        }
        Ok(Pipeline { inner: pipelines[&format].clone(), device: self.clone() })
    }
}

impl Encoder {
    /// Fills every level after the first with the area-weighted average of the one above, in linear light.
    pub fn generate_mips(&mut self, texture: &Texture) -> Result<()> {
        let (device, _) = self.ready()?;
        device.gpu().require_own(CALL, texture.inner.device, texture.label())?;
        Chain::record(&[&Chain::new(texture)?], self)
    }
}

//! The invalid calls that programs make.

use rhi_core::{Encoder, Format, Pitch, Result, Rule, TextureDesc, ViewDesc};

use super::execute::Machine;
use super::kit::Kind;
use super::program::{Level, PITCH, Source, WINDOW};
use crate::{Outcome, RED, unit};

/// An invalid call on two different storage buffers and a texture with every usage.
#[derive(Clone, Copy, Debug)]
pub struct Mistake {
    pub slip: Slip,
    pub buffers: [usize; 2],
    pub texture: usize,
    /// How far past a bound the call goes. It is not 0.
    pub excess: u64,
}

macro_rules! slips {
    ($($slip:ident => $rule:ident,)+) => {
        /// What is wrong with a call. Those from `NoPipeline` on are made in passes.
        #[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
        pub enum Slip {
            $($slip,)+
        }

        impl Slip {
            pub const ALL: &[Self] = &[$(Self::$slip),+];

            fn rule(self) -> Rule {
                [$(Rule::$rule),+][self as usize]
            }
        }
    };
}

slips! {
    WritePastEnd => OutOfBounds,
    UploadPastEnd => OutOfBounds,
    ReadPastEnd => OutOfBounds,
    ClearPastEnd => OutOfBounds,
    MisalignedClear => Misaligned,
    MisalignedCopy => Misaligned,
    CopyToItself => InvalidCopy,
    CopyFromAnotherDevice => ForeignObject,
    TooFewTexels => DataSize,
    RectangleOutside => OutOfBounds,
    NoSuchMip => OutOfBounds,
    NoSuchLayer => OutOfBounds,
    MisalignedPitch => Misaligned,
    TextureCopyToItself => InvalidCopy,
    EmptyTexture => InvalidSize,
    PopWithoutPush => DebugGroup,
    NoPipeline => MissingPipeline,
    NoGroup => MissingBinding,
    SampledAttachment => UsageConflict,
    ScissorOutside => InvalidPassState,
    TooFewInstances => DrawRange,
    MisalignedOffset => Misaligned,
    OffsetOutside => OutOfBounds,
    AliasedStorage => UsageConflict,
    TooManyWorkgroups => LimitExceeded,
}

impl Mistake {
    /// Whether it is made in a pass, after which nothing in its encoder may run.
    pub fn spoils_its_encoder(self) -> bool {
        self.slip >= Slip::NoPipeline
    }

    /// Makes the call, and returns its result with the rule that it breaks.
    pub fn commit(self, machine: &Machine, encoder: &mut Encoder) -> Outcome<(Result<()>, Rule)> {
        let (cx, [a, b]) = (machine.kit.cx, self.buffers.map(|buffer| machine.buffer(buffer)));
        let (texture, past) = (machine.texture(self.texture), a.size().saturating_add(self.excess));
        let corner = texture.mip(0).rect(0, 0, 1, 1).layer(0);
        let result = match self.slip {
            Slip::WritePastEnd => encoder.write_buffer(a, past - 8, &[!0u32; 2]),
            Slip::UploadPastEnd => cx.submit_write_buffer(a, past - 8, &[!0u32; 2]).map(drop),
            Slip::ReadPastEnd => encoder.read_buffer(a.slice(..past)).map(drop),
            Slip::ClearPastEnd => encoder.clear_buffer(a.slice(..past)),
            Slip::MisalignedClear => encoder.clear_buffer(a.slice(2..10)),
            Slip::MisalignedCopy => encoder.copy_buffer(a.slice(..6), b),
            Slip::CopyToItself => encoder.copy_buffer(a.slice(..4), a.slice(4..)),
            Slip::CopyFromAnotherDevice => {
                encoder.copy_buffer(machine.kit.foreign.as_ref().expect("the case has one"), b)
            }
            Slip::TooFewTexels => encoder.write_texture(corner, &[!0u8; 3]),
            Slip::RectangleOutside => encoder.write_texture(corner.rect(self.past(texture.width() - 1), 0, 1, 1), &RED),
            Slip::NoSuchMip => encoder.write_texture(texture.mip(self.past(texture.shape().mip_count - 1)), &RED),
            Slip::NoSuchLayer => {
                encoder.write_texture(corner.layer(self.past(texture.shape().layer_count() - 1)), &RED)
            }
            Slip::MisalignedPitch => encoder.copy_buffer_to_texture(a, Pitch::new(PITCH - 4), corner),
            Slip::TextureCopyToItself => encoder.copy_texture(corner, corner),
            Slip::EmptyTexture => cx.texture(&TextureDesc::new(Format::Rgba8Unorm, 0, 1)).map(drop),
            Slip::PopWithoutPush => encoder.pop_debug_group(),
            slip if slip < Slip::MisalignedOffset => self.draw(machine, encoder)?,
            _ => self.dispatch(machine, encoder)?,
        };
        Ok((result, self.slip.rule()))
    }

    /// A number beyond `last`.
    fn past(self, last: u32) -> u32 {
        last.saturating_add(self.excess.try_into().unwrap_or(u32::MAX))
    }

    /// A pass that clears its target before it goes wrong.
    fn draw(self, machine: &Machine, encoder: &mut Encoder) -> Outcome<Result<()>> {
        let (texture, buffer) = (machine.texture(self.texture), machine.buffer(self.buffers[0]));
        let sampling = machine.kit.painter(machine.kind(Source::Texture(Level { texture: self.texture, mip: 0 })))?;
        let (mesh, target) = (machine.kit.painter(Kind::Vertices)?, texture.view(&ViewDesc::new().mip(0).layer(0))?);
        let mut pass = encoder.render(target.cleared(unit(RED)));
        pass.uniforms(&mesh.uniforms("salt")?).vertices(0, buffer.slice(..4));
        match self.slip {
            Slip::NoPipeline => pass.draw(0..3),
            Slip::NoGroup => pass.pipeline(&mesh).draw(0..3).pipeline(&sampling).draw(0..3),
            Slip::SampledAttachment => {
                pass.pipeline(&sampling).group(&sampling.group(0).bind(0, texture).build()?).draw(0..3)
            }
            Slip::ScissorOutside => pass.pipeline(&mesh).scissor(self.past(0), 0, texture.width(), 1).draw(0..3),
            _ => pass.pipeline(&mesh).draw(0..3).draw_instanced(0..3, 0..self.past(1)),
        };
        Ok(pass.end())
    }

    /// A pass that changes a buffer before it goes wrong.
    fn dispatch(self, machine: &Machine, encoder: &mut Encoder) -> Outcome<Result<()>> {
        let (pipeline, [a, b]) =
            (machine.kit.kernel(Kind::Storage, Kind::Storage)?, self.buffers.map(|it| machine.buffer(it)));
        let group = |index, buffer| {
            pipeline.group(index).bind_dynamic(0, rhi_core::Buffer::slice(buffer, ..u64::from(WINDOW))).build()
        };
        let (source, sink, mut salt) = (group(0, a)?, group(2, b)?, pipeline.uniforms("salt")?);
        salt.set(.., !0u32)?;
        let mut pass = encoder.compute();
        pass.pipeline(&pipeline).uniforms(&salt).group_at(&source, &[0]).group_at(&sink, &[0]).dispatch(4, 1, 1);
        match self.slip {
            Slip::MisalignedOffset => pass.group_at(&sink, &[4]).dispatch(1, 1, 1),
            Slip::OffsetOutside => {
                pass.group_at(&sink, &[self.past(2 * b.size() as u32) / PITCH * PITCH]).dispatch(1, 1, 1)
            }
            Slip::AliasedStorage => pass.group_at(&group(0, b)?, &[PITCH]).dispatch(1, 1, 1),
            _ => pass.dispatch(1, self.past(machine.kit.cx.limits().max_workgroups_per_axis), 1),
        };
        Ok(pass.end())
    }
}

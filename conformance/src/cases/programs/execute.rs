//! Runs a program on a device.

use std::collections::HashMap;

use rhi_core::{
    BindGroup, Buffer, BufferSlice, BufferUsage, Encoder, Format, IndexFormat, Indirect, Pipeline, Pitch, Readback,
    Texture, TextureDesc, TextureRegion, Uniforms, ViewDesc,
};

use super::kit::{Kind, Kit};
use super::program::*;
use crate::{Outcome, unit};

/// The words that each call of a pass has in the buffer of indices and arguments.
const ARGUMENT_WORDS: usize = 4;

/// Where those of a pass's call `number` start.
fn arguments_of(number: usize) -> u64 {
    (number * ARGUMENT_WORDS * 4) as u64
}

/// A program's resources. Those that it has dropped are `None`.
pub struct Machine<'a> {
    pub kit: &'a Kit<'a>,
    buffers: Vec<Option<Buffer>>,
    textures: Vec<Option<Texture>>,
    /// Holds the indices and indirect arguments of one pass after another.
    arguments: Buffer,
}

/// Returns each read, by the index of its step.
pub async fn run(kit: &Kit<'_>, steps: &[Step]) -> Outcome<HashMap<usize, Readback>> {
    let cx = kit.cx;
    let arguments = cx.buffer(BufferUsage::INDEX | BufferUsage::INDIRECT, 256)?;
    let mut machine = Machine { kit, buffers: Vec::new(), textures: Vec::new(), arguments };
    let (mut encoders, mut reads) = (<[Option<Encoder>; ENCODERS]>::default(), HashMap::new());
    for (index, step) in steps.iter().enumerate() {
        let done = machine.step(index as u32, step, &mut encoders).await;
        reads.extend(done.map_err(|stop| stop.about(format_args!("step {index}")))?.map(|read| (index, read)));
    }
    Ok(reads)
}

/// A group with its dynamic offset, or per-draw uniforms.
enum Binding {
    Group(BindGroup),
    GroupAt(BindGroup, u32),
    Uniforms(Uniforms),
}

/// Gives a binding to either kind of pass.
macro_rules! bind {
    ($pass:expr, $binding:expr) => {
        match $binding {
            Binding::Group(group) => $pass.group(&group),
            Binding::GroupAt(group, offset) => $pass.group_at(&group, &[offset]),
            Binding::Uniforms(uniforms) => $pass.uniforms(&uniforms),
        }
    };
}

/// What a pass has bound so far.
#[derive(Default)]
struct Bound {
    source: Option<Source>,
    salt: Option<Salt>,
    sink: Option<Sink>,
}

/// Puts `new` in `slot`, and says whether that changed it.
fn changes<T: Copy + PartialEq>(slot: &mut Option<T>, new: T) -> bool {
    slot.replace(new) != Some(new)
}

impl Machine<'_> {
    pub fn buffer(&self, buffer: usize) -> &Buffer {
        self.buffers[buffer].as_ref().expect("a program uses only live buffers")
    }

    pub fn texture(&self, texture: usize) -> &Texture {
        self.textures[texture].as_ref().expect("a program uses only live textures")
    }

    fn slice(&self, Bytes { buffer, start, len }: Bytes) -> BufferSlice<'_> {
        self.buffer(buffer).slice(u64::from(start)..u64::from(start + len))
    }

    fn region(&self, Texels { level, origin: [x, y, layer], size }: Texels) -> TextureRegion<'_> {
        self.texture(level.texture).mip(level.mip).rect(x, y, size[0], size[1]).layers(layer..layer + size[2])
    }

    async fn step(&mut self, index: u32, step: &Step, encoders: &mut [Option<Encoder>]) -> Outcome<Option<Readback>> {
        let cx = self.kit.cx;
        match *step {
            Step::Buffer { size, storage, data } => {
                let mut usage = BufferUsage::UNIFORM | BufferUsage::VERTEX;
                usage.set(BufferUsage::STORAGE, storage);
                self.buffers.push(Some(match data {
                    Some(seed) => cx.buffer_from(usage, &noise(seed, size))?,
                    None => cx.buffer(usage, size.into())?,
                }));
            }
            Step::Texture { size: [width, height, layers], mips, usage, data } => {
                let desc = match layers {
                    1 => TextureDesc::new(Format::Rgba8Unorm, width, height),
                    _ => TextureDesc::array(Format::Rgba8Unorm, width, height, layers),
                };
                let desc = desc.usage(usage).mip_count(mips);
                self.textures.push(Some(match data {
                    Some(seed) => cx.texture_from(&desc, &noise(seed, width * height * layers * 4))?,
                    None => cx.texture(&desc)?,
                }));
            }
            Step::DropBuffer(buffer) => self.buffers[buffer] = None,
            Step::DropTexture(texture) => self.textures[texture] = None,
            Step::Record(encoder, ref command) => {
                return self.command(index, command, encoders[encoder].get_or_insert_with(|| cx.encoder()));
            }
            Step::Upload(place, seed) => {
                let data = noise(seed, place.len());
                _ = match place {
                    Place::Bytes(to) => cx.submit_write_buffer(self.buffer(to.buffer), to.start.into(), &data)?,
                    Place::Texels(to) => cx.submit_write_texture(self.region(to), &data)?,
                };
            }
            Step::Submit(ref order) => {
                _ = cx.submit_all(order.iter().filter_map(|&encoder| encoders[encoder].take()))?
            }
            Step::Abandon(encoder) => encoders[encoder] = None,
            Step::Wait => cx.flush()?.await?,
            Step::Refused(encoder, mistake) => {
                let mut open = encoders[encoder].take().unwrap_or_else(|| cx.encoder());
                let (result, rule) = mistake.commit(self, &mut open)?;
                cx.refused(result, rule)?;
                match mistake.spoils_its_encoder() {
                    true => cx.refused(cx.submit(open), rule)?,
                    false => encoders[encoder] = Some(open),
                }
            }
        }
        Ok(None)
    }

    fn command(&self, index: u32, command: &Command, encoder: &mut Encoder) -> Outcome<Option<Readback>> {
        use Place::{Bytes, Texels};

        let pitch = Pitch::new(PITCH);
        match *command {
            Command::Read(Bytes(from)) => return Ok(Some(encoder.read_buffer(self.slice(from))?)),
            Command::Read(Texels(from)) => return Ok(Some(encoder.read_texture(self.region(from))?)),
            Command::Write(Bytes(to), seed) => {
                encoder.write_buffer(self.buffer(to.buffer), to.start.into(), &noise(seed, to.len))?
            }
            Command::Write(place @ Texels(to), seed) => {
                encoder.write_texture(self.region(to), &noise(seed, place.len()))?
            }
            Command::Clear(bytes) => encoder.clear_buffer(self.slice(bytes))?,
            Command::Copy(Bytes(from), Bytes(to)) => encoder.copy_buffer(self.slice(from), self.slice(to))?,
            Command::Copy(Bytes(from), Texels(to)) => {
                encoder.copy_buffer_to_texture(self.slice(from), pitch, self.region(to))?
            }
            Command::Copy(Texels(from), Bytes(to)) => {
                encoder.copy_texture_to_buffer(self.region(from), self.slice(to), pitch)?
            }
            Command::Copy(Texels(from), Texels(to)) => encoder.copy_texture(self.region(from), self.region(to))?,
            Command::Mips(texture) => encoder.generate_mips(self.texture(texture))?,
            Command::Compute(ref dispatches) => self.compute(dispatches, encoder)?,
            Command::Render { target, layer, clear, discard, ref draws } => {
                // Each pass has indices of its own, so that stale ones show.
                self.write_arguments(
                    encoder,
                    draws.iter().map(|draw| match draw.via {
                        Via::Direct => None,
                        Via::Indices => Some([index, index + 1, index + 2, 0]),
                        Via::Indirect => Some([3, 1, 0, 0]),
                    }),
                )?;
                let view = self.texture(target.texture).view(&ViewDesc::new().mip(target.mip).layer(layer))?;
                let attachment = clear.map_or(view.loaded(), |color| view.cleared(unit(color)));
                let mut pass = encoder.render(if discard { attachment.discard() } else { attachment });
                let mut bound = Bound::default();
                for (number, &Draw { inputs, scissor: [x, y, width, height], via }) in draws.iter().enumerate() {
                    let pipeline = self.kit.painter(self.kind(inputs.source))?;
                    pass.pipeline(&pipeline).scissor(x, y, width, height);
                    for binding in self.inputs(&pipeline, inputs, &mut bound)? {
                        bind!(pass, binding);
                    }
                    let mut instances = 0..1;
                    if let Source::Vertices { buffer, start, instance } = inputs.source {
                        pass.vertices(0, self.buffer(buffer).slice(u64::from(start)..));
                        instances = instance..instance + 1;
                    }
                    match via {
                        Via::Direct => pass.draw_instanced(0..3, instances),
                        Via::Indirect => pass.draw_indirect(Indirect::at(&self.arguments, arguments_of(number))),
                        Via::Indices => pass
                            .indices(self.arguments.slice(arguments_of(number)..), IndexFormat::Uint32)
                            .draw_indexed_instanced(0..3, -(index as i32), instances),
                    };
                }
                pass.end()?;
            }
        }
        Ok(None)
    }

    fn compute(&self, dispatches: &[Dispatch], encoder: &mut Encoder) -> Outcome {
        let arguments = |&Dispatch { groups: [x, y, z], via, .. }| (via == Via::Indirect).then_some([x, y, z, 0]);
        self.write_arguments(encoder, dispatches.iter().map(arguments))?;
        let (mut pass, mut bound) = (encoder.compute(), Bound::default());
        for (number, &Dispatch { inputs, sink, groups: [x, y, z], via }) in dispatches.iter().enumerate() {
            let sink_kind = match sink {
                Sink::Buffer(_) => Kind::Storage,
                Sink::Texture(level) => self.kind(Source::Texture(level)),
            };
            let pipeline = self.kit.kernel(self.kind(inputs.source), sink_kind)?;
            // Here the groups come before their pipeline, and in a render pass after it.
            let mut bindings = self.inputs(&pipeline, inputs, &mut bound)?;
            if changes(&mut bound.sink, sink) {
                bindings.push(match sink {
                    Sink::Buffer(window) => self.window(&pipeline, 2, window)?,
                    Sink::Texture(level) => self.level(&pipeline, 2, level)?,
                });
            }
            for binding in bindings {
                bind!(pass, binding);
            }
            pass.pipeline(&pipeline);
            match via {
                Via::Indirect => pass.dispatch_indirect(&self.arguments, arguments_of(number)),
                Via::Direct | Via::Indices => pass.dispatch(x, y, z),
            };
        }
        Ok(pass.end()?)
    }

    fn write_arguments(
        &self,
        encoder: &mut Encoder,
        calls: impl Iterator<Item = Option<[u32; ARGUMENT_WORDS]>>,
    ) -> Outcome {
        for (number, words) in calls.enumerate().filter_map(|(number, words)| Some((number, words?))) {
            encoder.write_buffer(&self.arguments, arguments_of(number), &words)?;
        }
        Ok(())
    }

    pub fn kind(&self, source: Source) -> Kind {
        match source {
            Source::Storage(_) => Kind::Storage,
            Source::Uniform(_) => Kind::Uniform,
            Source::Vertices { .. } => Kind::Vertices,
            Source::Texture(level) if self.texture(level.texture).shape().layer_count() > 1 => Kind::TextureArray,
            Source::Texture(_) => Kind::Texture,
        }
    }

    /// What must be bound for `inputs`, beyond what is.
    fn inputs(&self, pipeline: &Pipeline, Inputs { source, salt }: Inputs, bound: &mut Bound) -> Outcome<Vec<Binding>> {
        let mut bindings = Vec::new();
        match source {
            Source::Vertices { .. } => {}
            _ if !changes(&mut bound.source, source) => {}
            Source::Storage(window) | Source::Uniform(window) => bindings.push(self.window(pipeline, 0, window)?),
            Source::Texture(level) => bindings.push(self.level(pipeline, 0, level)?),
        }
        match salt {
            _ if !changes(&mut bound.salt, salt) => {}
            Salt::Buffer(window) => bindings.push(self.window(pipeline, 1, window)?),
            Salt::PerDraw(value) => {
                let mut uniforms = pipeline.uniforms("salt")?;
                uniforms.set(.., value)?;
                bindings.push(Binding::Uniforms(uniforms));
            }
        }
        Ok(bindings)
    }

    fn window(&self, pipeline: &Pipeline, group: u32, Window { buffer, start, dynamic }: Window) -> Outcome<Binding> {
        let slice = |start| self.slice(Bytes { buffer, start, len: WINDOW });
        Ok(match dynamic {
            true => Binding::GroupAt(pipeline.group(group).bind_dynamic(0, slice(0)).build()?, start),
            false => Binding::Group(pipeline.group(group).bind(0, slice(start)).build()?),
        })
    }

    fn level(&self, pipeline: &Pipeline, group: u32, level: Level) -> Outcome<Binding> {
        let view = self.texture(level.texture).view(&ViewDesc::new().mip(level.mip))?;
        Ok(Binding::Group(pipeline.group(group).bind(0, &view).build()?))
    }
}

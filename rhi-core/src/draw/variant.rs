//! The pipeline of a program for one combination of vertex layouts and target formats.

use std::sync::Arc;

use super::Program;
use super::program::Stage;
use super::vertices::{Column, Vertices};
use crate::error::{error, require, suggest};
use crate::reflect::EntryPoint;
use crate::{
    ColorTarget, Format, IndexFormat, RenderPass, RenderPipeline, RenderPipelineDesc, Result, Stages, Topology,
    VertexBufferDesc, VertexStep,
};

/// Every buffer that a draw was given, each with its owner.
pub(super) type Columns<'a> = [(&'a Vertices, &'a Column)];

pub(super) struct Variant {
    pub pipeline: RenderPipeline,
    /// For each vertex buffer slot, which of the columns goes there.
    pub slots: Box<[usize]>,
    /// Whether the stages use each of the program's variables.
    pub used: Box<[bool]>,
    pub program: u64,
    topology: Topology,
    layouts: Box<[u64]>,
    colors: Box<[Option<Format>]>,
    depth: Option<Format>,
    samples: u32,
}

impl Variant {
    #[inline]
    pub fn reads(&self, columns: &Columns, topology: Topology) -> bool {
        self.topology == topology && self.layouts.iter().eq(columns.iter().map(|(_, column)| &column.layout_id))
    }

    fn draws_to(&self, pass: &RenderPass) -> bool {
        *self.colors == *pass.color_formats() && self.depth == pass.depth_format() && self.samples == pass.samples()
    }
}

/// The entry point of a stage. Where there is no single one, making the pipeline says why.
fn entry_point((shader, name): &Stage, stage: Stages) -> Option<&EntryPoint> {
    let all = shader.reflection().entry_points().iter();
    let mut fitting = all.filter(|entry| entry.stage == stage && name.as_ref().is_none_or(|name| *name == entry.name));
    fitting.next().filter(|_| fitting.next().is_none())
}

impl Program {
    /// Its topology in a draw with such indices.
    #[inline]
    pub(super) fn topology_for(&self, indices: Option<IndexFormat>) -> Topology {
        match self.topology {
            Topology::LineStrip(_) => Topology::LineStrip(indices),
            Topology::TriangleStrip(_) => Topology::TriangleStrip(indices),
            list => list,
        }
    }

    pub(super) fn variant(&self, pass: &RenderPass, columns: &Columns, topology: Topology) -> Result<Arc<Variant>> {
        let mut variants = self.variants.lock();
        if let Some(known) = variants.iter().find(|known| known.reads(columns, topology) && known.draws_to(pass)) {
            return Ok(known.clone());
        }
        let variant = Arc::new(self.compile(pass, columns, topology)?);
        variants.push(variant.clone());
        Ok(variant)
    }

    fn compile(&self, pass: &RenderPass, columns: &Columns, topology: Topology) -> Result<Variant> {
        let mut desc = self.stages().label(&self.label).topology(topology).samples(pass.samples());
        for format in pass.color_formats() {
            desc = match format.map(ColorTarget::new) {
                Some(target) => desc.color(self.blend.map_or(target, |blend| target.blend(blend))),
                None => desc.skip_color(),
            };
        }
        if let Some(format) = pass.depth_format() {
            desc = desc.depth(self.depth_state(format));
        }
        let vertex = entry_point(&self.vertex, Stages::VERTEX);
        let slots = vertex.map_or(Ok(Vec::new()), |vertex| self.slots(vertex, columns))?;
        for layout in slots.iter().map(|&index| &columns[index].1.layout) {
            let buffer = if layout.step == VertexStep::Vertex {
                VertexBufferDesc::per_vertex()
            } else {
                VertexBufferDesc::per_instance()
            };
            desc = desc.vertex_buffer(layout.members.iter().fold(buffer.stride(layout.stride), |buffer, member| {
                buffer.attribute_at(&member.name, member.format, member.offset)
            }));
        }
        let pipeline = self.renderer.device().render_pipeline(&(self.configure)(desc))?;

        let fragment = self.fragment.as_ref().and_then(|stage| Some((&stage.0, entry_point(stage, Stages::FRAGMENT)?)));
        let immediates = vertex.map(|vertex| (self.shader(), vertex)).into_iter().chain(fragment);
        let immediates =
            immediates.filter_map(|(shader, entry)| Some(&shader.reflection().immediates()[entry.immediates?]));
        let bindings = pipeline.bindings().filter(|(_, stages)| !stages.is_empty()).map(|(binding, _)| binding);
        let used: Vec<&str> = bindings.chain(immediates).map(|binding| &*binding.name).collect();
        Ok(Variant {
            used: self.variables.iter().map(|variable| used.contains(&&*variable.declared.name)).collect(),
            slots: slots.into(),
            program: self.id,
            topology,
            layouts: columns.iter().map(|(_, column)| column.layout_id).collect(),
            colors: pass.color_formats().into(),
            depth: pass.depth_format(),
            samples: pass.samples(),
            pipeline,
        })
    }

    fn stages(&self) -> RenderPipelineDesc {
        let mut desc = RenderPipelineDesc::new(self.shader());
        if let Some(name) = &self.vertex.1 {
            desc = desc.vertex_entry(name);
        }
        let has_stage = |(shader, name): &&Stage| {
            name.is_some() || shader.reflection().entry_points().iter().any(|entry| entry.stage == Stages::FRAGMENT)
        };
        match self.fragment.as_ref().filter(has_stage) {
            Some((shader, Some(name))) => desc.fragment_shader(shader).fragment_entry(name),
            Some((shader, None)) => desc.fragment_shader(shader),
            None => desc.without_fragment(),
        }
    }

    /// The columns that supply the inputs of the vertex stage.
    fn slots(&self, vertex: &EntryPoint, columns: &Columns) -> Result<Vec<usize>> {
        let mut slots = Vec::new();
        for name in vertex.inputs.iter().map(|input| &*input.name) {
            let has_it = |index: &usize| columns[*index].1.layout.members.iter().any(|member| &*member.name == name);
            let mut sources = (0..columns.len()).filter(has_it);
            let Some(source) = sources.next() else {
                let Some((vertices, _)) = columns.first() else {
                    return Err(
                        error!(MissingBuffer, self.subject(), "`{}` reads `{name}`, but the draw has no attributes.", vertex.name;
                        "Give it `program.vertices().with({name:?}, ..)`."),
                    );
                };
                let members = columns.iter().flat_map(|(_, column)| &column.layout.members).map(|member| &*member.name);
                let mut unread =
                    members.filter(|given| vertex.inputs.iter().all(|input| input.name != *given)).peekable();
                let nearest = unread.peek().is_some().then(|| suggest(name, unread)).filter(|fix| fix.ends_with('?'));
                return Err(
                    error!(MissingBuffer, vertices.subject(), "`{}` reads `{name}`, which is not set.", vertex.name;
                    "{}", nearest.unwrap_or_else(|| format!("Add it with `set({name:?}, ..)`."))),
                );
            };
            let other = sources.next().map(|other| columns[other].0.subject());
            require!(other.is_none(), VertexLayout, columns[source].0.subject(),
                "`{name}` is also in {}.", other.unwrap_or(self.subject()); "Give a draw each attribute once.");
            if !slots.contains(&source) {
                slots.push(source);
            }
        }
        Ok(slots)
    }
}

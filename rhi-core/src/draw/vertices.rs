//! Vertex attributes by name.

use std::fmt;
use std::sync::Arc;

use bytemuck::NoUninit;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::stream::Stream;
use super::{Element, Program, Renderer, stamp};
use crate::error::{Subject, error, require, suggest};
use crate::reflect::Varying;
use crate::{BufferUsage, Result, Shader, Stages, VertexFormat, VertexStep};

/// A member of an interleaved struct. A name converts into one that has the shader's own type, and
/// a pair of a name and a [`VertexFormat`] into one that is stored in that format.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    name: &'a str,
    format: Option<VertexFormat>,
}

impl<'a> From<&'a str> for Attribute<'a> {
    fn from(name: &'a str) -> Self {
        Self { name, format: None }
    }
}

impl<'a> From<(&'a str, VertexFormat)> for Attribute<'a> {
    fn from((name, format): (&'a str, VertexFormat)) -> Self {
        Self { name, format: Some(format) }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Member {
    pub name: Box<str>,
    pub format: VertexFormat,
    pub offset: u32,
}

/// What one buffer holds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub step: VertexStep,
    pub stride: u32,
    pub members: Vec<Member>,
}

/// A number for each layout, so that a draw finds its pipeline without comparing names.
pub(super) type Layouts = HashMap<Arc<Layout>, u64>;

/// One buffer of a [`Vertices`].
pub(super) struct Column {
    pub layout: Arc<Layout>,
    pub layout_id: u64,
    pub count: u32,
    pub stream: Stream,
}

/// Attributes, named as the shader's inputs are, each in a buffer of its own or interleaved.
///
/// It serves every program that finds its inputs in it, and may have more than a program reads.
pub struct Vertices {
    pub(super) renderer: Renderer,
    /// Changes with every `set`.
    pub(super) stamp: u64,
    pub(super) columns: Vec<Column>,
    shader: Shader,
    step: VertexStep,
    label: Box<str>,
}

impl Program {
    /// Attributes with an element for each vertex, none of them set yet.
    pub fn vertices(&self) -> Vertices {
        let (renderer, shader) = (self.renderer.clone(), self.shader().clone());
        Vertices { renderer, stamp: stamp(), columns: Vec::new(), shader, step: VertexStep::Vertex, label: "".into() }
    }

    /// Attributes with an element for each instance, none of them set yet.
    pub fn instances(&self) -> Vertices {
        Vertices { step: VertexStep::Instance, ..self.vertices() }
    }
}

impl Vertices {
    /// Names it in errors.
    pub fn label(self, label: &str) -> Self {
        Self { label: label.into(), ..self }
    }

    /// Gives an attribute its first data, as [`Vertices::set`] does.
    pub fn with<Via, T: Element<Via>>(mut self, name: &str, data: &[T]) -> Result<Self> {
        self.set(name, data)?;
        Ok(self)
    }

    /// Gives several attributes their first data, as [`Vertices::set_interleaved`] does.
    pub fn with_interleaved<'a, T: NoUninit>(
        mut self,
        attributes: impl IntoIterator<Item: Into<Attribute<'a>>>,
        data: &[T],
    ) -> Result<Self> {
        self.set_interleaved(attributes, data)?;
        Ok(self)
    }

    /// The number of vertices or instances: that of its shortest attribute.
    pub fn count(&self) -> u32 {
        self.columns.iter().map(|column| column.count).min().unwrap_or(0)
    }

    /// Replaces the data of one attribute, at any length. By the next draw, all the attributes
    /// that it reads have one length again. [`Element`] lists the types.
    pub fn set<Via, T: Element<Via>>(&mut self, name: &str, data: &[T]) -> Result<&mut Self> {
        let (input, shape) = (self.input(name)?, T::SHAPE);
        let components = shape.components.unwrap_or(input.components);
        let format = shape.format(input.kind, components).filter(|format| format.size().is_multiple_of(4));
        let format = format.ok_or_else(|| {
            error!(VertexLayout, self.subject(), "`{name}` is {}, but each vertex is given as {components} of {}.", input.wgsl_type(), shape.name;
                "Give up to 4 numbers of the input's own type, or smaller ones that fill a multiple of 4 bytes.")
        })?;
        require!(shape.components.is_some() || data.len().is_multiple_of(components as usize), DataSize, self.subject(),
            "`{name}` is {}, but {} numbers are not a whole number of those.", input.wgsl_type(), data.len();
            "Give {components} numbers for each vertex.");
        let stride = if shape.components.is_some() { size_of::<T>() as u32 } else { format.size() };
        self.store(&[(name, format, 0)], stride, bytemuck::cast_slice(data))
    }

    /// Replaces the data of several attributes with structs that hold them in this order. Plain
    /// numbers or bytes will do too.
    pub fn set_interleaved<'a, T: NoUninit>(
        &mut self,
        attributes: impl IntoIterator<Item: Into<Attribute<'a>>>,
        data: &[T],
    ) -> Result<&mut Self> {
        let (mut members, mut end) = (SmallVec::<[(&str, VertexFormat, u32); 8]>::new(), 0u32);
        let most = self.renderer.device().limits().max_vertex_stride;
        for Attribute { name, format } in attributes.into_iter().map(Into::into) {
            let format = format.map_or_else(|| self.own_format(name), Ok)?;
            require!(members.iter().all(|(other, ..)| *other != name), VertexLayout, self.subject(),
                "`{name}` is listed twice."; "List each attribute once.");
            let offset = end.next_multiple_of(format.size().min(4));
            end = offset + format.size();
            require!(end <= most, LimitExceeded, self.subject(),
                "`{name}` ends at byte {end}, but `max_vertex_stride` is {most}."; "Set some attributes apart.");
            members.push((name, format, offset));
        }
        require!(end != 0, VertexLayout, self.subject(), "no attribute is listed."; "Name the members of a vertex, in order.");

        let (stride, size, bytes) = (end.next_multiple_of(4), size_of::<T>(), size_of_val(data));
        let names = || members.iter().map(|member| member.0).collect::<Vec<_>>().join("`, `");
        require!(size == stride as usize || matches!(size, 1 | 2 | 4), VertexLayout, self.subject(),
            "`{}` take {stride} bytes, but each element given has {size}.", names();
            "List every member in order, with a `VertexFormat` where its type is not the shader's.");
        require!(bytes.is_multiple_of(stride as usize), DataSize, self.subject(),
            "`{}` take {stride} bytes, but {bytes} bytes are not a whole number of those.", names(); "Give {stride} bytes for each vertex.");
        self.store(&members, stride, bytemuck::cast_slice(data))
    }

    fn store(&mut self, members: &[(&str, VertexFormat, u32)], stride: u32, data: &[u8]) -> Result<&mut Self> {
        let count = u32::try_from(data.len() / stride as usize).map_err(
            |_| error!(LimitExceeded, self.subject(), "it has more than {} vertices.", u32::MAX; "Split the mesh."),
        )?;
        let is_given = |member: &Member| members.iter().any(|(name, ..)| *name == &*member.name);
        for Layout { members: held, .. } in self.columns.iter().map(|column| &*column.layout) {
            if let (Some(given), Some(left)) = (held.iter().find(|m| is_given(m)), held.iter().find(|m| !is_given(m))) {
                return Err(
                    error!(VertexLayout, self.subject(), "`{}` is interleaved with `{}`.", given.name, left.name;
                    "Set them together, with `set_interleaved`."),
                );
            }
        }

        let is_current = |layout: &Layout| {
            let held = layout.members.iter().map(|member| (&*member.name, member.format, member.offset));
            layout.stride == stride && held.eq(members.iter().copied())
        };
        if let Some(column) = self.columns.iter_mut().find(|column| is_current(&column.layout)) {
            column.stream.set(data)?;
            column.count = count;
        } else {
            let label = format!("{} {}", self.label, members[0].0);
            let stream = Stream::new(self.renderer.device(), label.trim_start(), BufferUsage::VERTEX, data)?;
            let members = members.iter().map(|&(name, format, offset)| Member { name: name.into(), format, offset });
            let layout = Layout { step: self.step, stride, members: members.collect() };
            let mut layouts = self.renderer.0.layouts.lock();
            let entry = layouts.entry(Arc::new(layout));
            let (layout, layout_id) = (entry.key().clone(), *entry.or_insert_with(stamp));
            self.columns.retain(|column| !is_given(&column.layout.members[0]));
            self.columns.push(Column { layout, layout_id, count, stream });
        }
        self.stamp = stamp();
        Ok(self)
    }

    /// The input with this name, in any vertex entry point of the shader.
    fn input(&self, name: &str) -> Result<&Varying> {
        let entries = self.shader.reflection().entry_points().iter().filter(|entry| entry.stage == Stages::VERTEX);
        let inputs = entries.flat_map(|entry| &entry.inputs);
        inputs.clone().find(|input| input.name == name).ok_or_else(|| {
            let mut known: Vec<&str> = inputs.map(|input| &*input.name).collect();
            known.sort_unstable();
            known.dedup();
            error!(VertexLayout, self.subject(), "{} has no vertex input `{name}`.", self.shader.reflection().name();
                "{}", suggest(name, known))
        })
    }

    fn own_format(&self, name: &str) -> Result<VertexFormat> {
        self.input(name)?.vertex_format().ok_or_else(
            || error!(VertexLayout, self.subject(), "no vertex format has the type of `{name}`."; "Pair the name with a `VertexFormat`."),
        )
    }

    pub(super) fn subject(&self) -> Subject<'_> {
        Subject(if self.step == VertexStep::Vertex { "vertices" } else { "instances" }, &self.label)
    }
}

impl fmt::Debug for Vertices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Vertices").field(&self.label).field(&self.count()).finish()
    }
}

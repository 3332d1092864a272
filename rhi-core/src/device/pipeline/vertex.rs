//! How vertex buffers supply a shader's inputs.

use crate::device::gpu::{aligned, within};
use crate::error::{Subject, error, require, suggest};
use crate::reflect::Varying;
use crate::{Encoding, Limits, NumberKind, Result, VertexAttribute, VertexFormat, VertexLayout, VertexStep};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Attribute {
    name: String,
    format: Option<VertexFormat>,
    offset: Option<u32>,
}

/// The inputs that one vertex buffer holds, by their names in the shader and in the order in which
/// they lie. Locations, formats, offsets and the stride follow from the shader unless they are given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VertexBufferDesc {
    step: VertexStep,
    stride: Option<u32>,
    attributes: Vec<Attribute>,
}

impl VertexBufferDesc {
    /// A buffer with an element for each vertex.
    pub fn per_vertex() -> Self {
        Self { step: VertexStep::Vertex, stride: None, attributes: Vec::new() }
    }

    /// A buffer with an element for each instance.
    pub fn per_instance() -> Self {
        Self { step: VertexStep::Instance, ..Self::per_vertex() }
    }

    /// Adds an input, stored as the shader's own type.
    pub fn attribute(self, name: &str) -> Self {
        self.push(name, None, None)
    }

    /// Adds an input, stored as `format`. If the shader has no such input it only takes up its
    /// space, so one description serves shaders that read different parts of a vertex.
    pub fn attribute_as(self, name: &str, format: VertexFormat) -> Self {
        self.push(name, Some(format), None)
    }

    /// Adds an input as [`VertexBufferDesc::attribute_as`] does, `offset` bytes into each element.
    pub fn attribute_at(self, name: &str, format: VertexFormat, offset: u32) -> Self {
        self.push(name, Some(format), Some(offset))
    }

    /// Sets the bytes from one element to the next. With 0, every vertex reads the first.
    pub fn stride(self, stride: u32) -> Self {
        Self { stride: Some(stride), ..self }
    }

    fn push(mut self, name: &str, format: Option<VertexFormat>, offset: Option<u32>) -> Self {
        self.attributes.push(Attribute { name: name.into(), format, offset });
        self
    }

    fn resolve(&self, subject: Subject, limits: &Limits, inputs: &[Varying]) -> Result<VertexLayout> {
        let (mut attributes, mut next, mut end) = (Vec::new(), 0u64, 0);
        for Attribute { name, format, offset } in &self.attributes {
            let input = inputs.iter().find(|input| input.name == *name);
            let format = format.or_else(|| input.and_then(Varying::vertex_format)).ok_or_else(|| match input {
                Some(_) => error!(VertexLayout, subject, "no vertex format has the type of `{name}`."; "Give one with `attribute_as`."),
                None => error!(VertexLayout, subject, "the vertex stage has no input `{name}`.";
                    "{}", suggest(name, inputs.iter().map(|input| &*input.name))),
            })?;
            let alignment = format.size().min(4);
            let offset = offset.map_or(next.next_multiple_of(alignment.into()), u64::from);
            aligned(subject, &format!("the offset of `{name}`"), offset, alignment)?;
            next = offset + u64::from(format.size());
            end = next.max(end);
            within(subject, &format!("the end of `{name}`"), next, "max_vertex_stride", limits.max_vertex_stride)?;
            if let Some(input) = input {
                require!(input.kind == format.kind(), VertexLayout, subject,
                    "input `{name}` is {:?}, but {format:?} yields {:?}.", input.kind, format.kind(); "Use a format of the input's kind.");
                attributes.push(VertexAttribute {
                    name: name.clone(),
                    location: input.location,
                    format,
                    offset: offset as u32,
                });
            }
        }
        let stride = self.stride.unwrap_or(end.next_multiple_of(4) as u32);
        aligned(subject, "a vertex stride", stride.into(), 4)?;
        within(subject, "a vertex stride", stride.into(), "max_vertex_stride", limits.max_vertex_stride)?;
        require!(stride == 0 || end <= stride.into(), VertexLayout, subject,
            "a buffer's attributes take {end} bytes, but its stride is {stride}."; "Use a larger stride, or leave it out.");
        Ok(VertexLayout { stride, step: self.step, attributes })
    }
}

impl Varying {
    /// The vertex format that stores its own type, if there is one.
    pub fn vertex_format(&self) -> Option<VertexFormat> {
        let encoding = match self.kind {
            NumberKind::Float => Encoding::Float,
            NumberKind::Uint => Encoding::Uint,
            NumberKind::Sint => Encoding::Sint,
        };
        VertexFormat::find(encoding, self.components, self.bytes)
    }
}

/// The layout of each slot. With no `buffers`, one holds all the inputs in the order of their declaration.
pub(super) fn resolve(
    subject: Subject,
    limits: &Limits,
    buffers: &[VertexBufferDesc],
    inputs: &[Varying],
) -> Result<Vec<VertexLayout>> {
    if buffers.is_empty() && !inputs.is_empty() {
        let all = inputs.iter().fold(VertexBufferDesc::per_vertex(), |buffer, input| buffer.attribute(&input.name));
        return resolve(subject, limits, &[all], inputs);
    }
    within(
        subject,
        "the number of vertex buffers",
        buffers.len() as u64,
        "max_vertex_buffers",
        limits.max_vertex_buffers,
    )?;
    let layouts: Vec<_> =
        buffers.iter().map(|buffer| buffer.resolve(subject, limits, inputs)).collect::<Result<_>>()?;
    for Varying { name, location, .. } in inputs {
        let what = format!("one more than the location of `{name}`");
        within(subject, &what, u64::from(*location) + 1, "max_vertex_attributes", limits.max_vertex_attributes)?;
        let sources = layouts
            .iter()
            .flat_map(|layout| &layout.attributes)
            .filter(|attribute| attribute.location == *location)
            .count();
        require!(sources == 1, VertexLayout, subject, "input `{name}` is supplied by {sources} vertex attributes.";
            "Name it in exactly one vertex buffer, and give no two inputs one name.");
    }
    Ok(layouts)
}

/// How many bytes a draw reads from one slot.
#[derive(Clone, Copy)]
pub(crate) struct VertexNeed {
    pub slot: u8,
    pub per_instance: bool,
    stride: u32,
    /// The bytes that are read of the last element.
    last: u32,
}

impl VertexNeed {
    pub fn of(layouts: &[VertexLayout]) -> Box<[Self]> {
        let need = |(layout, slot): (&VertexLayout, u8)| {
            let last = layout.attributes.iter().map(|attribute| attribute.offset + attribute.format.size()).max()?;
            Some(Self { slot, per_instance: layout.step == VertexStep::Instance, stride: layout.stride, last })
        };
        layouts.iter().zip(0..).filter_map(need).collect()
    }

    /// How many elements `bytes` hold.
    pub fn count(&self, bytes: u64) -> u32 {
        let Some(spare) = bytes.checked_sub(self.last.into()) else { return 0 };
        spare.checked_div(self.stride.into()).and_then(|more| u32::try_from(more + 1).ok()).unwrap_or(u32::MAX)
    }

    /// The bytes of the first `count` elements, of which there is at least one.
    #[inline]
    pub fn bytes(&self, count: u32) -> u64 {
        u64::from(count - 1) * u64::from(self.stride) + u64::from(self.last)
    }
}

//! What a draw can be given.

use std::ops::Range;

use super::{Image, Indices, Target, Vertices};
use crate::{BindGroup, Buffer, BufferSlice, Indirect, Resource, Sampler, Texture, TextureView, Uniforms};

/// What a draw takes, in any order: one of these, or a tuple of up to 12, nested at will.
///
/// | Input | Gives |
/// |---|---|
/// | `&vertices` | Attributes and their count, for each vertex or each instance |
/// | `&indices` | An indexed draw |
/// | `&uniforms` | The variable that they were made for |
/// | `(name, &resource)` | That variable: an [`Image`], [`Target`], [`Uniforms`], [`Sampler`], [`Texture`], [`TextureView`], [`Buffer`] or a slice of one. A `&`[`Slot`] can stand for the name |
/// | `&bind_group` | The variables of its group, but for uniforms that are given too |
/// | `start..end` | The indices, or else the vertices, to draw. All of them by default |
/// | [`Instances`] | The instances to draw. By default all that have attributes, or else one |
/// | [`Indirect`] | Both ranges, from a buffer: the arguments of an indexed draw if there are indices |
/// | `Option` of any | That, or nothing |
///
/// A function can return a tuple as `impl Inputs<'_>`, to hand a whole material to a draw.
pub trait Inputs<'a>: Clone {
    #[doc(hidden)]
    fn give(self, sink: &mut impl Sink<'a>);
}

/// The instances that a draw draws.
#[derive(Clone, Debug)]
pub struct Instances(pub Range<u32>);

/// A variable's name, resolved by [`Program::slot`](super::Program::slot). With another program it
/// works as the name does.
#[derive(Clone, Debug)]
pub struct Slot {
    pub(super) program: u64,
    pub(super) variable: usize,
    pub(super) name: Box<str>,
}

pub trait Sink<'a> {
    fn take(&mut self, input: Input<'a>);
}

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Vertices(&'a Vertices),
    Indices(&'a Indices),
    Variable(Name<'a>, Value<'a>),
    Group(&'a BindGroup),
    Range(u32, u32),
    Instances(u32, u32),
    Indirect(Indirect<'a>),
}

#[derive(Clone, Copy)]
pub enum Name<'a> {
    /// That of the uniforms themselves.
    Own,
    Text(&'a str),
    Slot(&'a Slot),
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Uniforms(&'a Uniforms),
    Image(&'a Image),
    Resource(Resource<'a>),
}

/// Tells an input from all others, as far as a draw is concerned. The values of uniforms are left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key(u8, [u64; 3]);

impl Input<'_> {
    #[inline(always)]
    pub(super) fn key(self) -> Key {
        match self {
            Self::Vertices(vertices) => Key(0, [vertices.stamp, 0, 0]),
            Self::Indices(indices) => Key(1, [indices.stamp, 0, 0]),
            Self::Variable(name, Value::Uniforms(uniforms)) => {
                Key(2, [uniforms.id(), matches!(name, Name::Own).into(), 0])
            }
            // An image that is set after a draw moves to another texture.
            Self::Variable(_, Value::Image(image)) => Key(3, Resource::from(image.current()).id()),
            Self::Variable(_, Value::Resource(resource)) => Key(4, resource.id()),
            Self::Group(group) => Key(5, [group.id(), group.index().into(), 0]),
            Self::Range(start, end) => Key(6, [start.into(), end.into(), 0]),
            Self::Instances(start, end) => Key(7, [start.into(), end.into(), 0]),
            Self::Indirect(_) => Key(8, [0; 3]),
        }
    }
}

impl Key {
    /// Whether both inputs are of one kind.
    pub fn is_like(self, other: Self) -> bool {
        self.0 == other.0
    }

    /// Equality, word by word, so that a key that is being built stays in registers.
    #[inline(always)]
    pub fn is(&self, other: Self) -> bool {
        self.0 == other.0 && self.1[0] == other.1[0] && self.1[1] == other.1[1] && self.1[2] == other.1[2]
    }
}

macro_rules! inputs {
    ($($ty:ty: $given:pat => $input:expr;)+) => {$(
        impl<'a> Inputs<'a> for $ty {
            #[inline(always)]
            fn give(self, sink: &mut impl Sink<'a>) {
                let $given = self;
                sink.take($input);
            }
        }
    )+};
}

inputs! {
    &'a Vertices: vertices => Input::Vertices(vertices);
    &'a Indices: indices => Input::Indices(indices);
    &'a Uniforms: uniforms => Input::Variable(Name::Own, Value::Uniforms(uniforms));
    &'a BindGroup: group => Input::Group(group);
    Range<u32>: range => Input::Range(range.start, range.end);
    Instances: Instances(range) => Input::Instances(range.start, range.end);
    Indirect<'a>: indirect => Input::Indirect(indirect);
}

macro_rules! named {
    ($($ty:ty: $given:ident => $value:expr;)+) => {$(
        inputs! {
            (&'a str, $ty): (name, $given) => Input::Variable(Name::Text(name), $value);
            (&'a Slot, $ty): (slot, $given) => Input::Variable(Name::Slot(slot), $value);
        }
    )+};
}

named! {
    &'a Uniforms: uniforms => Value::Uniforms(uniforms);
    &'a Image: image => Value::Image(image);
    &'a Target: target => Value::Resource(target.texture().into());
    &'a Texture: texture => Value::Resource(texture.into());
    &'a TextureView: view => Value::Resource(view.into());
    &'a Sampler: sampler => Value::Resource(sampler.into());
    &'a Buffer: buffer => Value::Resource(buffer.into());
    BufferSlice<'a>: slice => Value::Resource(slice.into());
}

impl<'a, T: Inputs<'a>> Inputs<'a> for Option<T> {
    #[inline(always)]
    fn give(self, sink: &mut impl Sink<'a>) {
        if let Some(inputs) = self {
            inputs.give(sink);
        }
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<'a, $first: Inputs<'a>, $($rest: Inputs<'a>),*> Inputs<'a> for ($first, $($rest,)*) {
            #[inline(always)]
            #[expect(non_snake_case)]
            fn give(self, sink: &mut impl Sink<'a>) {
                let ($first, $($rest,)*) = self;
                $first.give(sink);
                $($rest.give(sink);)*
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

//! Reads accessors of any component type, with every range checked.

use anyhow::{Context, Result, ensure};
use gltf::Accessor;
use gltf::accessor::DataType;
use gltf::accessor::sparse::IndexType;

use crate::source::Source;

/// An accessor with no buffer view has any length at no cost in the file.
const MOST_UNBACKED: usize = 1 << 24;

/// Where the elements of an accessor lie, and what they are made of.
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
    ty: DataType,
    normalized: bool,
}

impl<'a> Elements<'a> {
    /// Checks that `count` elements of `size` bytes lie in the view.
    fn new(
        source: &'a Source,
        view: &gltf::buffer::View,
        offset: usize,
        count: usize,
        size: usize,
        ty: DataType,
    ) -> Result<Self> {
        let (bytes, stride) = (source.view(view)?, view.stride().unwrap_or(size));
        ensure!(
            stride >= size,
            "its elements take {size} bytes, but buffer view {} has a stride of {stride}",
            view.index()
        );
        let len = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let within = bytes.get(offset..offset.saturating_add(len)).with_context(|| {
            format!(
                "{count} elements take {len} bytes from {offset}, but buffer view {} has {}",
                view.index(),
                bytes.len()
            )
        })?;
        Ok(Self { bytes: within, stride, ty, normalized: false })
    }

    fn number(&self, element: usize, component: usize) -> f64 {
        let at = &self.bytes[element * self.stride + component * self.ty.size()..];
        let (value, most): (f64, f64) = match self.ty {
            DataType::I8 => ((at[0] as i8).into(), 127.0),
            DataType::U8 => (at[0].into(), 255.0),
            DataType::I16 => (i16::from_le_bytes([at[0], at[1]]).into(), 32767.0),
            DataType::U16 => (u16::from_le_bytes([at[0], at[1]]).into(), 65535.0),
            DataType::U32 => return u32::from_le_bytes([at[0], at[1], at[2], at[3]]).into(),
            DataType::F32 => return f32::from_le_bytes([at[0], at[1], at[2], at[3]]).into(),
        };
        if self.normalized { (value / most).max(-1.0) } else { value }
    }
}

impl Source<'_> {
    /// The elements of an accessor, as floats. One with a component fewer than `N`, which is how
    /// opaque colours are stored, gets a 1 for it.
    pub fn floats<const N: usize>(&self, accessor: &Accessor) -> Result<Vec<[f32; N]>> {
        self.read(accessor, |numbers: [f64; N]| numbers.map(|number| number as f32))
    }

    pub fn integers(&self, accessor: &Accessor) -> Result<Vec<u32>> {
        self.read(accessor, |[number]| number as u32)
    }

    fn read<T: Clone, const N: usize>(&self, accessor: &Accessor, convert: impl Fn([f64; N]) -> T) -> Result<Vec<T>> {
        let read = || {
            let (count, ty, components) =
                (accessor.count(), accessor.data_type(), accessor.dimensions().multiplicity());
            ensure!(
                components == N || (components, N) == (3, 4),
                "it is {:?}, where {N} components are needed",
                accessor.dimensions()
            );
            let elements = |view, offset, count| {
                let elements = Elements::new(self, &view, offset, count, components * ty.size(), ty)?;
                anyhow::Ok(Elements { normalized: accessor.normalized(), ..elements })
            };
            let element = |from: &Elements, index| {
                convert(std::array::from_fn(
                    |component| if component < components { from.number(index, component) } else { 1.0 },
                ))
            };

            let mut values: Vec<T> = if let Some(view) = accessor.view() {
                let dense = elements(view, accessor.offset(), count)?;
                (0..count).map(|index| element(&dense, index)).collect()
            } else {
                ensure!(
                    count <= MOST_UNBACKED,
                    "it has {count} elements and no data, but the limit for that is {MOST_UNBACKED}"
                );
                vec![convert([0.0; N]); count]
            };
            if let (Some(sparse), Some(json)) =
                (accessor.sparse(), &self.document.as_json().accessors[accessor.index()].sparse)
            {
                let is_unsigned =
                    matches!(json.indices.component_type.unwrap().0, DataType::U8 | DataType::U16 | DataType::U32);
                ensure!(is_unsigned, "its sparse indices are not unsigned integers");
                let (places, changed) = (sparse.indices(), sparse.count());
                let ty = match places.index_type() {
                    IndexType::U8 => DataType::U8,
                    IndexType::U16 => DataType::U16,
                    IndexType::U32 => DataType::U32,
                };
                let places = Elements::new(self, &places.view(), places.offset(), changed, ty.size(), ty)?;
                let changes = elements(sparse.values().view(), sparse.values().offset(), changed)?;
                for index in 0..changed {
                    let place = places.number(index, 0) as usize;
                    *values.get_mut(place).with_context(|| format!("it replaces element {place} of {count}"))? =
                        element(&changes, index);
                }
            }
            Ok(values)
        };
        read().with_context(|| format!("accessor {}", accessor.index()))
    }
}

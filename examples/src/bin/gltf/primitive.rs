//! Turns a glTF primitive into a mesh that has every attribute, and a list of indices.

use anyhow::{Context, Result, bail, ensure};
use glam::{Mat3, Mat4, Vec3, Vec4, vec4};
use gltf::mesh::Mode;
use gltf::{Primitive, Semantic};
use rhi_core::Topology;

use crate::scene::Mesh;
use crate::source::Source;

/// The mesh of a primitive, posed by `joints` if there are any. `None` if it has nothing to draw.
pub fn mesh(source: &Source, primitive: &Primitive, joints: &[Mat4], material: usize) -> Result<Option<Mesh>> {
    let Some(positions) = primitive.get(&Semantic::Positions) else { return Ok(None) };
    let mut positions: Vec<Vec3> = source.floats(&positions)?.into_iter().map(Vec3::from_array).collect();
    let count = positions.len();
    ensure!(positions.iter().all(|position| position.is_finite()), "a position is not a finite number");
    let attributes = Attributes { source, primitive, count };
    let mut normals: Vec<Vec3> =
        attributes.or(Semantic::Normals, [0.0; 3])?.into_iter().map(Vec3::from_array).collect();
    let (first, second) =
        (attributes.or(Semantic::TexCoords(0), [0.0; 2])?, attributes.or(Semantic::TexCoords(1), [0.0; 2])?);
    let uvs = first.into_iter().zip(second).map(|([s, t], [u, v])| vec4(s, t, u, v)).collect();
    let colors = attributes.or(Semantic::Colors(0), [1.0; 4])?.into_iter().map(Vec4::from_array).collect();

    if !joints.is_empty() {
        let (numbers, weights) =
            (attributes.or(Semantic::Joints(0), [0.0; 4])?, attributes.or(Semantic::Weights(0), [1.0, 0.0, 0.0, 0.0])?);
        for vertex in 0..count {
            let mut pose = Mat4::ZERO;
            for (number, weight) in
                numbers[vertex].into_iter().zip(weights[vertex]).filter(|(_, weight)| *weight != 0.0)
            {
                let joint = joints
                    .get(number as usize)
                    .with_context(|| format!("it uses joint {number} of {}", joints.len()))?;
                pose += *joint * weight;
            }
            positions[vertex] = (pose * positions[vertex].extend(1.0)).truncate();
            normals[vertex] = Mat3::from_mat4(pose) * normals[vertex];
        }
    }

    let order = primitive.indices().map_or(Ok((0..count as u32).collect()), |indices| source.integers(&indices))?;
    if let Some(index) = order.iter().find(|index| **index as usize >= count) {
        bail!("it has index {index}, but {count} vertices");
    }
    let (topology, indices) = list(primitive.mode(), order);
    Ok((!indices.is_empty()).then_some(Mesh { positions, normals, uvs, colors, indices, topology, material }))
}

struct Attributes<'a> {
    source: &'a Source<'a>,
    primitive: &'a Primitive<'a>,
    count: usize,
}

impl Attributes<'_> {
    /// An attribute, or `missing` for each vertex.
    fn or<const N: usize>(&self, semantic: Semantic, missing: [f32; N]) -> Result<Vec<[f32; N]>> {
        let Some(accessor) = self.primitive.get(&semantic) else { return Ok(vec![missing; self.count]) };
        ensure!(
            accessor.count() == self.count,
            "it has {} positions, but {} of {}",
            self.count,
            accessor.count(),
            semantic.to_string()
        );
        self.source.floats(&accessor)
    }
}

/// Strips, loops and fans as plain lists.
fn list(mode: Mode, mut order: Vec<u32>) -> (Topology, Vec<u32>) {
    let triangles = 0..order.len().saturating_sub(2);
    match mode {
        Mode::Points => (Topology::Points, order),
        Mode::Lines => (Topology::Lines, order),
        Mode::LineStrip | Mode::LineLoop => {
            order.extend(order.first().copied().filter(|_| mode == Mode::LineLoop));
            (Topology::Lines, order.windows(2).flatten().copied().collect())
        }
        Mode::Triangles => (Topology::Triangles, order),
        // Every other triangle of a strip is turned, so that all wind one way.
        Mode::TriangleStrip => (
            Topology::Triangles,
            triangles.flat_map(|at| [order[at], order[at + 1 + at % 2], order[at + 2 - at % 2]]).collect(),
        ),
        Mode::TriangleFan => {
            (Topology::Triangles, triangles.flat_map(|at| [order[at + 1], order[at + 2], order[0]]).collect())
        }
    }
}

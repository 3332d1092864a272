//! Meshes to draw, centred on the origin, with front faces that wind counter-clockwise.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};

/// Triangles, with one list for each attribute.
#[derive(Default)]
pub struct Shape {
    /// Where each vertex is.
    pub positions: Vec<Vec3>,
    /// Which way each vertex faces.
    pub normals: Vec<Vec3>,
    /// Texture coordinates, from the top left.
    pub uvs: Vec<Vec2>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
}

impl Shape {
    /// Adds a grid of quads. `surface` gives the position and normal at each texture coordinate.
    fn patch(mut self, columns: u32, rows: u32, surface: impl Fn(Vec2) -> (Vec3, Vec3)) -> Self {
        let first = self.positions.len() as u32;
        for row in 0..=rows {
            for column in 0..=columns {
                let uv = vec2(column as f32 / columns as f32, row as f32 / rows as f32);
                let (position, normal) = surface(uv);
                self.positions.push(position);
                self.normals.push(normal);
                self.uvs.push(uv);
                if row < rows && column < columns {
                    let (top, bottom) =
                        (first + row * (columns + 1) + column, first + (row + 1) * (columns + 1) + column);
                    self.indices.extend([top, bottom, top + 1, top + 1, bottom, bottom + 1]);
                }
            }
        }
        self
    }

    fn face(self, normal: Vec3, up: Vec3, offset: f32) -> Self {
        let right = up.cross(normal);
        self.patch(1, 1, |uv| (offset * normal + (2.0 * uv.x - 1.0) * right + (1.0 - 2.0 * uv.y) * up, normal))
    }
}

/// A cube from -1 to 1.
pub fn cube() -> Shape {
    let sides = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(|normal| (normal, Vec3::Y));
    let faces = sides.into_iter().chain([(Vec3::Y, Vec3::NEG_Z), (Vec3::NEG_Y, Vec3::Z)]);
    faces.fold(Shape::default(), |shape, (normal, up)| shape.face(normal, up, 1.0))
}

/// A square from -1 to 1 that faces up.
pub fn plane() -> Shape {
    Shape::default().face(Vec3::Y, Vec3::NEG_Z, 0.0)
}

/// A sphere of radius 1.
pub fn sphere() -> Shape {
    Shape::default().patch(64, 32, |uv| {
        let normal = outward(uv.x) * (PI * uv.y).sin() + Vec3::Y * (PI * uv.y).cos();
        (normal, normal)
    })
}

/// A ring of radius 1 around the Y axis, whose tube has radius `thickness`.
pub fn torus(thickness: f32) -> Shape {
    Shape::default().patch(64, 32, |uv| {
        let normal = outward(uv.x) * (TAU * uv.y).sin() + Vec3::Y * (TAU * uv.y).cos();
        (outward(uv.x) + thickness * normal, normal)
    })
}

/// The level direction after so many turns around the Y axis.
fn outward(turns: f32) -> Vec3 {
    vec3((TAU * turns).sin(), 0.0, (TAU * turns).cos())
}

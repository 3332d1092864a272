//! `pack` with encase's derive, which works its offsets out at compile time.

use encase::{ShaderType, StorageBuffer};

use super::{Job, Numbers, job};

/// Declares arrays as encase's vectors and matrices, as a maths library does for its own types.
macro_rules! arrays {
    ($($name:ident: $array:ty, $declare:ident($($side:tt),+);)+) => {$(
        struct $name($array);

        impl AsRef<$array> for $name {
            fn as_ref(&self) -> &$array {
                &self.0
            }
        }

        impl AsMut<$array> for $name {
            fn as_mut(&mut self) -> &mut $array {
                &mut self.0
            }
        }

        impl From<$array> for $name {
            fn from(array: $array) -> Self {
                Self(array)
            }
        }

        encase::$declare!($($side),+, $name, f32; using AsRef AsMut From);
    )+};
}

arrays! {
    Vec2: [f32; 2], impl_vector(2);
    Vec3: [f32; 3], impl_vector(3);
    Mat3: [[f32; 3]; 3], impl_matrix(3, 3);
    Mat4: [[f32; 4]; 4], impl_matrix(4, 4);
}

#[derive(ShaderType)]
struct Object {
    model: Mat4,
    normal: Mat3,
    color: Vec3,
    roughness: f32,
    uv: Vec2,
}

fn object((model, normal, color, roughness, uv): Numbers) -> Object {
    Object { model: Mat4(model), normal: Mat3(normal), color: Vec3(color), roughness, uv: Vec2(uv) }
}

pub fn prepare(items: u32) -> Box<dyn Job> {
    job(items, object, |values, out| Ok(StorageBuffer::new(out).write(values)?))
}

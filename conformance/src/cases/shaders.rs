//! WGSL that several topics use.

/// A fragment stage that writes the uniform `paint`.
pub const PAINT: &str = "
    @group(0) @binding(0) var<uniform> paint: vec4f;
    @fragment fn main() -> @location(0) vec4f { return paint; }";

/// A fragment stage that copies the texture `source`, texel for texel.
pub const BLIT: &str = "
    @group(0) @binding(0) var source: texture_2d<f32>;
    @fragment fn main(in: Cover) -> @location(0) vec4f { return textureLoad(source, vec2u(in.position.xy), 0); }";

/// A fragment stage that writes opaque green.
pub const SOLID_GREEN: &str = "@fragment fn main() -> @location(0) vec4f { return vec4f(0, 1, 0, 1); }";

/// Draws the positions in vertex buffer 0 in opaque green.
pub const GREEN_MESH: &str = "
    @vertex fn vertex(@location(0) position: vec3f) -> @builtin(position) vec4f { return vec4f(position, 1); }
    @fragment fn fragment() -> @location(0) vec4f { return vec4f(0, 1, 0, 1); }";

/// Positions for [`GREEN_MESH`] that cover the target.
pub const COVERING: [[f32; 3]; 3] = [[-1.0, -1.0, 0.0], [3.0, -1.0, 0.0], [-1.0, 3.0, 0.0]];

/// A kernel that adds 1 to the storage `count`.
pub const INCREMENT: &str = "
    @group(0) @binding(0) var<storage, read_write> count: u32;
    @compute @workgroup_size(1) fn main() { count += 1; }";

/// A fragment stage that writes the storage `count`.
pub const WRITE_COUNT: &str = "
    @group(0) @binding(0) var<storage, read_write> count: u32;
    @fragment fn main() -> @location(0) vec4f { count = 1; return vec4f(); }";

//! The wgpu backend of `rhi-core`.

//! The Vulkan backend of `rhi-core`.

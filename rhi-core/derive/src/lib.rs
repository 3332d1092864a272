//! The derive macros of `rhi-core`. Use them through that crate or a backend, whose `derive` feature
//! is on by default.
//!
//! | Macro | Makes a struct |
//! |---|---|
//! | [`Pack`] | Stand for a shader's struct, with no padding fields |
//! | [`Resources`] | Bind a whole group by its field names |
//!
//! ```
//! use rhi_core::{Pack, pack::Plan, reflect::Module};
//!
//! #[derive(Pack)]
//! struct Light {
//!     power: f32,
//!     color: [f32; 3],
//! }
//!
//! let shader = Module::wgsl("light.wgsl", "struct Light { power: f32, color: vec3f }")?;
//! let plan = Plan::new(&shader.layout_of("Light")?)?;
//! let bytes = plan.bytes(&Light { power: 1.0, color: [0.5; 3] })?;
//! assert_eq!(bytes[16..20], 0.5f32.to_le_bytes());
//! # Ok::<(), rhi_core::Error>(())
//! ```
//!
//! Generated code must name a crate that its user depends on, and that may be a backend alone. So
//! each backend re-exports a pair of macros that name it, under the usual names.

mod input;
mod pack;
mod resources;

use proc_macro::TokenStream;
use syn::{parse_macro_input, parse_quote};

use crate::input::Struct;

macro_rules! derives {
    ($($krate:ident: $pack:ident $pack_fn:ident, $resources:ident $resources_fn:ident;)+) => {$(
        /// Matches a plain struct to a shader's struct by its field names: see the trait `Pack`.
        ///
        /// If the crate is renamed or re-exported, name it with `#[rhi(crate = path)]` on the struct.
        #[proc_macro_derive($pack, attributes(rhi))]
        pub fn $pack_fn(input: TokenStream) -> TokenStream {
            let input = Struct::parse(parse_macro_input!(input), "Pack", parse_quote!(::$krate));
            input.and_then(|input| pack::expand(&input)).unwrap_or_else(syn::Error::into_compile_error).into()
        }

        /// Binds a whole group by a struct's field names: see the trait `Resources`.
        ///
        /// If the crate is renamed or re-exported, name it with `#[rhi(crate = path)]` on the struct.
        #[proc_macro_derive($resources, attributes(rhi))]
        pub fn $resources_fn(input: TokenStream) -> TokenStream {
            let input = Struct::parse(parse_macro_input!(input), "Resources", parse_quote!(::$krate));
            input.map(|input| resources::expand(&input)).unwrap_or_else(syn::Error::into_compile_error).into()
        }
    )+};
}

derives! {
    rhi_core: Pack pack, Resources resources;
    rhi_vulkan: VulkanPack vulkan_pack, VulkanResources vulkan_resources;
    rhi_wgpu: WgpuPack wgpu_pack, WgpuResources wgpu_resources;
}

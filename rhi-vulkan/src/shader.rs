//! From naga's IR to a shader module that cannot reach outside its bindings.

use std::ffi::CString;

use ash::vk;
use naga::back::spv::{self, Capability, WriterFlags, ZeroInitializeWorkgroupMemoryMode as Zeroing};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use rhi_core::backend::StageInfo;
use rhi_core::{ColorTarget, Features, Result};

use crate::adapter::Adapter;
use crate::device::Gpu;
use crate::failure::Call;
use crate::spirv;

/// How SPIR-V is written for `adapter`.
pub fn options(adapter: &Adapter) -> spv::Options<'static> {
    use Capability::*;
    let (native, features) = (&adapter.enabled, adapter.features());
    let on = |feature: vk::Bool32| feature == vk::TRUE;
    let capabilities: [(bool, &[Capability]); 10] = [
        (true, &[Shader, Matrix, Sampled1D, Image1D, ImageQuery, DerivativeControl, StorageImageExtendedFormats]),
        (true, &[SampledCubeArray, ImageCubeArray, SampleRateShading]),
        (on(native.v1_0.shader_clip_distance), &[ClipDistance]),
        (on(native.v1_0.geometry_shader), &[Geometry]),
        (on(native.v1_0.shader_storage_image_read_without_format), &[StorageImageReadWithoutFormat]),
        (on(native.v1_0.shader_storage_image_write_without_format), &[StorageImageWriteWithoutFormat]),
        (on(native.v1_1.shader_draw_parameters), &[DrawParameters]),
        (on(native.dot.shader_integer_dot_product), &[DotProduct, DotProductInput4x8BitPacked]),
        (features.contains(Features::SHADER_F16), &[Float16]),
        (
            features.contains(Features::SUBGROUPS),
            &[
                GroupNonUniform,
                GroupNonUniformVote,
                GroupNonUniformArithmetic,
                GroupNonUniformBallot,
                GroupNonUniformShuffle,
                GroupNonUniformShuffleRelative,
                GroupNonUniformQuad,
            ],
        ),
    ];
    let unless_robust = |robust| if on(robust) { BoundsCheckPolicy::Unchecked } else { BoundsCheckPolicy::Restrict };
    spv::Options {
        // From 1.5 on, naga's layout decorations on local and private variables are invalid.
        lang_version: (1, 3),
        // Y is flipped by the viewport, and not here.
        flags: WriterFlags::FORCE_POINT_SIZE | WriterFlags::CLAMP_FRAG_DEPTH,
        fake_missing_bindings: true,
        capabilities: Some(capabilities.iter().filter(|(on, _)| *on).flat_map(|(_, all)| *all).copied().collect()),
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: unless_robust(native.robust.robust_buffer_access2),
            // Plain robust image access leaves a level that is out of range undefined.
            image_load: unless_robust(native.robust.robust_image_access2),
            binding_array: BoundsCheckPolicy::Restrict,
        },
        zero_initialize_workgroup_memory: if on(native.zeroing.shader_zero_initialize_workgroup_memory) {
            Zeroing::Native
        } else {
            Zeroing::Polyfill
        },
        force_loop_bounding: true,
        emit_int_div_checks: true,
        use_storage_input_output_16: on(native.v1_1.storage_input_output16),
        ..Default::default()
    }
}

/// Whether any index into a uniform is known only when the shader runs.
fn indexes_a_uniform(module: &naga::Module, info: &naga::valid::ModuleInfo) -> bool {
    let functions = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entries = module.entry_points.iter().enumerate().map(|(at, entry)| (&entry.function, info.get_entry_point(at)));
    functions.chain(entries).any(|(function, info)| {
        function.expressions.iter().any(|(_, expression)| {
            matches!(*expression, naga::Expression::Access { base, .. }
                if info[base].ty.inner_with(&module.types).pointer_space() == Some(naga::AddressSpace::Uniform))
        })
    })
}

/// One stage's module, which lives while its pipeline is being made.
pub struct Stage<'a> {
    gpu: &'a Gpu,
    module: vk::ShaderModule,
    flag: vk::ShaderStageFlags,
    entry: CString,
}

impl<'a> Stage<'a> {
    /// # Safety
    /// `info` meets the backend's contract, and its entry point is of the stage `flag`.
    pub unsafe fn new(
        gpu: &'a Gpu,
        call: Call,
        info: &StageInfo,
        flag: vk::ShaderStageFlags,
        targets: &[Option<ColorTarget>],
    ) -> Result<Self> {
        let failed = |why: &dyn std::fmt::Display| {
            call.driver(format_args!("`{}` cannot be translated to SPIR-V: {why}.", info.entry))
        };
        let entry = CString::new(info.entry).map_err(|why| failed(&why))?;
        let mut options = gpu.spirv.clone();
        // Robust access may round a uniform's range up by as much as 256 bytes, and those can lie past
        // its buffer, in memory that was never zeroed.
        if indexes_a_uniform(info.module, info.info) {
            options.bounds_check_policies.buffer = BoundsCheckPolicy::Restrict;
        }
        let words = spv::write_vec(info.module, info.info, &options, None).map_err(|why| failed(&why))?;
        let is_unchecked = options.bounds_check_policies.buffer == BoundsCheckPolicy::Unchecked;
        let words = spirv::make_arrays(if is_unchecked { spirv::bound_indices(words) } else { words });
        let words = if flag == vk::ShaderStageFlags::FRAGMENT {
            spirv::discard_outputs(words, |location| targets.get(location as usize).is_some_and(Option::is_some))
        } else {
            words
        };
        let create = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: naga wrote the code from a valid module, with capabilities that the device has.
        let module = call.check(unsafe { gpu.raw.create_shader_module(&create, None) })?;
        Ok(Self { gpu, module, flag, entry })
    }

    pub fn info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        vk::PipelineShaderStageCreateInfo::default().stage(self.flag).module(self.module).name(&self.entry)
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        // SAFETY: a pipeline does not need its modules once it is made.
        unsafe { self.gpu.raw.destroy_shader_module(self.module, None) };
    }
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    #[test]
    fn only_a_varying_index_into_a_uniform_asks_for_clamping() {
        let asks = |value: &str| {
            let module = naga::front::wgsl::parse_str(&format!(
                "@group(0) @binding(0) var<uniform> bones: array<vec4u, 4>;
                @group(0) @binding(1) var<storage, read_write> out: array<u32>;
                fn read(i: u32) -> u32 {{ return {value}; }}
                @compute @workgroup_size(1) fn main() {{ out[out[0]] = read(out[1]); }}"
            ))
            .unwrap();
            let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).unwrap();
            super::indexes_a_uniform(&module, &info)
        };
        assert_eq!(["bones[3].w", "out[i]", "bones[i].x", "bones[3][i]"].map(asks), [false, false, true, true]);
    }
}

//! The faults of drivers that the backends of this repository run on. No fault of ours belongs here.

use crate::KnownFault;

/// Those that show through the backend called `backend`.
pub fn of(backend: &str) -> impl Iterator<Item = KnownFault> {
    FAULTS.iter().filter(move |(backends, _)| backends.contains(&backend)).map(|(_, fault)| *fault)
}

const BOTH: &[&str] = &["vulkan", "wgpu"];

/// Seen with the validation layer 1.4.341.
const fn partial_blocks(driver: &'static str, case: &'static str) -> KnownFault {
    KnownFault {
        driver,
        case,
        symptom: "SYNC-HAZARD-WRITE-AFTER-WRITE",
        reason: "the layer reports a second write to a compressed texture across wgpu's barrier, only if a level \
                 ends inside a block; the bytes are right",
    }
}

const fn deep_branches(case: &'static str) -> KnownFault {
    KnownFault {
        driver: "llvmpipe",
        case,
        symptom: "found [45]",
        reason: "llvmpipe ignores the conditions of branches nested over 80 deep; SwiftShader runs the same code rightly",
    }
}

/// The same Mesa resolves rightly under OpenGL.
const fn resolved_layer(driver: &'static str) -> KnownFault {
    KnownFault {
        driver,
        case: "attachments::a_resolve_reaches_a_level_and_layer",
        symptom: "level 1, layer 0",
        reason: "lavapipe resolves into layer 0, whichever layer the view shows; Mesa 26 and SwiftShader do not",
    }
}

/// Whether a default run meets it depends on the driver's threads.
const fn late_storage_reads(case: &'static str) -> KnownFault {
    KnownFault {
        driver: "(Core Profile) Mesa 22.3",
        case,
        symptom: "items differ",
        reason: "llvmpipe lets a copy to a buffer overtake an earlier draw that reads it as storage; \
                 a draw and a copy in plain OpenGL show it too",
    }
}

const FAULTS: &[(&[&str], KnownFault)] = &[
    (BOTH, deep_branches("nesting::the_deepest_accepted_shader_runs::ElseIfs")),
    (BOTH, deep_branches("nesting::the_deepest_accepted_shader_runs::Everything")),
    (&["wgpu"], partial_blocks("Mesa 26", "transfers::any_box_at_any_pitch_comes_back_and_leaves_its_surroundings")),
    (&["wgpu"], partial_blocks("NVIDIA", "transfers::any_box_at_any_pitch_comes_back_and_leaves_its_surroundings")),
    (&["wgpu"], partial_blocks("Mesa 26", "transfers::clearing_any_box_zeroes_it_and_leaves_its_surroundings")),
    (&["wgpu"], partial_blocks("NVIDIA", "transfers::clearing_any_box_zeroes_it_and_leaves_its_surroundings")),
    (&["wgpu"], late_storage_reads("programs::valid_programs_agree_with_the_model")),
    (&["wgpu"], late_storage_reads("programs::refused_calls_change_nothing")),
    (
        &["wgpu"],
        KnownFault {
            driver: "(Core Profile) Mesa 22.3",
            case: "programs::a_copy_waits_for_the_passes_of_an_earlier_encoder",
            symptom: "56 of 1092 items differ",
            reason: "llvmpipe now and then lets a copy from a texture overtake an earlier pass that draws to it; \
                     no shader writes memory here, so OpenGL needs no barrier",
        },
    ),
    (&["vulkan"], resolved_layer("llvmpipe Mesa 22.3")),
    (&["wgpu"], resolved_layer("Vulkan, llvmpipe, Mesa 22.3")),
    (
        &["wgpu"],
        KnownFault {
            driver: "Vulkan",
            case: "raster::a_shader_can_mask_samples",
            symptom: "SampleMask-04359",
            reason: "wgpu gives Vulkan a scalar sample mask, where SPIR-V needs an array; the pixels are right",
        },
    ),
    (
        &["wgpu"],
        KnownFault {
            driver: "OpenGL",
            case: "sampling::two_levels_of_a_texture_are_bound_at_once",
            symptom: "expected [[0.0, 20.0",
            reason: "wgpu sets a view's levels on the texture itself, so the last view bound stands for all",
        },
    ),
    (
        &["wgpu"],
        KnownFault {
            driver: "OpenGL",
            case: "raster::the_largest_index_is_a_vertex_in_a_list",
            symptom: "pixels differ",
            reason: "wgpu never switches primitive restart, so it stays on for lists too",
        },
    ),
    (
        &["wgpu"],
        KnownFault {
            driver: "WebGPU",
            case: "formats::a_clear_stores_each_value::Rgb10a2Uint",
            symptom: "found [255.0, 255.0",
            reason: "Chromium clamps this format's clear colour to 8 bits; SwiftShader, which it runs on, does not",
        },
    ),
];

#[cfg(test)]
mod tests {
    #[test]
    fn each_names_a_case_a_driver_a_symptom_and_a_reason() {
        let cases = crate::cases();
        for (_, fault) in super::FAULTS {
            assert!(cases.iter().any(|case| case.name().starts_with(fault.case)), "{fault:?}");
            assert!([fault.driver, fault.symptom, fault.reason].iter().all(|text| !text.is_empty()), "{fault:?}");
        }
    }
}

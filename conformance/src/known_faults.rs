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

const FAULTS: &[(&[&str], KnownFault)] = &[
    (&["wgpu"], partial_blocks("Mesa 26", "transfers::any_box_at_any_pitch_comes_back_and_leaves_its_surroundings")),
    (&["wgpu"], partial_blocks("NVIDIA", "transfers::any_box_at_any_pitch_comes_back_and_leaves_its_surroundings")),
    (&["wgpu"], partial_blocks("Mesa 26", "transfers::clearing_any_box_zeroes_it_and_leaves_its_surroundings")),
    (&["wgpu"], partial_blocks("NVIDIA", "transfers::clearing_any_box_zeroes_it_and_leaves_its_surroundings")),
    (
        BOTH,
        KnownFault {
            driver: "Mesa 22.3",
            case: "attachments::a_resolve_reaches_a_level_and_layer",
            symptom: "level 1, layer 0",
            reason: "lavapipe resolves into layer 0, whichever layer the view shows; Mesa 26 and SwiftShader do not",
        },
    ),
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
            case: "programs::a_dispatch_stores_to_a_level_that_was_not_the_last_one_sampled",
            symptom: "items differ",
            reason: "wgpu keeps the range of levels that was last sampled, and OpenGL drops stores outside it",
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

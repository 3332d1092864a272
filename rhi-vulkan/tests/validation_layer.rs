//! Opening a device where the validation layer is not installed.

use std::path::Path;
use std::process::Command;

use rhi_vulkan::{Options, Rule};

#[test]
fn driver_validation_without_its_layer_is_refused_and_a_plain_device_opens() {
    let empty = Path::new(env!("CARGO_TARGET_TMPDIR")).join("no-layers");
    // The loader reads the environment, which only a new process can change soundly.
    if std::env::var_os("VK_LAYER_PATH").is_none_or(|path| path != empty) {
        std::fs::create_dir_all(&empty).unwrap();
        let child = Command::new(std::env::current_exe().unwrap()).env("VK_LAYER_PATH", &empty).status();
        return assert!(child.unwrap().success());
    }
    let error = rhi_vulkan::open(&Options::default().driver_validation()).unwrap_err();
    assert_eq!(error.rule(), Rule::NoValidationLayer);
    assert!(error.fix().contains("vulkan-validationlayers"), "{error}");
    rhi_vulkan::open(&Options::default()).unwrap();
}

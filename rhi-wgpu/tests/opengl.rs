//! OpenGL is opened only by name.
#![cfg(target_os = "linux")]

use std::process::Command;

use rhi_wgpu::{Options, Rule};

const NO_DRIVER: &str = "/no/such/driver.json";

#[test]
fn opengl_is_no_fallback_and_the_error_says_how_to_ask_for_it() {
    // The loader reads the environment, which only a new process can change soundly.
    if std::env::var("VK_DRIVER_FILES").as_deref() != Ok(NO_DRIVER) {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.env("VK_DRIVER_FILES", NO_DRIVER).env("VK_ICD_FILENAMES", NO_DRIVER).env_remove("WGPU_BACKEND");
        return assert!(child.status().unwrap().success());
    }
    let error = rhi_wgpu::open(&Options::default()).unwrap_err();
    assert_eq!(error.rule(), Rule::NoAdapter);
    assert!(error.fix().contains("WGPU_BACKEND=gl"), "{error}");

    let device = rhi_wgpu::open(&Options::default().adapter("OpenGL"));
    let device = device.expect("install OpenGL (Debian and Ubuntu: `apt install libegl-mesa0 libgl1-mesa-dri`)");
    assert!(device.adapter().name.ends_with("(OpenGL)"));
}

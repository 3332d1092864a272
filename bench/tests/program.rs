//! The benchmark as its user runs it. Nothing here judges a time.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

struct Outcome {
    success: bool,
    text: String,
    /// The workload and contender of each result in the JSON.
    results: Vec<String>,
}

fn bench(test: &str, args: &[&str], env: &[(&str, &str)]) -> Outcome {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{test}.json"));
    let _ = std::fs::remove_file(&path);
    let mut command = Command::new(env!("CARGO_BIN_EXE_bench"));
    let output = command.arg("--quick").arg("--json").arg(&path).args(args).envs(env.iter().copied()).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let mut results = Vec::new();
    if let Ok(json) = std::fs::read(&path) {
        let json: Value = serde_json::from_slice(&json).unwrap();
        assert!(text.contains(json["adapter"].as_str().unwrap()));
        for result in json["results"].as_array().unwrap() {
            let [cpu, wall] = ["cpu_ns", "wall_ns"].map(|clock| result[clock].as_f64().unwrap());
            assert!(0.0 < cpu && cpu <= wall, "{result}");
            results.push(["workload", "contender"].map(|key| result[key].as_str().unwrap()).join(" "));
        }
    }
    Outcome { success: output.status.success(), text, results }
}

#[test]
fn every_contender_produces_the_right_output() {
    let outcome = bench("all", &[], &[]);
    assert!(outcome.success, "{}", outcome.text);
    for workload in ["draw", "objects"] {
        for contender in ["rhi-vulkan", "rhi-wgpu", "wgpu", "wgpu-tuned", "blade", "ash"] {
            assert!(outcome.results.contains(&format!("{workload} {contender}")), "{}", outcome.text);
        }
    }
    for result in ["objects rhi-names", "objects rhi-resolved", "scale-1k rhi-names", "scale-1m rhi-resolved"] {
        assert!(outcome.results.contains(&result.to_owned()), "{}", outcome.text);
    }
    assert!(!outcome.text.contains("rhi-null"));
    assert!(outcome.text.contains("at least 7x the speed of wgpu-tuned"));
}

#[test]
fn the_null_contender_needs_no_driver() {
    let no_driver = [("VK_DRIVER_FILES", "absent.json"), ("VK_ICD_FILENAMES", "absent.json")];
    let outcome = bench("null", &["--contender", "rhi-null", "--filter", "OBJECTS"], &no_driver);
    assert!(outcome.success, "{}", outcome.text);
    assert_eq!(outcome.results, ["objects rhi-null", "objects-bundled rhi-null"]);
}

#[test]
fn a_filter_that_matches_nothing_is_an_error() {
    let outcome = bench("nothing", &["--filter", "teapot"], &[]);
    assert!(!outcome.success && outcome.results.is_empty());
    assert!(outcome.text.contains("no workload's name contains \"teapot\". Choose from draw, "), "{}", outcome.text);
}

#[test]
fn an_adapter_that_matches_nothing_is_an_error() {
    let outcome = bench("no-adapter", &["--adapter", "teapot"], &[]);
    assert!(!outcome.success && outcome.results.is_empty());
    assert!(outcome.text.contains("no adapter's name contains \"teapot\""), "{}", outcome.text);
}

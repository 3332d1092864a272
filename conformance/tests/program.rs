//! The program, as it is run from a shell.

use std::fs;
use std::path::Path;
use std::process::Command;

const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

/// A case that has a snapshot.
const CASE: &str = "uniforms::two_draws_around_a_set_see_two_values";

/// Runs it outside the checkout's sources and without cargo. Returns its exit code, output and messages.
fn run(args: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rhi-conformance"));
    command.args(args).current_dir(FOLDER).env_remove("CARGO_MANIFEST_DIR").env_remove("CARGO_PKG_NAME");
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

fn results(file: &str) -> Vec<serde_json::Value> {
    let json: serde_json::Value = serde_json::from_slice(&fs::read(Path::new(FOLDER).join(file)).unwrap()).unwrap();
    json["results"].as_array().unwrap().clone()
}

#[test]
fn a_run_prints_a_table_and_writes_json() {
    let (code, out, err) = run(&["--filter", &CASE.to_uppercase(), "--json", "run.json"]);
    assert_eq!(code, 0, "{out}{err}");
    let rows: Vec<Vec<&str>> = out.lines().take(2).map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows, [["case", "vulkan", "wgpu"], [CASE, "pass", "pass"]]);

    let results = results("run.json");
    assert_eq!(results.len(), 2);
    for (result, backend) in results.iter().zip(["vulkan", "wgpu"]) {
        let adapter = result["adapter"].as_str().unwrap();
        assert!(err.contains(&format!("{backend}: {adapter} (")), "{err}");
        let expected = serde_json::json!({ "backend": backend, "adapter": adapter, "case": CASE, "outcome": "pass", "detail": "" });
        assert_eq!(*result, expected);
    }
}

#[test]
fn an_adapter_is_chosen_by_part_of_its_name_and_an_unknown_one_lists_the_real_ones() {
    let (_, listed, _) = run(&["--backend", "vulkan", "--list-adapters"]);
    let word = listed.lines().nth(1).unwrap().split_whitespace().next().unwrap();
    let (code, out, err) = run(&["--backend", "Vulkan", "--adapter", &word.to_uppercase(), "--filter", CASE]);
    assert!(code == 0 && !out.contains("wgpu"), "{out}{err}");

    let (code, _, err) = run(&["--adapter", "no such card", "--json", "unknown.json"]);
    assert!(code == 1 && err.contains(word), "{err}");
    assert_eq!(results("unknown.json").iter().map(|result| &result["outcome"]).collect::<Vec<_>>(), ["fail", "fail"]);
}

#[test]
fn every_listed_adapter_can_be_run_at_once() {
    let (_, listed, _) = run(&["--list-adapters"]);
    let (code, out, err) = run(&["--all-adapters", "--filter", CASE, "--json", "all.json"]);
    assert_eq!(code, 0, "{out}{err}");
    let results = results("all.json");
    for line in listed.lines().filter(|line| line.starts_with("  ")) {
        let ran =
            |result: &serde_json::Value| line.starts_with(&format!("  {} (", result["adapter"].as_str().unwrap()));
        assert!(results.iter().any(ran), "{line} is not in {results:?}");
    }
}

#[test]
fn sabotage_names_the_case_that_catches_a_fault_and_fails_if_none_does() {
    let (code, out, err) = run(&["--sabotage", "--fault", "ignored_scissor", "--filter", CASE]);
    assert!(code == 0 && out.contains(CASE) && out.ends_with("1 of 1 faults caught\n"), "{out}{err}");
    let (code, out, err) = run(&["--sabotage", "--fault", "swapped_cube_faces", "--filter", CASE]);
    assert!(code == 1 && out.contains("SURVIVED") && out.ends_with("0 of 1 faults caught\n"), "{out}{err}");
}

#[test]
fn wrong_options_say_what_is_wrong_and_run_nothing() {
    for (args, words) in [
        (["--backend", "metal"], "vulkan, wgpu"),
        (["--filter", "no such case"], "no case's name contains"),
        (["--json", "no such folder/out.json"], "cannot write"),
        (["--html", "no such folder/out.html"], "cannot write"),
        (["--json=both", "--junit=./both"], "a file of its own"),
        (["--cases", "0"], "--cases"),
        (["--timeout", "0"], "--timeout"),
        (["--all-adapters", "--adapter=any"], "cannot be used with"),
        (["--sabotage", "--fault=no such fault"], "dropped_barriers"),
    ] {
        let (code, out, err) = run(&args);
        assert!(code == 2 && out.is_empty() && err.contains(words), "{args:?}: {out}{err}");
    }
}

//! The program on drivers that crash, hang, leak and say odd things.
//!
//! Workers are copies of the running program, so this one is both the tests and what they run.

use std::ops::Range;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use rhi_conformance::hooks::Hooks;
use rhi_conformance::{Candidate, KnownFault, run_program, run_tests};
use rhi_core::backend::{Backend, Commands, DynamicState, Object};
use serde_json::Value;

const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");
/// Names the runner that this process is, if it is not the tests.
const ROLE: &str = "FAULTY_DRIVERS_ROLE";
const ODD: &str = "<script>alert(\"&\")</script>]]>\x1b[2J\0";

const COPIES: &str = "order::a_copy_does_not_see_a_later_write";
const SCISSORS: &str = "uniforms::two_draws_around_a_set_see_two_values";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Driver {
    Crashes,
    Hangs,
    Leaks,
    Babbles,
}

// SAFETY: calls are forwarded, or left out where that changes only pixels or leaks an object.
unsafe impl Hooks for Driver {
    unsafe fn draw(&mut self, inner: &mut dyn Commands, vertices: Range<u32>, instances: Range<u32>) {
        match self {
            Self::Crashes => {
                eprintln!("last words");
                std::process::abort()
            }
            Self::Hangs => loop {
                std::thread::park();
            },
            // SAFETY: the caller's contract is that of the method called.
            _ => unsafe { inner.draw(vertices, instances) },
        }
    }

    unsafe fn set_state(&mut self, inner: &mut dyn Commands, state: DynamicState) {
        if *self != Self::Babbles {
            // SAFETY: the caller's contract is that of the method called.
            unsafe { inner.set_state(state) }
        }
    }

    unsafe fn destroy(&self, inner: &dyn Backend, object: Object) {
        if *self != Self::Leaks {
            // SAFETY: the caller's contract is that of the method called.
            unsafe { inner.destroy(object) }
        }
    }

    fn take_messages(&self, inner: &dyn Backend) -> Vec<String> {
        if *self == Self::Babbles { vec![ODD.into()] } else { inner.take_messages() }
    }
}

fn candidates() -> Vec<Candidate> {
    let vulkan = Candidate::built_in().remove(0);
    let faulty = |driver: Driver| vulkan.hooked(move || driver).named(format!("{driver:?}").to_lowercase());
    let known = KnownFault { driver: "", case: "order", symptom: "crashed", reason: "it cannot draw" };
    let mut all = Vec::from([Driver::Crashes, Driver::Hangs, Driver::Leaks, Driver::Babbles].map(faulty));
    all.push(faulty(Driver::Crashes).named("known").known_faults([known]));
    all
}

/// Runs this program in a role, and returns whether it succeeded and all that it printed.
fn run(role: &str, args: &[&str]) -> (bool, String) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(args).env(ROLE, role).current_dir(FOLDER).env_remove("CARGO_PKG_NAME");
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Runs the program on one backend, and returns whether it succeeded and its results.
fn results(backend: &str, filter: &str, more: &[&str]) -> (bool, Vec<Value>) {
    let file = format!("{backend}.json");
    let (passed, _) = run("program", &[&["--backend", backend, "--filter", filter, "--json", &file], more].concat());
    (passed, serde_json::from_str::<Value>(&read(&file)).unwrap()["results"].as_array().unwrap().clone())
}

fn read(file: &str) -> String {
    fs::read_to_string(Path::new(FOLDER).join(file)).unwrap()
}

#[track_caller]
fn assert_result(result: &Value, outcome: &str, words: &str) {
    assert!(result["outcome"] == outcome && result["detail"].as_str().unwrap().contains(words), "{result:#}");
}

fn a_crash_fails_its_case_and_the_run_goes_on() {
    let (passed, results) = results("crashes", "order::a_", &["--jobs", "1"]);
    assert!(!passed);
    assert_result(&results[0], "fail", "crashed");
    assert_result(&results[0], "fail", "last words");
    assert_result(&results[1], "pass", "");
}

fn a_crash_fails_only_its_test() {
    let names = ["crashes::order::a_second_pass_loads_what_the_first_stored", &format!("crashes::{COPIES}")];
    let (passed, printed) = run("tests", &["--exact", names[0]]);
    assert!(!passed && printed.contains("crashed") && printed.contains("1 failed"), "{printed}");
    assert!(run("tests", &["--exact", names[1]]).0);
}

fn a_hang_fails_its_case() {
    let (passed, results) = results("hangs", SCISSORS, &["--timeout", "10"]);
    assert!(!passed);
    assert_result(&results[0], "fail", "hung");
}

fn a_leak_fails_the_run_though_its_case_passes() {
    let (passed, results) = results("leaks", COPIES, &[]);
    assert!(!passed && results[1]["case"] == "close");
    assert_result(&results[0], "pass", "");
    assert_result(&results[1], "fail", "while a device was destroyed");
    let (passed, printed) = run("tests", &[&format!("leaks::{COPIES}")]);
    assert!(!passed && printed.contains("while a device was destroyed"), "{printed}");
}

fn a_known_crash_is_a_skip_and_a_case_that_passes_is_reported() {
    let (passed, results) = results("known", "order::a_", &[]);
    assert!(passed);
    assert_result(&results[0], "skip", "it cannot draw");
    assert_result(&results[1], "pass", "no longer fails");
}

fn a_drivers_words_stay_text_beside_the_images() {
    let args = ["--backend", "babbles", "--filter", SCISSORS, "--html", "odd.html", "--junit", "odd.xml"];
    let (passed, printed) = run("program", &args);
    assert!(!passed && printed.contains(r"]]>\u{1b}[2J\u{0}"), "{printed}");
    let (html, xml) = (read("odd.html"), read("odd.xml"));
    for page in [&html, &xml] {
        assert!(page.contains(r"&lt;script&gt;alert(&quot;&amp;&quot;)&lt;/script&gt;]]&gt;\u{1b}[2J\u{0}"), "{page}");
        assert!(!page.contains("<script") && !page.contains(['\x1b', '\0']), "{page}");
    }
    assert_eq!(html.matches("src=\"data:image/png;base64,").count(), 3);
    assert!(xml.contains(r#"tests="1" failures="1""#), "{xml}");
}

fn main() -> ExitCode {
    macro_rules! trials {
        ($($test:ident),+ $(,)?) => {
            vec![$(Trial::test(stringify!($test), || {
                $test();
                Ok(())
            })),+]
        };
    }
    let trials = trials![
        a_crash_fails_its_case_and_the_run_goes_on,
        a_crash_fails_only_its_test,
        a_hang_fails_its_case,
        a_leak_fails_the_run_though_its_case_passes,
        a_known_crash_is_a_skip_and_a_case_that_passes_is_reported,
        a_drivers_words_stay_text_beside_the_images,
    ];
    match env::var(ROLE).as_deref() {
        Ok("program") => run_program(candidates()),
        Ok(_) => run_tests(candidates()),
        Err(_) => libtest_mimic::run(&Arguments::from_args(), trials).exit_code(),
    }
}

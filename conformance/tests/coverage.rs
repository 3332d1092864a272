//! No rule or feature goes without a case.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use rhi_core::{Features, Rule};

/// The code of every file under `folder`, without comments.
fn code_in(folder: &Path) -> String {
    let read = |path: &Path| match path.is_dir() {
        true => code_in(path),
        false => fs::read_to_string(path).unwrap().lines().filter_map(|line| line.split("//").next()).collect(),
    };
    fs::read_dir(folder).unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

/// The `names` that no case spells after `prefix`.
fn unnamed(prefix: &str, names: impl IntoIterator<Item = String>) -> Vec<String> {
    let code = code_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/cases"));
    let word = |rest| str::split(rest, |c: char| !c.is_alphanumeric() && c != '_').next();
    let named: HashSet<&str> = code.split(prefix).skip(1).filter_map(word).collect();
    names.into_iter().filter(|name| !named.contains(&**name)).collect()
}

#[test]
fn every_rule_has_a_case() {
    // Without the validation layer, no case can open its device.
    let rules = Rule::ALL.iter().filter(|rule| **rule != Rule::NoValidationLayer);
    let missing = unnamed("Rule::", rules.map(Rule::to_string));
    assert!(missing.is_empty(), "no case expects {missing:?}; add a row under src/cases/rules");
}

#[test]
fn every_feature_has_a_case() {
    let missing = unnamed("Features::", Features::all().iter_names().map(|(name, _)| name.to_owned()));
    assert!(missing.is_empty(), "no case needs {missing:?}; add one that uses it");
}

#[test]
fn only_a_whole_name_counts() {
    let names = ["Misaligned", "Misalign", "MisalignedAgain"].map(String::from);
    assert_eq!(unnamed("Rule::", names), ["Misalign", "MisalignedAgain"]);
}

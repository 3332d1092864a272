//! Snapshots, checked against the accepted ones that are built into the suite.
//!
//! They are insta's files, in `src/snapshots`. A native run inside the checkout hands each one that
//! differs to insta, for `cargo insta review`.

use serde::{Deserialize, Serialize};

use super::Image;

/// The name and the file of each accepted snapshot.
const ACCEPTED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/snapshots.rs"));

/// Text that a case produced, which every backend must produce alike.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// Its file's name, without `.snap`.
    pub name: String,
    /// What the case produced.
    pub text: String,
}

impl Snapshot {
    /// The snapshot that `case` takes after `earlier` others.
    pub(super) fn new(case: &str, earlier: usize, text: String) -> Self {
        let stem = case.replace("::", "__");
        Self { name: if earlier == 0 { stem } else { format!("{stem}-{}", earlier + 1) }, text }
    }

    /// How it differs from the accepted one, if it does.
    pub fn difference(&self) -> Option<String> {
        match self.accepted() {
            Some(file) => first_difference(file, &self.text),
            None => Some("has not been accepted yet".into()),
        }
        .map(|text| format!("snapshot {} {text}\nIn the checkout, `cargo insta review` shows it.", self.name))
    }

    /// The accepted and the actual image, if both are images and they differ.
    pub(super) fn images(&self) -> Option<Box<[Image; 2]>> {
        let images = [Image::parse(body(self.accepted()?))?, Image::parse(self.text.lines())?];
        (images[0] != images[1]).then(|| Box::new(images))
    }

    fn accepted(&self) -> Option<&'static str> {
        ACCEPTED.iter().find(|(name, _)| *name == self.name).map(|(_, file)| *file)
    }
}

/// The lines after the header, which lies between two of dashes. Going by lines also reads CRLF.
fn body(file: &str) -> impl Iterator<Item = &str> {
    file.trim_end().lines().skip(1).skip_while(|line| *line != "---").skip(1)
}

fn first_difference(file: &str, text: &str) -> Option<String> {
    let mut accepted = body(file);
    let mut actual = text.trim_end().lines();
    let pairs = std::iter::repeat_with(|| (accepted.next(), actual.next())).take_while(|pair| *pair != (None, None));
    let (number, (accepted, actual)) = (1..).zip(pairs).find(|(_, (accepted, actual))| accepted != actual)?;
    let [accepted, actual] = [accepted, actual].map(|line| line.unwrap_or("(the end)"));
    Some(format!("differs from line {number}:\nexpected {accepted}\nfound    {actual}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_after_the_header_count() {
        let file = "\u{feff}---\r\nsource: a.rs\r\n---\r\none\r\ntwo\r\n";
        assert_eq!(first_difference(file, "one\ntwo"), None);
        for other in ["one\n2", "one", "one\ntwo\nthree"] {
            assert!(first_difference(file, other).is_some(), "{other:?}");
        }
    }

    #[test]
    fn every_accepted_snapshot_belongs_to_a_case() {
        let names: Vec<String> =
            crate::cases().iter().map(|case| Snapshot::new(case.name(), 0, String::new()).name).collect();
        for (name, _) in ACCEPTED {
            let stem = name.split_once('-').map_or(*name, |(stem, _)| stem);
            assert!(names.iter().any(|name| name == stem), "no case is named for {name}.snap");
        }
    }
}

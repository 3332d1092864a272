//! One HTML page that needs no other file and runs no script.

use std::io::{self, Write};

use base64::prelude::*;

use super::text::markup;
use super::{Report, remarks, word};
use crate::{BLACK, CaseResult, Image, Verdict};

const HEAD: &str = concat!(
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" ",
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n",
    "<title>Conformance report</title>\n<style>\n",
    include_str!("style.css"),
    "</style>\n<h1>Conformance report</h1>",
);

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    writeln!(out, "{HEAD}\n<table>\n<tr><th>Backend<th>Adapter<th>Driver<th>Passed<th>Failed<th>Skipped")?;
    for (index, column) in report.columns.iter().enumerate() {
        let [heading, name, driver] =
            [&column.heading, &column.adapter.name, &column.adapter.driver].map(|s| markup(s));
        let [passed, failed, skipped] = report.counts(index);
        let class = if failed > 0 { "FAIL" } else { "pass" };
        writeln!(out, "<tr><td>{heading}<td>{name}<td>{driver}<td>{passed}<td class={class}>{failed}<td>{skipped}")?;
    }
    writeln!(out, "</table>")?;

    if report.results().any(|result| result.outcome == Verdict::Fail) {
        writeln!(out, "<h2>Failures</h2>")?;
    }
    for trouble in &report.troubles {
        let (backend, detail) = (markup(&trouble.backend), markup(&trouble.detail));
        writeln!(out, "<section><h3>{backend} did not {}</h3><pre>{detail}</pre></section>", trouble.case)?;
    }
    for (column, result) in report.cells().filter(|(_, result)| result.outcome == Verdict::Fail) {
        let (case, heading) = (markup(&result.case), markup(&column.heading));
        writeln!(out, "<section id=\"{}\"><h3>{case} on {heading}</h3>", anchor(&column.heading, result))?;
        writeln!(out, "<pre>{}</pre>", markup(&result.detail))?;
        if let Some([expected, actual]) = result.images.as_deref() {
            figure(out, "Expected", expected)?;
            figure(out, "Actual", actual)?;
            figure(out, "Difference", &difference(expected, actual))?;
        }
        writeln!(out, "<pre>{}</pre></section>", markup(&(report.repeat)(result)))?;
    }

    writeln!(out, "<h2>Cases</h2>")?;
    for rows in report.rows.chunk_by(|a, b| topic(&a[0]) == topic(&b[0])) {
        topic_table(out, report, rows)?;
    }
    Ok(())
}

fn topic(result: &CaseResult) -> &str {
    result.case.split("::").next().unwrap_or_default()
}

fn anchor(heading: &str, result: &CaseResult) -> String {
    markup(&format!("{heading}-{}", result.case).replace(['#', ' '], "-"))
}

/// The cases of one topic, folded unless one has failed.
fn topic_table(out: &mut dyn Write, report: &Report, rows: &[Vec<CaseResult>]) -> io::Result<()> {
    let count = |verdict| rows.iter().flatten().filter(|result| result.outcome == verdict).count();
    let [passed, failed, skipped] = [Verdict::Pass, Verdict::Fail, Verdict::Skip].map(count);
    let (open, name) = (if failed > 0 { " open" } else { "" }, markup(topic(&rows[0][0])));
    writeln!(
        out,
        "<details{open}><summary><b>{name}</b>: {passed} passed, {failed} failed, {skipped} skipped</summary>"
    )?;
    let headings: String = report.columns.iter().map(|column| format!("<th>{}", markup(&column.heading))).collect();
    writeln!(out, "<table>\n<tr><th>Case{headings}<th>Remarks")?;
    for row in rows {
        write!(out, "<tr><td class=name>{}", markup(&row[0].case))?;
        for (column, result) in report.columns.iter().zip(row) {
            let word = word(result.outcome);
            match result.outcome {
                Verdict::Fail => {
                    write!(out, "<td class={word}><a href=\"#{}\">{word}</a>", anchor(&column.heading, result))?
                }
                _ => write!(out, "<td class={word}>{word}")?,
            }
        }
        writeln!(out, "<td>{}", markup(&remarks(row)))?;
    }
    writeln!(out, "</table></details>")
}

/// Black where the images agree, and from dark red to yellow as their farthest channels part.
fn difference(expected: &Image, actual: &Image) -> Image {
    let at = |image: &Image, x, y| (x < image.size()[0] && y < image.size()[1]).then(|| image.pixel(x, y));
    Image::from_fn([0, 1].map(|axis| expected.size()[axis].max(actual.size()[axis])), |x, y| {
        let distance = match (at(expected, x, y), at(actual, x, y)) {
            (Some(a), Some(b)) => a.into_iter().zip(b).fold(0, |most, (a, b)| a.abs_diff(b).max(most)),
            _ => u8::MAX,
        };
        if distance == 0 { BLACK } else { [distance.saturating_add(160), distance, 0, 255] }
    })
}

fn figure(out: &mut dyn Write, caption: &str, image: &Image) -> io::Result<()> {
    const LONGER_SIDE: u32 = 256;

    let [width, height] = image.size();
    if width == 0 || height == 0 {
        return Ok(());
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(image.bytes())?;
    let [shown_width, shown_height] = [width, height].map(|side| side * LONGER_SIDE / width.max(height));
    writeln!(
        out,
        "<figure><img alt={caption} width={shown_width} height={shown_height} src=\"data:image/png;base64,{}\">\
         <figcaption>{caption}, {width}x{height}</figcaption></figure>",
        BASE64_STANDARD.encode(bytes),
    )
}

//! Serves an example, or saves its picture from headless Chromium.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::server::{Server, accept, refuse};
use super::{chromium, site};

const USAGE: &str = "\
Usage: cargo xtask run NAME --browser [--png FILE [--size WIDTHxHEIGHT]] [--time SECONDS]

Builds the example to wasm, and serves it on 127.0.0.1 until it is interrupted. An example that
opens files asks for them on its page.

  --png FILE           Saves one frame from headless Chromium as FILE, and ends
  --size WIDTHxHEIGHT  The size of that picture [default: 960x600]
  --time SECONDS       The moment of the first frame [default: 0]";

const PICTURE_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Debug, PartialEq)]
struct Options {
    png: Option<PathBuf>,
    /// What tells the page the rest.
    query: String,
}

impl Options {
    fn parse(args: &[OsString]) -> Result<Self> {
        let (mut png, mut size, mut time) = (None, None, None);
        let mut args = args.iter().filter(|arg| *arg != "--browser");
        while let Some(arg) = args.next() {
            let text = arg.to_string_lossy();
            let (name, joined) = text.split_once('=').map_or((&*text, None), |(name, value)| (name, Some(value)));
            let slot = match name {
                "--png" => &mut png,
                "--size" => &mut size,
                "--time" => &mut time,
                _ => bail!("{arg:?} means nothing with --browser.\n\n{USAGE}"),
            };
            let value = joined.map(OsString::from).or_else(|| args.next().cloned());
            *slot = Some(value.with_context(|| format!("{name} needs a value"))?);
        }
        ensure!(png.is_some() || size.is_none(), "--size needs --png, as a page fills its window");

        let mut query = Vec::new();
        if png.is_some() {
            let size = size.as_deref().map_or("960x600".into(), |size| size.to_string_lossy());
            let side = |text: &str| text.parse::<u32>().ok().filter(|&side| side > 0);
            let sides = size.split_once(['x', 'X']).and_then(|(width, height)| side(width).zip(side(height)));
            let (width, height) = sides.with_context(|| format!("--size is {size:?}; give it as 960x600"))?;
            query.push(format!("picture={width}x{height}"));
        }
        if let Some(time) = time {
            let seconds = time.to_string_lossy().parse::<f32>().ok().filter(|seconds| seconds.is_finite());
            query.push(format!("time={}", seconds.with_context(|| format!("--time is {time:?}; give a number"))?));
        }
        let query = if query.is_empty() { String::new() } else { format!("?{}", query.join("&")) };
        Ok(Self { png: png.map(PathBuf::from), query })
    }
}

pub fn run(program: &str, args: &[OsString]) -> Result<()> {
    if args.iter().any(crate::is_help) {
        eprintln!("{USAGE}");
        return Ok(());
    }
    ensure!(crate::examples::runs_in_browser(program), "`{program}` works on files, so it does not run in a browser");
    let Options { png, query } = Options::parse(args)?;
    if png.is_some() {
        chromium::find()?;
    }
    let server = Server::start(&site::build(program)?)?;
    let url = server.url() + &query;
    let Some(png) = png else {
        eprintln!("Open {url} in a browser that has WebGPU. Ctrl-C stops the server.");
        server.run(|_, request| refuse(request));
        return Ok(());
    };

    let (end, ending) = mpsc::channel();
    let too_late = end.clone();
    thread::spawn(move || {
        thread::sleep(PICTURE_TIMEOUT);
        too_late.send(Err(anyhow!("the page drew nothing in {} s", PICTURE_TIMEOUT.as_secs())))
    });
    thread::spawn(move || {
        server.run(|path, request| match path {
            "picture" => accept(request, |bytes| _ = end.send(Ok(bytes))),
            "failed" => accept(request, |text| _ = end.send(Err(anyhow!("{}", String::from_utf8_lossy(&text))))),
            _ => refuse(request),
        });
    });
    let picture = chromium::show(&url, &ending)?;
    fs::write(&png, picture).with_context(|| format!("cannot write {}", png.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options> {
        Options::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn only_numbers_reach_the_address() {
        let expected = Options { png: Some("a.png".into()), query: "?picture=64x32&time=1.5".into() };
        assert_eq!(parse("--png a.png --browser --size=64X32 --time 1.5").unwrap(), expected);
        for bad in ["--png", "--png a --size 0x4", "--png a --size 4x4&b", "--time nan", "--size 4x4", "scene.glb"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}

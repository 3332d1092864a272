//! Runs an example on the canvas of the page that `cargo xtask run NAME --browser` serves.

use std::process::ExitCode;

use anyhow::{Context, Result};
use glam::Vec2;
use rhi_core::draw::Renderer;
use rhi_core::{Options, SurfaceDesc};
use rhi_wgpu::Canvas;
use wasm_bindgen::prelude::*;

use crate::{App, File, Running};

#[wasm_bindgen(module = "/src/web/page.js")]
extern "C" {
    fn canvas() -> JsValue;
    fn size() -> Vec<u32>;
    fn seconds() -> f32;
    fn take_drag() -> Vec<f32>;
    fn take_wheel() -> f32;
    async fn next_frame();
    fn wants_picture() -> bool;
    fn take_picture() -> JsValue;
    fn send_picture(picture: JsValue);
    fn offer_files(help: &str);
    fn newly_chosen() -> Option<String>;
    fn chosen_bytes(name: &str) -> Option<Vec<u8>>;
    fn show_error(text: &str);
}

/// Runs the example that `set_up` makes. It returns at once, and the page goes on drawing.
pub fn run(set_up: impl Fn(App) -> Result<Running> + 'static) -> ExitCode {
    std::panic::set_hook(Box::new(|info| show_error(&info.to_string())));
    wasm_bindgen_futures::spawn_local(async { show(set_up).await.unwrap_or_else(report) });
    ExitCode::SUCCESS
}

/// Runs an example that may be given a file, which `help` describes. It starts again with each
/// file that is chosen on the page.
pub fn run_with_file(help: &'static str, set_up: impl Fn(App) -> Result<Running> + 'static) -> ExitCode {
    offer_files(help);
    run(set_up)
}

fn report(error: anyhow::Error) {
    show_error(&format!("{error:#}"));
}

async fn show(set_up: impl Fn(App) -> Result<Running>) -> Result<()> {
    let device = rhi_wgpu::open_async(&Options::default()).await?;
    let mut surface = device.surface(Canvas(canvas().into()), &SurfaceDesc::new())?;
    let size = || [size()[0], size()[1]];
    let start = |file| set_up(App::new(Renderer::new(&device), size().map(|side| side.max(1)), file));
    let mut running = start(None)?;
    loop {
        next_frame().await;
        match newly_chosen().map(|name| start(Some(open(&name)?))) {
            Some(Ok(new)) => running = new,
            // The last scene stays.
            Some(Err(error)) => report(error),
            None => {}
        }
        let Some(shown) = surface.frame(size())? else { continue };
        running.screen.drag(Vec2::from_slice(&take_drag()));
        running.screen.wheel(take_wheel());
        running.screen.target.attach(&shown)?;
        running.frame(seconds())?;
        shown.present()?;
        if wants_picture() {
            let picture = take_picture();
            // The browser's complaints come late.
            device.submit(device.encoder())?.await?;
            send_picture(picture);
            return Ok(());
        }
    }
}

fn open(name: &str) -> Result<File> {
    fn read(path: &str) -> Result<Vec<u8>> {
        // A page is told the names of files, but not their folders.
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        chosen_bytes(name)
            .with_context(|| format!("cannot read {path}: choose it together with the file that names it"))
    }
    Ok(File { path: name.into(), bytes: read(name)?, read_beside: Box::new(read) })
}

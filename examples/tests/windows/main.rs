//! Real windows on both backends, under driver validation, checked against what the X server shows.
#![cfg(target_os = "linux")]

mod desktop;
#[path = "../logged/mod.rs"]
mod logged;
mod programs;
mod trouble;

use std::sync::Arc;

use desktop::{Desktop, desktop, resize};
use rhi_conformance::hooks::{Hooked, Hooks};
use rhi_core::*;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

const COVER: &str = "@vertex fn vs(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(f32(i / 2) * 4 - 1, f32(i % 2) * 4 - 1, 0, 1);
}";

fn on_both(test: impl Fn(&Desktop, &Device) -> Result<()>) {
    on_both_with((), test);
}

/// Runs `test` on each backend, and fails on anything that validation says.
fn on_both_with(hooks: impl Hooks, test: impl Fn(&Desktop, &Device) -> Result<()>) {
    let desktop = desktop();
    logged::errors();
    let options = Options::default().driver_validation();
    for backend in [rhi_vulkan::backend(&options), rhi_wgpu::backend(&options)] {
        let device = Device::new(Hooked::boxed(backend.unwrap(), hooks.clone()), &options).unwrap();
        println!("on {}", device.adapter().backend);
        test(&desktop, &device).unwrap();
        device.flush().unwrap().wait().unwrap();
        assert_eq!(device.take_driver_messages(), [""; 0]);
        assert_eq!(logged::errors(), [""; 0]);
    }
}

/// An encoder that clears `target` to a colour whose channels are 0 or 255.
fn clearing(target: &Texture, [red, green, blue]: [u8; 3]) -> Result<Encoder> {
    let mut encoder = target.device().encoder();
    encoder.render(target.cleared([red, green, blue, 255].map(|channel| channel / 255))).end()?;
    Ok(encoder)
}

/// Shows a frame of one colour, and returns whether the window took it.
fn show(surface: &mut Surface, size: impl Into<[u32; 2]>, color: [u8; 3]) -> Result<bool> {
    let Some(frame) = surface.frame(size)? else { return Ok(false) };
    frame.device().submit(clearing(&frame, color)?)?;
    frame.present()
}

#[test]
fn a_frame_reaches_the_window_upright_and_encoded_as_srgb() {
    const QUARTERS: &str = "@fragment fn fs(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(f32(at.x < 80), f32(at.y < 40), 0.5, 0.25);
    }";
    on_both(|desktop, device| {
        // Half of the light is 188 in sRGB.
        for (desc, srgb, half) in [(SurfaceDesc::new(), true, 188), (SurfaceDesc::new().without_srgb(), false, 128)] {
            let window = desktop.window([200, 120]);
            let mut surface = device.surface(window.clone(), &desc)?;
            assert_eq!(surface.format().is_srgb(), srgb);
            let shader = device.shader(&format!("{COVER}{QUARTERS}"))?;
            let pipeline = device.render_pipeline(&RenderPipelineDesc::new(&shader).color(surface.format()))?;
            let frame = surface.frame(window.inner_size())?.unwrap();
            let mut encoder = device.encoder();
            encoder.render(frame.cleared(Color::BLACK)).pipeline(&pipeline).draw(0..3);
            device.submit(encoder)?;
            assert!(frame.present()?);
            desktop.expect(&window, |x, y| [255 * u8::from(x < 80), 255 * u8::from(y < 40), half]);
            let name = format!("window-{}-{:?}.png", device.adapter().backend, surface.format());
            desktop.screenshot(&window).save(std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)).unwrap();
        }
        Ok(())
    });
}

#[test]
fn xcb_handles_work_as_xlib_ones_do() {
    on_both(|desktop, device| {
        let window = desktop.window([64, 48]);
        let mut surface = device.surface(desktop.through_xcb(&window), &SurfaceDesc::new())?;
        assert!(show(&mut surface, [64, 48], BLUE)?);
        desktop.expect(&window, |_, _| BLUE);
        Ok(())
    });
}

#[test]
fn a_window_with_no_area_skips_two_frames_and_then_draws_at_its_new_size() {
    on_both(|desktop, device| {
        let window = desktop.window([800, 600]);
        let mut surface = device.surface(window.clone(), &SurfaceDesc::new())?;
        assert!(show(&mut surface, [800, 600], RED)?);
        desktop.expect(&window, |_, _| RED);
        assert!(surface.frame([0, 0])?.is_none());
        assert!(surface.frame([120, 0])?.is_none());
        resize(&window, [640, 480]);
        let pixels = surface.frame(window.inner_size())?.unwrap().read().wait()?;
        assert!(pixels == vec![0; 640 * 480 * 4], "a frame of a new size starts as zeros");
        assert!(show(&mut surface, [640, 480], GREEN)?);
        desktop.expect(&window, |_, _| GREEN);
        Ok(())
    });
}

#[test]
fn a_window_that_changes_behind_the_programs_back_still_shows_frames() {
    on_both(|desktop, device| {
        let window = desktop.window([100, 100]);
        let mut surface = device.surface(window.clone(), &SurfaceDesc::new())?;
        for (size, color) in [([160, 60], RED), ([40, 130], GREEN), ([100, 100], BLUE)] {
            show(&mut surface, [100, 100], color)?;
            resize(&window, size);
            for _ in 0..3 {
                show(&mut surface, [100, 100], RED)?;
            }
            assert!(show(&mut surface, size, color)?);
            desktop.expect(&window, |_, _| color);
        }
        // wgpu cannot tell a window's size, so an outdated swapchain is remade with the stale one.
        if device.adapter().backend == "wgpu" {
            // wgpu logs a message's objects on a line of their own.
            let stale_size = |message: &String| {
                message.starts_with("\tobjects:")
                    || message.contains("VUID-VkSwapchainCreateInfoKHR-") && message.contains("imageExtent")
            };
            assert_eq!(logged::errors().into_iter().find(|message| !stale_size(message)), None);
        }
        Ok(())
    });
}

#[test]
fn every_present_mode_shows_the_last_of_many_frames() {
    on_both(|desktop, device| {
        let window = desktop.window([32, 32]);
        let mut surface = device.surface(window.clone(), &SurfaceDesc::new().frames_in_flight(3))?;
        for (mode, color) in [(PresentMode::Immediate, RED), (PresentMode::Mailbox, GREEN), (PresentMode::Fifo, BLUE)] {
            surface.set_present_mode(mode);
            for _ in 0..12 {
                assert!(show(&mut surface, [32, 32], [0; 3])?);
            }
            assert!(show(&mut surface, [32, 32], color)?);
            desktop.expect(&window, |_, _| color);
        }
        assert_eq!(surface.present_mode(), PresentMode::Fifo);
        Ok(())
    });
}

#[test]
fn frames_that_are_dropped_or_leaked_show_nothing_and_block_nothing() {
    on_both(|desktop, device| {
        let window = desktop.window([32, 32]);
        let mut surface = device.surface(window.clone(), &SurfaceDesc::new())?;
        assert!(show(&mut surface, [32, 32], RED)?);
        for _ in 0..10 {
            let frame = surface.frame([32, 32])?.unwrap();
            device.submit(clearing(&frame, BLUE)?)?.wait()?;
        }
        std::mem::forget(surface.frame([32, 32])?);
        desktop.expect(&window, |_, _| RED);
        assert!(show(&mut surface, [32, 32], GREEN)?);
        desktop.expect(&window, |_, _| GREEN);
        Ok(())
    });
}

#[test]
fn a_frame_may_be_bound_and_drawn_to_after_its_present_its_resize_and_its_window() {
    const COPY: &str = "@group(0) @binding(0) var source: texture_2d<f32>;
        @fragment fn fs() -> @location(0) vec4f { return textureLoad(source, vec2(15), 0); }";
    on_both(|desktop, device| {
        let shader = device.shader(&format!("{COVER}{COPY}"))?;
        let copy = device.render_pipeline(&RenderPipelineDesc::new(&shader).color(Format::Rgba8Unorm))?;
        let target = device.texture(&TextureDesc::target(Format::Rgba8Unorm, 1, 1))?;
        let window = desktop.window([16, 16]);
        let mut surface = device.surface(window.clone(), &SurfaceDesc::new())?;

        let frame = surface.frame([16, 16])?.unwrap();
        let group = copy.group(0).bind("source", frame.texture()).build()?;
        let [after_present, after_resize, after_window] = [RED, GREEN, BLUE].map(|color| clearing(&frame, color));
        frame.present()?;
        let run = |late: Result<Encoder>| {
            let mut late = late?;
            late.render(target.loaded()).pipeline(&copy).group(&group).draw(0..3);
            device.submit(late)?;
            target.read().wait()
        };
        assert_eq!(run(after_present)?[..3], RED);
        resize(&window, [24, 24]);
        assert!(show(&mut surface, [24, 24], RED)?);
        assert_eq!(run(after_resize)?[..3], GREEN);
        desktop.expect(&window, |_, _| RED);
        drop((surface, window));
        assert_eq!(run(after_window)?[..3], BLUE);
        Ok(())
    });
}

#[test]
fn a_surface_keeps_its_window_alive_and_lets_go_at_once_though_an_encoder_is_parked() {
    on_both(|desktop, device| {
        let window = desktop.window([16, 16]);
        let weak = Arc::downgrade(&window);
        let mut surface = device.surface(window, &SurfaceDesc::new())?;
        let _parked = device.encoder();
        assert!(show(&mut surface, [16, 16], GREEN)?);
        desktop.expect(&weak.upgrade().unwrap(), |_, _| GREEN);
        assert!(show(&mut surface, [16, 16], RED)?);
        drop(surface);
        assert!(weak.upgrade().is_none());
        Ok(())
    });
}

#[test]
fn two_threads_take_turns_to_draw_to_two_windows() {
    on_both(|desktop, device| {
        // Layer 1.3.239 reports a hazard when another thread's work comes between a copy and its present.
        let turn = std::sync::Mutex::new(());
        let run = |window, color| {
            let mut surface = device.surface(window, &SurfaceDesc::new())?;
            for _ in 0..20 {
                let _turn = turn.lock().unwrap();
                assert!(show(&mut surface, [32, 32], color)?);
            }
            Ok(surface)
        };
        let windows = [desktop.window([32, 32]), desktop.window([32, 32])];
        windows[1].set_outer_position(winit::dpi::PhysicalPosition::new(100, 0));
        let _surfaces = std::thread::scope(|scope| {
            let other = scope.spawn(|| run(windows[0].clone(), RED));
            Ok::<_, Error>([run(windows[1].clone(), BLUE)?, other.join().unwrap()?])
        })?;
        desktop.expect(&windows[0], |_, _| RED);
        desktop.expect(&windows[1], |_, _| BLUE);
        Ok(())
    });
}

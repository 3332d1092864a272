//! Windows that have odd formats, go out of date, are lost or hidden, and calls that fail on the way to a present.

use std::sync::{Arc, Mutex};

use rhi_conformance::hooks::Hooks;
use rhi_core::backend::{Backend, Commands, HostUse, RawSurface, SurfaceInfo, SurfaceStatus, SurfaceSupport};
use rhi_core::{Error, Format, Result, Rule, SurfaceDesc, WindowHandles};

use crate::{BLUE, GREEN, RED, clearing, on_both_with, show};

type Answer = Result<SurfaceStatus>;

/// Gives one answer in place of the next call to one method.
#[derive(Clone, Default)]
struct Trouble(Arc<Mutex<Option<(&'static str, Answer)>>>);

impl Trouble {
    fn at(&self, method: &'static str, answer: Answer) {
        assert_eq!(self.0.lock().unwrap().replace((method, answer)), None, "the last trouble never came");
    }

    fn answer(&self, method: &str) -> Option<Answer> {
        self.0.lock().unwrap().take_if(|(due, _)| *due == method).map(|(_, answer)| answer)
    }
}

// SAFETY: each call is forwarded unchanged, or gives an answer that its contract allows.
unsafe impl Hooks for Trouble {
    unsafe fn acquire(&self, inner: &dyn Backend, surface: RawSurface, renew: Option<&SurfaceInfo>) -> Answer {
        let trouble = renew.and_then(|_| self.answer("renew")).or_else(|| self.answer("acquire"));
        // SAFETY: the same contract.
        trouble.unwrap_or_else(|| unsafe { inner.acquire(surface, renew) })
    }

    unsafe fn present(&self, inner: &dyn Backend, surface: RawSurface) -> Answer {
        // SAFETY: the same contract.
        self.answer("present").unwrap_or_else(|| unsafe { inner.present(surface) })
    }

    unsafe fn finish(&mut self, inner: &mut dyn Commands) -> Result<()> {
        self.answer("finish").transpose()?;
        // SAFETY: the same contract.
        unsafe { inner.finish() }
    }

    unsafe fn submit(
        &self,
        inner: &dyn Backend,
        at: u64,
        lists: &mut [&mut dyn Commands],
        host: &[HostUse],
    ) -> Result<()> {
        self.answer("submit").transpose()?;
        // SAFETY: the same contract.
        unsafe { inner.submit(at, lists, host) }
    }
}

#[test]
fn an_outdated_or_lost_surface_is_made_again_for_the_same_frame() {
    let trouble = Trouble::default();
    on_both_with(trouble.clone(), |desktop, device| {
        let window = desktop.window([32, 32]);
        let mut surface = device.surface(window.clone(), &SurfaceDesc::new())?;
        let troubles = [
            ("renew", SurfaceStatus::Lost),
            ("acquire", SurfaceStatus::Outdated),
            ("acquire", SurfaceStatus::Lost),
            ("present", SurfaceStatus::Lost),
        ];
        for ((method, status), color) in troubles.into_iter().zip([RED, GREEN, BLUE, RED]) {
            trouble.at(method, Ok(status));
            assert!(show(&mut surface, [32, 32], color)?, "{status:?} at {method}");
            desktop.expect(&window, |_, _| color);
        }
        trouble.at("acquire", Ok(SurfaceStatus::Hidden));
        assert!(!show(&mut surface, [32, 32], BLUE)?);
        assert!(show(&mut surface, [32, 32], GREEN)?);
        desktop.expect(&window, |_, _| GREEN);
        Ok(())
    });
}

#[test]
fn running_out_of_memory_in_a_present_is_an_error_and_later_frames_show() {
    let trouble = Trouble::default();
    on_both_with(trouble.clone(), |desktop, device| {
        let window = desktop.window([32, 32]);
        let mut surface = device.surface(window.clone(), &SurfaceDesc::new())?;
        let methods = ["renew", "acquire", "finish", "submit", "present"];
        for (method, color) in methods.into_iter().zip([RED, GREEN].into_iter().cycle()) {
            let frame = surface.frame([32, 32])?.unwrap();
            device.submit(clearing(&frame, BLUE)?)?;
            trouble.at(method, Err(Error::new(Rule::OutOfMemory, method, "it is injected.", "Go on.")));
            assert_eq!(frame.present().map_err(|error| error.rule()), Err(Rule::OutOfMemory), "at {method}");
            for _ in 0..5 {
                assert!(show(&mut surface, [32, 32], color)?);
            }
            desktop.expect(&window, |_, _| color);
        }
        Ok(())
    });
}

/// Gives each new surface these formats.
#[derive(Clone, Default)]
struct Offer(Arc<Mutex<Vec<Format>>>);

// SAFETY: nothing is presented, so no format that the window lacks reaches the backend.
unsafe impl Hooks for Offer {
    fn create_surface(
        &self,
        inner: &dyn Backend,
        window: &Arc<dyn WindowHandles>,
    ) -> Result<(RawSurface, SurfaceSupport)> {
        let (surface, support) = inner.create_surface(window)?;
        Ok((surface, SurfaceSupport { formats: self.0.lock().unwrap().clone(), takes_twins: true, ..support }))
    }
}

#[test]
fn the_format_is_the_same_whether_or_not_an_api_lists_srgb_first() {
    use Format::*;
    let offer = Offer::default();
    on_both_with(offer.clone(), |desktop, device| {
        let window = desktop.window([32, 32]);
        let rows = [
            ([Rgba8Unorm, Bgra8UnormSrgb], [Bgra8UnormSrgb, Rgba8Unorm]),
            ([Bgra8UnormSrgb, Rgba8Unorm], [Bgra8UnormSrgb, Rgba8Unorm]),
            // As a canvas has them.
            ([Rgba8Unorm, Bgra8Unorm], [Rgba8UnormSrgb, Rgba8Unorm]),
        ];
        for (offered, expected) in rows {
            *offer.0.lock().unwrap() = offered.into();
            let format = |desc| device.surface(window.clone(), &desc).map(|surface| surface.format());
            assert_eq!(
                [format(SurfaceDesc::new())?, format(SurfaceDesc::new().without_srgb())?],
                expected,
                "{offered:?}"
            );
        }
        Ok(())
    });
}

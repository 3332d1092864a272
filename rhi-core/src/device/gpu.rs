//! The backend and the facts about it that every object needs, even after its device is dropped.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::group::GroupInner;
use super::layout::Layouts;
use super::lifetime::{Graveyard, Spares};
use super::pass::CheckPolicy;
use super::statistics::Gauges;
use crate::backend::{Backend, Object, Properties};
use crate::brief_lock::BriefLock;
use crate::error::{Subject, error, require};
use crate::{Error, Features, Format, FormatCaps, Limits, Options, Result, Rule};

/// A number that no other object of any device has had. It is never 0.
pub(crate) fn fresh_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

pub(crate) struct Gpu {
    pub id: u64,
    pub backend: Box<dyn Backend>,
    /// The backend's, narrowed by the options.
    pub properties: Properties,
    pub check_policy: CheckPolicy,
    pub graveyard: BriefLock<Graveyard>,
    /// Written under the graveyard's lock, so that freeing need not take that while no ticket is out.
    pub has_tickets_out: AtomicBool,
    pub spare_groups: Spares<GroupInner>,
    pub layouts: Mutex<Layouts>,
    pub gauges: Gauges,
    lost: OnceLock<Error>,
}

impl Gpu {
    pub fn new(backend: Box<dyn Backend>, options: &Options) -> Self {
        let offered = backend.properties();
        let mut properties = offered.clone();
        properties.features -= options.disabled_features;
        properties.limits = properties.limits.intersection(&Limits::CEILING);
        if options.portable {
            properties.features &= Features::PORTABLE;
            properties.limits = properties.limits.intersection(&Limits::default());
        }
        if !properties.features.contains(Features::IMMEDIATES) {
            properties.limits.max_immediate_size = 0;
        }
        let features = properties.features;
        properties.narrow_formats(|format| {
            let mut caps = if options.portable { format.guaranteed_caps() } else { FormatCaps::all() };
            let float32 = matches!(format, Format::R32Float | Format::Rg32Float | Format::Rgba32Float);
            if float32 && !features.contains(Features::FLOAT32_FILTERABLE) {
                caps -= FormatCaps::FILTER;
            }
            if format == Format::Bgra8Unorm {
                caps -= FormatCaps::STORAGE_READ_WRITE;
            }
            if features.contains(format.required_features()) { caps } else { FormatCaps::empty() }
        });
        Self {
            id: fresh_id(),
            check_policy: CheckPolicy::new(&offered, &properties),
            backend,
            properties,
            graveyard: BriefLock::default(),
            has_tickets_out: AtomicBool::new(false),
            spare_groups: Spares::default(),
            layouts: Mutex::default(),
            gauges: Gauges::default(),
            lost: OnceLock::new(),
        }
    }

    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.properties.limits
    }

    pub fn has(&self, features: Features) -> bool {
        self.properties.features.contains(features)
    }

    pub fn caps(&self, format: Format) -> FormatCaps {
        self.properties.format_caps(format)
    }

    pub fn require_features(&self, subject: Subject, features: Features, what: impl std::fmt::Display) -> Result<()> {
        require!(self.has(features), MissingFeature, subject, "{what} needs {features:?}, which this device lacks.";
            "Check `Device::features` first, and do without it where it is missing.");
        Ok(())
    }

    pub fn require_caps(&self, subject: Subject, format: Format, needed: FormatCaps) -> Result<()> {
        self.require_features(subject, format.required_features(), format_args!("{format:?}"))?;
        let missing = needed - self.caps(format);
        require!(missing.is_empty(), FormatUnsupported, subject, "{format:?} lacks {missing:?} on this device.";
            "Choose a format for which `Device::format_caps` has it.");
        Ok(())
    }

    /// Checks that the object called `label`, made by the device `owner`, is this device's.
    #[inline]
    pub fn require_own(&self, call: &str, owner: u64, label: &str) -> Result<()> {
        if owner == self.id { Ok(()) } else { Err(foreign(Subject(call, label))) }
    }

    /// Fails once any call has found the device lost.
    pub fn require_alive(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Passes on a backend's error. It remembers a loss, so that every later call gives the same error.
    pub fn note_loss(&self, error: Error) -> Error {
        if error.rule() == Rule::DeviceLost { self.lost.get_or_init(|| error).clone() } else { error }
    }

    /// Counts a native object that a backend call has made.
    #[inline(always)]
    pub fn created<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.note_loss(error)).inspect(|_| {
            self.gauges.objects_created.fetch_add(1, Relaxed);
        })
    }

    /// # Safety
    /// This backend made the object, nothing uses it, and it is not used or destroyed again.
    pub unsafe fn destroy(&self, object: impl Into<Object>) {
        // SAFETY: the caller's promise is the backend's contract.
        unsafe { self.backend.destroy(object.into()) }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        for layout in self.layouts.get_mut().take_raw() {
            // SAFETY: each group and pipeline keeps `self` alive, so none is left.
            unsafe { self.destroy(layout) };
        }
    }
}

#[cold]
fn foreign(subject: Subject) -> Error {
    error!(ForeignObject, subject, "the object belongs to another device."; "Make it with the device that uses it.")
}

/// Checks `value` against the limit called `name`.
#[inline]
pub(crate) fn within(subject: Subject, what: &str, value: u64, name: &str, limit: impl Into<u64>) -> Result<()> {
    let limit = limit.into();
    require!(value <= limit, LimitExceeded, subject, "{what} is {value}, but the device's `{name}` is {limit}.";
        "Stay within `Device::limits`.");
    Ok(())
}

/// Checks that `value` is a multiple of `alignment`.
#[inline]
pub(crate) fn aligned(subject: Subject, what: &str, value: u64, alignment: u32) -> Result<()> {
    let alignment = u64::from(alignment);
    require!(value.is_multiple_of(alignment), Misaligned, subject,
        "{what} is {value}, which is not a multiple of {alignment}.";
        "Round it up to {}.", value.div_ceil(alignment).saturating_mul(alignment));
    Ok(())
}

//! What a case is given.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use rhi_core::{Device, Error, Features, Format, FormatCaps, Options, Rule};

use super::session::{Lease, silent};
use super::{Outcome, Session, Snapshot, fail, holds, skip};
use crate::hooks::{Hooked, Hooks};

/// One case while it runs: what all of its contexts share.
pub(super) struct Run {
    pub session: Arc<Session>,
    pub case: String,
    pub leases: RefCell<Vec<Lease>>,
    pub errors: RefCell<Vec<String>>,
    pub snapshots: RefCell<Vec<Snapshot>>,
}

impl Run {
    pub fn new(session: Arc<Session>, case: &str) -> Rc<Self> {
        let (leases, errors, snapshots) = Default::default();
        Rc::new(Self { session, case: case.into(), leases, errors, snapshots })
    }

    /// Waits for the work of each device, and fails if its driver has had anything to say.
    pub async fn settle(&self) -> Outcome {
        let devices: Vec<Device> = self.leases.borrow().iter().map(|lease| lease.device.clone()).collect();
        let mut messages = Vec::new();
        for device in devices {
            let idle = async { device.flush()?.await }.await;
            #[cfg(target_family = "wasm")]
            {
                // A browser's errors come late, but are queued by the time that it answers a later submission.
                _ = async { device.submit(device.encoder())?.await }.await;
                crate::browser::queued_tasks().await;
            }
            messages.extend(device.take_driver_messages());
            // A case about a lost device ends with one, and has a device of its own for that.
            let reused = self.leases.borrow().iter().any(|lease| lease.key.is_some() && lease.device == device);
            messages.extend(idle.err().filter(|_| reused).map(|error| format!("{error:?}")));
        }
        // Backends log their messages too, so the log matters only where they have none.
        let logged = self.session.observer.take_log(false);
        silent(if messages.is_empty() { logged } else { messages }, "")
    }
}

/// A device under test, and the checks that the harness keeps a record of. It dereferences to the
/// [`Device`], which earlier cases may have used.
///
/// A case is an async function from a context to an [`Outcome`]. It awaits and never blocks, and
/// uses `?` on every call and check.
///
/// ```
/// use rhi_conformance::{Cx, Outcome, same};
///
/// async fn a_dispatch_doubles_each_number(cx: &Cx) -> Outcome {
///     let doubled = cx.run_compute("data[id.x] *= 2;", &[1, 2, 3], 3).await?;
///     same(doubled, [2, 4, 6])
/// }
/// ```
pub struct Cx {
    device: Device,
    pub(super) run: Rc<Run>,
}

impl Deref for Cx {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

impl Cx {
    pub(super) async fn start(run: &Rc<Run>) -> Outcome<Self> {
        Ok(Self::over(run, run.session.lease(&run.session.options).await?))
    }

    fn over(run: &Rc<Run>, lease: Lease) -> Self {
        let device = lease.device.clone();
        run.leases.borrow_mut().push(lease);
        Self { device, run: run.clone() }
    }

    /// Another device on the same adapter.
    pub async fn second(&self) -> Outcome<Self> {
        Self::start(&self.run).await
    }

    /// Another device, whose options `change` makes from the usual ones.
    pub async fn with(&self, change: impl FnOnce(Options) -> Options) -> Outcome<Self> {
        let session = &self.run.session;
        Ok(Self::over(&self.run, session.lease(&change(session.options.clone())).await?))
    }

    /// A device with WebGPU's default limits and features. Errors that quote a limit are the same
    /// on every backend only there.
    pub async fn portable(&self) -> Outcome<Self> {
        self.with(|options| options.portable()).await
    }

    /// A device that no other case has used or will use, for claims about its pools and counters.
    pub async fn fresh(&self, change: impl FnOnce(Options) -> Options) -> Outcome<Self> {
        self.fresh_with(change, ()).await
    }

    /// A [`fresh`](Self::fresh) device whose backend is behind `hooks`, to watch or fail its calls.
    pub async fn fresh_with(&self, change: impl FnOnce(Options) -> Options, hooks: impl Hooks) -> Outcome<Self> {
        let session = &self.run.session;
        let options = change(session.options.clone());
        let backend = Hooked::boxed(session.candidate.backend(&options).await?, hooks);
        Ok(Self::over(&self.run, Lease { device: Device::new(backend, &options)?, key: None }))
    }

    /// Takes the messages of a case that provokes the browser on purpose, so that they do not fail it.
    #[cfg(all(target_family = "wasm", feature = "wgpu"))]
    pub(crate) async fn expected_messages(&self) -> Vec<String> {
        crate::browser::queued_tasks().await;
        self.run.session.observer.take_log(false);
        self.take_driver_messages()
    }

    /// Skips the case unless the device has `features`.
    pub fn needs(&self, features: Features) -> Outcome {
        let missing: Vec<&str> = features.difference(self.features()).iter_names().map(|(name, _)| name).collect();
        if missing.is_empty() { Ok(()) } else { skip(missing.join(" and ")) }
    }

    /// Skips the case unless `format` can do all of `caps`.
    #[track_caller]
    pub fn needs_format(&self, format: Format, caps: FormatCaps) -> Outcome {
        self.needs(format.required_features())?;
        let missing = caps.difference(self.format_caps(format));
        let names: Vec<&str> = missing.iter_names().map(|(name, _)| name).collect();
        if names.is_empty() { Ok(()) } else { skip(format_args!("{format:?} with {}", names.join(" and "))) }
    }

    /// Fails unless `result` is an error under `rule` that says what is wrong and how to fix it.
    /// The error is recorded, and must be the same on every backend.
    #[track_caller]
    pub fn refused<T>(&self, result: rhi_core::Result<T>, rule: Rule) -> Outcome {
        self.refused_naming(result, rule, &[]).map(drop)
    }

    /// As [`refused`](Self::refused), and the error's text also contains each of `words`.
    #[track_caller]
    pub fn refused_naming<T>(&self, result: rhi_core::Result<T>, rule: Rule, words: &[&str]) -> Outcome<Error> {
        let Err(error) = result else {
            return fail(format_args!("expected an error under {rule}, but the call passed"));
        };
        holds(error.rule() == rule, format_args!("the error is under {rule}: {error:?}"))?;
        let complete = [error.subject(), error.problem(), error.fix()].iter().all(|part| !part.is_empty());
        holds(complete, format_args!("the error has a subject, a problem and a fix: {error:?}"))?;
        let text = error.to_string();
        for word in words {
            holds(text.contains(word), format_args!("the error names {word:?}: {error:?}"))?;
        }
        self.run.errors.borrow_mut().push(format!("{error:?}"));
        Ok(error)
    }

    /// Fails the case, once it ends, unless `value` displays as its accepted snapshot does. The
    /// snapshot is named after the case and shared by every backend, so it holds only exact results.
    pub fn snapshot(&self, value: impl Display) {
        let mut snapshots = self.run.snapshots.borrow_mut();
        let snapshot = Snapshot::new(&self.run.case, snapshots.len(), value.to_string());
        snapshots.push(snapshot);
    }
}

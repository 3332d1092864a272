//! Rebuilding pipelines when their shader files are saved.

mod watcher;

use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use self::watcher::{Listener, Watcher};
use super::{BindGroup, ComputePipeline, Device, RenderPipeline, Shader, Uniforms};
use crate::Result;
use crate::error::{Subject, error};
use crate::pack::Block;
use crate::reflect::{Module, read_file};

/// Something that is built from shaders, and what it keeps when it is built again.
///
/// [`Uniforms`] keep their values by name. Tuples, arrays and `Vec`s pass the call on to their
/// parts, and a struct of your own does the same for its uniforms.
#[diagnostic::on_unimplemented(note = "add `impl CarryOver for {Self} {{}}`, with `carry_over` if it holds uniforms")]
pub trait CarryOver {
    /// Takes from `old`, which it replaces, whatever should last. By default that is nothing.
    fn carry_over(&mut self, _old: &Self) {}
}

impl CarryOver for Shader {}
impl CarryOver for RenderPipeline {}
impl CarryOver for ComputePipeline {}
impl CarryOver for BindGroup {}

impl CarryOver for Block {
    fn carry_over(&mut self, old: &Self) {
        self.copy_matching(old);
    }
}

impl CarryOver for Uniforms {
    fn carry_over(&mut self, old: &Self) {
        self.copy_matching(old);
    }
}

impl<T: CarryOver, const N: usize> CarryOver for [T; N] {
    fn carry_over(&mut self, old: &Self) {
        self.iter_mut().zip(old).for_each(|(new, old)| new.carry_over(old));
    }
}

impl<T: CarryOver> CarryOver for Vec<T> {
    fn carry_over(&mut self, old: &Self) {
        self.iter_mut().zip(old).for_each(|(new, old)| new.carry_over(old));
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),+))+) => {$(
        impl<$($part: CarryOver),+> CarryOver for ($($part,)+) {
            fn carry_over(&mut self, old: &Self) {
                $(self.$index.carry_over(&old.$index);)+
            }
        }
    )+};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

/// The last good result of building from some shader files. It dereferences to that result.
///
/// Saving one of the files builds again, on another thread. [`Watched::reload`] takes the result.
pub struct Watched<T> {
    value: T,
    job: Arc<Job<T>>,
    _watcher: Arc<Watcher>,
}

/// What each file held, or why it could not be read.
type Contents = Vec<Result<Vec<u8>>>;

type Build<T> = Box<dyn FnMut(&Contents) -> Result<T> + Send>;

struct Job<T> {
    /// Absolute, so that a change of working directory does not matter.
    paths: Vec<PathBuf>,
    /// With what it last built from. It is gone once the [`Watched`] is.
    build: Mutex<Option<(Build<T>, Contents)>>,
    outcome: Mutex<Option<std::thread::Result<Result<T>>>>,
}

impl<T: Send> Listener for Job<T> {
    fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    fn refresh(&self, patient: bool) -> bool {
        let mut guard = self.build.lock();
        let Some((build, built)) = &mut *guard else { return true };
        let contents: Contents = self.paths.iter().map(|path| read_file(path)).collect();
        if contents == *built {
            return true;
        }
        // Editors empty or remove a file on the way to saving it.
        if patient && contents.iter().any(|bytes| bytes.as_ref().map_or(true, Vec::is_empty)) {
            return false;
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| build(&contents)));
        *self.outcome.lock() = Some(outcome);
        *built = contents;
        true
    }
}

impl Device {
    /// Loads shader files and calls `build` with them, now and whenever one of them is saved.
    ///
    /// `build` makes pipelines, with any [`Uniforms`] and groups that go with them, so that all are
    /// replaced together or not at all. If the first build fails, so does this call.
    pub fn watch<T: CarryOver + Send + 'static, const N: usize>(
        &self,
        paths: [impl AsRef<Path>; N],
        mut build: impl FnMut(&Device, &[Shader; N]) -> Result<T> + Send + 'static,
    ) -> Result<Watched<T>> {
        let (device, names) = (self.clone(), paths.map(|path| path.as_ref().to_owned()));
        let absolute = |path: &PathBuf| {
            std::path::absolute(path).map_err(|cause| {
                error!(Io, Subject("shader", &path.display().to_string()), "it cannot be found: {cause}."; "Check the path.")
            })
        };
        let paths: Vec<PathBuf> = names.iter().map(absolute).collect::<Result<_>>()?;
        let mut build: Build<T> = Box::new(move |contents| {
            let parse = |(name, bytes): (&PathBuf, &Result<Vec<u8>>)| {
                Module::from_file(name, bytes.as_ref().map_err(Clone::clone)?).map(Shader::from)
            };
            let shaders: Vec<Shader> = names.iter().zip(contents).map(parse).collect::<Result<_>>()?;
            build(&device, &shaders.try_into().expect("each path gives one shader"))
        });
        let contents = paths.iter().map(|path| read_file(path)).collect();
        let value = build(&contents)?;
        let job = Arc::new(Job { paths, build: Mutex::new(Some((build, contents))), outcome: Mutex::new(None) });
        let listener: Arc<dyn Listener> = job.clone();
        Ok(Watched { value, _watcher: Watcher::listen(&listener)?, job })
    }
}

impl<T: CarryOver> Watched<T> {
    /// Takes the result of the latest save, if one is ready, and says whether the value changed.
    /// It never waits, so call it once a frame.
    ///
    /// A broken edit gives its error, once, and the last good value stays. A panic in the function
    /// that builds goes on here.
    pub fn reload(&mut self) -> Result<bool> {
        let Some(outcome) = self.job.outcome.lock().take() else { return Ok(false) };
        let mut value = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        value.carry_over(&self.value);
        self.value = value;
        Ok(true)
    }
}

impl<T> Drop for Watched<T> {
    fn drop(&mut self) {
        // Waiting for a build in progress keeps the device from closing on the watcher's thread.
        self.job.build.lock().take();
        self.job.outcome.lock().take();
    }
}

impl<T> Deref for Watched<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Watched<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Watched<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Watched").field(&self.job.paths).field(&self.value).finish()
    }
}

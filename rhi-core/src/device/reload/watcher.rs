//! Hears of saved files. Systems allow few watchers, so the whole program shares one.
//!
//! It watches folders, since an editor that saves by renaming replaces the file that a watch was
//! on. An event only prompts a look: listeners compare what their files hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Weak};
use std::time::Duration;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use crate::error::error;
use crate::{Error, Result};

/// How long files must be left alone before a save counts as finished.
const QUIET: Duration = Duration::from_millis(50);
/// How long a file may stay empty or missing before that counts as the edit.
const PATIENCE: Duration = Duration::from_millis(750);

pub(super) trait Listener: Send + Sync {
    /// Its files, as absolute paths.
    fn paths(&self) -> &[PathBuf];

    /// Acts on any change to its files. If `patient`, it may instead return false, to be asked again.
    fn refresh(&self, patient: bool) -> bool;
}

pub(super) struct Watcher {
    listeners: Mutex<Vec<Weak<dyn Listener>>>,
    /// The system's watcher, and the folders that it is on.
    system: Mutex<(RecommendedWatcher, BTreeSet<PathBuf>)>,
    /// The names of the files and of the folders above them, in lower case.
    names: Arc<Mutex<BTreeSet<String>>>,
    prompt: Sender<()>,
}

impl Watcher {
    /// Tells `listener` of changes for as long as both it and the result live.
    pub fn listen(listener: &Arc<dyn Listener>) -> Result<Arc<Self>> {
        static SHARED: Mutex<Weak<Watcher>> = Mutex::new(Weak::new());

        let watcher = {
            let mut shared = SHARED.lock();
            let watcher = shared.upgrade().map_or_else(Self::start, Ok)?;
            *shared = Arc::downgrade(&watcher);
            watcher
        };
        watcher.listeners.lock().push(Arc::downgrade(listener));
        watcher.cover(&mut watcher.system.lock(), listener.paths(), &mut BTreeSet::new())?;
        // The files may have changed since the listener read them.
        _ = watcher.prompt.send(());
        Ok(watcher)
    }

    fn start() -> Result<Arc<Self>> {
        let ((prompt, prompts), names) = (channel(), Arc::<Mutex<BTreeSet<String>>>::default());
        let (sender, wanted) = (prompt.clone(), names.clone());
        let handler = move |event: notify::Result<Event>| {
            let concerns = |event: &Event| {
                let named = event.paths.iter().any(|path| wanted.lock().contains(&name_of(path)));
                event.need_rescan() || (named && !event.kind.is_access())
            };
            if event.as_ref().map_or(true, concerns) {
                _ = sender.send(());
            }
        };
        let system = Mutex::new((notify::recommended_watcher(handler).map_err(unwatchable)?, BTreeSet::new()));
        let watcher = Arc::new(Self { listeners: Mutex::default(), system, names, prompt });
        let weak = Arc::downgrade(&watcher);
        let thread = std::thread::Builder::new().name("shader reload".into());
        thread.spawn(move || serve(&weak, &prompts)).map_err(unwatchable)?;
        Ok(watcher)
    }

    /// Watches the folder of each path and of what it links to, unless it is among `covered`.
    fn cover(
        &self,
        (system, watched): &mut (RecommendedWatcher, BTreeSet<PathBuf>),
        paths: &[PathBuf],
        covered: &mut BTreeSet<PathBuf>,
    ) -> Result<()> {
        for path in paths.iter().flat_map(|path| [Some(path.clone()), path.canonicalize().ok()]).flatten() {
            self.names.lock().extend(path.ancestors().map(name_of));
            // While a folder is gone, the nearest one above it hears of its return.
            let Some(folder) = path.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok()) else { continue };
            if covered.insert(folder.clone()) {
                system.watch(&folder, RecursiveMode::NonRecursive).map_err(unwatchable)?;
                watched.insert(folder);
            }
        }
        Ok(())
    }

    /// Moves the watches to where the files now are, and returns the listeners that are left.
    fn renew(&self) -> Vec<Arc<dyn Listener>> {
        let (mut system, mut covered) = (self.system.lock(), BTreeSet::new());
        self.listeners.lock().retain(|listener| listener.strong_count() > 0);
        let listeners: Vec<_> = self.listeners.lock().iter().filter_map(Weak::upgrade).collect();
        for listener in &listeners {
            if let Err(error) = self.cover(&mut system, listener.paths(), &mut covered) {
                log::warn!("{error}");
            }
        }
        let (system, watched) = &mut *system;
        // The watch on a folder that was removed has ended already.
        watched.extract_if(.., |folder| !covered.contains(folder)).for_each(|folder| _ = system.unwatch(&folder));
        listeners
    }
}

/// Refreshes the listeners after each burst of events, until the watcher is dropped.
fn serve(watcher: &Weak<Watcher>, prompts: &Receiver<()>) {
    let mut settled = true;
    loop {
        let patient = match prompts.recv_timeout(if settled { Duration::MAX } else { PATIENCE }) {
            Err(RecvTimeoutError::Disconnected) => return,
            prompt => prompt.is_ok(),
        };
        while prompts.recv_timeout(QUIET).is_ok() {}
        let Some(listeners) = watcher.upgrade().map(|watcher| watcher.renew()) else { return };
        settled = listeners.iter().filter(|listener| !listener.refresh(patient)).count() == 0;
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

#[cold]
fn unwatchable(cause: impl std::fmt::Display) -> Error {
    error!(Io, "watch shaders", "the system refused: {cause}.";
        "Check the folder's permissions and the system's limit on watches (Linux: `fs.inotify`).")
}

//! The errors that every backend has, so that they read alike on all, and the messages that it keeps.

use std::fmt::Display;

use parking_lot::Mutex;

use crate::Error;
pub use crate::error::Subject;
use crate::error::error;

/// Memory, or something else that the driver has a fixed amount of, ran out.
#[cold]
pub fn out_of_memory(subject: Subject, problem: impl Display) -> Error {
    error!(OutOfMemory, subject, "{problem}"; "Drop resources that are no longer needed, or ask for less.")
}

/// The driver, a compiler or the API underneath failed on valid input.
#[cold]
pub fn driver(subject: Subject, problem: impl Display) -> Error {
    error!(Driver, subject, "{problem}";
        "The call broke no rule, so try another adapter or a newer driver, and report this.")
}

/// The device is lost, and the API underneath gives this `reason`.
#[cold]
pub fn device_lost(subject: Subject, reason: impl Display) -> Error {
    error!(DeviceLost, subject, "the GPU was reset or removed ({reason})."; "Open a new device and make its objects again.")
}

/// No surface can be made on a window.
#[cold]
pub fn unusable_window(problem: impl Display) -> Error {
    error!(UnusableWindow, "create surface", "{problem}";
        "Choose the adapter that drives the display, with `Options::adapter`.")
}

/// What waits for [`Backend::take_messages`](super::Backend::take_messages).
#[derive(Default)]
pub struct Messages(Mutex<Vec<String>>);

impl Messages {
    /// Keeps `message` unless 1,024 are waiting, so that a program that never takes them does not grow.
    pub fn push(&self, message: String) {
        let mut messages = self.0.lock();
        if messages.len() < 1024 {
            messages.push(message);
        }
    }

    /// Takes all that are waiting.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock())
    }
}

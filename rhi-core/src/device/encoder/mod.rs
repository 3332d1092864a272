//! Recording commands.

mod clear;
mod copy;
mod memory;
mod read;
mod recorder;
mod write;

pub(crate) use memory::UniformArena;
pub(crate) use recorder::{Recorder, RecorderState};
pub(crate) use write::{WRITE_BUFFER, WRITE_TEXTURE};

use std::mem::ManuallyDrop;

use super::Device;
use crate::Result;
use crate::error::{Subject, require};

/// Records commands, which run in that order once it is [submitted](Device::submit).
///
/// Each command sees what the ones before it wrote, and nothing that a later one writes. The
/// barriers for that are placed for you. A command that is refused records nothing, and the encoder
/// carries on. A pass that fails spoils its whole encoder, so that no half-drawn pass ever runs.
///
/// Whatever is dropped while an encoder is open stays in memory until the encoder's work is done or
/// the encoder is dropped, so do not park one.
#[must_use = "an encoder's commands run only if it is submitted"]
pub struct Encoder {
    /// Taken only by `into_recorder` and `drop`, one of which always does. That spares every holder of
    /// an encoder its own copy of the code that drops a recorder.
    recorder: ManuallyDrop<Option<Box<Recorder>>>,
    device: Device,
}

impl Device {
    /// Opens an encoder.
    pub fn encoder(&self) -> Encoder {
        self.labeled_encoder("")
    }

    /// Opens an encoder that errors and debuggers call `label`.
    pub fn labeled_encoder(&self, label: &str) -> Encoder {
        self.unstick_setup();
        Encoder { recorder: ManuallyDrop::new(Some(self.0.queue.recorder(label))), device: self.clone() }
    }
}

impl Encoder {
    /// The device that it records for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its name in errors and debuggers.
    pub fn label(&self) -> &str {
        self.recorder.as_ref().map_or("", |recorder| &recorder.state.label)
    }

    /// Opens a named group of commands, which debuggers such as RenderDoc show.
    pub fn push_debug_group(&mut self, label: &str) -> Result<()> {
        let recorder = self.recorder()?;
        recorder.state.debug_groups.push(label);
        // SAFETY: the list is recording, and `finish` checks that the group is closed.
        unsafe { recorder.commands.push_debug_group(label) };
        Ok(())
    }

    /// Closes the innermost debug group.
    pub fn pop_debug_group(&mut self) -> Result<()> {
        let recorder = self.recorder()?;
        require!(recorder.state.debug_groups.pop(), DebugGroup, Subject("encoder", &recorder.state.label),
            "no debug group is open."; "Pop each group once.");
        // SAFETY: the list is recording, and a group is open outside any pass.
        unsafe { recorder.commands.pop_debug_group() };
        Ok(())
    }

    /// Ends recording. Submitting does this too; calling it on the thread that recorded takes that
    /// work off the thread that submits. Commands after it are refused.
    pub fn finish(&mut self) -> Result<()> {
        self.read_pass_times()?;
        self.parts().1.finish()
    }

    pub(super) fn over(device: &Device, recorder: Box<Recorder>) -> Self {
        Self { recorder: ManuallyDrop::new(Some(recorder)), device: device.clone() }
    }

    #[inline]
    pub(super) fn parts(&mut self) -> (&Device, &mut Recorder) {
        (&self.device, self.recorder.as_mut().expect("only the end of an encoder takes its recorder"))
    }

    /// Its device and recorder, if it can take a command outside a pass.
    #[inline]
    pub(super) fn ready(&mut self) -> Result<(&Device, &mut Recorder)> {
        let (device, recorder) = self.parts();
        recorder.state.require_recording()?;
        Ok((device, recorder))
    }

    pub(super) fn recorder(&mut self) -> Result<&mut Recorder> {
        Ok(self.ready()?.1)
    }

    pub(super) fn into_recorder(mut self) -> Box<Recorder> {
        self.recorder.take().expect("only the end of an encoder takes its recorder")
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        if let Some(recorder) = self.recorder.take() {
            self.device.0.queue.recycle(recorder);
        }
    }
}

impl std::fmt::Debug for Encoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Encoder").field(&self.label()).finish()
    }
}

//! Putting the lists of other encoders in the middle of this one's commands.

use smallvec::SmallVec;

use super::Recorder;
use crate::Result;
use crate::device::Encoder;

impl Recorder {
    /// Ends its list, has `finished` run after that, and goes on in the list of `next`, which is
    /// new. It is recording, outside any pass, and keeps its memory and all else.
    pub fn splice(&mut self, finished: Vec<Encoder>, mut next: Encoder) -> Result<()> {
        next.ready()?;
        self.close_debug_groups();
        self.finish_list()?;
        let mut holder = next.into_recorder();
        std::mem::swap(&mut self.commands, &mut holder.commands);
        self.earlier.push(holder);
        for mut recorder in finished.into_iter().map(Encoder::into_recorder) {
            self.earlier.append(&mut recorder.earlier);
            self.earlier.push(recorder);
        }
        // SAFETY: the list is recording, and `finish` checks that the groups are closed.
        self.state.debug_groups.iter().for_each(|label| unsafe { self.commands.push_debug_group(label) });
        Ok(())
    }

    /// Lists each recorder's earlier ones before it.
    pub fn flatten(recorders: &mut SmallVec<[Box<Self>; 4]>) {
        for mut recorder in std::mem::take(recorders) {
            recorders.extend(recorder.earlier.drain(..));
            recorders.push(recorder);
        }
    }

    /// Closes its debug groups in the native list, which is recording outside any pass.
    pub fn close_debug_groups(&mut self) {
        // SAFETY: that many groups are open.
        self.state.debug_groups.iter().for_each(|_| unsafe { self.commands.pop_debug_group() });
    }
}

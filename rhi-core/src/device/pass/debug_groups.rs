//! The labels of the debug groups that are open.

/// A stack of labels in one allocation. They are kept so that another native pass or list can
/// open the same groups.
#[derive(Default)]
pub(crate) struct DebugGroups {
    text: String,
    starts: Vec<usize>,
}

impl DebugGroups {
    pub fn push(&mut self, label: &str) {
        self.starts.push(self.text.len());
        self.text.push_str(label);
    }

    /// Returns whether one was open.
    pub fn pop(&mut self) -> bool {
        self.starts.pop().map(|start| self.text.truncate(start)).is_some()
    }

    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.starts.clear();
    }

    /// The labels, from the outermost in.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let ends = self.starts.iter().copied().skip(1).chain([self.text.len()]);
        self.starts.iter().zip(ends).map(|(&start, end)| &self.text[start..end])
    }
}

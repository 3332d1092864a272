//! What a runner knows of a case that its devices cannot tell.

/// Watches the cases of a [`Session`](super::Session) that runs one at a time.
pub(crate) trait Observer: Send + Sync {
    /// Takes the errors that have been logged since the last call. The warnings are included if
    /// `closing`, when devices have just been destroyed, and are otherwise forgotten.
    ///
    /// A destroyed device cannot be asked for its messages, so this is how its leaks are heard of.
    fn take_log(&self, _closing: bool) -> Vec<String> {
        Vec::new()
    }

    /// Is told each time that a property tries its input `number`, or a simpler form of it.
    fn trying(&self, _number: u32) {}
}

impl Observer for () {}

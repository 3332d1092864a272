//! Indices, in the narrowest format that holds them.

use std::fmt;

use super::stream::Stream;
use super::{Renderer, stamp};
use crate::error::{Subject, error};
use crate::{BufferUsage, IndexFormat, Result};

/// The order in which a draw takes vertices. Give a draw a range too, to draw a part.
pub struct Indices {
    pub(super) renderer: Renderer,
    /// Changes with every `set`.
    pub(super) stamp: u64,
    pub(super) stream: Stream,
    pub(super) summary: Summary,
    label: Box<str>,
}

#[derive(Clone, Copy)]
pub(super) struct Summary {
    count: u32,
    /// The largest index that is not a restart.
    pub largest: Option<u32>,
    pub restarts: bool,
}

impl Summary {
    fn format(self) -> IndexFormat {
        // 65535 restarts a strip, and on some GPUs a list too.
        if self.largest < Some(u16::MAX.into()) { IndexFormat::Uint16 } else { IndexFormat::Uint32 }
    }
}

/// Checks indices, and stores them in whole words.
fn pack<T: Copy + TryInto<u32>>(subject: Subject, data: &[T]) -> Result<(Summary, Vec<u32>)> {
    let too_many = |_| error!(LimitExceeded, subject, "there are {} of them.", data.len(); "Split the mesh.");
    let count = u32::try_from(data.len()).map_err(too_many)?;
    let mut words = Vec::with_capacity(data.len());
    for (position, &index) in data.iter().enumerate() {
        words.push(index.try_into().map_err(
            |_| error!(OutOfBounds, subject, "the one at position {position} is negative or past 32 bits."; "Count vertices from 0."),
        )?);
    }
    let largest = words.iter().copied().filter(|index| *index != Indices::RESTART).max();
    let summary = Summary { count, largest, restarts: words.contains(&Indices::RESTART) };
    if summary.format() == IndexFormat::Uint16 {
        let pair = |pair: &[u32]| bytemuck::cast([pair[0] as u16, pair[pair.len() - 1] as u16]);
        words = words.chunks(2).map(pair).collect();
    }
    Ok((summary, words))
}

impl Renderer {
    /// Indices from integers of any type.
    pub fn indices<T: Copy + TryInto<u32>>(&self, data: &[T]) -> Result<Indices> {
        let (summary, words) = pack(Subject("indices", ""), data)?;
        let stream = Stream::new(self.device(), "indices", BufferUsage::INDEX, bytemuck::cast_slice(&words))?;
        Ok(Indices { renderer: self.clone(), stamp: stamp(), stream, summary, label: "".into() })
    }
}

impl Indices {
    /// The index that ends one strip and starts the next, whichever format is chosen.
    pub const RESTART: u32 = u32::MAX;

    /// Names them in errors.
    pub fn label(self, label: &str) -> Self {
        Self { label: label.into(), ..self }
    }

    /// Replaces them, at any length.
    pub fn set<T: Copy + TryInto<u32>>(&mut self, data: &[T]) -> Result<&mut Self> {
        let (summary, words) = pack(self.subject(), data)?;
        self.stream.set(bytemuck::cast_slice(&words))?;
        (self.summary, self.stamp) = (summary, stamp());
        Ok(self)
    }

    /// How many there are.
    pub fn count(&self) -> u32 {
        self.summary.count
    }

    /// How they are stored: in 16 bits if the largest is below 65535.
    pub fn format(&self) -> IndexFormat {
        self.summary.format()
    }

    pub(super) fn subject(&self) -> Subject<'_> {
        Subject("indices", &self.label)
    }
}

impl fmt::Debug for Indices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Indices").field(&self.label).field(&self.count()).finish()
    }
}

//! Which commands must wait for which. Pure logic, with no GPU in it.
//!
//! Textures never change layout, so a barrier is about all memory at once and the only question is
//! where one is needed. Every encoder ends with one, so each starts with nothing outstanding and no
//! global table is consulted at submit.

mod barrier;
mod by_resource;
mod planner;
mod scope;

use std::ops::Range;

pub use barrier::{Barrier, Work};
pub(crate) use planner::{Listing, Planner};
pub(crate) use scope::{Scope, first_conflict};

use crate::{Aspect, Format};

/// A part of a resource: bytes of a buffer, or layers of some levels and aspects of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    /// One bit for each level, and 32 bits higher one for each level's stencil. 0 marks a buffer.
    planes: u64,
    start: u64,
    end: u64,
}

impl Span {
    pub fn bytes(range: Range<u64>) -> Self {
        Self { planes: 0, start: range.start, end: range.end }
    }

    pub fn texels(format: Format, aspect: Aspect, mips: Range<u32>, layers: Range<u32>) -> Self {
        let levels = (1u64 << mips.end) - (1u64 << mips.start);
        let planes = match aspect {
            _ if !(format.has_depth() && format.has_stencil()) => levels,
            Aspect::Depth => levels,
            Aspect::Stencil => levels << 32,
            Aspect::All => levels | levels << 32,
        };
        Self { planes, start: layers.start.into(), end: layers.end.into() }
    }

    pub fn shifted(self, by: u32) -> Self {
        Self { start: self.start + u64::from(by), end: self.end + u64::from(by), ..self }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        (self.is_buffer() || self.planes & other.planes != 0) && self.start < other.end && other.start < self.end
    }

    fn is_buffer(&self) -> bool {
        self.planes == 0
    }

    /// The least span that holds both.
    fn hull(&self, other: &Self) -> Self {
        Self { planes: self.planes | other.planes, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// How far apart the two are. It is 0 only if their hull holds nothing more than they do.
    fn distance(&self, other: &Self) -> u64 {
        // Levels of the same layers join too, so that a chain of them stays one span.
        if (self.start, self.end) == (other.start, other.end) {
            return 0;
        }
        self.start.max(other.start).saturating_sub(self.end.min(other.end)) + u64::from(self.planes != other.planes)
    }

    /// This span with the other aspect of its levels. Depth and stencil may share memory.
    fn with_both_aspects(self) -> Self {
        Self { planes: self.planes | self.planes.rotate_left(32), ..self }
    }
}

/// What a command does with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Read,
    /// Of a texture, on a device that cannot also sample it then.
    StorageRead,
    CopyDestination,
    StorageWrite,
    StorageReadWrite,
    Attachment,
}

impl Role {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::StorageRead)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::StorageRead => "read as storage",
            Self::CopyDestination => "copied to",
            Self::StorageWrite => "written as storage",
            Self::StorageReadWrite => "read and written as storage",
            Self::Attachment => "drawn to",
        }
    }
}

/// One command's use of one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub resource: u64,
    pub span: Span,
    pub role: Role,
    /// Whether the resource is a buffer that indirect commands can read.
    pub holds_arguments: bool,
}

impl Access {
    pub fn texture(resource: u64, span: Span, role: Role) -> Self {
        Self { resource, span, role, holds_arguments: false }
    }
}

/// All that one command lists, which can be gone through more than once.
pub(crate) trait Accesses {
    /// Whether `test` is true of any. It stops at the first.
    fn any(&self, test: impl FnMut(Access) -> bool) -> bool;
}

impl Accesses for &[Access] {
    #[inline(always)]
    fn any(&self, test: impl FnMut(Access) -> bool) -> bool {
        self.iter().copied().any(test)
    }
}

impl Accesses for &Scope {
    fn any(&self, test: impl FnMut(Access) -> bool) -> bool {
        self.accesses().any(test)
    }
}

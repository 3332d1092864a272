//! A binding of a group, as errors describe it.

use std::fmt;

use super::Request;
use crate::LayoutEntry;
use crate::device::pipeline::Declared;
use crate::error::Subject;

/// It reads as ``"`albedo` is texture_2d<f32> in ball.wgsl:12"``.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    /// The group's.
    pub label: &'a str,
    pub at: At<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum At<'a> {
    Declared(&'a Declared),
    Entry(&'a Request<'a>, &'a LayoutEntry),
}

impl<'a> Slot<'a> {
    pub fn group(self) -> Subject<'a> {
        Subject("bind group", self.label)
    }
}

impl fmt::Display for Slot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.at {
            At::Declared(declared) => declared.fmt(f),
            At::Entry(request, entry) => match request.names.and_then(|names| names.at(request.index, entry.binding)) {
                Some(declared) => declared.fmt(f),
                None => write!(f, "binding {} of group {} is {:?}", entry.binding, request.index, entry.ty),
            },
        }
    }
}

//! WebGPU's rule on what one render pass or dispatch may do with a resource at once.

use super::by_resource::ByResource;
use super::{Access, Role};

/// Whether two uses of one resource are refused. As in WebGPU, a buffer counts as a whole.
fn conflict(a: &Access, b: &Access) -> bool {
    match a.role == b.role {
        true => a.role == Role::Attachment && a.span.overlaps(&b.span),
        false => a.span.is_buffer() || a.span.overlaps(&b.span),
    }
}

/// The first of one command's bindings that cannot go with an earlier one, and the earlier's role.
/// Within one command, even two writable bindings must not overlap.
#[inline]
pub(crate) fn first_conflict(accesses: &[Access]) -> Option<(usize, Role)> {
    accesses.iter().enumerate().find_map(|(index, a)| {
        let mut same = accesses[..index].iter().filter(|b| b.resource == a.resource);
        same.find(|b| conflict(a, b) || (a.role.writes() && a.span.overlaps(&b.span))).map(|b| (index, b.role))
    })
}

/// Everything that a render pass has used so far.
#[derive(Clone, Default)]
pub(crate) struct Scope(ByResource);

impl Scope {
    /// Adds a use, or returns the role of an earlier one that it conflicts with.
    pub fn add(&mut self, access: Access) -> Result<(), Role> {
        let mut alike = None;
        for (index, known) in self.0.of(access.resource) {
            if conflict(known, &access) {
                return Err(known.role);
            }
            if known.role == access.role && (known.span.is_buffer() || known.span == access.span) {
                alike = Some(index);
            }
        }
        match alike {
            Some(index) => self.0.widen(index, &access),
            None => self.0.push(access),
        }
        Ok(())
    }

    pub fn accesses(&self) -> impl ExactSizeIterator<Item = Access> + Clone {
        self.0.iter()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

//! WebGPU's rule on what one render pass or dispatch may do with a resource at once.

use smallvec::SmallVec;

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
pub(crate) struct Scope {
    accesses: Vec<Access>,
    by_resource: ByResource<SmallVec<[u32; 2]>>,
}

impl Scope {
    /// Adds a use, or returns the role of an earlier one that it conflicts with.
    pub fn add(&mut self, access: Access) -> Result<(), Role> {
        let earlier = self.by_resource.entry(access.resource).or_default();
        let mut alike = None;
        for &index in earlier.iter() {
            let known = &self.accesses[index as usize];
            if conflict(known, &access) {
                return Err(known.role);
            }
            if known.role == access.role && (known.span.is_buffer() || known.span == access.span) {
                alike = Some(index as usize);
            }
        }
        match alike {
            Some(index) => self.accesses[index].span = self.accesses[index].span.hull(&access.span),
            None => {
                earlier.push(self.accesses.len() as u32);
                self.accesses.push(access);
            }
        }
        Ok(())
    }

    pub fn accesses(&self) -> &[Access] {
        &self.accesses
    }

    pub fn clear(&mut self) {
        self.accesses.clear();
        self.by_resource.clear();
    }
}

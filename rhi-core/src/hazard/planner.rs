//! Places barriers between the commands of one encoder.

use super::by_resource::ByResource;
use super::{Access, Accesses, Barrier, Work};

/// How much of what a command touches is in its list of accesses.
///
/// Draws and dispatches do not list resources that no shader or pass can write, which keeps
/// ordinary meshes and materials off the books. The price is that those commands are assumed to
/// read everything that an upload, copy or mip generation writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Listing {
    /// All of it.
    Complete,
    /// Only resources with storage or render usage.
    Watched,
}

/// Past this many separate spans of one resource, a new one is merged with the nearest.
const MOST_SPANS: usize = 16;

/// What has happened since the last barrier.
#[derive(Default)]
pub(crate) struct Planner {
    work: Work,
    unlisted_reads: bool,
    unwatched_writes: bool,
    argument_writes: bool,
    touched: ByResource,
}

impl Planner {
    /// Adds a command, and returns the barrier that must come before it, if any.
    #[inline(always)]
    pub fn admit(&mut self, work: Work, listing: Listing, accesses: impl Accesses) -> Option<Barrier> {
        let writes_unwatched = listing == Listing::Complete && accesses.any(|access| access.role.writes());
        let must_wait = match listing {
            Listing::Complete => writes_unwatched && self.unlisted_reads,
            Listing::Watched => self.unwatched_writes,
        };
        // One lookup both checks an access and notes it. At a collision, all are noted afresh.
        let (earlier_argument_writes, mut barrier) = (self.argument_writes, None);
        if must_wait
            || accesses.any(
                #[inline(always)]
                |access| self.note(access),
            )
        {
            self.argument_writes = earlier_argument_writes;
            barrier = self.restart(accesses);
        }
        self.work |= work;
        self.unlisted_reads |= listing == Listing::Watched;
        self.unwatched_writes |= writes_unwatched;
        barrier
    }

    #[inline(never)]
    fn restart(&mut self, accesses: impl Accesses) -> Option<Barrier> {
        let barrier = self.drain();
        accesses.any(|access| {
            self.note(access);
            false
        });
        barrier
    }

    /// Starts afresh, and returns the barrier that makes that true.
    pub fn drain(&mut self) -> Option<Barrier> {
        self.touched.clear();
        self.unlisted_reads = false;
        self.unwatched_writes = false;
        let (after, indirect_reads) = (std::mem::take(&mut self.work), std::mem::take(&mut self.argument_writes));
        (!after.is_empty()).then_some(Barrier { after, host_reads: false, indirect_reads })
    }

    /// Notes an access, and returns whether it collides with an earlier one.
    #[inline(always)]
    fn note(&mut self, access: Access) -> bool {
        self.argument_writes |= access.holds_arguments && access.role.writes();
        let new = || Access { span: access.span.with_both_aspects(), ..access };
        !self.touched.push_first(new()) && self.note_again(new())
    }

    /// Notes an access of a resource that may have others.
    #[inline(never)]
    fn note_again(&mut self, new: Access) -> bool {
        let (span, writes) = (new.span, new.role.writes());
        let (mut collides, mut count, mut nearest) = (false, 0, None::<(u64, usize)>);
        for (index, known) in self.touched.of(new.resource) {
            count += 1;
            collides |= (writes || known.role.writes()) && known.span.overlaps(&span);
            let distance = known.span.distance(&span);
            if known.role.writes() == writes && nearest.is_none_or(|(least, _)| distance < least) {
                nearest = Some((distance, index));
            }
        }
        match nearest {
            Some((distance, index)) if distance == 0 || count >= MOST_SPANS => self.touched.widen(index, &new),
            _ => self.touched.push(new),
        }
        collides
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::{Role, Span};
    use super::*;

    /// Resources below this id can be written by shaders, and so are watched.
    const WATCHED: u64 = 3;
    /// The one that indirect commands can read.
    const ARGUMENTS: u64 = 2;

    #[derive(Clone, Debug)]
    struct Command {
        work: Work,
        touches: Vec<(u64, std::ops::Range<u64>, bool)>,
    }

    fn command() -> impl Strategy<Value = Command> {
        let touch = (0..6u64, 0..200u64, 1..6u64, any::<bool>());
        let work = prop::sample::select(vec![Work::TRANSFER, Work::COMPUTE, Work::RENDER]);
        (work, prop::collection::vec(touch, 1..4)).prop_map(|(work, touches)| {
            let can_write = |id| work == Work::TRANSFER || id < WATCHED;
            let touches = touches.into_iter().map(|(id, at, len, writes)| (id, at..at + len, writes && can_write(id)));
            Command { work, touches: touches.collect() }
        })
    }

    fn admit(planner: &mut Planner, command: &Command) -> Option<Barrier> {
        let listing = if command.work == Work::TRANSFER { Listing::Complete } else { Listing::Watched };
        let listed = command.touches.iter().filter(|(id, ..)| listing == Listing::Complete || *id < WATCHED);
        let accesses: Vec<Access> = listed
            .map(|(id, range, writes)| Access {
                resource: *id,
                holds_arguments: *id == ARGUMENTS,
                span: Span::bytes(range.clone()),
                role: if *writes { Role::StorageReadWrite } else { Role::Read },
            })
            .collect();
        planner.admit(command.work, listing, &accesses[..])
    }

    fn race(a: &Command, b: &Command) -> bool {
        a.touches.iter().any(|(id, range, writes)| {
            b.touches.iter().any(|(other, bytes, also)| {
                id == other && (*writes || *also) && range.clone().any(|byte| bytes.contains(&byte))
            })
        })
    }

    proptest! {
        #[test]
        fn commands_that_race_have_a_barrier_between_them(commands in prop::collection::vec(command(), 1..120)) {
            let mut planner = Planner::default();
            let mut running: Vec<&Command> = Vec::new();
            for command in &commands {
                if let Some(barrier) = admit(&mut planner, command) {
                    let mut touches = running.iter().flat_map(|earlier| &earlier.touches);
                    prop_assert_eq!(barrier.indirect_reads, touches.any(|(id, _, writes)| *id == ARGUMENTS && *writes));
                    running.retain(|earlier| !barrier.after.contains(earlier.work));
                }
                prop_assert!(!running.iter().any(|earlier| race(earlier, command)));
                running.push(command);
            }
        }
    }

    #[test]
    fn independent_commands_get_no_barrier() {
        for work in [Work::TRANSFER, Work::COMPUTE, Work::RENDER] {
            let mut planner = Planner::default();
            for at in 0..100 {
                let touches = vec![(0, at * 8..at * 8 + 4, true), (1, 0..4, false)];
                assert_eq!(admit(&mut planner, &Command { work, touches }), None);
            }
            assert_eq!(planner.drain().map(|barrier| barrier.after), Some(work));
        }
    }
}

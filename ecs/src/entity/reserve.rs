//! Handles that are issued before their entity is spawned.
//!
//! A spare record is dead and has no index. It is listed as the next handle that it will have, so
//! reserving only moves a handle from one list to another, and touches no record. The record comes
//! to life in `Records::allocate_reserved`.
//!
//! Invariant: the handle of a spare record is in one place at a time: in the world's list, in a
//! lease, or in the command that will spawn it. No listed handle has been issued to a user.
//!
//! A restore may revive any record, and cannot reach leases and commands. So it starts a new *epoch*,
//! and a handle from an earlier one is neither spawned nor listed again.

use std::mem;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::{Entity, GENERATION_BITS, Page, RECORDS_PER_PAGE, Record};

/// The first and the most handles that a list of commands takes under one lock.
const FIRST_BATCH: usize = 8;
const MAX_BATCH: usize = 64;

/// The spare records of one world, which all threads share.
pub(crate) struct SpareRecords {
    world: u64,
    /// The number of restores. Relaxed: it changes under both the lock and `&mut World`, and is read
    /// under one of them.
    epoch: AtomicU64,
    state: Mutex<State>,
}

/// A handle that is out of the world's list, and when it was taken.
#[derive(Clone, Copy)]
pub(crate) struct Reserved {
    pub(crate) entity: Entity,
    epoch: u64,
}

impl Reserved {
    /// Whether it may be spawned in the world of `spares`.
    #[inline]
    pub(crate) fn is_valid_in(self, spares: &SpareRecords) -> bool {
        (self.entity.world(), self.epoch) == (spares.world, spares.epoch())
    }

    /// Another spare of the same world and epoch.
    #[inline]
    pub(crate) fn exchanged_for(self, entity: Entity) -> Self {
        Self { entity, ..self }
    }
}

#[derive(Default)]
struct State {
    handles: Vec<Entity>,
    pages: Vec<Page>,
}

impl SpareRecords {
    pub(super) fn new(world: u64) -> Self {
        Self {
            world,
            epoch: AtomicU64::new(0),
            state: Mutex::default(),
        }
    }

    #[inline]
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    pub(super) fn start_epoch(&self) {
        self.with_listed(|_| self.epoch.fetch_add(1, Relaxed));
    }

    pub(super) fn with_listed<R>(&self, body: impl FnOnce(&mut Vec<Entity>) -> R) -> R {
        body(&mut self.lock().handles)
    }

    pub(super) fn take_one(&self) -> Entity {
        self.with_at_least(1).handles.pop().expect("there is one")
    }

    fn with_at_least(&self, count: usize) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        if state.handles.len() < count {
            let (page, stamp) = (Page::new(), self.world << GENERATION_BITS);
            // Room for every spare, so that giving back never allocates.
            let room = (state.pages.len() + 1) * RECORDS_PER_PAGE - state.handles.len();
            state.handles.reserve(room);
            state.handles.extend((0..RECORDS_PER_PAGE).map(|place| {
                let record = page.record(place);
                // SAFETY: the page is new, so nobody else has this address.
                unsafe { record.write(Record::dead(stamp, 0, 0)) };
                Entity { record, stamp }
            }));
            state.pages.push(page);
        }
        state
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The spare records that one list of commands holds, for each world that it has reserved in since it was last empty.
#[derive(Default)]
pub(crate) struct Reservations(Vec<Lease>);

struct Lease {
    world: u64,
    /// Weak, because commands may outlive their world. Their handles are then never followed.
    spares: Weak<SpareRecords>,
    unused: Vec<Entity>,
    /// That of all the unused.
    epoch: u64,
    batch: usize,
    /// Whether no command of the list needs it, so that it can serve another world.
    is_idle: bool,
}

impl Lease {
    /// Catches up with `epoch`, and tells whether that is not an earlier one.
    #[inline]
    fn admits(&mut self, epoch: u64) -> bool {
        if self.epoch < epoch {
            self.epoch = epoch;
            self.unused.clear();
        }
        self.epoch == epoch
    }

    fn give_back(&mut self) {
        if !self.unused.is_empty()
            && let Some(spares) = self.spares.upgrade()
        {
            spares.with_listed(|listed| {
                if self.epoch == spares.epoch() {
                    listed.append(&mut self.unused);
                }
            });
        }
        self.unused.clear();
        self.batch = FIRST_BATCH;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.give_back();
    }
}

impl Reservations {
    pub(crate) const fn new() -> Self {
        Self(Vec::new())
    }

    /// A handle that has never been issued. It must end in `allocate_reserved` or in `cancel`.
    #[inline]
    pub(crate) fn reserve(&mut self, spares: &Arc<SpareRecords>) -> Reserved {
        let (lease, epoch) = (
            self.lease(spares.world, || Arc::downgrade(spares)),
            spares.epoch(),
        );
        lease.admits(epoch);
        if lease.unused.is_empty() {
            let handles = &mut spares.with_at_least(lease.batch).handles;
            (lease.unused).extend(handles.drain(handles.len() - lease.batch..));
            lease.batch = MAX_BATCH.min(2 * lease.batch);
        }
        let entity = lease.unused.pop().expect("a batch is not empty");
        Reserved { entity, epoch }
    }

    /// Takes back the record of a handle whose spawn will not happen. It moves on to its next
    /// generation, so the handle is refused for ever.
    pub(crate) fn cancel(&mut self, reserved: Reserved) {
        if let Some(next) = reserved.entity.successor() {
            self.recycle(reserved.exchanged_for(next));
        }
    }

    /// Takes in a spare record, by the handle that it will have next.
    #[inline]
    pub(crate) fn recycle(&mut self, spare: Reserved) {
        if let Some(lease) = self
            .0
            .iter_mut()
            .find(|it| it.world == spare.entity.world())
            && lease.admits(spare.epoch)
        {
            if lease.unused.len() == MAX_BATCH {
                lease.give_back();
            }
            lease.unused.push(spare.entity);
        }
    }

    /// Prepares to answer for the commands of `other`, which are moving to our list.
    #[inline]
    pub(crate) fn adopt(&mut self, other: &Self) {
        for lease in &other.0 {
            self.lease(lease.world, || lease.spares.clone());
        }
    }

    /// Returns the unused records to their worlds. The list must be empty. It keeps the leases of this round for their
    /// memory, and at least one.
    #[inline]
    pub(crate) fn give_back(&mut self) {
        let mut is_first = true;
        self.0.retain_mut(|lease| {
            lease.give_back();
            let was_idle = mem::replace(&mut lease.is_idle, true);
            mem::take(&mut is_first) || !was_idle
        });
    }

    #[inline]
    fn lease(&mut self, world: u64, spares: impl FnOnce() -> Weak<SpareRecords>) -> &mut Lease {
        let known = self.0.iter().position(|lease| lease.world == world);
        let place = known.unwrap_or_else(|| self.add_lease(world, spares()));
        self.0[place].is_idle = false;
        &mut self.0[place]
    }

    /// Returns its place.
    fn add_lease(&mut self, world: u64, spares: Weak<SpareRecords>) -> usize {
        let unused = match self.0.iter().position(|lease| lease.is_idle) {
            Some(idle) => mem::take(&mut self.0.swap_remove(idle).unused),
            None => Vec::with_capacity(MAX_BATCH),
        };
        self.0.reserve_exact(1);
        self.0.push(Lease {
            world,
            spares,
            unused,
            epoch: 0,
            batch: FIRST_BATCH,
            is_idle: false,
        });
        self.0.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_that_serves_many_worlds_in_turn_keeps_one_lease() {
        let worlds = Vec::from_iter((0..50).map(|world| Arc::new(SpareRecords::new(world))));
        let mut list = Reservations::new();
        for at_once in [1, 50, 1, 1] {
            for batch in worlds.chunks(at_once) {
                let reserved = Vec::from_iter(batch.iter().map(|spares| list.reserve(spares)));
                reserved.into_iter().for_each(|it| list.cancel(it));
                list.give_back();
            }
            assert_eq!(list.0.len(), at_once);
        }
        assert!(
            worlds
                .iter()
                .all(|it| it.with_listed(|listed| listed.len()) == RECORDS_PER_PAGE)
        );
    }
}

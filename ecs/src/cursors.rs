//! How far each reader of events or changes has got.
//!
//! The cursors belong to the world, since a schedule may run on several, and are found by the
//! identity of their reader. That does not outlast the process, so a save knows a reader by the name of
//! its system, and by its order among the readers of that name.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use crate::type_map::TypeMap;

/// The identity of one parameter of one system. Its cursors lapse when it is dropped.
#[derive(Debug, Default)]
pub struct Reader(Arc<()>);

impl Reader {
    /// No other reader has it while this one has a cursor.
    pub(crate) fn key(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

/// A position in a log, or a tick.
#[derive(Debug)]
pub(crate) struct Cursor {
    /// Also keeps the reader's address from passing to another.
    reader: Weak<()>,
    /// Relaxed throughout: only its own system uses it while the world is shared.
    position: AtomicU64,
    name: SavedName,
}

/// The system's name, and the number of readers that came before this one.
type SavedName = (Box<str>, u64);

/// The positions from a save whose readers have yet to run on the loaded world.
#[derive(Clone, Default)]
struct Awaited {
    positions: Vec<(Box<str>, u64)>,
    /// The runs of schedules since the load.
    runs: u32,
}

/// How many runs of schedules a loaded world waits for a reader. Its schedule may run seldom, so its events
/// are kept for a while. But it may also be gone from the game, and must not hold them back for ever.
const AWAITED_RUNS: u32 = 256;

const NEVER_RAN: u64 = u64::MAX;

impl Cursor {
    /// `None` if the reader has not run on this world.
    #[inline]
    pub(crate) fn get(&self) -> Option<u64> {
        Some(self.position.load(Relaxed)).filter(|&position| position != NEVER_RAN)
    }

    #[inline]
    pub(crate) fn set(&self, position: u64) {
        self.position.store(position, Relaxed);
    }
}

#[derive(Default)]
pub(crate) struct Cursors {
    by_reader: TypeMap<usize, Cursor>,
    registered: u64,
    awaited: Awaited,
}

impl Cursors {
    /// Gives `reader`, a parameter of `system`, a cursor. Returns false if it had one.
    pub(crate) fn register(&mut self, reader: &Reader, system: &str) -> bool {
        if self.by_reader.contains_key(&reader.key()) {
            return false;
        }
        if self.by_reader.len() == self.by_reader.capacity() {
            self.forget_dropped();
            self.by_reader.reserve(self.by_reader.len());
        }
        let cursor = Cursor {
            reader: Arc::downgrade(&reader.0),
            position: AtomicU64::new(NEVER_RAN),
            name: (system.into(), self.registered),
        };
        self.registered += 1;
        self.by_reader.insert(reader.key(), cursor);
        true
    }

    /// The cursor of a reader that is registered.
    #[inline]
    pub(crate) fn of(&self, reader: &Reader) -> &Cursor {
        &self.by_reader[&reader.key()]
    }

    pub(crate) fn by_key(&self, key: usize) -> Option<&Cursor> {
        self.by_reader.get(&key)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_reader.is_empty()
    }

    /// The least position of the readers that have run and still exist, or are awaited.
    pub(crate) fn slowest(&mut self) -> Option<u64> {
        self.forget_dropped();
        let awaited = self.awaited.positions.iter().map(|it| it.1);
        self.by_reader
            .values()
            .filter_map(Cursor::get)
            .chain(awaited)
            .min()
    }

    /// The system's name and the position of each of those readers. Sorted by name, and then by order.
    pub(crate) fn by_name(&self) -> impl Iterator<Item = (&str, u64)> {
        let living = self
            .by_reader
            .values()
            .filter(|it| it.reader.strong_count() > 0);
        let living = living.filter_map(|it| Some((&*it.name.0, it.name.1, it.get()?)));
        let awaited = self.awaited.positions.iter().zip(self.registered..);
        let mut all =
            Vec::from_iter(living.chain(awaited.map(|(it, order)| (&*it.0, order, it.1))));
        all.sort_unstable();
        all.into_iter().map(|(name, _, position)| (name, position))
    }

    /// Keeps a position from a save for a reader in `system`.
    #[cfg(feature = "serde")]
    pub(crate) fn await_reader(&mut self, system: Box<str>, position: u64) {
        self.awaited.positions.push((system, position));
    }

    /// Takes the first position that is kept for a reader in `system`.
    pub(crate) fn take_awaited(&mut self, system: &str) -> Option<u64> {
        let positions = &mut self.awaited.positions;
        let place = positions.iter().position(|it| *it.0 == *system)?;
        Some(positions.remove(place).1)
    }

    /// Counts the run of a schedule.
    pub(crate) fn end_run(&mut self) {
        if !self.awaited.positions.is_empty() {
            self.awaited.runs += 1;
            if self.awaited.runs == AWAITED_RUNS {
                self.awaited = Awaited::default();
            }
        }
    }

    /// Readers that the image lacks had not run then.
    pub(crate) fn restore(&mut self, image: &CursorsImage) {
        self.by_reader
            .values()
            .for_each(|cursor| cursor.set(NEVER_RAN));
        for (reader, position) in &image.positions {
            if let Some(cursor) = self.by_reader.get(&reader.as_ptr().addr()) {
                cursor.set(*position);
            }
        }
        self.awaited = image.awaited.clone();
    }

    fn forget_dropped(&mut self) {
        self.by_reader
            .retain(|_, cursor| cursor.reader.strong_count() > 0);
    }
}

/// The cursors at a snapshot.
#[derive(Default)]
pub(crate) struct CursorsImage {
    /// Of each reader that had run.
    positions: Vec<(Weak<()>, u64)>,
    awaited: Awaited,
}

impl CursorsImage {
    pub(crate) fn take(&mut self, cursors: &Cursors) {
        let copy = |cursor: &Cursor| Some((cursor.reader.clone(), cursor.get()?));
        self.positions.clear();
        self.positions
            .extend(cursors.by_reader.values().filter_map(copy));
        self.awaited = cursors.awaited.clone();
    }
}

//! How far each reader of events or changes has got.
//!
//! The cursors belong to the world, since a schedule may run on several, and are found by the
//! identity of their reader.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use crate::type_map::TypeMap;

/// The identity of one parameter of one system. Its cursors lapse when it is dropped.
#[derive(Debug, Default)]
pub struct Reader(Arc<()>);

impl Reader {
    fn key(&self) -> usize {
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
}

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
pub(crate) struct Cursors(TypeMap<usize, Cursor>);

impl Cursors {
    /// Gives `reader` a cursor. Returns false if it had one.
    pub(crate) fn register(&mut self, reader: &Reader) -> bool {
        if self.0.contains_key(&reader.key()) {
            return false;
        }
        if self.0.len() == self.0.capacity() {
            self.forget_dropped();
            self.0.reserve(self.0.len());
        }
        let cursor = Cursor {
            reader: Arc::downgrade(&reader.0),
            position: AtomicU64::new(NEVER_RAN),
        };
        self.0.insert(reader.key(), cursor);
        true
    }

    /// The cursor of a reader that is registered.
    #[inline]
    pub(crate) fn of(&self, reader: &Reader) -> &Cursor {
        &self.0[&reader.key()]
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The least position of the readers that have run and still exist.
    pub(crate) fn slowest(&mut self) -> Option<u64> {
        self.forget_dropped();
        self.0.values().filter_map(Cursor::get).min()
    }

    /// Readers that the image lacks had not run then.
    pub(crate) fn restore(&mut self, image: &CursorsImage) {
        self.0.values().for_each(|cursor| cursor.set(NEVER_RAN));
        for (reader, position) in &image.0 {
            if let Some(cursor) = self.0.get(&reader.as_ptr().addr()) {
                cursor.set(*position);
            }
        }
    }

    fn forget_dropped(&mut self) {
        self.0.retain(|_, cursor| cursor.reader.strong_count() > 0);
    }
}

/// Each reader that had run at a snapshot, and its position then.
#[derive(Default)]
pub(crate) struct CursorsImage(Vec<(Weak<()>, u64)>);

impl CursorsImage {
    pub(crate) fn take(&mut self, cursors: &Cursors) {
        let copy = |cursor: &Cursor| Some((cursor.reader.clone(), cursor.get()?));
        self.0.clear();
        self.0.extend(cursors.0.values().filter_map(copy));
    }
}

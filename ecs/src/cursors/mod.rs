//! How far each reader of events or changes has got.
//!
//! The cursors belong to the world, since a schedule may run on several, and are found by the
//! identity of their reader. That does not outlast the process, so `awaited` has another way for saves.

mod awaited;
mod census;

use std::any::TypeId;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

pub(crate) use awaited::NamedReader;
use awaited::{Awaited, hash_params};
pub(crate) use census::CountedParams;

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

/// What a save knows a system by.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Signature<'a> {
    pub(crate) name: &'a str,
    /// The name of the type of its parameters.
    pub(crate) params: &'static str,
    /// False for what starts afresh in a loaded world.
    pub(crate) is_saved: bool,
}

/// A type whose changes a system can ask for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Subject {
    Component(TypeId),
    Resource(TypeId),
}

/// When a reader met the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// Rises from each reader to the next.
    pub(crate) order: u64,
    /// The same for the readers that came together.
    pub(crate) group: u64,
}

/// A position in a log, or a tick.
#[derive(Debug)]
pub(crate) struct Cursor {
    /// Also keeps the reader's address from passing to another.
    reader: Weak<()>,
    /// Relaxed throughout: only its own system uses it while the world is shared.
    position: AtomicU64,
    system: Box<str>,
    params: &'static str,
    is_saved: bool,
    /// `None` after a restore to a time before the reader met the world.
    place: Option<Place>,
    subjects: Vec<Subject>,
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

    /// `None` unless the reader exists and has met the world.
    fn named(&self) -> Option<NamedReader> {
        let place = self.place.filter(|_| self.reader.strong_count() > 0)?;
        Some(NamedReader {
            system: self.system.clone(),
            params: hash_params(self.params),
            place,
            position: self.get(),
            subjects: self.subjects.clone(),
        })
    }
}

#[derive(Default)]
pub(crate) struct Cursors {
    by_reader: TypeMap<usize, Cursor>,
    /// The `order` of the next reader.
    registered: u64,
    /// Its `group`, which is the `order` of the group's first reader.
    group: u64,
    awaited: Awaited,
}

impl Cursors {
    /// Gives `reader`, a parameter of `system`, a cursor, unless it has one. [`Self::end_group`] must follow.
    pub(crate) fn register(&mut self, reader: &Reader, system: Signature<'_>) {
        if !self.by_reader.contains_key(&reader.key()) {
            self.add(reader, system);
        }
        let cursor = self.by_reader.get_mut(&reader.key());
        if let Some(place @ None) = cursor.map(|it| &mut it.place) {
            let (order, group) = (self.registered, self.group);
            *place = Some(Place { order, group });
            self.registered += 1;
        }
    }

    fn add(&mut self, reader: &Reader, system: Signature<'_>) {
        if self.by_reader.len() == self.by_reader.capacity() {
            self.forget_dropped();
            self.by_reader.reserve(self.by_reader.len());
        }
        let cursor = Cursor {
            reader: Arc::downgrade(&reader.0),
            position: AtomicU64::new(NEVER_RAN),
            system: system.name.into(),
            params: system.params,
            is_saved: system.is_saved,
            place: None,
            subjects: Vec::new(),
        };
        self.by_reader.insert(reader.key(), cursor);
    }

    /// Notes that a reader, which is registered, asks for the changes of `subject`.
    pub(crate) fn add_subject(&mut self, reader: &Reader, subject: Subject) {
        let cursor = self.by_reader.get_mut(&reader.key());
        let subjects = &mut cursor.expect("it is registered").subjects;
        if !subjects.contains(&subject) {
            subjects.reserve_exact(1);
            subjects.push(subject);
        }
    }

    /// All readers of a schedule are registered. In a loaded world, they go on from where the save has them.
    #[inline]
    pub(crate) fn end_group(&mut self) {
        if self.group != self.registered && !self.awaited.readers.is_empty() {
            self.resume_group();
        }
        self.group = self.registered;
    }

    #[cold]
    fn resume_group(&mut self) {
        let cursors = self.by_reader.values_mut().filter(|it| it.is_saved);
        let cursors = cursors.filter(|it| it.place.is_some_and(|it| it.order >= self.group));
        let mut arrivals = Vec::from_iter(cursors.filter_map(|it| Some((it.named()?, it))));
        arrivals.sort_unstable_by_key(|it| it.0.place.order);
        let (named, cursors): (Vec<_>, Vec<_>) = arrivals.into_iter().unzip();
        for (cursor, saved) in cursors.into_iter().zip(self.awaited.claim(&named)) {
            if let Some(saved) = saved {
                cursor.place = Some(saved.place);
                saved.position.inspect(|&it| cursor.set(it));
            }
        }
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
        self.by_reader.is_empty() && self.awaited.readers.is_empty()
    }

    /// The least position of the readers that have run and still exist, or are awaited.
    pub(crate) fn slowest(&mut self) -> Option<u64> {
        self.forget_dropped();
        let awaited = self.awaited.readers.iter().filter_map(|it| it.position);
        self.by_reader
            .values()
            .filter_map(Cursor::get)
            .chain(awaited)
            .min()
    }

    fn in_order(&self, is_wanted: fn(&&Cursor) -> bool) -> Vec<NamedReader> {
        let present = self
            .by_reader
            .values()
            .filter(is_wanted)
            .filter_map(Cursor::named);
        let mut all = Vec::from_iter(present.chain(self.awaited.readers.iter().cloned()));
        all.sort_unstable_by_key(|it| it.place.order);
        all
    }

    /// The system's name and the position of each of those readers. Sorted by name, and then by order.
    pub(crate) fn by_name(&self) -> impl Iterator<Item = (Box<str>, u64)> {
        let mut all = self.in_order(|_| true);
        all.sort_by(|a, b| a.system.cmp(&b.system));
        (all.into_iter()).filter_map(|it| Some((it.system, it.position?)))
    }

    /// The readers that a save holds, in the order in which they met the world.
    #[cfg(feature = "serde")]
    pub(crate) fn saved(&self) -> Vec<NamedReader> {
        self.in_order(|it| it.is_saved)
    }

    /// Keeps the places of a save's readers, whose `order` counts from 0. There must be no others yet.
    #[cfg(feature = "serde")]
    pub(crate) fn await_readers(&mut self, readers: Vec<NamedReader>) {
        self.registered = readers.len() as u64;
        self.group = self.registered;
        self.awaited.readers = readers.into();
    }

    /// Counts the run of a schedule, so that a log does not wait for a saved reader for ever.
    pub(crate) fn end_run(&mut self) {
        self.awaited.end_run(self.by_reader.values());
    }

    /// Readers that the image lacks had not met the world then.
    pub(crate) fn restore(&mut self, image: &CursorsImage) {
        for cursor in self.by_reader.values_mut() {
            cursor.set(NEVER_RAN);
            cursor.place = None;
        }
        for (reader, position, place) in &image.cursors {
            if let Some(cursor) = self.by_reader.get_mut(&reader.as_ptr().addr()) {
                cursor.set(*position);
                cursor.place = *place;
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
    cursors: Vec<(Weak<()>, u64, Option<Place>)>,
    awaited: Awaited,
}

impl CursorsImage {
    pub(crate) fn take(&mut self, cursors: &Cursors) {
        let copy = |it: &Cursor| (it.reader.clone(), it.position.load(Relaxed), it.place);
        self.cursors.clear();
        self.cursors.extend(cursors.by_reader.values().map(copy));
        self.awaited = cursors.awaited.clone();
    }
}

//! The parameters that send and read events.
//!
//! Invariant: a writer holds the exclusive access to its type's events, and a reader a shared one.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::collections::{VecDeque, vec_deque};

use scheduler::prelude::{IntoParallelIterator, ParallelExtend};

use super::param::{Call, Lend, Owner, ReadOnlyParam};
use crate::access::{Access, Accesses, Scope};
use crate::cursors::{Cursor, Reader};
use crate::{Component, SystemParam, World};

/// A system's parameter that sends events of type `E`, to every [`EventReader<E>`].
///
/// It conflicts with the other writers and readers of `E`, so a reader that was added after it sees
/// the events in the same run. A parallel loop sends through [`ParallelExtend`], in its own order.
///
/// ```
/// use ecs::{EventReader, EventWriter, Schedule, View, World};
/// use scheduler::prelude::*;
///
/// struct Overheated(u32);
///
/// fn check(mut engines: View<&u32>, mut alarms: EventWriter<Overheated>) {
///     alarms.par_extend(engines.par_iter().filter(|&&heat| heat > 997).map(|&it| Overheated(it)));
/// }
///
/// fn report(mut alarms: EventReader<Overheated>) {
///     assert!(alarms.read().map(|alarm| alarm.0).eq([998, 999]));
/// }
///
/// let mut world = World::new();
/// world.spawn_batch((0..1000_u32).map(|heat| (heat,)));
/// Schedule::new().add_system(check).add_system(report).run(&mut world);
/// ```
#[derive(Debug)]
#[doc(alias = "MessageWriter")]
pub struct EventWriter<'w, E>(&'w mut VecDeque<E>);

impl<E> EventWriter<'_, E> {
    /// Sends one event.
    ///
    /// ```
    /// use ecs::{EventReader, EventWriter, Schedule, World};
    ///
    /// Schedule::new()
    ///     .add_system(|mut keys: EventWriter<char>| keys.send('x'))
    ///     .add_system(|mut keys: EventReader<char>| assert!(keys.read().eq(&['x'])))
    ///     .run(&mut World::new());
    /// ```
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.push_back(event);
    }
}

impl<E> Extend<E> for EventWriter<'_, E> {
    fn extend<I: IntoIterator<Item = E>>(&mut self, events: I) {
        self.0.extend(events);
    }
}

impl<E: Send> ParallelExtend<E> for EventWriter<'_, E> {
    fn par_extend<I: IntoParallelIterator<Item = E>>(&mut self, events: I) {
        self.0.par_extend(events);
    }
}

// SAFETY: it borrows the events of its type.
unsafe impl<E: Component> Accesses for EventWriter<'_, E> {
    fn each_access(_: Option<&Scope<'_>>, visit: &mut impl FnMut(Access, Option<&Scope<'_>>)) {
        visit(Access::events::<E>(true), None);
    }
}

impl<E: Component> SystemParam for EventWriter<'_, E> {}

// SAFETY: the module's invariant.
unsafe impl<E: Component> Lend for EventWriter<'_, E> {
    type At<'w> = EventWriter<'w, E>;
    type Borrows = Self;
    type State = ();

    fn new_state() {}

    fn prepare((): &(), world: &mut World, _: Owner<'_>) {
        world.events.open::<E>();
    }

    #[inline]
    unsafe fn lend<'w>((): &'w mut (), call: Call<'w>) -> EventWriter<'w, E> {
        // SAFETY: the caller holds exclusive access to these events.
        EventWriter(&mut unsafe { &mut *call.world.events.channel::<E>().log.get() }.items)
    }
}

/// A system's parameter that reads the events of type `E`.
///
/// Each reader sees each event once, in the order sent, however seldom it runs. An event is kept
/// until every reader that still exists has seen it. A reader counts from the first run of its schedule, or of one
/// that it is nested in, even if a condition skips it. With no such reader, an event is kept to the end of the next run.
/// A schedule that runs inside another on the same world, nested or from an exclusive system, is part of that run. A reader
/// that does not run, or does not read, holds events back: [`World::inspect`](crate::World::inspect) names it.
///
/// See [`EventWriter`] for an example.
#[derive(Debug)]
#[doc(alias = "MessageReader")]
pub struct EventReader<'w, E> {
    unread: vec_deque::Iter<'w, E>,
    /// The position after the last of those.
    end: u64,
    cursor: &'w Cursor,
}

impl<'w, E> EventReader<'w, E> {
    /// The events that this reader has not seen. Those that the iterator does not get to stay for
    /// the next call, or the next run.
    ///
    /// ```
    /// use ecs::{EventReader, SystemState, World};
    ///
    /// let (mut world, mut reader) = (World::new(), SystemState::<EventReader<char>>::new());
    /// world.send('a');
    /// world.send('b');
    /// assert_eq!(reader.run(&mut world, |mut keys| keys.read().next().copied()), Some('a'));
    /// assert_eq!(reader.run(&mut world, |mut keys| keys.read().collect::<String>()), "b");
    /// ```
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> {
        &mut self.unread
    }
}

impl<E> Drop for EventReader<'_, E> {
    fn drop(&mut self) {
        self.cursor.set(self.end - self.unread.len() as u64);
    }
}

// SAFETY: it borrows the events of its type.
unsafe impl<E: Component> Accesses for EventReader<'_, E> {
    fn each_access(_: Option<&Scope<'_>>, visit: &mut impl FnMut(Access, Option<&Scope<'_>>)) {
        visit(Access::events::<E>(false), None);
    }
}

impl<E: Component> SystemParam for EventReader<'_, E> {}
impl<E: Component> ReadOnlyParam for EventReader<'_, E> {}

// SAFETY: the module's invariant.
unsafe impl<E: Component> Lend for EventReader<'_, E> {
    type At<'w> = EventReader<'w, E>;
    type Borrows = Self;
    type State = Reader;

    fn new_state() -> Reader {
        Reader::default()
    }

    fn prepare(reader: &Reader, world: &mut World, owner: Owner<'_>) {
        let channel = world.events.open::<E>();
        channel.set_gate(reader, owner.gate);
        let cursors = &mut channel.cursors;
        cursors.register(reader, owner.signature);
        // From now on it holds events back, even if its first turn is yet to come.
        if cursors.of(reader).get().is_none() {
            cursors.of(reader).set(0);
        }
    }

    #[inline]
    unsafe fn lend<'w>(reader: &'w mut Reader, call: Call<'w>) -> EventReader<'w, E> {
        let channel = call.world.events.channel::<E>();
        // SAFETY: the caller holds shared access to these events.
        let (log, cursor) = (unsafe { &*channel.log.get() }, channel.cursors.of(reader));
        EventReader {
            unread: log.since(cursor.get().unwrap_or(0)),
            end: log.end(),
            cursor,
        }
    }
}

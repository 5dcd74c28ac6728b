//! The events that a world holds, and how long it holds them.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::inspect::LogUsage;
use super::resources::SharedCell;
use crate::cursors::{Cursors, Reader};
use crate::log::Log;
use crate::panics::FirstPanic;
use crate::type_map::TypeMap;
use crate::{Component, World, misuse};

type IsOpen = dyn Fn(&World) -> bool + Send + Sync;

/// While a reader's gate is closed, it holds no events back, and misses those that are sent. The default is always open.
#[derive(Clone, Default)]
pub(crate) struct Gate(Option<Arc<IsOpen>>);

impl Gate {
    pub(crate) fn new(is_open: impl Fn(&World) -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(is_open)))
    }

    /// Open while both are.
    pub(crate) fn and(&self, other: &Self) -> Self {
        match (self.0.clone(), other.0.clone()) {
            (Some(a), Some(b)) => Self::new(move |world| a(world) && b(world)),
            (a, b) => Self(a.or(b)),
        }
    }
}

// A gate only compares states.
impl UnwindSafe for Gate {}
impl RefUnwindSafe for Gate {}

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gate").finish_non_exhaustive()
    }
}

/// The events of one type.
pub(crate) struct Channel<E> {
    pub(crate) log: SharedCell<Log<E>>,
    pub(crate) cursors: Cursors,
    /// The events before this position were sent before the present run.
    pub(crate) run_start: u64,
    /// The readers that have a gate, by their keys.
    gates: Vec<(usize, Arc<IsOpen>)>,
}

impl<E> Channel<E> {
    pub(crate) fn set_gate(&mut self, reader: &Reader, gate: &Gate) {
        (self.gates).retain(|&(key, _)| key != reader.key() && self.cursors.by_key(key).is_some());
        self.gates
            .extend(gate.0.clone().map(|it| (reader.key(), it)));
    }
}

trait AnyChannel: Any + Send + Sync {
    fn event_type(&self) -> (TypeId, &'static str);
    fn usage<'w>(&'w self, world: &'w World) -> LogUsage<'w>;
    fn skip_paused_readers(&self, world: &World);
    fn cursors(&mut self) -> &mut Cursors;
    fn begin_run(&mut self);
    fn trim(&mut self, run_ended: bool, panic: &mut FirstPanic);
    fn shrink_to_fit(&mut self);
}

impl<E: Component> AnyChannel for Channel<E> {
    fn event_type(&self) -> (TypeId, &'static str) {
        (TypeId::of::<E>(), type_name::<E>())
    }

    fn usage<'w>(&'w self, world: &'w World) -> LogUsage<'w> {
        let log = self.log.read(world);
        LogUsage {
            name: type_name::<E>(),
            bytes: log.bytes(),
            kept: log.items.len(),
            end: log.end(),
            cursors: &self.cursors,
        }
    }

    fn skip_paused_readers(&self, world: &World) {
        let log = self.log.read(world);
        for (key, is_open) in self.gates.iter().filter(|_| !log.items.is_empty()) {
            let cursor = self
                .cursors
                .by_key(*key)
                .filter(|it| it.get() != Some(log.end()));
            cursor
                .filter(|_| !is_open(world))
                .inspect(|it| it.set(log.end()));
        }
    }

    fn cursors(&mut self) -> &mut Cursors {
        &mut self.cursors
    }

    fn begin_run(&mut self) {
        self.run_start = self.log.get_mut().end();
    }

    fn trim(&mut self, run_ended: bool, panic: &mut FirstPanic) {
        let (log, seen) = (self.log.get_mut(), self.cursors.slowest());
        if run_ended {
            log.end_round(seen.unwrap_or(self.run_start), panic);
            self.cursors.end_run();
        } else {
            log.drop_before(seen.unwrap_or(0), panic);
        }
    }

    fn shrink_to_fit(&mut self) {
        self.log.get_mut().shrink_to_fit();
    }
}

#[derive(Default)]
pub(crate) struct Events {
    /// In the order of first use, so that events are dropped in the same order in every process.
    channels: Vec<Box<dyn AnyChannel>>,
    places: TypeMap<TypeId, usize>,
}

impl Events {
    /// The channel of `E`, which [`Self::open`] must have made.
    #[inline]
    pub(crate) fn channel<E: Component>(&self) -> &Channel<E> {
        self.find().expect("it has been opened")
    }

    #[inline]
    pub(crate) fn find<E: Component>(&self) -> Option<&Channel<E>> {
        let channel: &dyn Any = &*self.channels[*self.places.get(&TypeId::of::<E>())?];
        channel.downcast_ref()
    }

    #[inline]
    pub(crate) fn open<E: Component>(&mut self) -> &mut Channel<E> {
        let place = *self.places.entry(TypeId::of::<E>()).or_insert_with(|| {
            misuse::check_value::<E>();
            self.channels.push(Box::new(Channel::<E> {
                log: SharedCell::new(Log::default()),
                cursors: Cursors::default(),
                run_start: 0,
                gates: Vec::new(),
            }));
            self.channels.len() - 1
        });
        let channel: &mut dyn Any = &mut *self.channels[place];
        channel.downcast_mut().expect("it is listed by its type")
    }

    pub(super) fn types(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        self.channels.iter().map(|it| it.event_type())
    }

    pub(super) fn usage<'w>(&'w self, world: &'w World) -> impl Iterator<Item = LogUsage<'w>> {
        self.channels.iter().map(|it| it.usage(world))
    }

    pub(super) fn end_reader_group(&mut self) {
        (self.channels.iter_mut()).for_each(|it| it.cursors().end_group());
    }

    pub(crate) fn begin_run(&mut self) {
        self.channels.iter_mut().for_each(|it| it.begin_run());
    }

    /// Drops the events that every reader has seen. At the end of a run, a channel without readers
    /// also drops those from before that run.
    pub(crate) fn trim(&mut self, run_ended: bool, panic: &mut FirstPanic) {
        (self.channels.iter_mut()).for_each(|it| it.trim(run_ended, panic));
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.channels.iter_mut().for_each(|it| it.shrink_to_fit());
    }
}

impl World {
    /// Moves each reader whose gate is closed past all events so far.
    pub(super) fn skip_paused_readers(&self) {
        (self.events.channels.iter()).for_each(|it| it.skip_paused_readers(self));
    }

    /// Sends an event to every [`EventReader<E>`](crate::EventReader), which says how long it is
    /// kept.
    ///
    /// ```
    /// use ecs::{EventReader, Schedule, World};
    ///
    /// let mut world = World::new();
    /// world.send('x');
    /// Schedule::new()
    ///     .add_system(|mut keys: EventReader<char>| assert!(keys.read().eq(&['x'])))
    ///     .run(&mut world);
    /// ```
    #[inline]
    #[doc(alias = "send_event", alias = "write_message")]
    pub fn send<E: Component>(&mut self, event: E) {
        self.events.open().log.get_mut().items.push_back(event);
    }
}

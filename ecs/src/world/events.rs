//! The events that a world holds, and how long it holds them.

use std::any::{Any, TypeId, type_name};

use super::resources::SharedCell;
use crate::cursors::Cursors;
use crate::log::Log;
use crate::panics::FirstPanic;
use crate::type_map::TypeMap;
use crate::{Component, World, misuse};

/// The events of one type.
pub(crate) struct Channel<E> {
    pub(crate) log: SharedCell<Log<E>>,
    pub(crate) cursors: Cursors,
    /// The events before this position were sent before the present run.
    pub(crate) run_start: u64,
}

trait AnyChannel: Any + Send + Sync {
    fn event_type(&self) -> (TypeId, &'static str);
    fn begin_run(&mut self);
    fn trim(&mut self, run_ended: bool, panic: &mut FirstPanic);
    fn shrink_to_fit(&mut self);
}

impl<E: Component> AnyChannel for Channel<E> {
    fn event_type(&self) -> (TypeId, &'static str) {
        (TypeId::of::<E>(), type_name::<E>())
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
            }));
            self.channels.len() - 1
        });
        let channel: &mut dyn Any = &mut *self.channels[place];
        channel.downcast_mut().expect("it is listed by its type")
    }

    pub(super) fn types(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        self.channels.iter().map(|it| it.event_type())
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

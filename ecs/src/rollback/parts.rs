//! A snapshot's copy of one resource, or of one type of event.

use std::sync::{Mutex, PoisonError};

use crate::cursors::CursorsImage;
use crate::log::LogImage;
use crate::panics::FirstPanic;
use crate::{Component, World};

/// A restore first stages all clones, and commits them only if none has panicked.
pub(super) trait Part: Send + Sync + 'static {
    fn take(&mut self, world: &World);

    /// Changes nothing that can be seen.
    fn stage(&self, world: &mut World);

    /// Drops whatever is staged.
    fn unstage(&self, world: &mut World);

    /// Never unwinds.
    fn commit(&self, world: &mut World, panic: &mut FirstPanic);
}

pub(super) struct ResourcePart<T> {
    value: Option<T>,
    /// Never contended: it is used only while the snapshot's one world is borrowed exclusively.
    staged: Mutex<Option<T>>,
}

impl<T> ResourcePart<T> {
    fn swap_staged(&self, value: Option<T>) -> Option<T> {
        let mut staged = self.staged.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut staged, value)
    }
}

impl<T> Default for ResourcePart<T> {
    fn default() -> Self {
        Self {
            value: None,
            staged: Mutex::new(None),
        }
    }
}

impl<T: Component + Clone> Part for ResourcePart<T> {
    fn take(&mut self, world: &World) {
        match (&mut self.value, world.resource::<T>()) {
            (Some(copy), Some(value)) => copy.clone_from(value),
            (copy, value) => *copy = value.cloned(),
        }
    }

    fn stage(&self, _: &mut World) {
        self.swap_staged(self.value.clone());
    }

    fn unstage(&self, _: &mut World) {
        self.swap_staged(None);
    }

    fn commit(&self, world: &mut World, panic: &mut FirstPanic) {
        let old = match (self.swap_staged(None), world.resource_mut::<T>()) {
            (Some(value), Some(place)) => Some(std::mem::replace(place, value)),
            (Some(value), None) => world.add_resource(value),
            (None, _) => world.remove_resource(),
        };
        panic.catch(|| drop(old));
    }
}

pub(super) struct EventsPart<E> {
    log: LogImage<E>,
    cursors: CursorsImage,
    run_start: u64,
}

impl<E> Default for EventsPart<E> {
    fn default() -> Self {
        Self {
            log: LogImage::default(),
            cursors: CursorsImage::default(),
            run_start: 0,
        }
    }
}

impl<E: Component + Clone> Part for EventsPart<E> {
    fn take(&mut self, world: &World) {
        let Some(channel) = world.events.find::<E>() else {
            *self = Self::default();
            return;
        };
        self.log.take(channel.log.read(world));
        self.cursors.take(&channel.cursors);
        self.run_start = channel.run_start;
    }

    fn stage(&self, world: &mut World) {
        world.events.open::<E>().log.get_mut().stage(&self.log);
    }

    fn unstage(&self, world: &mut World) {
        world.events.open::<E>().log.get_mut().unstage();
    }

    fn commit(&self, world: &mut World, panic: &mut FirstPanic) {
        let channel = world.events.open::<E>();
        channel.log.get_mut().commit(&self.log, panic);
        channel.cursors.restore(&self.cursors);
        channel.run_start = self.run_start;
    }
}

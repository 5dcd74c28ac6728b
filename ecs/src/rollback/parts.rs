//! A snapshot's copy of one resource, one type of event or one sparse component.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::cursors::CursorsImage;
use crate::log::LogImage;
use crate::panics::FirstPanic;
use crate::sparse::SparseSet;
use crate::world::Stamped;
use crate::{Component, Entity, World};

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
    value: Option<Stamped<T>>,
    staged: Mutex<Option<Stamped<T>>>,
}

/// Never contended: a part is staged only while the snapshot's one world is borrowed exclusively.
fn lock<T>(staged: &Mutex<T>) -> MutexGuard<'_, T> {
    staged.lock().unwrap_or_else(PoisonError::into_inner)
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
        match (
            &mut self.value,
            world.resources.get::<T>().map(|it| it.read(world)),
        ) {
            (Some(copy), Some(resource)) => {
                copy.value.clone_from(&resource.value);
                copy.changed = resource.changed;
            }
            (copy, resource) => *copy = resource.cloned(),
        }
    }

    fn stage(&self, _: &mut World) {
        *lock(&self.staged) = self.value.clone();
    }

    fn unstage(&self, _: &mut World) {
        lock(&self.staged).take();
    }

    fn commit(&self, world: &mut World, panic: &mut FirstPanic) {
        let old = match lock(&self.staged).take() {
            Some(resource) => world.resources.insert(resource),
            None => world.remove_resource(),
        };
        panic.catch(|| drop(old));
    }
}

pub(super) struct SparsePart<T> {
    owners: Vec<(Entity, u32)>,
    values: Vec<T>,
    staged: Mutex<Vec<T>>,
}

impl<T> Default for SparsePart<T> {
    fn default() -> Self {
        Self {
            owners: Vec::new(),
            values: Vec::new(),
            staged: Mutex::default(),
        }
    }
}

impl<T: Component + Clone> Part for SparsePart<T> {
    fn take(&mut self, world: &World) {
        let empty = SparseSet::EMPTY;
        let set = world.sparse.find::<T>().map_or(&empty, |it| it.read(world));
        self.owners.clone_from(&set.owners);
        self.values.clone_from(&set.values);
    }

    fn stage(&self, _: &mut World) {
        lock(&self.staged).extend_from_slice(&self.values);
    }

    fn unstage(&self, _: &mut World) {
        FirstPanic::run_all(lock(&self.staged).drain(..), drop);
    }

    fn commit(&self, world: &mut World, panic: &mut FirstPanic) {
        if world.sparse.find::<T>().is_some() {
            let set = world.sparse.open::<T>();
            set.clear(panic);
            for (&(entity, index), value) in self.owners.iter().zip(lock(&self.staged).drain(..)) {
                set.insert(entity, index, value);
            }
        }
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

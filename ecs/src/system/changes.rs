//! The parameters that report what has happened to a type since their system last ran.
//!
//! Invariant: `Added` and `Changed` hold the accesses of a view of `&T`. That also orders them
//! after the writers of `T`, whose stamps they read.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::any::TypeId;
use std::collections::vec_deque;
use std::fmt;
use std::marker::PhantomData;

use super::param::{Call, Lend, ReadOnlyParam};
use crate::access::Scoped;
use crate::cursors::Reader;
use crate::storage::Since;
use crate::world::Removals;
use crate::{Component, Entity, SystemParam, View, World};

/// A system's parameter for the entities that have gained a `T` since the system last ran, and
/// still have it. A first run sees all that have one.
///
/// A value that replaces another is [`Changed`], but not added. It conflicts like a view of `&T`.
///
/// ```
/// use ecs::{Added, SystemState, World};
///
/// let (mut world, mut watcher) = (World::new(), SystemState::<Added<u32>>::new());
/// world.spawn((1_u32,));
/// watcher.run(&mut world, |mut added| assert_eq!(added.iter().count(), 1));
/// let second = world.spawn((2_u32,));
/// watcher.run(&mut world, |mut added| assert!(added.iter().eq([(second, &2)])));
/// ```
pub struct Added<'w, T: Component> {
    view: View<'w, &'static T>,
    since: Since,
}

/// A system's parameter for the entities whose `T` was added or written since the system last ran.
/// A first run sees all that have one.
///
/// No write is missed, but a value counts as written once it was lent mutably. [`Mut`](crate::Mut),
/// `get_mut` and `add` are exact to the entity. A loop over `&mut T`, or a `flip`, counts for every
/// entity that it could reach. It conflicts like a view of `&T`.
///
/// ```
/// use ecs::{Changed, SystemState, World};
///
/// let (mut world, mut watcher) = (World::new(), SystemState::<Changed<u32>>::new());
/// let (hit, _spared) = (world.spawn((10_u32,)), world.spawn((10_u32,)));
/// watcher.run(&mut world, |mut changed| assert_eq!(changed.iter().count(), 2));
/// *world.get_mut::<u32>(hit).unwrap() -= 3;
/// watcher.run(&mut world, |mut changed| assert!(changed.iter().eq([(hit, &7)])));
/// ```
pub struct Changed<'w, T: Component> {
    view: View<'w, &'static T>,
    since: Since,
}

macro_rules! stamp_reader {
    ($name:ident) => {
        impl<'w, T: Component> $name<'w, T> {
            /// Each such entity once, with its present value, in the order of a view. Every call
            /// in one run gives the same.
            #[inline]
            pub fn iter(&mut self) -> impl Iterator<Item = (Entity, &'w T)> + use<'w, T> {
                self.view.newer(self.since)
            }
        }

        impl<T: Component> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }

        impl<T: Component> SystemParam for $name<'_, T> {}
        impl<T: Component> ReadOnlyParam for $name<'_, T> {}

        // SAFETY: the module's invariant.
        unsafe impl<T: Component> Lend for $name<'_, T> {
            type At<'w> = $name<'w, T>;
            type Borrows = Scoped<&'static T>;
            type State = Reader;
            const PREPARES: bool = true;

            fn new_state() -> Reader {
                Reader::default()
            }

            fn prepare(reader: &Reader, world: &mut World, system: &str) {
                if world.change_cursors.register(reader, system) {
                    world.store.track::<T>();
                }
            }

            #[inline]
            unsafe fn lend<'w>(reader: &'w mut Reader, call: Call<'w>) -> $name<'w, T> {
                let last_run = call.world.change_cursors.of(reader).get();
                $name {
                    // SAFETY: the caller's promise.
                    view: unsafe { View::new(call.world, call.now) },
                    since: Since::$name(last_run.unwrap_or(0)),
                }
            }

            fn finish(reader: &Reader, call: Call<'_>) {
                call.world.change_cursors.of(reader).set(call.now);
            }
        }
    };
}
stamp_reader!(Added);
stamp_reader!(Changed);

impl<T: Component> Changed<'_, T> {
    /// Makes this run see every value, as a first run does.
    pub(super) fn count_all(&mut self) {
        self.since = Since::Changed(0);
    }
}

/// A system's parameter for the entities that have lost a `T` since the system last ran, by a
/// remove, a despawn or `clear`. A first run sees none.
///
/// An entity may be dead, or have a `T` again. Removals happen only at barriers, so this conflicts
/// with nothing.
///
/// ```
/// use ecs::{Removed, SystemState, World};
///
/// let (mut world, mut watcher) = (World::new(), SystemState::<Removed<u32>>::new());
/// watcher.run(&mut world, |mut removed| assert_eq!(removed.iter().count(), 0));
/// let entity = world.spawn((1_u32,));
/// world.despawn(entity)?;
/// watcher.run(&mut world, |mut removed| assert!(removed.iter().eq([entity])));
/// # Ok::<(), ecs::NoSuchEntity>(())
/// ```
#[doc(alias = "RemovedComponents")]
pub struct Removed<'w, T> {
    entries: vec_deque::Iter<'w, Option<Entity>>,
    component: PhantomData<fn() -> T>,
}

impl<'w, T> Removed<'w, T> {
    /// Each such entity once, in the order of their last removals. Every call in one run gives the
    /// same.
    #[inline]
    pub fn iter(&mut self) -> impl Iterator<Item = Entity> + use<'w, T> {
        self.entries.clone().flatten().copied()
    }
}

impl<T> fmt::Debug for Removed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Removed").finish_non_exhaustive()
    }
}

fn removals<T: Component>(world: &World) -> &Removals {
    let id = world.store.tables().components().id(TypeId::of::<T>());
    world.observers.removals(id.expect("it has been prepared"))
}

impl<T: Component> SystemParam for Removed<'_, T> {}
impl<T: Component> ReadOnlyParam for Removed<'_, T> {}

// SAFETY: the log of removals changes only under `&mut World`.
unsafe impl<T: Component> Lend for Removed<'_, T> {
    type At<'w> = Removed<'w, T>;
    type Borrows = ();
    type State = Reader;
    const PREPARES: bool = true;

    fn new_state() -> Reader {
        Reader::default()
    }

    fn prepare(reader: &Reader, world: &mut World, system: &str) {
        let id = world.register::<T>();
        let cursors = &mut world.observers.removals_mut(id).cursors;
        cursors.register(reader, system);
    }

    #[inline]
    unsafe fn lend<'w>(reader: &'w mut Reader, call: Call<'w>) -> Removed<'w, T> {
        let Removals { log, cursors, .. } = removals::<T>(call.world);
        Removed {
            entries: log.since(cursors.of(reader).get().unwrap_or(log.end())),
            component: PhantomData,
        }
    }

    fn finish(reader: &Reader, call: Call<'_>) {
        let Removals { log, cursors, .. } = removals::<T>(call.world);
        cursors.of(reader).set(log.end());
    }
}

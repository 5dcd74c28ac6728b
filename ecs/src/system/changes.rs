//! The parameters that report what has happened to a type since their system last ran.
//!
//! Invariant: `Added` and `Changed` hold the accesses of their view, and one to `T`. That orders them after the
//! writers of `T`, whose stamps they read.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::any::TypeId;
use std::collections::vec_deque;
use std::fmt;
use std::marker::PhantomData;

use super::param::{Call, Lend, Owner, ReadOnlyParam};
use crate::access::{Access, Accesses, Has, Scope, Scoped, Verdict};
use crate::cursors::{Reader, Subject};
use crate::storage::Since;
use crate::world::Removals;
use crate::{Component, Entity, Newer, Query, ReadOnlyQuery, SystemParam, View, With, World};

/// A system's parameter for the entities that have gained a `T` since the system last ran, and
/// still have it. A first run sees all that have one.
///
/// A value that replaces another is [`Changed`], but not added. `Q` is as for `Changed`.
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
pub struct Added<'w, T: Component, Q: Query = &'static T> {
    view: View<'w, Q, With<T>>,
    since: Since,
}

/// A system's parameter for the entities whose `T` was added or written since the system last ran.
/// A first run sees all that have one.
///
/// No write is missed, but a value counts as written once it was lent mutably. [`Mut`](crate::Mut),
/// `get_mut` and `add` are exact to the entity. A loop over `&mut T` counts for every
/// entity that it could reach.
///
/// It yields the items of the query `Q`, for those of the entities that match it. `Q` may write `T`, and the system is
/// not shown its own writes. It conflicts like a view of `Q` that also reads `T`.
///
/// Chunks of `Mut<T>` and [`propagate`](crate::World::propagate) count as a loop over `&mut T` does. A
/// [`flip`](crate::World::flip) changes both of its types. A write through a `Mutex` or an atomic in a `&T` does not count.
///
/// A type is tracked from when `Added` or `Changed` first asks for it, and then takes about 26 more bytes a value. A reader
/// skips the tables and the blocks of rows in which nothing has changed.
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
pub struct Changed<'w, T: Component, Q: Query = &'static T> {
    view: View<'w, Q, With<T>>,
    since: Since,
}

/// The borrows of a view of `Q` that also reads the stamps of `T`.
#[derive(Debug)]
pub struct WithStamps<T, Q>(PhantomData<(T, Q)>);

// SAFETY: it lists all that `Q` does. Stamps are atomic, so only the order of systems depends on the rest.
unsafe impl<T: Component, Q: Query> Accesses for WithStamps<T, Q> {
    fn each_access(scope: Option<&Scope<'_>>, visit: &mut impl FnMut(Access, Option<&Scope<'_>>)) {
        let mut names_it = false;
        Q::each_access(scope, &mut |access, scope| {
            names_it |= access.id == TypeId::of::<T>();
            visit(access, scope);
        });
        if !names_it {
            <&T>::each_access(scope, visit);
        }
    }

    fn admits(has: Has<'_>) -> Verdict {
        <(&T, Q)>::admits(has)
    }
}

macro_rules! stamp_reader {
    ($name:ident) => {
        impl<'w, T: Component, Q: Query> $name<'w, T, Q> {
            /// Each such entity once, with its item, in the order of a view. Every call in one run gives the same.
            /// Items that write borrow `self`.
            #[inline]
            pub fn iter<'s, 'v>(&'s mut self) -> Newer<'v, T, Q>
            where
                'w: 'v,
                Q::Loan<'s>: 'v,
            {
                View::newer::<'s, 'v>(&mut self.view, self.since)
            }
        }

        impl<T: Component, Q: Query> fmt::Debug for $name<'_, T, Q> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }

        impl<T: Component, Q: Query> SystemParam for $name<'_, T, Q> {}
        impl<T: Component, Q: ReadOnlyQuery> ReadOnlyParam for $name<'_, T, Q> {}

        // SAFETY: the module's invariant.
        unsafe impl<T: Component, Q: Query> Lend for $name<'_, T, Q> {
            type At<'w> = $name<'w, T, Q>;
            type Borrows = Scoped<WithStamps<T, Q>>;
            type State = ();
            const READS_CHANGES: bool = true;

            fn new_state() {}

            fn prepare((): &(), world: &mut World, owner: Owner<'_>) {
                world.store.track::<T>();
                owner.reads_changes_of(Subject::Component(TypeId::of::<T>()), world);
            }

            #[inline]
            unsafe fn lend<'w>((): &'w mut (), call: Call<'w>) -> Self::At<'w> {
                $name {
                    // SAFETY: the caller's promise.
                    view: unsafe { View::new(call.world, call.now) },
                    since: Since::$name(call.last_run),
                }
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
/// with nothing. They are kept until every reader has seen them.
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
    &world.removals.0[id.expect("it has been prepared").0]
}

impl<T: Component> SystemParam for Removed<'_, T> {}
impl<T: Component> ReadOnlyParam for Removed<'_, T> {}

// SAFETY: the log of removals changes only under `&mut World`.
unsafe impl<T: Component> Lend for Removed<'_, T> {
    type At<'w> = Removed<'w, T>;
    type Borrows = ();
    type State = Reader;

    fn new_state() -> Reader {
        Reader::default()
    }

    fn prepare(reader: &Reader, world: &mut World, owner: Owner<'_>) {
        let id = world.register::<T>();
        world.observers.report(id);
        world
            .removals
            .open(id)
            .cursors
            .register(reader, owner.signature);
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

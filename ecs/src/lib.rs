//! An entity store whose entities are identified by their address.
//!
//! An [`Entity`] has no id and no logic: it is the address of a record that leads straight to its
//! components. Any `Send + Sync + 'static` type is a component. Values sit in dense columns, so a
//! loop over a [`View`] runs as it would over a `Vec`, on one thread or on all of them.
//!
//! The goals, in order: safe code cannot race or dangle; the same operations give the same result
//! on any number of threads; speed; a small interface.
//!
//! ```
//! use ecs::World;
//!
//! struct Position(f32);
//! struct Velocity(f32);
//!
//! let mut world = World::new();
//! let ball = world.spawn((Position(0.0), Velocity(2.0)));
//!
//! let mut moving = world.query::<(&mut Position, &Velocity)>();
//! moving.par_for_each(20, |(position, velocity)| position.0 += velocity.0);
//!
//! assert_eq!(world.get::<Position>(ball).unwrap().0, 2.0);
//! ```
//!
//! | To | Use |
//! |---|---|
//! | import everything | [`prelude`] |
//! | loop over entities | [`View`], [`Query`], [`World::split`] |
//! | change a world that is borrowed | [`Commands`], [`Spawner`] |
//! | run a frame | [`Schedule`], [`SystemParam`], [`prelude::ConfigureSystem`], [`State`] |
//! | react | [`EventReader`], [`Changed`], [`World::observe`], [`SystemState`] |
//! | connect entities | [`Relation`], [`World::propagate`] |
//! | keep a state that comes and goes | [`SparseMut`] |
//! | see what is going on | [`Schedule::explain`], [`World::inspect`] |
//! | roll back | [`Rollback`], [`World::restore`], [`Watched`] |
//! | save and load | `Schema`, with the feature `serde` |
//!
//! # Promises
//!
//! - **A stale handle is refused**, without a read of freed memory: after any number of reuses of its record, in
//!   another world, and after its world was dropped. Only a [restore](World::restore) brings an entity back.
//! - **Aliasing is refused**, by a panic with the type's name, before anything is changed or borrowed.
//! - **Panics leave a usable [`World`]**, and no value is dropped twice.
//! - **The order of iteration depends only on the operations.** Tables come in the order of their creation. An entity
//!   joins a table at the end, and when one leaves, the last takes its place.
//! - **Memory stays flat.** Steady churn, and a warm frame of queries, commands and events, allocate nothing.
//!   Bookkeeping is within 48 bytes an entity, besides spare capacity and the lists, links and change tracking that
//!   you ask for.
//!
//! # Sealed traits
//!
//! All traits but [`Relation`] are sealed, though the feature `derive` has derives for three. A bound on one also brings hidden items into reach, such
//! as `types` or `lend`. They are no part of the API, and may change in any release. If one has the
//! name of an item of your own trait, write `<T as YourTrait>::name`.
#![deny(unsafe_code)]

/// Calls the macro `$apply` for each tuple length from 0 to 12, with `Type index` pairs.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        for_each_tuple!($apply [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($apply:ident [$($done:tt)*]) => {
        $apply!($($done)*);
    };
    ($apply:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $apply!($($done)*);
        for_each_tuple!($apply [$($done)* $name $index] $($rest)*);
    };
}

/// Implements `Copy` for a generic type whatever its parameter is, which `derive` does not.
macro_rules! copy_for_any {
    ($name:ident<$inner:ident>) => {
        impl<$inner> Copy for $name<$inner> {}

        impl<$inner> Clone for $name<$inner> {
            fn clone(&self) -> Self {
                *self
            }
        }
    };
}

#[cfg(feature = "derive")]
#[doc(hidden)]
#[path = "derive.rs"]
pub mod __derive;
mod access;
mod bit_set;
mod bundle;
mod cache;
mod commands;
#[cfg(doctest)]
mod compile_fail;
mod component;
mod component_type;
mod cursors;
mod entity;
mod error;
mod log;
mod misuse;
mod panics;
pub mod prelude;
mod query;
mod relations;
mod retention;
mod rollback;
#[cfg(feature = "serde")]
mod save;
mod schedule;
mod sparse;
mod storage;
mod system;
mod type_map;
mod world;

// For locks that threads may contend. They are those of std, but never put a web page's main thread to sleep.
use scheduler::__interop::target as locks;

pub use bundle::{And, Bundle, DynamicBundle};
pub use commands::{Commands, Spawner};
pub use component::{Component, Next};
/// Makes a struct a bundle of its fields. One that is a bundle itself is marked `#[bundle]`. Needs the feature `derive`.
///
/// ```
/// use ecs::{Bundle, World};
///
/// #[derive(Bundle)]
/// struct Body { mass: f32, health: u32 }
/// #[derive(Bundle)]
/// struct Player { name: &'static str, #[bundle] body: Body }
///
/// let mut world = World::new();
/// let ada = world.spawn(Player { name: "Ada", body: Body { mass: 60.0, health: 10 } });
/// assert_eq!(world.read::<(&&str, &u32)>().get(ada), Some((&"Ada", &10)));
/// ```
#[cfg(feature = "derive")]
pub use ecs_derive::Bundle;
/// Makes a struct a query whose item is that struct. Each field is a query other than a filter. Needs the feature
/// `derive`.
///
/// ```
/// use ecs::{Query, World};
///
/// #[derive(Query)]
/// struct Mover<'a> { at: &'a mut f32, speed: &'a u8 }
///
/// let mut world = World::new();
/// let ball = world.spawn((1.0_f32, 2_u8));
/// for mover in world.query::<Mover>() {
///     *mover.at += f32::from(*mover.speed);
/// }
/// assert_eq!(world.get::<f32>(ball), Some(&3.0));
/// ```
#[cfg(feature = "derive")]
pub use ecs_derive::Query;
/// Makes a struct of parameters a parameter. The lifetimes inside a view's query are written `'static`. Needs the
/// feature `derive`.
///
/// ```
/// use ecs::{Res, Schedule, SystemParam, View, World};
///
/// #[derive(SystemParam)]
/// struct Board<'a> { walls: View<'a, &'static u8>, size: Res<'a, usize> }
///
/// let mut world = World::new();
/// world.add_resource(9_usize);
/// world.spawn((4_u8,));
/// let count = |board: Board| assert_eq!(*board.size - board.walls.len(), 8);
/// Schedule::new().add_system(count).run(&mut world);
/// ```
#[cfg(feature = "derive")]
pub use ecs_derive::SystemParam;
pub use entity::{Entity, Indices};
pub use error::{DisjointError, LinkError, NoSuchEntity, RestoreError, UnlistedTypes};
pub use query::{Filter, Iter, Mut, Newer, Or, Query, ReadOnlyQuery, View, With, Without};
pub use relations::{ChildOf, Links, Relation};
pub use rollback::{Rollback, Snapshot};
#[cfg(feature = "serde")]
pub use save::{Checksum, ChecksumError, LoadError, Schema};
pub use schedule::{Explanation, Schedule};
pub use sparse::{Sparse, SparseMut};
pub use system::{
    Added, Adding, Changed, Condition, ConfiguredSystem, EventReader, EventWriter, Linking, Local,
    Observer, On, Removed, Removing, Res, ResMut, Restored, Single, Split, System, SystemParam,
    SystemState, Unlinking, Watched,
};
pub use world::{EntityRef, State, World};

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
//! | run a frame | [`Schedule`], [`SystemParam`], [`prelude::ConfigureSystem`] |
//! | react | [`EventReader`], [`Changed`], [`World::on_add`], [`SystemState`] |
//! | connect entities | [`Relation`], [`World::propagate`] |
//! | roll back | [`Rollback`], [`World::restore`], [`Watched`] |
//! | save and load | `Schema`, with the feature `serde` |
//!
//! All traits but [`Relation`] are sealed. A bound on one also brings hidden items into reach, such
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
mod storage;
mod system;
mod type_map;
mod world;

pub use bundle::{Bundle, DynamicBundle};
pub use commands::{Commands, Spawner};
pub use component::{Component, Next};
pub use entity::Entity;
pub use error::{DisjointError, LinkError, NoSuchEntity, RestoreError, UnlistedTypes};
pub use query::{Filter, Iter, Mut, Or, Query, ReadOnlyQuery, View, With, Without};
pub use relations::{ChildOf, Links, Relation};
pub use rollback::{Rollback, Snapshot};
#[cfg(feature = "serde")]
pub use save::{LoadError, Schema};
pub use schedule::Schedule;
pub use system::{
    Added, Changed, Condition, ConfiguredSystem, EventReader, EventWriter, Local, Removed, Res,
    ResMut, Split, System, SystemParam, SystemState, Watched,
};
pub use world::{EntityRef, World};

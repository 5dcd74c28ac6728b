//! Parallel iterators, with rayon's names and the serial iterator's results.
//!
//! ```
//! use scheduler::prelude::*;
//!
//! let velocities = vec![2.0_f32; 1000];
//! let mut positions = vec![1.0_f32; 1000];
//! positions.par_iter_mut().zip(&velocities).for_each(|(p, v)| *p += v * 0.5);
//! assert_eq!(positions.par_iter().sum::<f32>(), 2000.0);
//! ```
//!
//! The [prelude](crate::prelude) has all that most code needs. This module has the types too: what
//! is `rayon::iter::Map` there is [`Map`] here, and `rayon::slice::Iter` is [`slice::Iter`].
//!
//! # Promises
//!
//! - **Every result is the serial iterator's**, given an associative operation. That includes the
//!   order of a collection, the first error and the winner of a tie. The exceptions are the
//!   searches named `_any`, [`par_bridge`](ParallelBridge::par_bridge) and sources without an
//!   order.
//! - **A sum of floats has the same bits** on every run and any number of threads.
//! - **Each owned item is dropped exactly once**, also after a panic or an early stop.
//! - **A closure may hold a lock across an inner iterator**, as it may across any loop of this
//!   crate.

// How it works. An iterator has a number of *positions* (`shape`), and gives an ordinary serial
// iterator over the items at any range of them. A slice has a position for each element. An adapter
// wraps its base's serial iterator in std's adapter, so after `filter` a position may hold no item,
// and after `flat_map` several. A consumer runs one of the crate's loops over the positions, which
// hands each range out once, as a `Claim` (`drive`).

/// Declares an iterator type. Its `Debug` shows the name alone, so it asks nothing of closures and
/// reads no items.
macro_rules! iterator_type {
    ($(#[$attribute:meta])* pub struct $name:ident<$($parameter:tt),+> { $($fields:tt)* }) => {
        $(#[$attribute])*
        #[must_use = "a parallel iterator does nothing until it is consumed"]
        pub struct $name<$($parameter),+> { $($fields)* }

        impl<$($parameter),+> std::fmt::Debug for $name<$($parameter),+> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

mod adapters;
mod bitmap;
mod consumers;
mod convert;
#[allow(unsafe_code, reason = "makes the claims that sources trust")]
mod drive;
mod indexed;
mod iterator;
mod misuse;
mod serial;
mod shape;
mod sources;

pub use adapters::filter::{Filter, FilterMap, FlatMap, FlatMapIter, Flatten, FlattenIter};
pub use adapters::map::{Cloned, Copied, Enumerate, Inspect, Map, MapInit, MapWith};
pub use adapters::reindex::{Chain, Fold, Rev, Skip, StepBy, Take, Zip, ZipEq};
pub use adapters::tuning::{MaxLen, MinLen};
pub use convert::{
    FromParallelIterator, IntoParallelIterator, IntoParallelRefIterator,
    IntoParallelRefMutIterator, ParallelExtend,
};
pub use indexed::IndexedParallelIterator;
pub use iterator::ParallelIterator;
pub use sources::bridge::{IterBridge, ParallelBridge};
pub use sources::custom::{FromSource, ParallelSource, from_source};
pub use sources::tuple::MultiZip;

/// The iterator over a range.
pub mod range {
    pub use super::sources::range::Iter;
}

/// Iterators over slices, and sorts.
pub mod slice {
    pub use super::sources::slice::{Chunks, ChunksExact, Iter, Windows};
    pub use super::sources::slice_methods::{ParallelSlice, ParallelSliceMut};
    pub use super::sources::slice_mut::{ChunksExactMut, ChunksMut, IterMut};
}

/// The iterator that owns its items.
pub mod vec {
    pub use super::sources::vec::IntoIter;
}

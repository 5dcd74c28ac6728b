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
//!   methods named `_any`, [`par_bridge`](ParallelBridge::par_bridge) and sources without an
//!   order.
//! - **A sum of floats has the same bits** on every run and any number of threads.
//! - **Each owned item is dropped exactly once**, also after a panic or an early stop.
//! - **A closure may hold a lock across an inner iterator**, as it may across any loop of this
//!   crate.
//! - **Searches stop early**, even over `0..u64::MAX`. So do `while_some`, the methods named `try_`, and
//!   `collect` into a `Result` or an `Option`.
//! - **A few heavy items, or a clump of them, spread** over the threads, unless they fit in one chunk.
//!
//! # Where it stays serial
//!
//! - A chunk that has started cannot be shared. A long loop on few threads has about 128, and a reduction no more than
//!   it has leaves. [`with_max_len`](IndexedParallelIterator::with_max_len) asks for more.
//! - Maps, sets and lists have no way to reach their nth item. So the caller first gathers their items in a `Vec`, and
//!   builds them from one when collecting.
//! - Each cut of the unstable sort runs on one thread, so on many cores the first cuts take most of the time.
//! - Before a `fold` whose accumulator owns memory, the inner iterators of `flat_map` are shared only as far as its
//!   accumulators go. Each block of `by_uniform_blocks` gets accumulators of its own.
//! - `while_some` before `take_any` or `skip_any` collects its items first.

// How it works. A source has a number of *positions* (`shape`), and gives an ordinary serial iterator over the
// items at any range of them. A slice has a position for each element. A loop hands each range out once, as a
// `Claim` (`drive`), and the items go through the adapters into a `consumer`. Where each position holds one item,
// an adapter also gives its own items by position. `zip` needs that, and so does collecting in place.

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
mod consumer;
mod consumers;
mod convert;
#[allow(unsafe_code, reason = "makes the claims that sources trust")]
mod drive;
mod either;
mod fallible;
#[allow(unsafe_code, reason = "one thread's value is seen by all")]
mod home;
mod indexed;
mod iterator;
mod make;
mod misuse;
mod order;
mod runs;
mod shape;
mod sources;

pub use adapters::fold::{Fold, FoldWith, TryFold, TryFoldWith};
pub use adapters::map::{Cloned, Copied, Enumerate, Inspect, Map, PanicFuse, Update};
pub use adapters::regroup::{
    Chunked, Chunks, FoldChunks, FoldChunksWith, Interleave, InterleaveShortest, Intersperse,
};
pub use adapters::reindex::{Chain, Rev, Skip, StepBy, Take, Zip, ZipEq};
pub use adapters::scratch::{MapInit, MapWith};
pub use adapters::tuning::{ExponentialBlocks, MaxLen, MinLen, UniformBlocks};
pub use adapters::unindexed::{
    Filter, FilterMap, FlatMap, FlatMapIter, Flatten, FlattenIter, Positions, SkipAny, SkipAnyWhile,
};
pub use adapters::until::{TakeAny, TakeAnyWhile, WhileSome};
pub use convert::{
    FromParallelIterator, IntoParallelIterator, IntoParallelRefIterator,
    IntoParallelRefMutIterator, ParallelDrainFull, ParallelDrainRange, ParallelExtend,
};
pub use either::Either;
pub use indexed::IndexedParallelIterator;
pub use iterator::ParallelIterator;
pub use sources::array::{Empty, Once, empty, once};
pub use sources::bridge::{IterBridge, ParallelBridge};
pub use sources::custom::{FromSource, ParallelSource, from_source};
pub use sources::repeat::{Repeat, RepeatN, repeat, repeat_n};
pub use sources::tree::{
    Split, WalkTree, WalkTreePostfix, WalkTreePrefix, split, walk_tree, walk_tree_postfix,
    walk_tree_prefix,
};
pub use sources::tuple::MultiZip;

/// The iterator over an array, an `Option` or a `Result`.
pub mod array {
    pub use super::sources::array::IntoIter;
}

/// The iterator over a range.
pub mod range {
    pub use super::sources::range::Iter;
}

/// Iterators over slices, and sorts.
pub mod slice {
    pub use super::sources::slice::{
        ArrayWindows, Chunks, ChunksExact, Iter, RChunks, RChunksExact, Windows,
    };
    pub use super::sources::slice_methods::{ParallelSlice, ParallelSliceMut};
    pub use super::sources::slice_mut::{
        ChunksExactMut, ChunksMut, IterMut, RChunksExactMut, RChunksMut,
    };
    pub use super::sources::slice_split::{
        ChunkBy, ChunkByMut, Split, SplitInclusive, SplitInclusiveMut, SplitMut,
    };
}

/// Iterators over strings.
pub mod str {
    pub use super::sources::text::{
        Bytes, CharIndices, Chars, EncodeUtf16, Lines, MatchIndices, Matches, ParallelString,
        Split, SplitAsciiWhitespace, SplitInclusive, SplitTerminator, SplitWhitespace,
    };
}

/// The iterator that takes characters out of a `String`.
pub mod string {
    pub use super::sources::text::Drain;
}

/// The iterators that own the items of a `Vec`.
pub mod vec {
    pub use super::sources::vec::{Drain, IntoIter};
}

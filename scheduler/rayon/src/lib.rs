//! The scheduler's parallel iterators under rayon's module paths, with the pools, scopes and spawns of its stand-in
//! for `rayon-core`. A crate moves by its manifest:
//!
//! ```toml
//! rayon = { package = "scheduler-rayon", git = "URL" }
//! ```
//!
//! It has all of rayon 1.12 but `plumbing` and what is deprecated. `docs/migrating.md` lists the differences.
//!
//! ```
//! # use scheduler_rayon as rayon;
//! use rayon::prelude::*;
//!
//! let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
//! assert_eq!(pool.install(|| "a bb ccc".par_split(' ').map(str::len).sum::<usize>()), 6);
//! ```

#![forbid(unsafe_code)]

pub use rayon_core::{
    BroadcastContext, FnContext, Scope, ScopeFifo, ThreadBuilder, ThreadPool, ThreadPoolBuildError,
    ThreadPoolBuilder, Yield, broadcast, current_num_threads, current_thread_index, in_place_scope,
    in_place_scope_fifo, join, join_context, max_num_threads, scope, scope_fifo, spawn,
    spawn_broadcast, spawn_fifo, yield_local, yield_now,
};
pub use scheduler::parallel_iter::{
    self as iter, array, range, range as range_inclusive, slice, str, string, vec,
};

/// The traits of the iterators, to be imported all at once.
pub mod prelude {
    pub use scheduler::prelude::{
        FromParallelIterator, IndexedParallelIterator, IntoParallelIterator,
        IntoParallelRefIterator, IntoParallelRefMutIterator, ParallelBridge, ParallelDrainFull,
        ParallelDrainRange, ParallelExtend, ParallelIterator, ParallelSlice, ParallelSliceMut,
        ParallelString,
    };
}

/// Declares modules of other names for the scheduler's iterator types.
macro_rules! aliases {
    ($($module:ident { $($name:ident<$($parameter:tt),+> = $type:ty;)+ })+) => {$(
        #[doc = concat!("The iterators that rayon has in `", stringify!($module), "`.")]
        pub mod $module {$(
            #[doc = concat!("`", stringify!($type), "`, by rayon's name.")]
            pub type $name<$($parameter),+> = $type;
        )+}
    )+};
}

aliases! {
    option {
        IntoIter<T> = crate::array::IntoIter<T, 1>;
        Iter<'a, T> = IntoIter<&'a T>;
        IterMut<'a, T> = IntoIter<&'a mut T>;
    }
}

pub use option as result;

/// The iterators over std's collections.
pub mod collections {
    aliases! {
        hash_map {
            IntoIter<K, V> = crate::vec::IntoIter<(K, V)>;
            Iter<'a, K, V> = IntoIter<&'a K, &'a V>;
            IterMut<'a, K, V> = IntoIter<&'a K, &'a mut V>;
            Drain<'a, K, V> = IntoIter<K, V>;
        }
        hash_set {
            IntoIter<T> = crate::vec::IntoIter<T>;
            Iter<'a, T> = IntoIter<&'a T>;
            Drain<'a, T> = IntoIter<T>;
        }
        linked_list {
            IntoIter<T> = crate::vec::IntoIter<T>;
            Iter<'a, T> = IntoIter<&'a T>;
            IterMut<'a, T> = IntoIter<&'a mut T>;
        }
        vec_deque {
            IntoIter<T> = crate::vec::IntoIter<T>;
            Iter<'a, T> = crate::iter::Chain<crate::slice::Iter<'a, T>, crate::slice::Iter<'a, T>>;
            IterMut<'a, T> = crate::iter::Chain<crate::slice::IterMut<'a, T>, crate::slice::IterMut<'a, T>>;
            Drain<'a, T> = IntoIter<T>;
        }
    }

    pub use self::{hash_map as btree_map, hash_set as binary_heap, hash_set as btree_set};
}

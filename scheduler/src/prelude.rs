//! The traits of the [parallel iterators](crate::parallel_iter), to be imported all at once.
//!
//! ```
//! use scheduler::prelude::*;
//!
//! let squares: Vec<u32> = (1..=4).into_par_iter().map(|n| n * n).collect();
//! assert_eq!(squares, [1, 4, 9, 16]);
//! ```

pub use crate::parallel_iter::slice::{ParallelSlice, ParallelSliceMut};
pub use crate::parallel_iter::str::ParallelString;
pub use crate::parallel_iter::{
    FromParallelIterator, IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator,
    IntoParallelRefMutIterator, ParallelBridge, ParallelDrainFull, ParallelDrainRange,
    ParallelExtend, ParallelIterator, ParallelSource,
};

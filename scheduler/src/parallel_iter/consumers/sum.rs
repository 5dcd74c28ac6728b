//! Sums, products and counts.

use std::mem;

use crate::parallel_iter::ParallelIterator;
use crate::parallel_iter::drive::{self, Chunk};
use crate::parallel_iter::shape::{FEW_LEAVES, MANY_LEAVES};

/// Results up to this many bytes, with nothing to drop, are taken to be cheap to add.
const MAX_PLAIN_SIZE: usize = 16;

/// Calls `task` for each leaf, and `merge` to make one result of several, in order.
///
/// For plain numbers a tree would cost more than its additions. Their partial results go to an
/// array on the stack instead, which the caller merges. The choice depends on the type and the
/// shape alone, so the rounding never varies.
pub(crate) fn total<I: ParallelIterator, R: Send>(
    iter: I,
    task: impl Fn(Chunk<'_, I>) -> R + Sync,
    merge: impl Fn(Parts<'_, R>) -> R + Sync,
) -> R {
    if size_of::<R>() <= MAX_PLAIN_SIZE && !mem::needs_drop::<R>() {
        let shape = iter.par_shape();
        let leaves = shape.leaves().count;
        if leaves <= MANY_LEAVES && !shape.is_stream {
            let finish =
                |slots: &mut [_]| merge(Parts(drive::map_leaves(iter, task, slots).iter_mut()));
            return match leaves <= FEW_LEAVES {
                true => with_slots::<FEW_LEAVES, R>(finish),
                false => with_slots::<MANY_LEAVES, R>(finish),
            };
        }
    }
    let combine = |a, b| merge(Parts([Some(a), Some(b)].iter_mut()));
    drive::reduce(iter, task, combine).unwrap_or_else(|| merge(Parts([].iter_mut())))
}

/// Not inlined, so that the array takes stack only where it is used.
#[inline(never)]
fn with_slots<const COUNT: usize, R>(body: impl FnOnce(&mut [Option<R>]) -> R) -> R {
    body(&mut [const { None }; COUNT])
}

/// Partial results, taken out of their slots.
pub(crate) struct Parts<'a, R>(std::slice::IterMut<'a, Option<R>>);

impl<R> Iterator for Parts<'_, R> {
    type Item = R;

    #[inline]
    fn next(&mut self) -> Option<R> {
        self.0.next()?.take()
    }
}

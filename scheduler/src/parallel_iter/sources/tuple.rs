//! A tuple of indexed sources, as an iterator over tuples.
//!
//! **Trusted.** It passes a claim on to its zips alone, and has just their positions.

use std::fmt;

use crate::parallel_iter::Zip;
use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;

/// Made by `into_par_iter` on a tuple of up to 12 indexed sources. It ends with the shortest.
///
/// ```
/// use scheduler::prelude::*;
///
/// let mut sums = [0; 3];
/// (&mut sums, 0..3, [10, 20, 30]).into_par_iter().for_each(|(sum, a, b)| *sum = a + b);
/// assert_eq!(sums, [10, 21, 32]);
/// ```
#[must_use = "a parallel iterator does nothing until it is consumed"]
pub struct MultiZip<T: Tuple> {
    zips: T::Zips,
}

/// A tuple of iterators.
pub trait Tuple {
    /// For `(A, B, C)`, this is `Zip<A, Zip<B, C>>`.
    type Zips;
}

impl<T: Tuple<Zips: Clone>> Clone for MultiZip<T> {
    fn clone(&self) -> Self {
        let zips = self.zips.clone();
        Self { zips }
    }
}

impl<T: Tuple> fmt::Debug for MultiZip<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MultiZip").finish_non_exhaustive()
    }
}

/// The nested form of a list: as a type, a value, and a pattern for its items.
macro_rules! nested {
    (type $last:ty) => { $last };
    (type $first:ty, $($rest:ty),+) => { Zip<$first, nested!(type $($rest),+)> };
    (value $last:expr) => { $last };
    (value $first:expr, $($rest:expr),+) => { $first.zip(nested!(value $($rest),+)) };
    (pattern $last:ident) => { $last };
    (pattern $first:ident, $($rest:ident),+) => { ($first, nested!(pattern $($rest),+)) };
}

/// Makes `$tuple` a source, by calling `$method` of `$Convert` on each part.
///
/// For a borrowed tuple the bound must be on the part, not on a reference to it. Given
/// `&'a A: IntoParallelIterator` and a type that is not yet inferred, the compiler tries tuples of
/// tuples until it overflows.
macro_rules! tuple_source {
    (
        $tuple:ty, $Convert:path, $method:ident,
        [$($lifetime:lifetime)?] $($value:ident $Part:ident),+
    ) => {
        #[diagnostic::do_not_recommend]
        impl<$($lifetime,)? $($Part: $Convert),+> IntoParallelIterator for $tuple
        where
            $($Part::Iter: IndexedParallelIterator,)+
        {
            type Iter = MultiZip<($($Part::Iter,)+)>;
            type Item = ($($Part::Item,)+);

            fn into_par_iter(self) -> Self::Iter {
                let ($($value,)+) = self;
                MultiZip { zips: nested!(value $(<$Part as $Convert>::$method($value)),+) }
            }
        }
    };
}

/// The impls for a tuple of these parts, and for each shorter one.
macro_rules! tuples {
    () => {};
    ($first:ident $First:ident $(, $rest:ident $Rest:ident)*) => {
        tuples!(@one $first $First $(, $rest $Rest)*);
        tuples!($($rest $Rest),*);
    };
    (@one $($value:ident $Part:ident),+) => {
        tuple_source!(($($Part,)+), IntoParallelIterator, into_par_iter, [] $($value $Part),+);
        tuple_source!(
            &'a ($($Part,)+), IntoParallelRefIterator<'a>, par_iter,
            ['a] $($value $Part),+
        );
        tuple_source!(
            &'a mut ($($Part,)+), IntoParallelRefMutIterator<'a>, par_iter_mut,
            ['a] $($value $Part),+
        );

        impl<$($Part),+> Tuple for ($($Part,)+) {
            type Zips = nested!(type $($Part),+);
        }

        #[diagnostic::do_not_recommend]
        impl<$($Part: IndexedParallelIterator),+> ParallelIterator for MultiZip<($($Part,)+)> {
            type Item = ($($Part::Item,)+);
            type ParScratch = <nested!(type $($Part),+) as ParallelIterator>::ParScratch;

            #[inline]
            fn par_shape(&self) -> Shape {
                self.zips.par_shape()
            }

            #[inline]
            fn par_items(&self, scratch: &mut Self::ParScratch, claim: Claim) -> impl Iterator<Item = Self::Item> {
                self.zips.par_items(scratch, claim).map(|nested!(pattern $($value),+)| ($($value,)+))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($Part: IndexedParallelIterator),+> IndexedParallelIterator
            for MultiZip<($($Part,)+)>
        {
        }
    };
}

tuples!(a A, b B, c C, d D, e E, f F, g G, h H, i I, j J, k K, l L);

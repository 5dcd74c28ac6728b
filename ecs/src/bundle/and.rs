//! Two bundles as one.

use std::mem::offset_of;

use super::{Bundle, PartVisitor, Parts, Source};

/// The components of two bundles, from [`Bundle::and`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct And<A, B>(pub A, pub B);

impl<A: Bundle, B: Bundle> Bundle for And<A, B> {}

// SAFETY: each item has the parts of the first, and then those of the second.
unsafe impl<A: Bundle, B: Bundle> Parts for And<A, B> {
    const PARTS: usize = A::PARTS + B::PARTS;

    #[inline(always)]
    fn each_part(visitor: &mut impl PartVisitor, offset: usize) {
        A::each_part(visitor, offset + offset_of!(Self, 0));
        B::each_part(visitor, offset + offset_of!(Self, 1));
    }

    #[inline]
    fn gather(source: &mut impl Source) -> Self {
        Self(A::gather(source), B::gather(source))
    }
}

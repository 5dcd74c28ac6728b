//! How bundles get into a table.
//!
//! Invariant: a bundle writes its values in the order of the types that its edge was planned with.
#![allow(unsafe_code, reason = "typed values enter untyped rows here")]

use std::any::TypeId;
use std::ptr::NonNull;

use super::{EdgeId, Tables};
use crate::bundle::{Owned, PartVisitor, types_of};
use crate::entity::TableId;
use crate::{Bundle, Component, DynamicBundle};

/// Components on their way into a table.
///
/// # Safety
/// `write` must write one value for each type that `edge` was planned with, and not unwind.
pub(crate) unsafe trait Values {
    /// The edge that adds these components to an entity of the table `from`.
    fn edge(&self, tables: &mut Tables, from: TableId) -> EdgeId;

    /// Moves each value to `row` of the column that `column` gives for its place in the bundle.
    ///
    /// # Safety
    /// The columns must be of those types, and have an empty cell in that row.
    unsafe fn write(self, row: usize, column: impl Fn(usize) -> NonNull<u8>);
}

// SAFETY: `types_of::<B>` and `B::each_part` list the same types in the same order.
unsafe impl<B: Bundle> Values for Owned<'_, B> {
    #[inline]
    fn edge(&self, tables: &mut Tables, from: TableId) -> EdgeId {
        tables.addition(from, TypeId::of::<B>(), types_of::<B>)
    }

    #[inline]
    unsafe fn write(self, row: usize, column: impl Fn(usize) -> NonNull<u8>) {
        struct CopyEach<F> {
            bundle: NonNull<u8>,
            row: usize,
            column: F,
            part: usize,
        }

        impl<F: Fn(usize) -> NonNull<u8>> PartVisitor for CopyEach<F> {
            #[inline]
            fn visit<T: Component>(&mut self, offset: usize) {
                let Self {
                    bundle,
                    row,
                    column,
                    part,
                } = self;
                // SAFETY: the bundle has a `T` there, and by the promise of `write`'s caller the
                // column of this part has an empty cell for it.
                unsafe {
                    let cell = column(*part).cast::<T>().add(*row).cast::<u8>();
                    cell.copy_from_nonoverlapping(bundle.add(offset), size_of::<T>());
                }
                *part += 1;
            }
        }

        B::each_part(
            &mut CopyEach {
                bundle: self.into_raw(),
                row,
                column,
                part: 0,
            },
            0,
        );
    }
}

// SAFETY: `ids`, `types` and `move_to` all go through its parts in order.
unsafe impl Values for DynamicBundle {
    fn edge(&self, tables: &mut Tables, from: TableId) -> EdgeId {
        tables.dynamic_addition(from, self.ids(), || self.types())
    }

    unsafe fn write(self, row: usize, column: impl Fn(usize) -> NonNull<u8>) {
        // SAFETY: the caller's promise.
        unsafe { self.move_to(row, column) };
    }
}

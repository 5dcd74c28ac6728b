//! The parameters that borrow a sparse component.
//!
//! Invariant: each holds the access that it lists to the set of its type.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use super::param::{Call, Lend, Owner, ReadOnlyParam};
use crate::access::{Access, Accesses, Scope};
use crate::{Component, Sparse, SparseMut, SystemParam, World};

macro_rules! sparse_param {
    ($name:ident, exclusive: $exclusive:literal $(, $mutable:tt)?) => {
        // SAFETY: it borrows the set of its type.
        unsafe impl<T: Component> Accesses for $name<'_, T> {
            #[inline]
            fn each_access(_: Option<&Scope<'_>>, visit: &mut impl FnMut(Access, Option<&Scope<'_>>)) {
                visit(Access::sparse::<T>($exclusive), None);
            }
        }

        impl<T: Component> SystemParam for $name<'_, T> {}

        // SAFETY: the module's invariant.
        unsafe impl<T: Component> Lend for $name<'_, T> {
            type At<'w> = $name<'w, T>;
            type Borrows = Self;
            type State = ();

            fn new_state() {}

            fn prepare((): &(), world: &mut World, _: Owner<'_>) {
                _ = world.sparse_mut::<T>();
            }

            #[inline]
            unsafe fn lend<'w>((): &'w mut (), call: Call<'w>) -> Self::At<'w> {
                let set = call.world.sparse.find::<T>().expect("it has been prepared");
                $name {
                    // SAFETY: the caller holds this access to the set.
                    set: unsafe { &$($mutable)? *set.get() }.into(),
                    locator: call.world.store.locator(),
                }
            }
        }
    };
}
sparse_param!(Sparse, exclusive: false);
sparse_param!(SparseMut, exclusive: true, mut);

impl<T: Component> ReadOnlyParam for Sparse<'_, T> {}

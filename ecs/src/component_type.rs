//! A component's type, as a value.
//!
//! Invariant: the layout and the destructor are those of the type with that id.
#![allow(unsafe_code, reason = "the values' type is known only at run time")]

use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::mem;
use std::ptr::NonNull;

use crate::{Component, misuse};

/// What a column must know about its type.
#[derive(Clone, Copy, Debug)]
pub struct ComponentType {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    pub(crate) layout: Layout,
    pub(crate) drop: Option<unsafe fn(NonNull<u8>)>,
}

impl ComponentType {
    /// Panics if `T` cannot be meant as a component.
    pub(crate) fn of<T: Component>() -> Self {
        if let Some(fault) = misuse::fault_of_stored::<T>() {
            fault.raise();
        }
        Self::of_any::<T>()
    }

    /// For the values of a save, which loads whatever their types are.
    pub(crate) fn of_any<T: Component>() -> Self {
        /// # Safety
        /// `value` must point to a `T` that is not used again.
        unsafe fn drop_as<T>(value: NonNull<u8>) {
            // SAFETY: the caller's promise.
            unsafe { value.cast::<T>().drop_in_place() }
        }
        let drop = mem::needs_drop::<T>().then_some(drop_as::<T> as unsafe fn(_));
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>(),
            layout: Layout::new::<T>(),
            drop,
        }
    }

    /// The layout of `rows` values, if memory can hold them.
    pub(crate) fn array(&self, rows: usize) -> Option<Layout> {
        Layout::from_size_align(self.layout.size().checked_mul(rows)?, self.layout.align()).ok()
    }

    pub(crate) fn needs_drop(&self) -> bool {
        self.drop.is_some()
    }

    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.layout.size()
    }
}

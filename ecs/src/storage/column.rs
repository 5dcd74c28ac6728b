//! The memory for the values of one type in one table.
//!
//! Invariant: `data` is aligned for the type and has room for the rows that were last asked for.
//! It is an allocation of layout `memory` unless that has size 0. A column does not know which of
//! its rows hold values: its table does.
#![allow(unsafe_code, reason = "the values' type is known only at run time")]

use std::alloc::{self, Layout};
use std::mem;
use std::num::NonZero;
use std::ops::Range;
use std::ptr::NonNull;

use super::{ComponentType, Stamps};
use crate::panics::FirstPanic;

/// A component type's place in the order in which its world first met them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ComponentId(pub(crate) usize);

#[derive(Debug)]
pub(super) struct Column {
    pub(super) id: ComponentId,
    pub(super) component: ComponentType,
    /// Present once somebody has asked for the changes of this type. Plans point into the box.
    pub(super) stamps: Option<Box<Stamps>>,
    data: NonNull<u8>,
    memory: Layout,
}

impl Column {
    pub(super) fn new(id: ComponentId, component: ComponentType) -> Self {
        let memory = component.array(0).expect("an empty array fits");
        Self {
            id,
            stamps: None,
            component,
            data: dangling(memory),
            memory,
        }
    }

    #[inline]
    pub(super) fn data(&self) -> NonNull<u8> {
        self.data
    }

    pub(super) fn bytes(&self) -> usize {
        self.memory.size() + self.stamps.as_ref().map_or(0, |it| it.bytes())
    }

    /// Makes room for exactly `rows` values, and keeps the bytes of those rows.
    pub(super) fn resize(&mut self, rows: usize) {
        if let Some(stamps) = &mut self.stamps {
            stamps.resize(rows);
        }
        let memory = self
            .component
            .array(rows)
            .expect("the table checked the size");
        let old = self.data.as_ptr();
        let data = match (self.memory.size(), memory.size()) {
            (old, new) if old == new => return,
            // SAFETY: the size is not 0.
            (0, _) => unsafe { alloc::alloc(memory) },
            (_, 0) => {
                // SAFETY: `old` is an allocation of this layout.
                unsafe { alloc::dealloc(old, self.memory) };
                dangling(memory).as_ptr()
            }
            // SAFETY: `old` is an allocation of this layout, and `size` is from a valid layout.
            (_, size) => unsafe { alloc::realloc(old, self.memory, size) },
        };
        self.data = NonNull::new(data).unwrap_or_else(|| alloc::handle_alloc_error(memory));
        self.memory = memory;
    }

    /// # Safety
    /// The column must have no memory, and `data` be a leaked boxed slice of `rows` of its type.
    #[cfg(feature = "serde")]
    pub(super) unsafe fn adopt(&mut self, data: NonNull<u8>, rows: usize) {
        self.memory = self.component.array(rows).expect("the slice exists");
        self.data = data;
        self.stamps.iter_mut().for_each(|it| it.resize(rows));
    }

    /// Exchanges the values of two columns, whose rows must have the same layout and number.
    pub(super) fn swap_values(&mut self, other: &mut Self) {
        assert_eq!(self.memory, other.memory);
        mem::swap(&mut self.data, &mut other.data);
    }

    /// Vacates each of `rows` in turn, in a column of `len` rows: appends its bytes to the column
    /// that has the start and the length `target`, if there is one, and fills it with the last row.
    ///
    /// # Safety
    /// `target` must be another column of this type, with room. Each row must exist by its turn.
    #[inline]
    pub(super) unsafe fn swap_remove(
        &self,
        rows: &[u32],
        len: usize,
        target: Option<(NonNull<u8>, usize)>,
    ) {
        let data = self.data;
        let copy = |size: usize| {
            for (turn, &row) in rows.iter().enumerate() {
                let (row, last) = (row as usize, len - 1 - turn);
                // SAFETY: the caller's promise.
                unsafe {
                    let hole = data.add(row * size);
                    if let Some((start, end)) = target {
                        hole.copy_to_nonoverlapping(start.add((end + turn) * size), size);
                    }
                    hole.copy_from(data.add(last * size), size);
                }
            }
        };
        // With a constant size, a copy is a move or two instead of a call.
        match self.component.size() {
            0 => {}
            4 => copy(4),
            8 => copy(8),
            12 => copy(12),
            16 => copy(16),
            size => copy(size),
        }
    }

    /// Drops the values of `rows`, all of them even if some panic.
    ///
    /// # Safety
    /// The rows must hold values, which are not used again.
    #[inline]
    pub(super) unsafe fn drop_rows(&mut self, rows: Range<usize>, panic: &mut FirstPanic) {
        if let Some(drop) = self.component.drop {
            for row in rows {
                // SAFETY: the caller's promise, and `drop` is for this column's type.
                panic.catch(|| unsafe { drop(self.data.add(row * self.component.size())) });
            }
        }
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        self.resize(0);
    }
}

fn dangling(layout: Layout) -> NonNull<u8> {
    NonNull::without_provenance(NonZero::new(layout.align()).expect("an alignment is not 0"))
}

//! Passing values down a hierarchy, one level after another.
//!
//! Invariant: the roots come first, each once. A level lists each child once, and its parents are in
//! no later level, nor in that one. So the tasks of one loop write different values, and none that another reads.
#![allow(
    unsafe_code,
    reason = "one view is read at the parents and written at the children"
)]

use std::ops::Range;

use scheduler::parallel_for;

use super::columns::Columns;
use crate::entity::Records;
use crate::relations::{Hierarchy, Levels};
use crate::{Component, Entity, Query, View};

/// A level with fewer children is not worth offering to other threads.
const MIN_PARALLEL: usize = 8;

impl<In: Component, Out: Component> View<'_, (Entity, &In, &mut Out)> {
    /// Sets every `Out` from the entity's `In` and its parent's new `Out`.
    pub(crate) fn propagate(
        mut self,
        hierarchy: &Hierarchy,
        records: &Records,
        step: impl Fn(Option<&Out>, &In) -> Out + Sync,
    ) {
        self.set_roots(hierarchy, records, |input| step(None, input));
        self.propagate_below::<false>(&hierarchy.levels, step);
    }

    /// The same for the entities of `levels`. Unless it `STAMPS` each `Out`, they must all have been counted as written.
    pub(crate) fn propagate_below<const STAMPS: bool>(
        self,
        levels: &Levels,
        step: impl Fn(Option<&Out>, &In) -> Out + Sync,
    ) {
        for level in levels.iter() {
            let visit = |places: Range<usize>| {
                // A copy, which the compiler can keep in registers while `step` writes.
                let view = copy(&self);
                let (mut last_parent, mut above) = (Entity::PLACEHOLDER, None);
                for &[child, parent] in &level[places] {
                    let Some(((_, inputs, outputs), row)) = view.find(child) else {
                        continue;
                    };
                    // SAFETY: the entities have these rows, and the module's invariant holds.
                    unsafe {
                        if STAMPS {
                            outputs.note_row(row, view.now);
                        }
                        // Siblings are listed together.
                        if parent != last_parent {
                            above = view.find(parent).map(|(it, row)| it.2.cell(row).as_ref());
                            last_parent = parent;
                        }
                        *outputs.cell(row).as_mut() = step(above, inputs.cell(row).as_ref());
                    }
                }
            };
            if level.len() < MIN_PARALLEL {
                visit(0..level.len());
            } else {
                parallel_for(visit, 0..level.len());
            }
        }
    }

    /// Sets the `Out` of each entity without a parent, and counts every `Out` as written.
    fn set_roots(
        &mut self,
        hierarchy: &Hierarchy,
        records: &Records,
        step: impl Fn(&In) -> Out + Sync,
    ) {
        // Finding a root by its index costs about as much as passing over four rows.
        if records.index_bound() - hierarchy.len() > self.len() / 4 {
            let locator = self.locator;
            return self.par_for_each(0, |(entity, input, output)| {
                if !locator
                    .index_of(entity)
                    .is_some_and(|it| hierarchy.is_child(it))
                {
                    *output = step(input);
                }
            });
        }
        self.note_loop();
        let visit = |indices: Range<usize>| {
            let roots = (hierarchy.parentless(indices)).filter_map(|it| records.entity_at(it));
            for ((_, inputs, outputs), row) in roots.filter_map(|it| self.find(it)) {
                // SAFETY: the entity has this row, and the module's invariant holds.
                unsafe { *outputs.cell(row).as_mut() = step(inputs.cell(row).as_ref()) };
            }
        };
        parallel_for(visit, 0..records.index_bound());
    }
}

/// Only for finding rows: it must not hand out items beside the original.
#[inline]
fn copy<'w, Q: Query>(view: &View<'w, Q>) -> View<'w, Q> {
    View { ..*view }
}

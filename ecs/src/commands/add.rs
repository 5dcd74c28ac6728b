//! The command that adds a bundle. A loop tends to record many in a row for entities of one table,
//! and those move together.
//!
//! Invariant: the store takes the values of exactly the entities that it has moved.
#![allow(unsafe_code, reason = "values go from the arena straight to a table")]

use std::marker::PhantomData;

use super::arena::{Command, Series, Target};
use crate::bundle::Owned;
use crate::{Bundle, Entity, World};

pub(super) struct Add<B>(pub(super) Entity, pub(super) PhantomData<B>);

copy_for_any!(Add<B>);

impl<B: Bundle> Command for Add<B> {
    type Values = B;

    #[inline]
    fn apply(self, values: Owned<'_, B>, target: Target<'_>) -> bool {
        target.world.add_values(self.0, values).is_ok()
    }

    #[inline]
    fn apply_series(mut series: Series<'_, Self>, world: &mut World) {
        let mut entities = series.commands().map(|add| add.0);
        let Some((first, second)) = entities.next().zip(entities.next()) else {
            return;
        };
        let Some(edge) = world.store.shared_addition::<B>(first, second) else {
            return;
        };
        if !world.is_observed(edge) {
            let entities = series.commands().map(|add| add.0);
            // SAFETY: the edge adds a `B`, and the module's invariant holds.
            unsafe { world.store.add_run(edge, entities, || series.take()) };
        }
    }
}

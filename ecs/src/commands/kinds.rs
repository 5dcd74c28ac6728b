//! What each kind of command does.

use std::marker::PhantomData;

use super::arena::{Command, Series, Target};
use crate::bundle::{Owned, PartVisitor, discard};
use crate::panics::FirstPanic;
use crate::{Bundle, Component, DynamicBundle, Entity, Relation, World};

pub(super) struct Spawn<B>(pub(super) PhantomData<B>);

copy_for_any!(Spawn<B>);

impl<B: Bundle> Command for Spawn<B> {
    type Values = B;

    #[inline]
    fn apply(self, values: Owned<'_, B>, target: Target<'_>) -> bool {
        target.world.spawn_values(values);
        true
    }

    #[inline]
    fn apply_series(series: Series<'_, Self>, world: &mut World) {
        if world.observers.any() || series.commands().nth(1).is_none() {
            return;
        }
        let mut bundles = series.into_values();
        // Taken before anything that may panic.
        let first = bundles.next();
        let mut run = world.store.spawn_run();
        for values in first.into_iter().chain(bundles) {
            run.spawn(values);
        }
    }
}

pub(super) struct Despawn(pub(super) Entity);

impl Command for Despawn {
    type Values = ();

    fn apply(self, _: Owned<'_, ()>, target: Target<'_>) -> bool {
        target.world.despawn(self.0).is_ok()
    }
}

pub(super) struct AddDynamic(pub(super) Entity);

impl Command for AddDynamic {
    type Values = (DynamicBundle,);

    fn apply(self, values: Owned<'_, Self::Values>, target: Target<'_>) -> bool {
        let (bundle,) = values.into_inner();
        target.world.add_dynamic(self.0, bundle).is_ok()
    }
}

pub(super) struct AddSparse<T>(pub(super) Entity, pub(super) PhantomData<T>);

impl<T: Component> Command for AddSparse<T> {
    type Values = (T,);

    fn apply(self, values: Owned<'_, (T,)>, target: Target<'_>) -> bool {
        target
            .world
            .sparse_mut()
            .insert(self.0, values.into_inner().0)
            .is_ok()
    }
}

pub(super) struct RemoveSparse<T>(pub(super) Entity, pub(super) PhantomData<T>);

impl<T: Component> Command for RemoveSparse<T> {
    type Values = ();

    fn apply(self, _: Owned<'_, ()>, target: Target<'_>) -> bool {
        target.world.sparse_mut::<T>().remove(self.0);
        target.world.contains(self.0)
    }
}

pub(super) struct Remove<B>(pub(super) Entity, pub(super) PhantomData<B>);

impl<B: Bundle> Command for Remove<B> {
    type Values = ();

    fn apply(self, _: Owned<'_, ()>, target: Target<'_>) -> bool {
        // Asked first, since a hook may despawn the entity in answer.
        let is_alive = target.world.contains(self.0);
        if let Some(removed) = target.world.remove_bundle::<B>(self.0) {
            discard(removed);
        } else if B::PARTS > 1 {
            let mut each = RemoveEach(self.0, target.world, FirstPanic::default());
            B::each_part(&mut each, 0);
            each.2.resume();
        }
        is_alive
    }
}

/// Removes those types of a bundle that an entity has.
struct RemoveEach<'w>(Entity, &'w mut World, FirstPanic);

impl PartVisitor for RemoveEach<'_> {
    fn visit<T: Component>(&mut self, _: usize) {
        let Self(entity, world, panic) = self;
        panic.catch(|| drop(world.remove::<T>(*entity)));
    }
}

pub(super) struct Link<R>(pub(super) [Entity; 2], pub(super) PhantomData<fn() -> R>);

impl<R: Relation> Command for Link<R> {
    type Values = ();

    fn apply(self, _: Owned<'_, ()>, target: Target<'_>) -> bool {
        target.world.link::<R>(self.0[0], self.0[1]).is_ok()
    }
}

pub(super) struct Unlink<R>(pub(super) Entity, pub(super) PhantomData<fn() -> R>);

impl<R: Relation> Command for Unlink<R> {
    type Values = ();

    fn apply(self, _: Owned<'_, ()>, target: Target<'_>) -> bool {
        target.world.unlink::<R>(self.0).is_some() || target.world.contains(self.0)
    }
}

pub(super) struct Trigger<E>(pub(super) Entity, pub(super) PhantomData<E>);

impl<E: Component> Command for Trigger<E> {
    type Values = (E,);

    fn apply(self, values: Owned<'_, (E,)>, target: Target<'_>) -> bool {
        let is_due = target.world.contains(self.0) || self.0 == Entity::PLACEHOLDER;
        target.world.trigger(self.0, values.into_inner().0);
        is_due
    }
}

pub(super) struct Defer<F>(pub(super) PhantomData<F>);

impl<F: FnOnce(&mut World) + Send + Sync + 'static> Command for Defer<F> {
    type Values = (F,);

    fn apply(self, values: Owned<'_, (F,)>, target: Target<'_>) -> bool {
        values.into_inner().0(target.world);
        true
    }
}

//! The operations of the store, with the observers, removal logs, links and sparse components that go with them.
//!
//! Each first tests whether the world has any of those, and is the store's own operation if not.
//! The rest is out of line. It holds panics back until the operation and its observers are all done.

use std::mem::{self, MaybeUninit};

use super::{Reaction, Topic};
use crate::bundle::{Owned, discard};
use crate::panics::FirstPanic;
use crate::storage::{ComponentId, EdgeId, Values};
use crate::{Bundle, ChildOf, Component, Entity, NoSuchEntity, World};

impl World {
    #[inline]
    pub(crate) fn spawn_values(&mut self, values: impl Values) -> Entity {
        let entity = self.store.spawn(values);
        self.after_spawn(entity);
        entity
    }

    #[inline]
    pub(crate) fn after_spawn(&mut self, entity: Entity) {
        if self.observers.any() {
            self.notify_spawned(entity);
        }
    }

    #[inline(never)]
    fn notify_spawned(&mut self, entity: Entity) {
        let mut reaction = Reaction::default();
        self.each_reported(entity, |world, id| {
            world.notify(Topic::Arrived(id), entity, &(), &mut reaction)
        });
        self.react(reaction);
    }

    /// As [`Self::after_spawn`], for a child of the living `parent`. Its observers see it linked.
    pub(crate) fn after_spawn_child(&mut self, child: Entity, parent: Entity) {
        let (tree, mut reaction) = (self.register_relation::<ChildOf>(), Reaction::default());
        let [source, target] = [child, parent].map(|it| self.index_of(it).expect("it is alive"));
        self.relations.set_target(tree, source, Some(target));
        self.each_reported(child, |world, id| {
            world.notify(Topic::Arrived(id), child, &(), &mut reaction)
        });
        self.notify(Topic::Linked(tree), child, &parent, &mut reaction);
        self.react(reaction);
    }

    /// As [`Self::after_spawn`], for entities with new `links` among them: each a relation's place, a source and a
    /// target. Observers see all of them linked, and their commands wait until all have been told.
    #[cfg(feature = "serde")]
    pub(crate) fn after_spawn_linked(
        &mut self,
        entities: &[Entity],
        links: &[(usize, [Entity; 2])],
    ) {
        for &(relation, ends) in links {
            let [source, target] = ends.map(|it| self.index_of(it).expect("it is alive"));
            self.relations.set_target(relation, source, Some(target));
        }
        let mut reaction = Reaction::default();
        for &entity in entities {
            self.each_reported(entity, |world, id| {
                world.notify(Topic::Arrived(id), entity, &(), &mut reaction)
            });
        }
        for &(relation, [source, target]) in links {
            self.notify(Topic::Linked(relation), source, &target, &mut reaction);
        }
        self.react(reaction);
    }

    /// Tells that `entity` is about to lose that type.
    fn notify_removal(&mut self, entity: Entity, id: ComponentId, reaction: &mut Reaction) {
        self.removals.push(id, entity, self.store.locator());
        self.notify(Topic::Leaving(id), entity, &(), reaction);
    }

    /// Calls `visit` with each type of an edge's bundle, and whether the entity gains or loses it.
    fn each_of_bundle(
        &mut self,
        edge: EdgeId,
        mut visit: impl FnMut(&mut Self, ComponentId, bool),
    ) {
        for part in 0..self.store.tables().edge(edge).bundle.len() {
            let edge = self.store.tables().edge(edge);
            let id = edge.bundle[part];
            let differs = edge.difference.contains(&id);
            visit(self, id, differs);
        }
    }

    /// Spawns one by one. The handles are copied, since hooks may reorder their table.
    #[inline(never)]
    pub(super) fn spawn_batch_observed<B: Bundle>(
        &mut self,
        bundles: impl Iterator<Item = B>,
    ) -> &[Entity] {
        self.store.expect_batch::<B>(bundles.size_hint().0);
        let mut batch = mem::take(&mut self.last_batch);
        batch.clear();
        let mut panic = FirstPanic::default();
        for bundle in bundles {
            let entity = self
                .store
                .spawn(Owned::new(&mut MaybeUninit::uninit(), bundle));
            batch.push(entity);
            panic.catch(|| self.notify_spawned(entity));
        }
        self.last_batch = batch;
        panic.resume();
        &self.last_batch
    }

    #[inline]
    pub(crate) fn add_values(
        &mut self,
        entity: Entity,
        values: impl Values,
    ) -> Result<(), NoSuchEntity> {
        if self.observers.any() {
            return self.add_observed(entity, values);
        }
        self.store.add(entity, values)
    }

    #[inline(never)]
    fn add_observed(&mut self, entity: Entity, values: impl Values) -> Result<(), NoSuchEntity> {
        let edge = self.store.addition(entity, &values).ok_or(NoSuchEntity)?;
        if !self.is_observed(edge) {
            return self.store.add(entity, values);
        }
        let mut reaction = Reaction::default();
        self.each_of_bundle(edge, |world, id, is_new| {
            if !is_new {
                world.notify(Topic::Leaving(id), entity, &(), &mut reaction);
            }
        });
        reaction.panic.catch(|| _ = self.store.add(entity, values));
        self.each_of_bundle(edge, |world, id, _| {
            world.notify(Topic::Arrived(id), entity, &(), &mut reaction)
        });
        self.react(reaction);
        Ok(())
    }

    /// [`World::add`], for an entity that has a `T`.
    #[inline(never)]
    pub(super) fn replace_observed<T: Component>(
        &mut self,
        entity: Entity,
        new: T,
    ) -> Result<Option<T>, NoSuchEntity> {
        let (mut value, mut panic) = (Some(new), FirstPanic::default());
        panic.catch(|| self.swap_observed(entity, value.as_mut().expect("it is the new one")));
        // Dropped while the hook's panic unwinds, the old value would abort if it panicked too.
        if panic.is_set() {
            panic.catch(|| drop(value.take()));
        }
        panic.resume();
        Ok(value)
    }

    /// Exchanges `value` with the `T` of `entity`, which must have one.
    fn swap_observed<T: Component>(&mut self, entity: Entity, value: &mut T) {
        let id = self.store.register::<T>();
        let mut reaction = Reaction::default();
        self.notify(Topic::Leaving(id), entity, &(), &mut reaction);
        mem::swap(self.store.get_mut(entity).expect("it has one"), value);
        self.notify(Topic::Arrived(id), entity, &(), &mut reaction);
        self.react(reaction);
    }

    #[inline(never)]
    pub(super) fn remove_observed<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        let edge = self.store.removal::<B>(entity)?;
        let mut removed = None;
        let mut reaction = Reaction::default();
        self.each_of_bundle(edge, |world, id, _| {
            world.notify_removal(entity, id, &mut reaction)
        });
        (reaction.panic).catch(|| removed = self.store.remove(entity));
        let mut panic = FirstPanic::default();
        panic.catch(|| self.react(reaction));
        if panic.is_set() {
            // The caller will not get the values, and a tuple would abort if their drops panicked.
            panic.catch(|| discard_all(&mut removed));
        }
        panic.resume();
        removed
    }

    /// Despawns `entity`, after the sources of its relations that cascade.
    #[inline(never)]
    pub(super) fn despawn_observed(&mut self, entity: Entity) -> Result<(), NoSuchEntity> {
        let index = self.index_of(entity).ok_or(NoSuchEntity)?;
        let mut reaction = Reaction::default();
        let mut doomed = self.relations.doomed.take().unwrap_or_default();
        doomed.find(index, &self.relations);
        let entity_at =
            |world: &Self, index| world.entity_at(index).expect("no link outlives its ends");
        if self.observers.any() || self.observers.any_links() {
            for &index in &doomed.order {
                self.notify_despawn(
                    entity_at(self, index),
                    |source| !doomed.contains(source),
                    &mut reaction,
                );
            }
        }
        for &index in &doomed.order {
            self.relations.isolate(index);
            (self.sparse.all.iter_mut()).for_each(|it| it.drop_value(index, &mut reaction.panic));
            let entity = entity_at(self, index);
            reaction.panic.catch(|| _ = self.store.despawn(entity));
        }
        self.relations.doomed = Some(doomed);
        self.react(reaction);
        Ok(())
    }

    /// Tells of the end of an entity: its own links, those to it from each index that `survives`, and its components.
    fn notify_despawn(
        &mut self,
        entity: Entity,
        survives: impl Fn(u32) -> bool,
        reaction: &mut Reaction,
    ) {
        if self.observers.any_links() {
            self.notify_isolation(entity, survives, reaction);
        }
        self.each_reported(entity, |world, id| {
            world.notify_removal(entity, id, reaction)
        });
    }

    pub(super) fn clear_observed(&mut self) {
        let mut reaction = Reaction::default();
        let tables = self.take_tables::<()>();
        for id in &tables {
            let table = &self.store.tables().all()[id.index()];
            if self.observers.any_links() || table.component_ids().any(|id| self.is_reported(id)) {
                for row in 0..table.len() {
                    let entity = self.store.tables().all()[id.index()].entities()[row];
                    self.notify_despawn(entity, |_| false, &mut reaction);
                }
            }
        }
        self.relations.clear();
        (self.sparse.all.iter_mut()).for_each(|it| it.clear(&mut reaction.panic));
        reaction.panic.catch(|| self.store.clear(&tables));
        self.table_list = tables;
        self.react(reaction);
    }

    #[inline]
    pub(crate) fn is_observed(&self, edge: EdgeId) -> bool {
        let bundle = &self.store.tables().edge(edge).bundle;
        bundle.iter().any(|&id| self.is_reported(id))
    }
}

fn discard_all(bundle: &mut Option<impl Bundle>) {
    if let Some(bundle) = bundle.take() {
        discard(bundle);
    }
}

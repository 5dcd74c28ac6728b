//! The operations of the store, with the hooks, removal logs and links that go with them.
//!
//! Each first tests whether the world has any of those, and is the store's own operation if not.
//! The rest is out of line. It holds panics back until the operation and its hooks are all done.

use std::mem::{self, MaybeUninit};

use super::observers::Transition;
use crate::bundle::{Owned, discard};
use crate::panics::FirstPanic;
use crate::storage::{EdgeId, Values};
use crate::{Bundle, Component, Entity, NoSuchEntity, World};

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
        let mut reaction = self.observers.begin();
        (self.observers).notify_all(&self.store, entity, Transition::Arrived, &mut reaction);
        self.react(reaction);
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
        let mut reaction = self.observers.begin();
        let replaced = self.store.tables().edge(edge).replaced_ids();
        let replaced = replaced.map(|id| (id, Transition::Replaced));
        (self.observers).notify(&self.store, entity, replaced, &mut reaction);
        reaction.panic.catch(|| _ = self.store.add(entity, values));
        let bundle = self.store.tables().edge(edge).bundle.iter();
        let arrived = bundle.map(|&id| (id, Transition::Arrived));
        (self.observers).notify(&self.store, entity, arrived, &mut reaction);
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
        let mut reaction = self.observers.begin();
        let once = |transition| [(id, transition)].into_iter();
        (self.observers).notify(
            &self.store,
            entity,
            once(Transition::Replaced),
            &mut reaction,
        );
        mem::swap(self.store.get_mut(entity).expect("it has one"), value);
        (self.observers).notify(
            &self.store,
            entity,
            once(Transition::Arrived),
            &mut reaction,
        );
        self.react(reaction);
    }

    #[inline(never)]
    pub(super) fn remove_observed<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        let edge = self.store.removal::<B>(entity)?;
        let mut removed = None;
        let mut reaction = self.observers.begin();
        let bundle = self.store.tables().edge(edge).bundle.iter();
        let leaving = bundle.map(|&id| (id, Transition::Removed));
        (self.observers).notify(&self.store, entity, leaving, &mut reaction);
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
        let mut reaction = self.observers.begin();
        self.relations.doom(index);
        while let Some(entity) = self.relations.next_doomed(self.store.records()) {
            if self.observers.any() {
                let removed = Transition::Removed;
                (self.observers).notify_all(&self.store, entity, removed, &mut reaction);
            }
            reaction.panic.catch(|| _ = self.store.despawn(entity));
        }
        self.react(reaction);
        Ok(())
    }

    pub(super) fn clear_observed(&mut self) {
        let mut reaction = self.observers.begin();
        let tables = self.take_tables::<()>();
        for id in &tables {
            let table = &self.store.tables().all()[id.index()];
            if table.component_ids().any(|id| self.observers.observe(id)) {
                for &entity in table.entities() {
                    let removed = Transition::Removed;
                    (self.observers).notify_all(&self.store, entity, removed, &mut reaction);
                }
            }
        }
        self.relations.clear();
        reaction.panic.catch(|| self.store.clear(&tables));
        self.table_list = tables;
        self.react(reaction);
    }

    #[inline]
    pub(crate) fn is_observed(&self, edge: EdgeId) -> bool {
        let bundle = &self.store.tables().edge(edge).bundle;
        bundle.iter().any(|&id| self.observers.observe(id))
    }
}

fn discard_all(bundle: &mut Option<impl Bundle>) {
    if let Some(bundle) = bundle.take() {
        discard(bundle);
    }
}

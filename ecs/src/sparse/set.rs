//! The values of one sparse component: a dense list, and each entity's place in it by index.

use std::any::{Any, TypeId, type_name};
use std::mem;

use crate::bundle::PartVisitor;
use crate::entity::Locator;
use crate::panics::FirstPanic;
use crate::retention::bytes_of;
use crate::type_map::TypeMap;
use crate::world::SharedCell;
use crate::{Bundle, Component, Entity, World, misuse};

/// The place of an index that has no value. No list gets so long.
const NOWHERE: u32 = u32::MAX;

pub(crate) struct SparseSet<T> {
    /// By entity index. Those past the end have no value.
    places: Vec<u32>,
    /// Each value's entity, which is alive, and its index.
    pub(crate) owners: Vec<(Entity, u32)>,
    pub(crate) values: Vec<T>,
}

impl<T> SparseSet<T> {
    pub(crate) const EMPTY: Self = Self {
        places: Vec::new(),
        owners: Vec::new(),
        values: Vec::new(),
    };

    /// Beyond the values if that index has none.
    #[inline]
    pub(crate) fn place(&self, index: u32) -> usize {
        *self.places.get(index as usize).unwrap_or(&NOWHERE) as usize
    }

    #[inline]
    pub(crate) fn insert(&mut self, entity: Entity, index: u32, value: T) -> Option<T> {
        if self.places.len() <= index as usize {
            self.places.resize(index as usize + 1, NOWHERE);
        }
        let place = &mut self.places[index as usize];
        if let Some(old) = self.values.get_mut(*place as usize) {
            return Some(mem::replace(old, value));
        }
        *place = self.values.len() as u32;
        self.owners.push((entity, index));
        self.values.push(value);
        None
    }

    /// The last value takes its place.
    #[inline]
    pub(super) fn remove(&mut self, index: u32) -> Option<T> {
        let place = self.place(index);
        self.owners.get(place)?;
        let (_, last) = *self.owners.last()?;
        self.places[last as usize] = place as u32;
        self.places[index as usize] = NOWHERE;
        self.owners.swap_remove(place);
        Some(self.values.swap_remove(place))
    }

    /// Drops every value. Never unwinds.
    pub(crate) fn clear(&mut self, panic: &mut FirstPanic) {
        (self.owners.drain(..)).for_each(|(_, index)| self.places[index as usize] = NOWHERE);
        (self.values.drain(..)).for_each(|value| panic.catch(|| drop(value)));
    }
}

impl<T> Drop for SparseSet<T> {
    fn drop(&mut self) {
        FirstPanic::run_all(self.values.drain(..), drop);
    }
}

/// What does not depend on a set's type. None of it unwinds.
pub(crate) trait AnySet: Any + Send + Sync {
    fn value_type(&self) -> (TypeId, &'static str);
    #[cfg(feature = "serde")]
    fn has(&self, index: u32, world: &World) -> bool;
    fn drop_value(&mut self, index: u32, panic: &mut FirstPanic);
    fn clear(&mut self, panic: &mut FirstPanic);
    /// Drops the values of the entities that a restore has removed.
    fn drop_dead(&mut self, locator: Locator<'_>, panic: &mut FirstPanic);
    fn shrink_to_fit(&mut self);
    /// The number of values, and the bytes that are held.
    fn usage(&self, world: &World) -> (usize, usize);
}

impl<T: Component> AnySet for SharedCell<SparseSet<T>> {
    fn value_type(&self) -> (TypeId, &'static str) {
        (TypeId::of::<T>(), type_name::<T>())
    }

    #[cfg(feature = "serde")]
    fn has(&self, index: u32, world: &World) -> bool {
        let set = self.read(world);
        set.place(index) < set.values.len()
    }

    fn drop_value(&mut self, index: u32, panic: &mut FirstPanic) {
        panic.catch(|| drop(self.get_mut().remove(index)));
    }

    fn clear(&mut self, panic: &mut FirstPanic) {
        self.get_mut().clear(panic);
    }

    fn drop_dead(&mut self, locator: Locator<'_>, panic: &mut FirstPanic) {
        for place in (0..self.get_mut().owners.len()).rev() {
            let (entity, index) = self.get_mut().owners[place];
            if locator.index_of(entity).is_none() {
                self.drop_value(index, panic);
            }
        }
    }

    fn shrink_to_fit(&mut self) {
        let set = self.get_mut();
        while set.places.pop_if(|it| *it == NOWHERE).is_some() {}
        set.places.shrink_to_fit();
        set.owners.shrink_to_fit();
        set.values.shrink_to_fit();
    }

    fn usage(&self, world: &World) -> (usize, usize) {
        let set = self.read(world);
        let bytes = bytes_of(&set.places) + bytes_of(&set.owners) + bytes_of(&set.values);
        (set.values.len(), bytes)
    }
}

/// All sparse components of one world.
#[derive(Default)]
pub(crate) struct SparseSets {
    /// In the order of first use.
    pub(crate) all: Vec<Box<dyn AnySet>>,
    places: TypeMap<TypeId, usize>,
    /// The types that were in no table when they became sparse. None takes them from then on.
    pub(crate) only: TypeMap<TypeId, ()>,
}

impl SparseSets {
    #[inline]
    pub(crate) fn find<T: Component>(&self) -> Option<&SharedCell<SparseSet<T>>> {
        let set: &dyn Any = &*self.all[*self.places.get(&TypeId::of::<T>())?];
        set.downcast_ref()
    }

    #[inline]
    pub(crate) fn has(&self, id: TypeId) -> bool {
        self.places.contains_key(&id)
    }

    /// To be called when a table was asked for a `B` in vain. Panics if a type of it could only have been here.
    #[inline]
    pub(crate) fn check_missed<B: Bundle>(&self) {
        if !self.only.is_empty() {
            B::each_part(&mut RefuseSparse(self), 0);
        }
    }

    #[inline]
    pub(crate) fn open<T: Component>(&mut self) -> &mut SparseSet<T> {
        let place = *self.places.entry(TypeId::of::<T>()).or_insert_with(|| {
            misuse::check_value::<T>();
            misuse::check_component::<T>();
            self.all
                .push(Box::new(SharedCell::new(SparseSet::<T>::EMPTY)));
            self.all.len() - 1
        });
        let set: &mut dyn Any = &mut *self.all[place];
        let set = set.downcast_mut::<SharedCell<SparseSet<T>>>();
        set.expect("it is listed by its type").get_mut()
    }
}

struct RefuseSparse<'a>(&'a SparseSets);

impl PartVisitor for RefuseSparse<'_> {
    #[cold]
    fn visit<T: Component>(&mut self, _: usize) {
        if self.0.only.contains_key(&TypeId::of::<T>()) {
            misuse::sparse_fault(type_name::<T>()).raise();
        }
    }
}

impl Drop for SparseSets {
    fn drop(&mut self) {
        FirstPanic::run_all(self.all.drain(..), drop);
    }
}

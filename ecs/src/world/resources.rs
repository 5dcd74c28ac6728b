//! Resources: one value per type, owned by the world.
//!
//! Invariant: a resource is written through `&World` only by a parameter that declared so, and
//! parameters exist only while whoever lent them holds `&mut World`.
#![allow(
    unsafe_code,
    reason = "systems that share the world write different resources"
)]

use std::any::{Any, TypeId, type_name};
use std::cell::UnsafeCell;
use std::{fmt, mem};

use crate::panics::FirstPanic;
use crate::storage::Tick;
use crate::type_map::TypeMap;
use crate::{Component, World, misuse};

/// The home of a resource, of a sparse component or of a type's events: what a system may write through `&World`.
pub(crate) struct SharedCell<T>(UnsafeCell<T>);

// SAFETY: by the module's invariant, a thread that writes the value is alone with it.
unsafe impl<T: Component> Sync for SharedCell<T> {}

impl<T> SharedCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    #[inline]
    pub(crate) fn get(&self) -> *mut T {
        self.0.get()
    }

    /// The value of a cell in `_world`, which a caller outside any system has borrowed.
    #[inline]
    pub(crate) fn read<'w>(&'w self, _world: &'w World) -> &'w T {
        // SAFETY: no system runs while a caller can borrow the world.
        unsafe { &*self.0.get() }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }
}

/// A resource, and when it was last added or lent for writing.
#[derive(Clone)]
pub(crate) struct Stamped<T> {
    pub(crate) value: T,
    pub(crate) changed: Tick,
}

impl<T: fmt::Debug> fmt::Debug for Stamped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

#[derive(Default)]
pub(crate) struct Resources {
    by_type: TypeMap<TypeId, Resource>,
    /// How many have ever been added where there was none.
    pub(super) arrivals: u64,
    /// How many have ever been removed.
    pub(crate) removals: u64,
}

struct Resource {
    name: &'static str,
    cell: Box<dyn Any + Send + Sync>,
}

impl Resources {
    #[inline]
    pub(crate) fn get<T: Component>(&self) -> Option<&SharedCell<Stamped<T>>> {
        let cell = &*self.by_type.get(&TypeId::of::<T>())?.cell;
        // SAFETY: `insert` lists each cell under the type of its value.
        Some(unsafe { &*std::ptr::from_ref(cell).cast() })
    }

    #[inline]
    pub(crate) fn get_mut<T: Component>(&mut self) -> Option<&mut Stamped<T>> {
        let cell = &mut self.by_type.get_mut(&TypeId::of::<T>())?.cell;
        Some(cell.downcast_mut::<SharedCell<Stamped<T>>>()?.get_mut())
    }

    /// Returns the value that it replaced.
    pub(crate) fn insert<T: Component>(&mut self, resource: Stamped<T>) -> Option<T> {
        if let Some(old) = self.get_mut() {
            return Some(mem::replace(old, resource).value);
        }
        misuse::check_value::<T>();
        let (name, cell) = (type_name::<T>(), Box::new(SharedCell::new(resource)));
        self.by_type
            .insert(TypeId::of::<T>(), Resource { name, cell });
        self.arrivals += 1;
        None
    }

    pub(crate) fn has(&self, id: TypeId) -> bool {
        self.by_type.contains_key(&id)
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        self.by_type.iter().map(|(&id, it)| (id, it.name))
    }

    /// Each one's name, and its bytes apart from what it points to.
    pub(super) fn sizes(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.by_type
            .values()
            .map(|it| (it.name, size_of_val(&*it.cell)))
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        FirstPanic::run_all(self.by_type.drain(), drop);
    }
}

impl World {
    /// Stores the world's one value of type `T`, and returns the one that it replaced.
    ///
    /// A resource has nothing to do with the components of the same type.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// assert_eq!(world.add_resource(1_u32), None);
    /// assert_eq!(world.add_resource(2_u32), Some(1));
    /// ```
    #[doc(alias = "insert_resource")]
    pub fn add_resource<T: Component>(&mut self, value: T) -> Option<T> {
        let changed = self.store.write_tick();
        self.resources.insert(Stamped { value, changed })
    }

    /// Takes the resource `T` out of the world.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.add_resource(1_u32);
    /// assert_eq!(world.remove_resource::<u32>(), Some(1));
    /// assert_eq!(world.resource::<u32>(), None);
    /// ```
    pub fn remove_resource<T: Component>(&mut self) -> Option<T> {
        let resource = self.resources.by_type.remove(&TypeId::of::<T>())?;
        self.resources.removals += 1;
        let cell = resource.cell.downcast::<SharedCell<Stamped<T>>>().ok()?;
        Some(cell.0.into_inner().value)
    }

    /// The resource `T`, if there is one.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.add_resource(9.81_f32);
    /// assert_eq!(world.resource::<f32>(), Some(&9.81));
    /// ```
    #[must_use]
    pub fn resource<T: Component>(&self) -> Option<&T> {
        self.resources.get().map(|it| &it.read(self).value)
    }

    /// The resource `T` for writing, if there is one. It counts as changed.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.add_resource(1_u32);
    /// *world.resource_mut::<u32>().unwrap() += 1;
    /// assert_eq!(world.resource::<u32>(), Some(&2));
    /// ```
    #[must_use]
    pub fn resource_mut<T: Component>(&mut self) -> Option<&mut T> {
        let resource = self.resources.get_mut()?;
        resource.changed = self.store.write_tick();
        Some(&mut resource.value)
    }
}

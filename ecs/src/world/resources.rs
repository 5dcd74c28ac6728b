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

use crate::panics::FirstPanic;
use crate::type_map::TypeMap;
use crate::{Component, World, misuse};

/// The home of a resource, or of a type's events: what a system may write through `&World`.
pub(crate) struct SharedCell<T>(UnsafeCell<T>);

// SAFETY: by the module's invariant, a thread that writes the value is alone with it.
unsafe impl<T: Component> Sync for SharedCell<T> {}

impl<T> SharedCell<T> {
    pub(super) fn new(value: T) -> Self {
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

#[derive(Default)]
pub(crate) struct Resources(TypeMap<TypeId, Resource>);

struct Resource {
    name: &'static str,
    cell: Box<dyn Any + Send + Sync>,
}

impl Resources {
    #[inline]
    pub(crate) fn get<T: Component>(&self) -> Option<&SharedCell<T>> {
        self.0.get(&TypeId::of::<T>())?.cell.downcast_ref()
    }

    pub(super) fn types(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        self.0.iter().map(|(&id, it)| (id, it.name))
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        FirstPanic::run_all(self.0.drain(), drop);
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
        misuse::check_value::<T>();
        let old = self.remove_resource();
        self.resources.0.insert(
            TypeId::of::<T>(),
            Resource {
                name: type_name::<T>(),
                cell: Box::new(SharedCell::new(value)),
            },
        );
        old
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
        let resource = self.resources.0.remove(&TypeId::of::<T>())?;
        Some(
            resource
                .cell
                .downcast::<SharedCell<T>>()
                .ok()?
                .0
                .into_inner(),
        )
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
        self.resources.get().map(|resource| resource.read(self))
    }

    /// The resource `T` for writing, if there is one.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.add_resource(1_u32);
    /// *world.resource_mut::<u32>().unwrap() += 1;
    /// assert_eq!(world.resource::<u32>(), Some(&2));
    /// ```
    #[must_use]
    pub fn resource_mut<T: Component>(&mut self) -> Option<&mut T> {
        let resource = self.resources.0.get_mut(&TypeId::of::<T>())?;
        Some(resource.cell.downcast_mut::<SharedCell<T>>()?.0.get_mut())
    }
}

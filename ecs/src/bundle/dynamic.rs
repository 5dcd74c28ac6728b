//! Bundles whose types are chosen at run time.
//!
//! Invariant: each value is of the type that is listed with it, and no type is listed twice.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::ptr::NonNull;

use crate::component_type::ComponentType;
use crate::panics::FirstPanic;
use crate::{Component, misuse};

/// A set of components that is put together at run time, as when a level file lists them.
///
/// It may hold any number of types, and they reach the entity in one move. Each component is
/// boxed, so a tuple is faster.
///
/// ```
/// use ecs::{DynamicBundle, World};
///
/// let mut bundle = DynamicBundle::new();
/// for word in "health armed".split(' ') {
///     match word {
///         "health" => bundle.add(100_u32),
///         _ => bundle.add(true),
///     };
/// }
/// let mut world = World::new();
/// let entity = world.spawn_dynamic(bundle);
/// assert_eq!(world.read::<(&u32, &bool)>().get(entity), Some((&100, &true)));
/// ```
#[derive(Default)]
#[doc(alias = "EntityBuilder")]
pub struct DynamicBundle {
    ids: Vec<TypeId>,
    parts: Vec<Box<dyn Part>>,
}

trait Part: Any + Send + Sync {
    fn component_type(&self) -> ComponentType;

    fn name(&self) -> &'static str;

    /// # Safety
    /// `column` must be a column of this type, with an empty cell in `row`.
    unsafe fn write(self: Box<Self>, column: NonNull<u8>, row: usize);
}

impl<T: Component> Part for T {
    fn component_type(&self) -> ComponentType {
        ComponentType::of::<T>()
    }

    fn name(&self) -> &'static str {
        type_name::<T>()
    }

    unsafe fn write(self: Box<Self>, column: NonNull<u8>, row: usize) {
        // SAFETY: the caller's promise. The box is then freed without a drop of the value, which
        // never passes through the stack.
        unsafe {
            let value = Box::into_raw(self);
            let cell = column.cast::<T>().add(row);
            cell.as_ptr().copy_from_nonoverlapping(value, 1);
            drop(Box::from_raw(value.cast::<ManuallyDrop<T>>()));
        }
    }
}

impl DynamicBundle {
    /// A bundle without components.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn_dynamic(ecs::DynamicBundle::new());
    /// assert!(world.contains(entity));
    /// ```
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a component, and drops the one of the same type that was added before.
    ///
    /// ```
    /// let mut bundle = ecs::DynamicBundle::new();
    /// bundle.add(1_u32).add(2_u32);
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn_dynamic(bundle);
    /// assert_eq!(world.get::<u32>(entity), Some(&2));
    /// ```
    pub fn add<T: Component>(&mut self, component: T) -> &mut Self {
        misuse::check_component::<T>();
        let value: Box<dyn Part> = Box::new(component);
        if let Some(part) = self.ids.iter().position(|&id| id == TypeId::of::<T>()) {
            drop(mem::replace(&mut self.parts[part], value));
        } else {
            self.ids.push(TypeId::of::<T>());
            self.parts.push(value);
        }
        self
    }

    pub(crate) fn ids(&self) -> &[TypeId] {
        &self.ids
    }

    pub(crate) fn types(&self) -> Vec<ComponentType> {
        self.parts
            .iter()
            .map(|part| (**part).component_type())
            .collect()
    }

    /// Moves each value to `row` of the column that `column` gives for its place among the `types`.
    ///
    /// # Safety
    /// The columns must be of those types, and have an empty cell in that row.
    pub(crate) unsafe fn move_to(mut self, row: usize, column: impl Fn(usize) -> NonNull<u8>) {
        for (part, value) in self.parts.drain(..).enumerate() {
            // SAFETY: the caller's promise.
            unsafe { value.write(column(part), row) };
        }
    }
}

impl Drop for DynamicBundle {
    fn drop(&mut self) {
        FirstPanic::run_all(self.parts.drain(..), drop);
    }
}

impl fmt::Debug for DynamicBundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DynamicBundle ")?;
        let names = self.parts.iter().map(|part| (**part).name());
        f.debug_list().entries(names).finish()
    }
}

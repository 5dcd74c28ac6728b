//! The parameters that borrow a resource.
//!
//! Invariant: each holds the access that it lists to the resource of its type.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::any::{TypeId, type_name};
use std::ops::{Deref, DerefMut};

use super::param::{Call, Lend, Owner, ReadOnlyParam};
use crate::access::{Access, Accesses, Scope};
use crate::cursors::Subject;
use crate::storage::Tick;
use crate::world::Stamped;
use crate::{Component, SystemParam, World};

/// A system's parameter that reads the resource `T`. As an `Option`, it lets the resource be
/// missing.
///
/// ```
/// use ecs::{Res, Schedule, World};
///
/// let mut world = World::new();
/// world.add_resource(9.81_f32);
/// Schedule::new().add_system(|gravity: Res<f32>| assert_eq!(*gravity, 9.81)).run(&mut world);
/// ```
#[derive(Debug)]
pub struct Res<'w, T> {
    resource: &'w Stamped<T>,
    last_run: Tick,
}

impl<'w, T> Res<'w, T> {
    fn new(resource: &'w Stamped<T>, call: Call<'_>) -> Self {
        let last_run = call.last_run;
        Self { resource, last_run }
    }

    /// Whether the resource was added or lent for writing since this system last ran. In a first run it was.
    ///
    /// ```
    /// use ecs::{Res, SystemState, World};
    ///
    /// let (mut world, mut watcher) = (World::new(), SystemState::<Res<u32>>::new());
    /// world.add_resource(0_u32);
    /// assert!(watcher.run(&mut world, |score| score.is_changed()));
    /// assert!(!watcher.run(&mut world, |score| score.is_changed()));
    /// *world.resource_mut::<u32>().unwrap() += 1;
    /// assert!(watcher.run(&mut world, |score| score.is_changed()));
    /// ```
    #[must_use]
    pub fn is_changed(&self) -> bool {
        self.resource.changed > self.last_run
    }
}

impl<T> Copy for Res<'_, T> {}

impl<T> Clone for Res<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Deref for Res<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.resource.value
    }
}

/// A system's parameter that writes the resource `T`. As an `Option`, it lets the resource be
/// missing.
///
/// ```
/// use ecs::{ResMut, Schedule, World};
///
/// let mut world = World::new();
/// world.add_resource(String::new());
/// Schedule::new().add_system(|mut log: ResMut<String>| log.push('!')).run(&mut world);
/// assert_eq!(world.resource::<String>().unwrap(), "!");
/// ```
#[derive(Debug)]
pub struct ResMut<'w, T> {
    resource: &'w mut Stamped<T>,
    last_run: Tick,
    now: Tick,
}

impl<'w, T> ResMut<'w, T> {
    fn new(resource: &'w mut Stamped<T>, call: Call<'_>) -> Self {
        let Call { last_run, now, .. } = call;
        Self {
            resource,
            last_run,
            now,
        }
    }

    /// As [`Res::is_changed`]. A `ResMut` counts as a change only once it is borrowed mutably, and its own system is
    /// not shown that in the next run.
    #[must_use]
    pub fn is_changed(&self) -> bool {
        self.resource.changed > self.last_run
    }
}

impl<T> Deref for ResMut<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.resource.value
    }
}

impl<T> DerefMut for ResMut<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.resource.changed = self.now;
        &mut self.resource.value
    }
}

/// Makes parameters of `$name<T>` and of an `Option` of it.
macro_rules! resource_param {
    ($name:ident, exclusive: $exclusive:literal $(, $mutable:tt)?) => {
        // SAFETY: it borrows the resource of its type.
        unsafe impl<T: Component> Accesses for $name<'_, T> {
            #[inline]
            fn each_access(
                _: Option<&Scope<'_>>,
                visit: &mut impl FnMut(Access, Option<&Scope<'_>>),
            ) {
                visit(Access::resource::<T>($exclusive), None);
            }
        }

        impl<T: Component> SystemParam for $name<'_, T> {}
        impl<T: Component> SystemParam for Option<$name<'_, T>> {}

        // SAFETY: the module's invariant.
        unsafe impl<T: Component> Lend for $name<'_, T> {
            type At<'w> = $name<'w, T>;
            type Borrows = Self;
            type State = ();
            const READS_CHANGES: bool = true;

            fn new_state() {}

            fn prepare((): &(), world: &mut World, owner: Owner<'_>) {
                owner.reads_changes_of(Subject::Resource(TypeId::of::<T>()), world);
            }

            fn require(world: &World, system: &str) {
                resource::<T>(world, system);
            }

            #[inline]
            unsafe fn lend<'w>((): &'w mut (), call: Call<'w>) -> Self::At<'w> {
                // SAFETY: the caller holds this access to the resource.
                $name::new(unsafe { &$($mutable)? *resource(call.world, call.system) }, call)
            }
        }

        // SAFETY: the module's invariant.
        unsafe impl<'a, T: Component> Lend for Option<$name<'a, T>> {
            type At<'w> = Option<$name<'w, T>>;
            type Borrows = $name<'a, T>;
            type State = ();
            const READS_CHANGES: bool = true;

            fn new_state() {}

            fn prepare((): &(), world: &mut World, owner: Owner<'_>) {
                owner.reads_changes_of(Subject::Resource(TypeId::of::<T>()), world);
            }

            #[inline]
            unsafe fn lend<'w>((): &'w mut (), call: Call<'w>) -> Self::At<'w> {
                let cell = call.world.resources.get::<T>()?;
                // SAFETY: the caller holds this access to the resource.
                Some($name::new(unsafe { &$($mutable)? *cell.get() }, call))
            }
        }
    };
}
resource_param!(Res, exclusive: false);
resource_param!(ResMut, exclusive: true, mut);

impl<T: Component> ReadOnlyParam for Res<'_, T> {}
impl<T: Component> ReadOnlyParam for Option<Res<'_, T>> {}

#[inline]
fn resource<T: Component>(world: &World, system: &str) -> *mut Stamped<T> {
    let Some(resource) = world.resources.get::<T>() else {
        let name = type_name::<T>();
        panic!("the system `{system}` needs the resource `{name}`: call `World::add_resource`");
    };
    resource.get()
}

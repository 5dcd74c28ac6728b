//! Functions as systems, and the parameters that they may take.
//!
//! Invariant: a parameter borrows from the world only what its `Borrows` lists. A system must
//! accept its parameters at any lifetime, so it cannot keep one beyond the call.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::any::type_name;
use std::ops::{Deref, DerefMut};

use crate::access::{Access, Accesses};
use crate::{Commands, Component, Query, View, World};

/// A function or closure with up to 12 [`SystemParam`]s and no result. This trait is sealed.
///
/// `Params` is inferred. See [`Schedule`](crate::Schedule) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system",
    note = "a system returns `()` and takes up to 12 of `View<Q>`, `Res<T>`, `ResMut<T>` and `&mut Commands`",
    note = "a closure must spell out the types of its parameters, and be `Send + 'static`",
    note = "a parameter lives only for the call, so its lifetime cannot be `'static`",
    note = "for a function of `&mut World`, use `Schedule::add_exclusive`"
)]
pub trait System<Params>: Call<Params> + Send + 'static {}

/// How a system is called.
pub trait Call<Params> {
    /// What the parameters borrow from the world.
    #[doc(hidden)]
    type Borrows: Accesses;
    /// The number of parameters.
    #[doc(hidden)]
    const PARAMS: usize;
    /// Whether a parameter is `&mut Commands`.
    #[doc(hidden)]
    const RECORDS_COMMANDS: bool;

    /// Panics if `world` lacks a resource that a parameter needs.
    #[doc(hidden)]
    fn require_resources(world: &World);

    /// Calls the system. `commands` has a list for each parameter.
    ///
    /// # Safety
    /// `Borrows` must not alias, and the caller must hold those accesses to `world`.
    #[doc(hidden)]
    unsafe fn call(&mut self, world: &World, commands: &mut [Commands]);
}

/// What a [`System`] may take: a [`View`], a [`Res`], a [`ResMut`] or `&mut` [`Commands`].
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system",
    note = "use `View<Q>`, `Res<T>`, `ResMut<T>` or `&mut Commands`"
)]
pub trait SystemParam: Lend {}

/// How a parameter is made.
pub trait Lend {
    /// The parameter, borrowed for `'w`.
    #[doc(hidden)]
    type At<'w>;
    /// What it borrows from the world.
    #[doc(hidden)]
    type Borrows: Accesses;
    /// Whether it is the list of commands.
    #[doc(hidden)]
    const IS_COMMANDS: bool = false;

    /// Panics if the parameter is a resource that `world` lacks.
    #[doc(hidden)]
    fn require_resource(_world: &World, _system: &str) {}

    /// Makes the parameter for the system of that name.
    ///
    /// # Safety
    /// `Borrows` must not alias, and the caller must hold those accesses to `world` for `'w`.
    #[doc(hidden)]
    unsafe fn lend<'w>(world: &'w World, commands: &'w mut Commands, system: &str) -> Self::At<'w>;
}

impl<Q: Query> SystemParam for View<'_, Q> {}
impl<Q: Query> Lend for View<'_, Q> {
    type At<'w> = View<'w, Q>;
    type Borrows = Q;

    #[inline]
    unsafe fn lend<'w>(world: &'w World, _: &'w mut Commands, _: &str) -> View<'w, Q> {
        // SAFETY: the caller's promise.
        unsafe { View::new(world) }
    }
}

impl SystemParam for &mut Commands {}
impl Lend for &mut Commands {
    type At<'w> = &'w mut Commands;
    type Borrows = ();
    const IS_COMMANDS: bool = true;

    #[inline]
    unsafe fn lend<'w>(_: &'w World, commands: &'w mut Commands, _: &str) -> &'w mut Commands {
        commands
    }
}

/// A system's parameter that reads the resource `T`.
///
/// ```
/// use ecs::{Res, Schedule, World};
///
/// let mut world = World::new();
/// world.add_resource(9.81_f32);
/// Schedule::new().add_system(|gravity: Res<f32>| assert_eq!(*gravity, 9.81)).run(&mut world);
/// ```
#[derive(Debug)]
pub struct Res<'w, T>(&'w T);

impl<T> Copy for Res<'_, T> {}

impl<T> Clone for Res<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Deref for Res<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: Component> Accesses for Res<'_, T> {
    fn each_access(visit: &mut impl FnMut(Access)) {
        visit(Access::resource::<T>(false));
    }
}

impl<T: Component> SystemParam for Res<'_, T> {}
impl<T: Component> Lend for Res<'_, T> {
    type At<'w> = Res<'w, T>;
    type Borrows = Self;

    fn require_resource(world: &World, system: &str) {
        resource::<T>(world, system);
    }

    #[inline]
    unsafe fn lend<'w>(world: &'w World, _: &'w mut Commands, system: &str) -> Res<'w, T> {
        // SAFETY: the caller holds shared access to the resource.
        Res(unsafe { &*resource(world, system) })
    }
}

/// A system's parameter that writes the resource `T`.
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
pub struct ResMut<'w, T>(&'w mut T);

impl<T> Deref for ResMut<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for ResMut<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T: Component> Accesses for ResMut<'_, T> {
    fn each_access(visit: &mut impl FnMut(Access)) {
        visit(Access::resource::<T>(true));
    }
}

impl<T: Component> SystemParam for ResMut<'_, T> {}
impl<T: Component> Lend for ResMut<'_, T> {
    type At<'w> = ResMut<'w, T>;
    type Borrows = Self;

    fn require_resource(world: &World, system: &str) {
        resource::<T>(world, system);
    }

    #[inline]
    unsafe fn lend<'w>(world: &'w World, _: &'w mut Commands, system: &str) -> ResMut<'w, T> {
        // SAFETY: the caller holds exclusive access to the resource.
        ResMut(unsafe { &mut *resource(world, system) })
    }
}

#[inline]
fn resource<T: Component>(world: &World, system: &str) -> *mut T {
    let Some(resource) = world.resources.get::<T>() else {
        let name = type_name::<T>();
        panic!("the system `{system}` needs the resource `{name}`: call `World::add_resource`");
    };
    resource.0.get()
}

// The first `FnMut` bound lets the compiler infer the parameters; the second is the one called.
macro_rules! function_system {
    ($($param:ident $index:tt)*) => {
        impl<Func, $($param: SystemParam),*> System<($($param,)*)> for Func
        where
            Func: FnMut($($param),*) + for<'w> FnMut($($param::At<'w>),*) + Send + 'static,
        {
        }

        impl<Func, $($param: SystemParam),*> Call<($($param,)*)> for Func
        where
            Func: for<'w> FnMut($($param::At<'w>),*),
        {
            type Borrows = ($($param::Borrows,)*);
            const PARAMS: usize = <[usize]>::len(&[$($index),*]);
            const RECORDS_COMMANDS: bool = false $(|| $param::IS_COMMANDS)*;

            fn require_resources(_world: &World) {
                $($param::require_resource(_world, type_name::<Func>());)*
            }

            unsafe fn call(&mut self, _world: &World, commands: &mut [Commands]) {
                let mut _lists = commands.iter_mut();
                self($({
                    let list = _lists.next().expect("there is a list for each parameter");
                    // SAFETY: the caller holds the accesses of every parameter.
                    unsafe { $param::lend(_world, list, type_name::<Func>()) }
                }),*);
            }
        }
    };
}
for_each_tuple!(function_system);

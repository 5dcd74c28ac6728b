//! Functions as systems and conditions.
//!
//! Invariant: an [`Erased`] function does not alias itself, and `accesses` lists all that it
//! borrows. It must accept its parameters at any lifetime, so it cannot keep one beyond the call.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::{Mutex, PoisonError};

use super::configure;
use super::history::History;
use super::param::{Call, Lend, Owner, ReadOnlyParam};
use crate::access::{Access, Accesses, refuse_aliasing};
use crate::storage::Tick;
use crate::world::Gate;
use crate::{Commands, ConfiguredSystem, SystemParam, World};

/// A function or closure with up to 12 [`SystemParam`]s and no result, or a
/// [`ConfiguredSystem`]. This trait is sealed.
///
/// `Params` is inferred. See [`Schedule`](crate::Schedule) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system",
    note = "a system returns `()` and takes up to 12 of `View<Q>`, `Res<T>`, `&mut Commands` and the others that `SystemParam` lists",
    note = "`Query` is a trait here: for bevy's `Query<&T>`, write `View<&T>`",
    note = "commands are borrowed: write `commands: &mut Commands`",
    note = "a closure must spell out the types of its parameters, and be `Send + 'static`",
    note = "a parameter lives only for the call, so its lifetime cannot be `'static`",
    note = "for a function of `&mut World`, use `Schedule::add_exclusive`, and for one of `On<E>`, `World::observe`",
    note = "a tuple of systems is not a system: call `add_system` for each"
)]
pub trait System<Params>: configure::Call<Params> + Send + 'static {}

/// A function or closure that returns `bool`, with up to 12 [`SystemParam`]s that only read. This
/// trait is sealed.
///
/// It may not take `ResMut`, `EventWriter`, `Spawner`, commands or a view that writes. It has its
/// own `Local`s, and its own place among events and changes.
///
/// See [`ConfigureSystem`](crate::prelude::ConfigureSystem) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition",
    label = "not a condition",
    note = "a condition returns `bool`, and its parameters only read",
    note = "a closure must spell out the types of its parameters, and be `Send + 'static`"
)]
pub trait Condition<Params>: Erase<Params, bool> + Send + 'static {}

/// A function of `Params` that returns `Out`.
pub trait Erase<Params, Out> {
    /// Panics if the parameters alias.
    #[doc(hidden)]
    #[track_caller]
    fn erase(self) -> Erased<Out>;
}

/// A function and the state of its parameters, without their types.
pub struct Erased<Out> {
    pub(crate) name: Box<str>,
    pub(crate) accesses: Box<[Access]>,
    history: History,
    pub(crate) records_commands: bool,
    require: fn(&World, &str),
    /// The mutex is never locked. It makes a schedule `Sync`.
    body: Mutex<Box<dyn Body<Out>>>,
}

trait Body<Out>: Send {
    fn prepare(&self, world: &mut World, owner: Owner<'_>);
    /// # Safety
    /// As for [`Erased::call`].
    unsafe fn call(&mut self, call: Call<'_>) -> Out;
    fn each_list(&mut self, visit: &mut dyn FnMut(&mut Commands));
}

type VisitList<'a> = &'a mut dyn FnMut(&mut Commands);

/// Holds the parameters' functions and not their type, whose lifetimes are not `'static`.
struct Bound<Func, State, Out> {
    function: Func,
    state: State,
    prepare: fn(&State, &mut World, Owner<'_>),
    call: unsafe fn(&mut Func, &mut State, Call<'_>) -> Out,
    each_list: fn(&mut State, VisitList<'_>),
}

impl<Func: Send, State: Send, Out> Body<Out> for Bound<Func, State, Out> {
    fn prepare(&self, world: &mut World, owner: Owner<'_>) {
        (self.prepare)(&self.state, world, owner);
    }

    unsafe fn call(&mut self, call: Call<'_>) -> Out {
        // SAFETY: the caller's promise.
        unsafe { (self.call)(&mut self.function, &mut self.state, call) }
    }

    fn each_list(&mut self, visit: &mut dyn FnMut(&mut Commands)) {
        (self.each_list)(&mut self.state, visit);
    }
}

impl<Out: 'static> Erased<Out> {
    /// `call` must lend the function no more than a `P`.
    #[track_caller]
    fn new<P: Lend, Func: Send + 'static>(
        function: Func,
        call: unsafe fn(&mut Func, &mut P::State, Call<'_>) -> Out,
    ) -> Self {
        let name = type_name::<Func>();
        refuse_aliasing::<P::Borrows>("system", name);
        let mut accesses = Vec::new();
        P::Borrows::each_access(None, &mut |access, _| accesses.push(access));
        Self {
            name: name.into(),
            accesses: accesses.into(),
            history: History::new(P::READS_CHANGES, type_name::<P>()),
            records_commands: P::RECORDS_COMMANDS,
            require: P::require,
            body: Mutex::new(Box::new(Bound {
                function,
                state: P::new_state(),
                prepare: P::prepare,
                call,
                each_list: P::each_list,
            })),
        }
    }

    /// Panics if a resource is missing.
    #[inline]
    pub(crate) fn require(&self, world: &World) {
        (self.require)(world, &self.name);
    }

    /// # Safety
    /// The caller must hold `accesses` to `world`.
    #[inline]
    pub(crate) unsafe fn call(&mut self, world: &World, now: Tick) -> Out {
        let body = never_locked(&mut self.body);
        // SAFETY: the caller's promise, and the module's invariant.
        (self.history).call(world, now, &self.name, |call| unsafe { body.call(call) })
    }

    /// Calls the function with the whole world to itself.
    pub(crate) fn call_alone(&mut self, world: &mut World) -> Out {
        self.prepare(world);
        let now = world.store.take_ticks(1);
        // SAFETY: the world is borrowed exclusively.
        unsafe { self.call(world, now) }
    }

    pub(crate) fn each_list(&mut self, visit: &mut dyn FnMut(&mut Commands)) {
        never_locked(&mut self.body).each_list(visit);
    }
}

/// A system or a condition.
pub(crate) trait Function {
    /// As [`History::prepare`], for one of several functions that meet the world together.
    fn prepare_in_group(&mut self, world: &mut World) -> bool;

    /// Comes before every call.
    #[inline]
    fn prepare(&mut self, world: &mut World) {
        if self.prepare_in_group(world) {
            world.end_reader_group();
        }
    }

    /// As [`History::add_gate`].
    fn add_gate(&mut self, gate: &Gate);
}

impl<Out> Function for Erased<Out> {
    #[inline]
    fn prepare_in_group(&mut self, world: &mut World) -> bool {
        let body = &mut self.body;
        (self.history).prepare(world, &self.name, |world, owner| {
            never_locked(body).prepare(world, owner)
        })
    }

    fn add_gate(&mut self, gate: &Gate) {
        self.history.add_gate(gate);
    }
}

#[inline]
pub(crate) fn never_locked<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}

impl<Out> fmt::Debug for Erased<Out> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

// The first `FnMut` bound lets the compiler infer the parameters; the second is the one called. They are on
// `&mut Func`, because of an `impl Fn` the compiler tries only the one signature that it declares.
macro_rules! function_system {
    ($($param:ident $index:tt)*) => {
        impl<Func, $($param: SystemParam),*> System<($($param,)*)> for Func
        where
            Func: Send + 'static,
            for<'f> &'f mut Func: FnMut($($param),*),
            for<'f, 'w> &'f mut Func: FnMut($($param::At<'w>),*),
        {
        }

        impl<Func, $($param: SystemParam),*> configure::Call<($($param,)*)> for Func
        where
            Func: Erase<($($param,)*), ()> + 'static,
        {
            fn into_configured(self) -> ConfiguredSystem {
                ConfiguredSystem::new(TypeId::of::<Func>(), self.erase())
            }
        }

        impl<Func, $($param: ReadOnlyParam),*> Condition<($($param,)*)> for Func
        where
            for<'f> &'f mut Func: FnMut($($param),*) -> bool,
            for<'f, 'w> &'f mut Func: FnMut($($param::At<'w>),*) -> bool,
            Func: Send + 'static,
        {
        }

        impl<Func, Out: 'static, $($param: SystemParam),*> Erase<($($param,)*), Out> for Func
        where
            Func: Send + 'static,
            for<'f, 'w> &'f mut Func: FnMut($($param::At<'w>),*) -> Out,
        {
            fn erase(self) -> Erased<Out> {
                fn apply<Out, $($param),*>(mut function: impl FnMut($($param),*) -> Out, _params: ($($param,)*)) -> Out {
                    function($(_params.$index),*)
                }
                Erased::new::<($($param,)*), Func>(self, |function, state, call| {
                    // SAFETY: this runs only as the `call` of a `Bound`, whose caller holds the
                    // accesses of every parameter.
                    let result = apply(function, ($(unsafe { $param::lend(&mut state.$index, call) },)*));
                    <($($param,)*)>::finish(state, call);
                    result
                })
            }
        }
    };
}
for_each_tuple!(function_system);

//! Functions that run at once when something happens to an entity. `world/observers` decides when.
//!
//! Invariant: an observer does not alias itself, and runs while the world is borrowed exclusively. It must accept its
//! parameters at any lifetime, so it cannot keep one beyond the call.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::any::{Any, type_name};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Mutex;

use super::function::never_locked;
use super::history::History;
use super::lifecycle::Event;
use super::param::Lend;
use crate::access::refuse_aliasing;
use crate::panics::FirstPanic;
use crate::world::Recorded;
use crate::{Entity, SystemParam, World};

/// The first parameter of an [observer](World::observe). It derefs to the event.
#[derive(Debug)]
#[doc(alias = "Trigger")]
pub struct On<'w, E> {
    entity: Entity,
    event: &'w E,
}

impl<E> On<'_, E> {
    /// The entity that it has happened to. For a link, that is the source.
    #[must_use]
    pub fn entity(&self) -> Entity {
        self.entity
    }
}

impl<E> Deref for On<'_, E> {
    type Target = E;

    fn deref(&self) -> &E {
        self.event
    }
}

/// A function or closure that takes [`On<E>`], and then up to 12 [`SystemParam`]s. This trait is sealed.
///
/// `Params` is inferred. See [`World::observe`] for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an observer",
    label = "not an observer",
    note = "an observer takes `On<E>` first and then the parameters of a system, and returns `()`",
    note = "commands are borrowed: write `commands: &mut Commands`",
    note = "a closure must spell out the types of its parameters, and be `Send + 'static`"
)]
pub trait Observer<E, Params: Lend>: Observe<E, Params> + Send + 'static {}

/// Seals [`Observer`].
pub trait Observe<E, Params: Lend> {
    #[doc(hidden)]
    fn call<'w>(&mut self, on: On<'w, E>, params: Params::At<'w>);
}

// See `function_system` for the bounds.
macro_rules! function_observer {
    ($($param:ident $index:tt)*) => {
        impl<Func, Ev, $($param: SystemParam),*> Observer<Ev, ($($param,)*)> for Func
        where
            Func: Observe<Ev, ($($param,)*)> + Send + 'static,
            for<'f, 'w> &'f mut Func: FnMut(On<'w, Ev>, $($param),*),
        {
        }

        impl<Func, Ev, $($param: SystemParam),*> Observe<Ev, ($($param,)*)> for Func
        where
            for<'f, 'w> &'f mut Func: FnMut(On<'w, Ev>, $($param::At<'w>),*),
        {
            #[inline]
            fn call<'w>(&mut self, on: On<'w, Ev>, params: ($($param::At<'w>,)*)) {
                fn apply<First, $($param),*>(mut function: impl FnMut(First, $($param),*), first: First, _params: ($($param,)*)) {
                    function(first, $(_params.$index),*);
                }
                apply(self, on, params);
            }
        }
    };
}
for_each_tuple!(function_observer);

/// An observer with the state of its parameters.
struct Bound<Func, P: Lend> {
    function: Func,
    state: P::State,
    history: History,
    params: PhantomData<fn(P) -> P>,
}

impl<Func, P: Lend> Bound<Func, P> {
    #[inline]
    fn prepare(&mut self, world: &mut World) {
        let name = type_name::<Func>();
        if (self.history).prepare(world, name, |world, owner| {
            P::prepare(&self.state, world, owner)
        }) {
            world.end_reader_group();
        }
    }

    /// Its commands join those `recorded`, even if it panics.
    #[inline]
    fn run<E>(&mut self, world: &mut World, on: On<'_, E>, recorded: &mut Recorded)
    where
        Func: Observe<E, P>,
    {
        self.prepare(world);
        let (now, mut panic) = (world.store.take_ticks(1), FirstPanic::default());
        panic.catch(|| {
            self.history.call(world, now, type_name::<Func>(), |call| {
                // SAFETY: the module's invariant.
                self.function
                    .call(on, unsafe { P::lend(&mut self.state, call) });
                P::finish(&self.state, call);
            });
        });
        P::each_list(&mut self.state, &mut |list| {
            if !list.is_empty() {
                world.observers.list(recorded).take_over(list);
            }
        });
        panic.resume();
    }
}

impl World {
    /// Adds a function that runs at once whenever its event happens to an entity.
    ///
    /// | `E` in [`On<E>`] | it runs |
    /// |---|---|
    /// | a type of your own | in [`trigger`](Self::trigger) |
    /// | [`Adding<T>`](crate::Adding), [`Linking<R>`](crate::Linking) | once the component or the link is there |
    /// | [`Removing<T>`](crate::Removing), [`Unlinking<R>`](crate::Unlinking) | before anything of the entity leaves |
    ///
    /// The observers of an event run in the order added. On a spawn or a despawn, the types take turns in the order in
    /// which each got its first observer. A despawn tells of all that go with it, children first, before any is gone.
    ///
    /// Their commands apply before the operation that set them off returns, and may set off other observers, up to 256
    /// deep. Beyond that, the operation panics. If an observer panics, the operation is finished first. A restore, the
    /// load of a new world and the drop of the world run none.
    ///
    /// # Panics
    /// If the parameters alias, as in [`Schedule::add_system`](crate::Schedule::add_system).
    ///
    /// ```
    /// use ecs::{On, View, World};
    ///
    /// struct Hit(u32);
    ///
    /// let mut world = World::new();
    /// world.observe(|hit: On<Hit>, mut healths: View<&mut u32>| {
    ///     *healths.get_mut(hit.entity()).unwrap() -= hit.0;
    /// });
    /// let orc = world.spawn((10_u32,));
    /// world.trigger(orc, Hit(3));
    /// assert_eq!(world.get::<u32>(orc), Some(&7));
    /// ```
    #[track_caller]
    #[doc(alias = "add_observer")]
    pub fn observe<
        E: Event<Kind>,
        Kind,
        Params: SystemParam + 'static,
        Func: Observer<E, Params>,
    >(
        &mut self,
        observer: Func,
    ) -> &mut Self {
        refuse_aliasing::<Params::Borrows>("observer", type_name::<Func>());
        let mut bound = Bound::<Func, Params> {
            function: observer,
            state: Params::new_state(),
            history: History::new(Params::READS_CHANGES, type_name::<(On<'_, E>, Params)>()),
            params: PhantomData,
        };
        bound.prepare(self);
        let (topic, mut bound) = (E::topic(self), Mutex::new(bound));
        let callback =
            move |world: &mut World, entity, details: &dyn Any, recorded: &mut Recorded| {
                E::with(details, |event| {
                    never_locked(&mut bound).run(world, On { entity, event }, recorded)
                });
            };
        self.observers.rank(topic);
        self.observers.add(topic, type_name::<E>(), callback);
        self
    }
}

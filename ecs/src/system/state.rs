//! The parameters of a system, without a schedule.
//!
//! Invariant: the parameters do not alias, and are lent only while the world is borrowed
//! exclusively.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::any::type_name;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::history::History;
use crate::access::refuse_aliasing;
use crate::panics::FirstPanic;
use crate::world::as_one_run;
use crate::{SystemParam, World};

/// Lends the parameter `P`, or a tuple of them, to code that is not in a schedule.
///
/// It is one system as far as the world can tell: it keeps its place among events and changes, and
/// its [`Local`](crate::Local)s, from one [`run`](Self::run) to the next. In the type of a field,
/// write the parameters' lifetimes as `'static`.
///
/// ```
/// use ecs::{Changed, ResMut, SystemState, World};
///
/// let mut world = World::new();
/// world.add_resource(0_u32);
/// world.spawn_batch([(3_u32,), (4,)]);
///
/// let mut tally = SystemState::<(Changed<u32>, ResMut<u32>)>::new();
/// for _ in 0..2 {
///     tally.run(&mut world, |(mut changed, mut total)| {
///         changed.iter().for_each(|(_, value)| *total += value);
///     });
/// }
/// assert_eq!(world.resource::<u32>(), Some(&7));
/// ```
#[doc(alias = "ChangeTracker", alias = "run_system_once")]
pub struct SystemState<P: SystemParam> {
    /// A projection, so the type is invariant in `P`, which was checked.
    state: P::State,
    history: History,
}

impl<P: SystemParam> SystemState<P> {
    /// A system that has not run on any world.
    ///
    /// # Panics
    /// If the parameters alias, as in [`Schedule::add_system`](crate::Schedule::add_system).
    ///
    /// ```
    /// let mut counter = ecs::SystemState::<ecs::Local<u32>>::new();
    /// assert_eq!(counter.run(&mut ecs::World::new(), |count| *count), 0);
    /// ```
    #[must_use]
    #[track_caller]
    pub fn new() -> Self {
        refuse_aliasing::<P::Borrows>("system", type_name::<Self>());
        Self {
            state: P::new_state(),
            history: History::new(P::READS_CHANGES, type_name::<Self>()),
        }
    }

    /// Calls `body` with the parameters, applies the commands that it recorded, and returns its
    /// result.
    ///
    /// # Panics
    /// If a resource is missing. If `body` panics, its commands are dropped.
    ///
    /// ```
    /// use ecs::{Commands, SystemState, World};
    ///
    /// let mut world = World::new();
    /// SystemState::<&mut Commands>::new().run(&mut world, |commands| commands.spawn(()));
    /// assert_eq!(world.len(), 1);
    /// ```
    pub fn run<R>(&mut self, world: &mut World, body: impl for<'w> FnOnce(P::At<'w>) -> R) -> R {
        let Self { state, history } = self;
        as_one_run(world, false, |world| {
            let system = type_name::<Self>();
            if history.prepare(world, system, |world, owner| {
                P::prepare(state, world, owner)
            }) {
                world.end_reader_group();
            }
            let now = world.store.take_ticks(1);
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                history.call(world, now, system, |call| {
                    // SAFETY: the module's invariant. `body` accepts any lifetime, so it keeps nothing.
                    let result = body(unsafe { P::lend(state, call) });
                    P::finish(state, call);
                    result
                })
            }));
            let mut panic = FirstPanic::default();
            match outcome {
                Ok(result) => {
                    P::each_list(state, &mut |list| panic.catch(|| _ = list.apply(world)));
                    panic.resume();
                    result
                }
                Err(payload) => {
                    P::each_list(state, &mut |list| _ = list.drain(None, &mut panic));
                    panic.discard();
                    resume_unwind(payload)
                }
            }
        })
    }
}

impl<P: SystemParam> Default for SystemState<P> {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl<P: SystemParam> fmt::Debug for SystemState<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SystemState")
            .field(&type_name::<P>())
            .finish()
    }
}

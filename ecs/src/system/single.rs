//! The parameter for the one entity that matches a query.
//!
//! Invariant: it holds the accesses of the view that it was taken from.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::param::{Call, Lend, ReadOnlyParam};
use crate::access::Scoped;
use crate::{Filter, Query, ReadOnlyQuery, SystemParam, View};

/// A system's parameter for the one entity that matches `Q` and passes `F`, such as the player. It derefs to that
/// entity's item.
///
/// The system panics if there are several, or none. As an `Option`, it lets there be none.
///
/// ```
/// use ecs::{Schedule, Single, With, World};
///
/// struct Player;
///
/// let mut world = World::new();
/// let (player, _orc) = (world.spawn((10_u32, Player)), world.spawn((10_u32,)));
/// let heal = |mut health: Single<&mut u32, With<Player>>| **health += 5;
/// Schedule::new().add_system(heal).run(&mut world);
/// assert_eq!(world.get::<u32>(player), Some(&15));
/// ```
pub struct Single<'w, Q: Query, F: Filter = ()>(Q::Item<'w>, PhantomData<fn() -> F>);

impl<'w, Q: Query, F: Filter> Single<'w, Q, F> {
    /// The item, to take a tuple apart.
    pub fn into_inner(self) -> Q::Item<'w> {
        self.0
    }

    fn of(view: View<'w, Q, F>, system: &str) -> Option<Self> {
        match view.len() {
            0 | 1 => Some(Self(view.into_iter().next()?, PhantomData)),
            several => Self::refuse(system, format_args!("several do: {several}")),
        }
    }

    #[cold]
    fn refuse(system: &str, found: fmt::Arguments<'_>) -> ! {
        let single = type_name::<Self>();
        panic!("the system `{system}` needs one entity that matches `{single}`, but {found}")
    }
}

impl<'w, Q: Query, F: Filter> Deref for Single<'w, Q, F> {
    type Target = Q::Item<'w>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<Q: Query, F: Filter> DerefMut for Single<'_, Q, F> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<Q: Query, F: Filter> fmt::Debug for Single<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Single").field(&type_name::<Q>()).finish()
    }
}

impl<Q: Query, F: Filter> SystemParam for Single<'_, Q, F> {}
impl<Q: Query, F: Filter> SystemParam for Option<Single<'_, Q, F>> {}
impl<Q: ReadOnlyQuery, F: Filter> ReadOnlyParam for Single<'_, Q, F> {}
impl<Q: ReadOnlyQuery, F: Filter> ReadOnlyParam for Option<Single<'_, Q, F>> {}

// SAFETY: the module's invariant.
unsafe impl<Q: Query, F: Filter> Lend for Single<'_, Q, F> {
    type At<'w> = Single<'w, Q, F>;
    type Borrows = Scoped<(Q, F)>;
    type State = ();

    fn new_state() {}

    #[inline]
    unsafe fn lend<'w>(state: &'w mut (), call: Call<'w>) -> Self::At<'w> {
        // SAFETY: the caller's promise.
        let found = unsafe { Option::<Self>::lend(state, call) };
        let none = format_args!("none does. If that may be, take an `Option` of it");
        found.unwrap_or_else(|| Self::refuse(call.system, none))
    }
}

// SAFETY: the module's invariant.
unsafe impl<Q: Query, F: Filter> Lend for Option<Single<'_, Q, F>> {
    type At<'w> = Option<Single<'w, Q, F>>;
    type Borrows = Scoped<(Q, F)>;
    type State = ();

    fn new_state() {}

    #[inline]
    unsafe fn lend<'w>((): &'w mut (), call: Call<'w>) -> Self::At<'w> {
        // SAFETY: the caller's promise.
        Single::of(unsafe { View::new(call.world, call.now) }, call.system)
    }
}

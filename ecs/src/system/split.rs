//! Several views and resources at once, from one exclusive borrow of the world.
//!
//! Invariant: the parts are made only after the check that they do not alias.
#![allow(unsafe_code, reason = "the parts borrow from one shared world")]

use std::any::type_name;

use super::param::{Call, Lend, Owner};
use crate::access::refuse_aliasing;
use crate::cursors::Signature;
use crate::world::Gate;
use crate::{
    Component, Links, Query, Relation, Res, ResMut, Sparse, SparseMut, Spawner, View, World,
};

/// A tuple of up to 12 parts for [`World::split`]: queries, [`Res`], [`ResMut`], [`Sparse`],
/// [`SparseMut`], [`Links`] and [`Spawner`]. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of queries and resources",
    label = "expected one query for each view",
    note = "write `world.split::<(&A, (&mut B, &C), Res<D>)>()`, or use `World::query` for a single view"
)]
pub trait Split: IntoViews {
    /// A tuple with one [`View`] for each query, and each other part as it is.
    type Views<'w>;

    #[doc(hidden)]
    #[track_caller]
    fn views(world: &mut World) -> Self::Views<'_>;
}

/// Seals [`Split`].
pub trait IntoViews {}

/// One part of a split.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query or a resource",
    note = "only the component itself is borrowed, as in `(Entity, &Position, Option<&mut Velocity>)`"
)]
pub trait SplitPart {
    /// The parameter that a system would take for it.
    type Param: Lend<State = ()>;
}

impl<Q: Query> SplitPart for Q {
    type Param = View<'static, Q>;
}

impl<T: Component> SplitPart for Res<'_, T> {
    type Param = Self;
}

impl<T: Component> SplitPart for ResMut<'_, T> {
    type Param = Self;
}

impl<T: Component> SplitPart for Sparse<'_, T> {
    type Param = Self;
}

impl<T: Component> SplitPart for SparseMut<'_, T> {
    type Param = Self;
}

impl<R: Relation> SplitPart for Links<'_, R> {
    type Param = Self;
}

impl SplitPart for Spawner<'_> {
    type Param = Self;
}

macro_rules! tuple_split {
    ($($part:ident $index:tt)*) => {
        impl<$($part),*> IntoViews for ($($part,)*) {}

        impl<$($part: SplitPart),*> Split for ($($part,)*) {
            type Views<'w> = ($(<$part::Param as Lend>::At<'w>,)*);

            #[inline]
            #[allow(clippy::unused_unit, reason = "the empty tuple has no views")]
            fn views(world: &mut World) -> Self::Views<'_> {
                let name = type_name::<Self>();
                refuse_aliasing::<($(<$part::Param as Lend>::Borrows,)*)>("split", name);
                let (system, gate) = ("World::split", &Gate::default());
                let signature = Signature { name: system, params: system, is_saved: false };
                let _owner = Owner { signature, gate, reader: None };
                $($part::Param::prepare(&(), world, _owner);)*
                let now = world.store.take_ticks(1);
                let _call = Call { world, now, last_run: 0, system };
                // SAFETY: no two accesses conflict, and the whole world is borrowed exclusively.
                // Leaking a box of `()` allocates nothing.
                ($(unsafe { $part::Param::lend(Box::leak(Box::new(())), _call) },)*)
            }
        }
    };
}
for_each_tuple!(tuple_split);

//! What a system may take, and the simple kinds of it.
//!
//! Invariant: a parameter borrows from the world only what its `Borrows` lists, and what cannot
//! change while the world is shared.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::any::{TypeId, type_name};
use std::ops::{Deref, DerefMut};

use crate::access::{Accesses, Scoped};
use crate::cursors::{Reader, Signature, Subject};
use crate::storage::Tick;
use crate::world::Gate;
use crate::{
    Commands, Filter, Indices, Links, Query, ReadOnlyQuery, Relation, Spawner, View, World,
};

/// What a [`System`](crate::System) may take. This trait is sealed.
///
/// | parameter | gives |
/// |---|---|
/// | [`View<Q, F>`] | the entities that match a query and a filter |
/// | [`Single<Q, F>`](crate::Single), or an `Option` of it | the one entity that does |
/// | [`Sparse<T>`](crate::Sparse), [`SparseMut<T>`](crate::SparseMut) | a sparse component |
/// | [`Res<T>`](crate::Res), [`ResMut<T>`](crate::ResMut), or an `Option` of either | a resource |
/// | `&mut` [`Commands`], [`Spawner`] | changes to make at the next barrier |
/// | [`EventReader<E>`](crate::EventReader), [`EventWriter<E>`](crate::EventWriter) | events |
/// | [`Added<T>`](crate::Added), [`Changed<T>`](crate::Changed), [`Removed<T>`](crate::Removed) | what has happened since the system last ran |
/// | [`Watched<T>`](crate::Watched) | the same, for a system that is not rolled back |
/// | [`Restored`](crate::Restored) | whether such a system must draw all afresh |
/// | [`Links<R>`] | the links of a relation |
/// | [`Indices`] | the numbers of entities |
/// | [`Local<T>`] | state of the system's own |
/// | a tuple of up to 12 parameters, or a struct with `#[derive(SystemParam)]` | each of them |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system",
    note = "use `View<Q>`, `Res<T>`, `ResMut<T>`, `&mut Commands`, or another that `SystemParam` lists"
)]
pub trait SystemParam: Lend {}

/// One call of a system.
#[derive(Clone, Copy, Debug)]
pub struct Call<'w> {
    pub(crate) world: &'w World,
    /// Stamps the system's writes.
    pub(crate) now: Tick,
    /// The `now` of its last call on this world, or 0. Known only if a parameter `READS_CHANGES`.
    pub(crate) last_run: Tick,
    /// For messages.
    pub(crate) system: &'w str,
}

/// The system that a parameter belongs to.
#[derive(Clone, Copy, Debug)]
pub struct Owner<'a> {
    pub(crate) signature: Signature<'a>,
    pub(crate) gate: &'a Gate,
    /// Among the world's `change_cursors`, if a parameter `READS_CHANGES`.
    pub(crate) reader: Option<&'a Reader>,
}

impl Owner<'_> {
    /// Makes a save hold the changes of `subject` that the system has yet to see.
    pub(super) fn reads_changes_of(self, subject: Subject, world: &mut World) {
        if let Some(reader) = self.reader.filter(|_| self.signature.is_saved) {
            world.change_cursors.add_subject(reader, subject);
        }
    }
}

/// How a parameter is made.
///
/// # Safety
/// The module's invariant must hold for what `lend` returns.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system",
    note = "use `View<Q>`, `Res<T>`, `ResMut<T>`, `&mut Commands`, or another that `SystemParam` lists"
)]
pub unsafe trait Lend {
    /// The parameter, borrowed for `'w`.
    #[doc(hidden)]
    type At<'w>;
    /// What it borrows from the world.
    #[doc(hidden)]
    type Borrows: Accesses;
    /// What it keeps from one call to the next, whatever the world.
    #[doc(hidden)]
    type State: Send + 'static;
    /// Whether `lend` needs to know when the system last ran.
    #[doc(hidden)]
    const READS_CHANGES: bool = false;
    /// Whether `each_list` does anything.
    #[doc(hidden)]
    const RECORDS_COMMANDS: bool = false;

    /// The state before the first call.
    #[doc(hidden)]
    fn new_state() -> Self::State;

    /// Gives `world` what the parameter needs in it. Comes before the first `lend` on that world, and after a restore.
    #[doc(hidden)]
    fn prepare(_: &Self::State, _: &mut World, _: Owner<'_>) {}

    /// Panics if the parameter is a resource that `world` lacks.
    #[doc(hidden)]
    fn require(_: &World, _system: &str) {}

    /// Makes the parameter.
    ///
    /// # Safety
    /// `Borrows` must not alias, and the caller must hold those accesses to the world for `'w`.
    #[doc(hidden)]
    unsafe fn lend<'w>(state: &'w mut Self::State, call: Call<'w>) -> Self::At<'w>;

    /// The system has returned without a panic.
    #[doc(hidden)]
    fn finish(_: &Self::State, _: Call<'_>) {}

    /// Visits the lists of commands in the state, in order.
    #[doc(hidden)]
    #[inline]
    fn each_list(_: &mut Self::State, _: &mut dyn FnMut(&mut Commands)) {}
}

/// A parameter that changes nothing in the world, as those of a condition must.
#[diagnostic::on_unimplemented(message = "a condition only reads, so it cannot take `{Self}`")]
pub trait ReadOnlyParam: SystemParam {}

impl<Q: Query, F: Filter> SystemParam for View<'_, Q, F> {}
impl<Q: ReadOnlyQuery, F: Filter> ReadOnlyParam for View<'_, Q, F> {}

// SAFETY: a view borrows what its query lists.
unsafe impl<Q: Query, F: Filter> Lend for View<'_, Q, F> {
    type At<'w> = View<'w, Q, F>;
    type Borrows = Scoped<(Q, F)>;
    type State = ();

    fn new_state() {}

    #[inline]
    unsafe fn lend<'w>((): &'w mut (), call: Call<'w>) -> View<'w, Q, F> {
        // SAFETY: the caller's promise.
        unsafe { View::new(call.world, call.now) }
    }
}

impl SystemParam for &mut Commands {}

// SAFETY: it borrows nothing from the world.
unsafe impl Lend for &mut Commands {
    type At<'w> = &'w mut Commands;
    type Borrows = ();
    type State = Commands;
    const RECORDS_COMMANDS: bool = true;

    fn new_state() -> Commands {
        Commands::new()
    }

    #[inline]
    unsafe fn lend<'w>(commands: &'w mut Commands, _: Call<'w>) -> &'w mut Commands {
        commands
    }

    fn each_list(commands: &mut Commands, visit: &mut dyn FnMut(&mut Commands)) {
        visit(commands);
    }
}

impl SystemParam for Spawner<'_> {}

// SAFETY: the spare records are behind a lock.
unsafe impl Lend for Spawner<'_> {
    type At<'w> = Spawner<'w>;
    type Borrows = ();
    type State = ();

    fn new_state() {}

    #[inline]
    unsafe fn lend<'w>((): &'w mut (), call: Call<'w>) -> Spawner<'w> {
        call.world.spawner()
    }
}

impl SystemParam for Indices<'_> {}
impl ReadOnlyParam for Indices<'_> {}

// SAFETY: records change only under `&mut World`.
unsafe impl Lend for Indices<'_> {
    type At<'w> = Indices<'w>;
    type Borrows = ();
    type State = ();

    fn new_state() {}

    #[inline]
    unsafe fn lend<'w>((): &'w mut (), call: Call<'w>) -> Indices<'w> {
        Indices(call.world.store.records())
    }
}

impl<R: Relation> SystemParam for Links<'_, R> {}
impl<R: Relation> ReadOnlyParam for Links<'_, R> {}

// SAFETY: links change only under `&mut World`.
unsafe impl<R: Relation> Lend for Links<'_, R> {
    type At<'w> = Links<'w, R>;
    type Borrows = ();
    type State = ();

    fn new_state() {}

    #[inline]
    unsafe fn lend<'w>((): &'w mut (), call: Call<'w>) -> Links<'w, R> {
        Links::new(call.world)
    }
}

/// A system's parameter that is state of its own, which starts as `T::default()`.
///
/// It belongs to the system and not to a world: a schedule that runs on two worlds has one. No snapshot
/// or save can hold it, so they fail until its type is [left out](crate::Rollback::leave_out). Keep the state of a
/// game in resources.
///
/// ```
/// use ecs::{Local, ResMut, Schedule, World};
///
/// fn count(mut frames: Local<u32>, mut shown: ResMut<u32>) {
///     *frames += 1;
///     *shown = *frames;
/// }
///
/// let (mut world, mut frame) = (World::new(), Schedule::new());
/// world.add_resource(0_u32);
/// frame.add_system(count);
/// frame.run(&mut world);
/// frame.run(&mut world);
/// assert_eq!(world.resource::<u32>(), Some(&2));
/// ```
#[derive(Debug)]
pub struct Local<'w, T>(&'w mut T);

impl<T> Deref for Local<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T: Default + Send + 'static> SystemParam for Local<'_, T> {}
impl<T: Default + Send + 'static> ReadOnlyParam for Local<'_, T> {}

// SAFETY: it borrows nothing from the world.
unsafe impl<T: Default + Send + 'static> Lend for Local<'_, T> {
    type At<'w> = Local<'w, T>;
    type Borrows = ();
    type State = T;

    fn new_state() -> T {
        T::default()
    }

    fn prepare(_: &T, world: &mut World, _: Owner<'_>) {
        world
            .locals
            .entry(TypeId::of::<T>())
            .or_insert(type_name::<T>());
    }

    #[inline]
    unsafe fn lend<'w>(value: &'w mut T, _: Call<'w>) -> Local<'w, T> {
        Local(value)
    }
}

macro_rules! tuple_param {
    ($($part:ident $index:tt)*) => {
        impl<$($part: SystemParam),*> SystemParam for ($($part,)*) {}
        impl<$($part: ReadOnlyParam),*> ReadOnlyParam for ($($part,)*) {}

        // SAFETY: it borrows what its parts do.
        #[allow(clippy::unused_unit, reason = "the empty tuple is a parameter")]
        unsafe impl<$($part: Lend),*> Lend for ($($part,)*) {
            type At<'w> = ($($part::At<'w>,)*);
            type Borrows = ($($part::Borrows,)*);
            type State = ($($part::State,)*);
            const READS_CHANGES: bool = false $(|| $part::READS_CHANGES)*;
            const RECORDS_COMMANDS: bool = false $(|| $part::RECORDS_COMMANDS)*;

            fn new_state() -> Self::State {
                ($($part::new_state(),)*)
            }

            fn prepare(_state: &Self::State, _world: &mut World, _owner: Owner<'_>) {
                $($part::prepare(&_state.$index, _world, _owner);)*
            }

            fn require(_world: &World, _system: &str) {
                $($part::require(_world, _system);)*
            }

            #[inline]
            unsafe fn lend<'w>(_state: &'w mut Self::State, _call: Call<'w>) -> Self::At<'w> {
                // SAFETY: the caller holds the accesses of every part.
                ($(unsafe { $part::lend(&mut _state.$index, _call) },)*)
            }

            #[inline]
            fn finish(_state: &Self::State, _call: Call<'_>) {
                $($part::finish(&_state.$index, _call);)*
            }

            #[inline]
            fn each_list(_state: &mut Self::State, _visit: &mut dyn FnMut(&mut Commands)) {
                $($part::each_list(&mut _state.$index, _visit);)*
            }
        }
    };
}
for_each_tuple!(tuple_param);

//! The parameters for a system that mirrors something outside the world, and is not rolled back.
//!
//! Invariant: each holds the accesses of the parameters that it is made of.
#![allow(unsafe_code, reason = "parameters borrow parts of a shared world")]

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;

use super::param::{Call, Lend, Owner, ReadOnlyParam};
use crate::world::Timeline;
use crate::{Added, Changed, Component, Entity, Removed, SystemParam, View, World};

/// A system's parameter that keeps something outside the world in step with the values of `T`, as a
/// renderer must. It conflicts like a view of `&T`.
///
/// [`Changed`] and [`Removed`] are rolled back with the world, so they tell nothing of what a
/// [`restore`](World::restore) has altered. This remembers which entities it has shown, and reports
/// against that. After a restore, or on another world, every value counts as changed.
///
/// ```
/// use ecs::{Rollback, SystemState, Watched, World};
///
/// let (mut world, mut renderer) = (World::new(), SystemState::<Watched<u32>>::new());
/// let snapshot = Rollback::new().take(&world)?;
/// let mispredicted = world.spawn((1_u32,));
/// renderer.run(&mut world, |mut sprites| assert!(sprites.changed().eq([(mispredicted, &1)])));
/// world.restore(&snapshot)?;
/// renderer.run(&mut world, |mut sprites| assert!(sprites.removed().eq([mispredicted])));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Watched<'w, T: Component> {
    changed: Changed<'w, T>,
    removed: &'w [Entity],
}

impl<'w, T: Component> Watched<'w, T> {
    /// The entities whose `T` is new to this system, or may differ from what it last saw. Each once,
    /// in the order of a view.
    pub fn changed(&mut self) -> impl Iterator<Item = (Entity, &'w T)> + use<'w, T> {
        self.changed.iter()
    }

    /// The entities that it has been shown, and that no longer have a `T`. None of them is changed.
    pub fn removed(&mut self) -> impl Iterator<Item = Entity> + use<'w, T> {
        self.removed.iter().copied()
    }
}

impl<T: Component> fmt::Debug for Watched<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watched").finish_non_exhaustive()
    }
}

type Parts<'w, T> = (
    Changed<'w, T>,
    Added<'w, T>,
    Removed<'w, T>,
    View<'w, (Entity, &'static T)>,
);

/// What a system has been shown.
#[derive(Debug, Default)]
pub struct Shown {
    /// Each with a number, since the order of their hashes varies from run to run.
    entities: HashMap<Entity, u64>,
    count: u64,
    removed: Vec<Entity>,
    /// That of the last run, if that ended without a panic.
    timeline: Cell<Option<Timeline>>,
}

impl Shown {
    fn add(&mut self, entity: Entity) {
        self.count += 1;
        self.entities.entry(entity).or_insert(self.count);
    }
}

impl<T: Component> SystemParam for Watched<'_, T> {}
impl<T: Component> ReadOnlyParam for Watched<'_, T> {}

// SAFETY: the module's invariant.
unsafe impl<T: Component> Lend for Watched<'_, T> {
    type At<'w> = Watched<'w, T>;
    type Borrows = <Parts<'static, T> as Lend>::Borrows;
    type State = (<Parts<'static, T> as Lend>::State, Shown);
    const READS_CHANGES: bool = true;

    fn new_state() -> Self::State {
        (Parts::<T>::new_state(), Shown::default())
    }

    fn prepare((parts, _): &Self::State, world: &mut World, mut owner: Owner<'_>) {
        owner.signature.is_saved = false;
        Parts::<T>::prepare(parts, world, owner);
    }

    unsafe fn lend<'w>((parts, shown): &'w mut Self::State, call: Call<'w>) -> Watched<'w, T> {
        // SAFETY: the caller's promise.
        let (mut changed, mut added, mut removed, all) = unsafe { Parts::<T>::lend(parts, call) };
        let (last, is_gone) = (shown.timeline.take(), |entity| all.get(entity).is_none());
        if last == Some(call.world.timeline()) {
            shown.removed.clear();
            let was_shown = |it: &Entity| is_gone(*it) && shown.entities.remove(it).is_some();
            shown.removed.extend(removed.iter().filter(was_shown));
            added.iter().for_each(|(entity, _)| shown.add(entity));
        } else {
            // A run that panicked is told of its removals again.
            shown
                .removed
                .retain(|&entity| last.is_none() && is_gone(entity));
            let mut gone = Vec::from_iter(shown.entities.extract_if(|&entity, _| is_gone(entity)));
            gone.sort_unstable_by_key(|it| it.1);
            shown.removed.extend(gone.iter().map(|it| it.0));
            all.into_iter().for_each(|(entity, _)| shown.add(entity));
            changed.count_all();
        }
        let removed = &shown.removed;
        Watched { changed, removed }
    }

    fn finish((parts, shown): &Self::State, call: Call<'_>) {
        Parts::<T>::finish(parts, call);
        shown.timeline.set(Some(call.world.timeline()));
    }
}

/// A system's parameter that says whether the world has been [restored](World::restore) since the system last ran, or is
/// new to it. Changes are rolled back too, so whatever it has drawn may then be stale. For a component, see [`Watched`].
///
/// ```
/// use ecs::{Res, Restored, Rollback, SystemState, World};
///
/// let (mut world, mut hud) = (World::new(), SystemState::<(Res<u32>, Restored)>::new());
/// let mut must_draw = |world: &mut World| hud.run(world, |(score, restored)| score.is_changed() || restored.0);
/// world.add_resource(0_u32);
/// assert_eq!([must_draw(&mut world), must_draw(&mut world)], [true, false]);
/// let snapshot = Rollback::new().resource::<u32>().take(&world)?;
/// world.restore(&snapshot)?;
/// assert_eq!([must_draw(&mut world), must_draw(&mut world)], [true, false]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Restored(pub bool);

/// That of a system's last run, if that ended without a panic.
#[derive(Debug, Default)]
pub struct LastTimeline(Cell<Option<Timeline>>);

impl SystemParam for Restored {}
impl ReadOnlyParam for Restored {}

// SAFETY: it borrows nothing from the world.
unsafe impl Lend for Restored {
    type At<'w> = Self;
    type Borrows = ();
    type State = LastTimeline;

    fn new_state() -> LastTimeline {
        LastTimeline::default()
    }

    unsafe fn lend<'w>(last: &'w mut LastTimeline, call: Call<'w>) -> Self::At<'w> {
        Self(last.0.get() != Some(call.world.timeline()))
    }

    fn finish(last: &LastTimeline, call: Call<'_>) {
        last.0.set(Some(call.world.timeline()));
    }
}

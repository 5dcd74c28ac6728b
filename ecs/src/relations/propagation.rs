//! Passing values down the hierarchy: all of it, or only below what has changed. `query/propagate` has the loops.

use std::any::Any;
use std::mem;

use super::ChildOf;
use crate::bit_set::BitSet;
use crate::storage::{ComponentId, Since, Tick};
use crate::world::{Recorded, Topic};
use crate::{Component, Entity, View, With, World};

/// What `propagate_changed` has yet to do for one input and one output.
pub(crate) struct Propagation {
    pub(crate) types: [ComponentId; 2],
    /// The tick of the last call, or 0.
    pub(crate) last_run: Tick,
    /// The indices that have been linked or unlinked since, got an output, or lost either type.
    pub(crate) stale: BitSet,
}

/// A copy of them all.
#[derive(Default)]
pub(super) struct PropagationsImage(Vec<(Tick, Vec<usize>)>);

impl PropagationsImage {
    pub(super) fn take(&mut self, all: &[Propagation]) {
        self.0.resize_with(all.len(), Default::default);
        for ((last_run, stale), propagation) in self.0.iter_mut().zip(all) {
            *last_run = propagation.last_run;
            stale.clear();
            stale.extend(propagation.stale.iter());
        }
    }

    pub(super) fn restore(&self, all: &mut [Propagation]) {
        for (place, propagation) in all.iter_mut().enumerate() {
            let (last_run, stale) = self.0.get(place).map_or((0, &[][..]), |it| (it.0, &it.1));
            propagation.last_run = last_run;
            propagation.stale.drain(drop);
            stale.iter().for_each(|&it| propagation.stale.insert(it));
        }
    }
}

impl World {
    /// Sets `Out` on every entity that has `In` and `Out`: parents before their children, and in
    /// parallel.
    ///
    /// `step` gets the parent's new `Out`, or `None` if the entity has no parent by [`ChildOf`]
    /// that has both types. Every `Out` that is set counts as changed.
    ///
    /// # Panics
    /// If `In` and `Out` are the same type. If `step` panics, some values keep their old `Out`.
    ///
    /// ```
    /// struct Offset(f32);
    /// struct Position(f32);
    ///
    /// let mut world = ecs::World::new();
    /// let turret = world.spawn((Offset(1.0), Position(0.0)));
    /// let tank = world.spawn((Offset(20.0), Position(0.0)));
    /// world.link::<ecs::ChildOf>(turret, tank)?;
    /// world.propagate(|parent: Option<&Position>, offset: &Offset| {
    ///     Position(parent.map_or(0.0, |it| it.0) + offset.0)
    /// });
    /// assert_eq!(world.get::<Position>(turret).unwrap().0, 21.0);
    /// # Ok::<(), ecs::LinkError>(())
    /// ```
    #[track_caller]
    pub fn propagate<In: Component, Out: Component>(
        &mut self,
        step: impl Fn(Option<&Out>, &In) -> Out + Sync,
    ) {
        // Taken out, since the view borrows the whole world. After a panic it is made anew.
        let mut hierarchy = mem::take(&mut self.relations.hierarchy);
        hierarchy.update(self.relations.table::<ChildOf>(), self.store.records());
        let (nodes, records) = View::<(Entity, &In, &mut Out)>::with_records(self);
        nodes.propagate(&hierarchy, records, step);
        self.relations.hierarchy = hierarchy;
    }

    /// As [`propagate`](Self::propagate), but only at and below the entities whose `In` or parent has changed since the
    /// last call for these two types. Only their `Out`s count as changed. The first call sets all.
    ///
    /// `step` must give the same for the same arguments as it did before.
    ///
    /// # Panics
    /// As for `propagate`. The next call then does this one's work too.
    ///
    /// ```
    /// use ecs::{Changed, SystemState, World};
    ///
    /// let (mut world, mut watcher) = (World::new(), SystemState::<Changed<u64>>::new());
    /// let [walker, _rock] = [1_u32, 2].map(|offset| world.spawn((offset, 0_u64)));
    /// for moved in [2, 1, 1] {
    ///     *world.get_mut::<u32>(walker).unwrap() += 1;
    ///     world.propagate_changed(|above: Option<&u64>, &own: &u32| above.unwrap_or(&0) + u64::from(own));
    ///     assert_eq!(watcher.run(&mut world, |mut it| it.iter().count()), moved);
    /// }
    /// ```
    #[track_caller]
    pub fn propagate_changed<In: Component, Out: Component>(
        &mut self,
        step: impl Fn(Option<&Out>, &In) -> Out + Sync,
    ) {
        let types = [self.register::<In>(), self.register::<Out>()];
        let place = self.open_propagation(types);
        let last_run = self.relations.propagations[place].last_run;
        if last_run == 0 {
            self.store.track::<In>();
            self.propagate(step);
        } else {
            let mut subtrees = mem::take(&mut self.relations.subtrees);
            let mut inputs = View::<(), With<In>>::shared(self);
            let changed = inputs
                .newer(Since::Changed(last_run))
                .filter_map(|it| self.index_of(it.0));
            let stale = self.relations.propagations[place]
                .stale
                .iter()
                .map(|it| it as u32);
            subtrees.find(
                changed.chain(stale),
                self.relations.table::<ChildOf>(),
                self.store.records(),
            );
            View::<(Entity, &In, &mut Out)>::exclusive(self)
                .propagate_below::<true>(&subtrees.levels, step);
            self.relations.subtrees = subtrees;
        }
        let propagation = &mut self.relations.propagations[place];
        propagation.last_run = self.store.take_ticks(1);
        propagation.stale.drain(drop);
    }

    /// The place of the propagation from the first of `types` to the second. A new one starts to observe the world.
    pub(crate) fn open_propagation(&mut self, types: [ComponentId; 2]) -> usize {
        let all = &mut self.relations.propagations;
        if let Some(place) = all.iter().position(|it| it.types == types) {
            return place;
        }
        let place = all.len();
        all.push(Propagation {
            types,
            last_run: 0,
            stale: BitSet::new(),
        });
        let mark = move |world: &mut World, entity, _: &dyn Any, _: &mut Recorded| {
            let index = world.index_of(entity).expect("an observer sees the living");
            world.relations.propagations[place]
                .stale
                .insert(index as usize);
        };
        let (tree, [input, output]) = (self.register_relation::<ChildOf>(), types);
        let name = |id: ComponentId| self.store.tables().components().all()[id.0].component.name;
        for (topic, name) in [
            (Topic::Linked(tree), "ChildOf"),
            (Topic::Unlinking(tree), "ChildOf"),
            (Topic::Arrived(output), name(output)),
            (Topic::Leaving(output), name(output)),
            (Topic::Leaving(input), name(input)),
        ] {
            self.observers.add(topic, name, mark);
        }
        place
    }
}

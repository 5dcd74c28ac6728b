//! What must be told when a component arrives or leaves: hooks, and the logs of removals.

use std::any::{TypeId, type_name};
use std::cell::Cell;
use std::mem;

use crate::cursors::{Cursors, CursorsImage};
use crate::entity::Locator;
use crate::log::{Log, LogImage};
use crate::panics::FirstPanic;
use crate::storage::{ComponentId, Row, Store};
use crate::{Commands, Component, Entity, World, misuse};

/// How deep the commands of hooks may set off further hooks that record commands.
const MAX_DEPTH: u32 = 256;

// These describe the stack, and not a world: a command may put another world in its place.
thread_local! {
    /// The number of hooks' command lists that are being applied, one inside the other.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    /// Set from when the depth passes its bound until the outermost operation ends.
    static OVERFLOWED: Cell<bool> = const { Cell::new(false) };
}

type Hook = Box<dyn Fn(Entity, Row<'_>, &mut Commands) + Send + Sync>;

/// What has happened to a component, or is about to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Transition {
    Arrived,
    /// The value leaves, and another takes its place.
    Replaced,
    /// The entity loses the type.
    Removed,
}

#[derive(Default)]
pub(crate) struct Observers {
    /// By component id. Empty in a world that nobody observes.
    by_component: Vec<ComponentObservers>,
    /// Empty lists, kept for their memory.
    spare_lists: Vec<Commands>,
    /// How many types have hooks.
    hooked: usize,
    /// Scratch for putting an entity's types in order.
    in_order: Vec<ComponentId>,
}

#[derive(Default)]
struct ComponentObservers {
    /// Its place among the types by their first hooks, from 1. Ids would not do for an order, since
    /// a mispredicted frame or a load can change which type the world meets first.
    rank: usize,
    on_add: Vec<Hook>,
    on_remove: Vec<Hook>,
    removals: Removals,
}

/// The entities that have lost one type, for as long as a reader has yet to see them.
#[derive(Default)]
pub(crate) struct Removals {
    /// `None` where the entity has lost the type again since.
    pub(crate) log: Log<Option<Entity>>,
    pub(crate) cursors: Cursors,
    /// By entity index, the position of the latest entry.
    latest: Vec<u64>,
}

impl Removals {
    /// Returns the position that was the latest.
    fn note_latest(latest: &mut Vec<u64>, index: usize, position: u64) -> u64 {
        if latest.len() <= index {
            latest.resize(index + 1, 0);
        }
        mem::replace(&mut latest[index], position)
    }

    fn restore(&mut self, (log, cursors): &RemovalsOfType, locator: Locator<'_>) {
        self.log.stage(log);
        self.log.commit(log, &mut FirstPanic::default());
        self.cursors.restore(cursors);
        // Only the living can lose the type again.
        for (entry, position) in self.log.items.iter().rev().zip((0..self.log.end()).rev()) {
            if let Some(index) = entry.and_then(|entity| locator.index_of(entity)) {
                Self::note_latest(&mut self.latest, index as usize, position);
            }
        }
    }

    fn push(&mut self, entity: Entity, index: usize) {
        // A reader that has yet to see the earlier entry will see this one too.
        let earlier = Self::note_latest(&mut self.latest, index, self.log.end());
        if let Some(entry) = self.log.get_mut(earlier) {
            entry.take_if(|logged| *logged == entity);
        }
        self.log.items.push_back(Some(entity));
    }
}

type RemovalsOfType = (LogImage<Option<Entity>>, CursorsImage);

/// A copy of the removals, by component id.
#[derive(Default)]
pub(crate) struct RemovalsImage(Vec<RemovalsOfType>);

impl RemovalsImage {
    pub(crate) fn take(&mut self, observers: &Observers) {
        (self.0).resize_with(observers.by_component.len(), Default::default);
        for ((log, cursors), observers) in self.0.iter_mut().zip(&observers.by_component) {
            log.take(&observers.removals.log);
            cursors.take(&observers.removals.cursors);
        }
    }
}

/// What the hooks of one operation have recorded, and the first panic so far.
pub(super) struct Reaction {
    commands: Commands,
    pub(super) panic: FirstPanic,
    /// The type whose hook ran last.
    last_hooked: Option<ComponentId>,
}

impl Observers {
    /// Whether operations must report to [`Self::notify`].
    #[inline]
    pub(crate) fn any(&self) -> bool {
        !self.by_component.is_empty()
    }

    /// Whether anybody listens to that type.
    pub(super) fn observe(&self, id: ComponentId) -> bool {
        self.by_component.get(id.0).is_some_and(|it| {
            !(it.on_add.is_empty() && it.on_remove.is_empty() && it.removals.cursors.is_empty())
        })
    }

    /// The removals of a type that [`Self::removals_mut`] has been asked for.
    pub(crate) fn removals(&self, id: ComponentId) -> &Removals {
        &self.by_component[id.0].removals
    }

    pub(crate) fn removals_mut(&mut self, id: ComponentId) -> &mut Removals {
        &mut self.of(id).removals
    }

    /// Forgets the removals that every reader has seen.
    pub(crate) fn trim(&mut self) {
        for ComponentObservers { removals, .. } in &mut self.by_component {
            let seen = removals.cursors.slowest().unwrap_or(removals.log.end());
            removals.log.end_round(seen, &mut FirstPanic::default());
        }
    }

    /// Puts the removals back, once the entities are.
    pub(crate) fn restore(&mut self, image: &RemovalsImage, locator: Locator<'_>) {
        let none = RemovalsOfType::default();
        for (id, observers) in self.by_component.iter_mut().enumerate() {
            (observers.removals).restore(image.0.get(id).unwrap_or(&none), locator);
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.spare_lists = Vec::new();
        for observers in &mut self.by_component {
            observers.removals.log.shrink_to_fit();
        }
    }

    /// Starts an operation, which must end in [`World::react`].
    pub(super) fn begin(&mut self) -> Reaction {
        Reaction {
            commands: self.spare_lists.pop().unwrap_or_default(),
            panic: FirstPanic::default(),
            last_hooked: None,
        }
    }

    /// Reports on some components of a live entity, while their values are in its row. Never
    /// unwinds.
    pub(super) fn notify(
        &mut self,
        store: &Store,
        entity: Entity,
        components: impl Iterator<Item = (ComponentId, Transition)>,
        reaction: &mut Reaction,
    ) {
        let Some((row, index)) = store.row(entity).zip(store.locator().index_of(entity)) else {
            return;
        };
        for (id, transition) in components {
            let Some(observers) = self.by_component.get_mut(id.0) else {
                continue;
            };
            if transition == Transition::Removed && !observers.removals.cursors.is_empty() {
                observers.removals.push(entity, index as usize);
            }
            let hooks = match transition {
                Transition::Arrived => &observers.on_add,
                Transition::Replaced | Transition::Removed => &observers.on_remove,
            };
            for hook in hooks {
                reaction.last_hooked = Some(id);
                (reaction.panic).catch(|| hook(entity, row, &mut reaction.commands));
            }
        }
    }

    /// As [`Self::notify`], for every component of the entity.
    pub(super) fn notify_all(
        &mut self,
        store: &Store,
        entity: Entity,
        transition: Transition,
        reaction: &mut Reaction,
    ) {
        if let Some(row) = store.row(entity) {
            let mut ids = mem::take(&mut self.in_order);
            ids.extend(row.table.component_ids().filter(|&id| self.observe(id)));
            ids.sort_unstable_by_key(|id| self.by_component[id.0].rank);
            let components = ids.drain(..).map(|id| (id, transition));
            self.notify(store, entity, components, reaction);
            self.in_order = ids;
        }
    }

    fn hooks_of(&mut self, id: ComponentId) -> &mut ComponentObservers {
        if self.of(id).rank == 0 {
            self.hooked += 1;
            self.of(id).rank = self.hooked;
        }
        self.of(id)
    }

    fn of(&mut self, id: ComponentId) -> &mut ComponentObservers {
        if self.by_component.len() <= id.0 {
            self.by_component.resize_with(id.0 + 1, Default::default);
        }
        &mut self.by_component[id.0]
    }
}

impl World {
    /// Calls `hook` whenever a `T` has arrived on an entity: by a spawn, an add, a replacement or a
    /// command. It is not called for the values that are there already.
    ///
    /// The hooks of a type run in the order in which they were added. On a spawn or a despawn, the
    /// types take turns in the order in which each got its first hook. The hooks' commands apply before
    /// the operation that set them off returns, and may set off other hooks, up to 256 deep. Beyond
    /// that, the operation panics. If a hook panics, the operation is finished first.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.on_add::<u32>(|entity, &size, commands| commands.add(entity, size > 10));
    /// let entity = world.spawn((50_u32,));
    /// assert_eq!(world.get::<bool>(entity), Some(&true));
    /// ```
    #[doc(alias = "on_insert")]
    pub fn on_add<T: Component>(
        &mut self,
        hook: impl Fn(Entity, &T, &mut Commands) + Send + Sync + 'static,
    ) {
        let id = self.register::<T>();
        self.observers.hooks_of(id).on_add.push(erase(hook));
    }

    /// Calls `hook` whenever a `T` is about to leave an entity: by a remove, a replacement, a
    /// despawn, [`clear`](Self::clear) or a command. Dropping the world calls no hook.
    ///
    /// A replacement calls this with the old value, and then [`on_add`](Self::on_add) with the new
    /// one. See there for what hooks have in common.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.on_remove::<u32>(|_, &gold, commands| commands.spawn(("loot", u64::from(gold))));
    /// let dragon = world.spawn((500_u32,));
    /// world.despawn(dragon)?;
    /// assert!(world.read::<&u64>().iter().eq(&[500]));
    /// # Ok::<(), ecs::NoSuchEntity>(())
    /// ```
    #[doc(alias = "on_replace", alias = "on_despawn")]
    pub fn on_remove<T: Component>(
        &mut self,
        hook: impl Fn(Entity, &T, &mut Commands) + Send + Sync + 'static,
    ) {
        let id = self.register::<T>();
        self.observers.hooks_of(id).on_remove.push(erase(hook));
    }

    /// The id of a type that is about to be observed.
    pub(crate) fn register<T: Component>(&mut self) -> ComponentId {
        let known = self.store.tables().components().id(TypeId::of::<T>());
        known.unwrap_or_else(|| {
            if self.relations.has(TypeId::of::<T>()) {
                misuse::check_unstored(type_name::<T>(), true);
            }
            self.store.register::<T>()
        })
    }

    /// Ends an operation: applies the commands of its hooks, and continues its first panic.
    pub(super) fn react(&mut self, mut reaction: Reaction) {
        let Reaction {
            commands,
            panic,
            last_hooked,
        } = &mut reaction;
        if !commands.is_empty() {
            let depth = DEPTH.get();
            if depth == MAX_DEPTH && !OVERFLOWED.replace(true) {
                let types = self.store.tables().components().all();
                let name = last_hooked.map_or("", |id| types[id.0].component.name);
                panic.catch(|| {
                    panic!(
                        "endless recursion in the hooks of `{name}`: their commands have set off \
                         further hooks {MAX_DEPTH} deep"
                    )
                });
            }
            // After an overflow no list applies, or hooks that branch would never come to an end.
            DEPTH.set(depth + 1);
            commands.drain((!OVERFLOWED.get()).then_some(&mut *self), panic);
            DEPTH.set(depth);
            OVERFLOWED.set(OVERFLOWED.get() && depth > 0);
        }
        self.observers.spare_lists.push(reaction.commands);
        reaction.panic.resume();
    }
}

fn erase<T: Component>(hook: impl Fn(Entity, &T, &mut Commands) + Send + Sync + 'static) -> Hook {
    Box::new(move |entity, row, commands| {
        hook(entity, row.get().expect("the row has the type"), commands);
    })
}

//! Who is told at once when something happens to an entity, and when their commands apply.
//!
//! An operation starts a [`Reaction`], notifies observers while it works, and ends in [`World::react`]. Observers
//! change the world's shape only by commands, so nothing moves under the operation.

use std::any::{Any, TypeId, type_name};
use std::cell::Cell;
use std::mem;

use crate::panics::FirstPanic;
use crate::storage::ComponentId;
use crate::type_map::TypeMap;
use crate::{Commands, Component, Entity, World, misuse};

/// How deep the commands of observers may set off further observers that record commands.
const MAX_DEPTH: u32 = 256;

// These describe the stack, and not a world: a command may put another world in its place.
thread_local! {
    /// The number of observers' command lists that are being applied, one inside the other.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    /// Set from when the depth passes its bound until the outermost operation ends.
    static OVERFLOWED: Cell<bool> = const { Cell::new(false) };
}

/// What can be observed. A relation goes by its place in the world's `Relations`.
#[derive(Clone, Copy, Debug)]
#[allow(private_interfaces, reason = "a sealed trait names it")]
pub enum Topic {
    /// A value has arrived on an entity.
    Arrived(ComponentId),
    /// A value is about to leave.
    Leaving(ComponentId),
    /// A link has been made. The details are its target.
    Linked(usize),
    /// A link is about to end. The details are its target.
    Unlinking(usize),
    /// An event of that type was triggered. The details are the event.
    Triggered(TypeId),
}

/// Gets the entity, and the details that its topic has.
type Callback = Box<dyn FnMut(&mut World, Entity, &dyn Any, &mut Recorded) + Send + Sync>;

/// The commands of one operation's observers. Most record none, so the list is fetched by [`Observers::list`].
pub(crate) type Recorded = Option<Box<Commands>>;

/// The place of a topic's [`List`], if it has one.
type Slot = Option<usize>;

/// The observers of one topic, in the order added.
struct List {
    /// Of the topic's type.
    name: &'static str,
    /// Taken out while they run.
    #[expect(
        clippy::box_collection,
        reason = "one word is moved out and back much faster than three"
    )]
    callbacks: Option<Box<Vec<Callback>>>,
}

#[derive(Clone, Copy, Default)]
struct ComponentSlots {
    /// Its place among the types by their first observers, from 1. Ids would not do for an order, since
    /// a mispredicted frame or a load can change which type the world meets first.
    rank: usize,
    arrived: Slot,
    leaving: Slot,
}

#[derive(Default)]
pub(crate) struct Observers {
    lists: Vec<List>,
    /// By component id. Empty in a world whose components nobody observes.
    by_component: Vec<ComponentSlots>,
    /// By relation, for a link's start and for its end.
    by_relation: Vec<[Slot; 2]>,
    by_event: TypeMap<TypeId, Slot>,
    /// The last one that was triggered. Events come in runs.
    last_event: Option<(TypeId, usize)>,
    /// How many types have a rank.
    ranked: usize,
    /// Empty lists, kept for their memory.
    #[expect(clippy::vec_box, reason = "an operation moves one out and back")]
    spare_commands: Vec<Box<Commands>>,
    /// Scratch for putting an entity's types in order.
    in_order: Vec<ComponentId>,
}

/// What the observers of one operation have recorded, and the first panic so far. It must end in [`World::react`].
#[derive(Default)]
pub(crate) struct Reaction {
    commands: Recorded,
    pub(super) panic: FirstPanic,
    /// The list that ran last.
    last: usize,
}

fn at<T: Default>(list: &mut Vec<T>, place: usize) -> &mut T {
    if list.len() <= place {
        list.resize_with(place + 1, T::default);
    }
    &mut list[place]
}

impl Observers {
    /// Whether operations must report what happens to components, to observers or to the logs of removals.
    #[inline]
    pub(crate) fn any(&self) -> bool {
        !self.by_component.is_empty()
    }

    /// Makes [`Self::any`] true.
    pub(crate) fn report(&mut self, id: ComponentId) {
        at(&mut self.by_component, id.0);
    }

    pub(crate) fn add(
        &mut self,
        topic: Topic,
        name: &'static str,
        callback: impl FnMut(&mut World, Entity, &dyn Any, &mut Recorded) + Send + Sync + 'static,
    ) {
        let slot = match topic {
            Topic::Arrived(id) => &mut at(&mut self.by_component, id.0).arrived,
            Topic::Leaving(id) => &mut at(&mut self.by_component, id.0).leaving,
            Topic::Linked(place) => &mut at(&mut self.by_relation, place)[0],
            Topic::Unlinking(place) => &mut at(&mut self.by_relation, place)[1],
            Topic::Triggered(id) => self.by_event.entry(id).or_default(),
        };
        let place = *slot.get_or_insert(self.lists.len());
        if place == self.lists.len() {
            let callbacks = None;
            self.lists.push(List { name, callbacks });
        }
        self.lists[place]
            .callbacks
            .get_or_insert_default()
            .push(Box::new(callback));
    }

    /// Gives the component of `topic` the next turn in a spawn or a despawn, unless it has one.
    pub(crate) fn rank(&mut self, topic: Topic) {
        if let Topic::Arrived(id) | Topic::Leaving(id) = topic
            && let rank @ 0 = &mut at(&mut self.by_component, id.0).rank
        {
            self.ranked += 1;
            *rank = self.ranked;
        }
    }

    #[inline]
    fn slot(&self, topic: Topic) -> Slot {
        match topic {
            Topic::Arrived(id) => self.by_component.get(id.0)?.arrived,
            Topic::Leaving(id) => self.by_component.get(id.0)?.leaving,
            Topic::Linked(place) => self.by_relation.get(place)?[0],
            Topic::Unlinking(place) => self.by_relation.get(place)?[1],
            Topic::Triggered(id) => *self.by_event.get(&id)?,
        }
    }

    #[inline]
    fn slot_of_event(&mut self, id: TypeId) -> Slot {
        if self.last_event.is_none_or(|it| it.0 != id) {
            self.last_event = Some((id, self.slot(Topic::Triggered(id))?));
        }
        self.last_event.map(|it| it.1)
    }

    #[inline]
    pub(crate) fn has(&self, topic: Topic) -> bool {
        self.slot(topic).is_some()
    }

    /// Whether the links of any relation are observed.
    #[inline]
    pub(crate) fn any_links(&self) -> bool {
        !self.by_relation.is_empty()
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.spare_commands = Vec::new();
    }

    #[inline]
    pub(crate) fn list<'a>(&mut self, recorded: &'a mut Recorded) -> &'a mut Commands {
        recorded.get_or_insert_with(|| self.spare_commands.pop().unwrap_or_default())
    }
}

impl World {
    /// Runs the [observers](Self::observe) of `E` now, and then applies their commands.
    ///
    /// They do not run for an entity that is dead. For an event that concerns no entity, pass [`Entity::PLACEHOLDER`].
    ///
    /// ```
    /// use ecs::{Commands, On, World};
    ///
    /// struct Banish;
    ///
    /// let mut world = World::new();
    /// world.observe(|spell: On<Banish>, commands: &mut Commands| commands.despawn(spell.entity()));
    /// let ghost = world.spawn(());
    /// world.trigger(ghost, Banish);
    /// assert!(world.is_empty());
    /// ```
    #[inline]
    pub fn trigger<E: Component>(&mut self, entity: Entity, event: E) {
        let Some(list) = self.observers.slot_of_event(TypeId::of::<E>()) else {
            return misuse::check_value::<E>();
        };
        if self.contains(entity) || entity == Entity::PLACEHOLDER {
            let mut reaction = Reaction::default();
            self.run_observers(list, entity, &event, &mut reaction);
            reaction.panic.catch(|| drop(event));
            self.react(reaction);
        }
    }

    /// The id of a type that is about to be observed.
    pub(crate) fn register<T: Component>(&mut self) -> ComponentId {
        let known = self.store.tables().components().id(TypeId::of::<T>());
        if known.is_none()
            && let Some(other_use) = self.other_use(TypeId::of::<T>())
        {
            misuse::check_unstored(type_name::<T>(), Some(other_use));
        }
        self.store.register::<T>()
    }

    /// Whether anybody is told when that type arrives or leaves.
    pub(super) fn is_reported(&self, id: ComponentId) -> bool {
        self.observers.has(Topic::Arrived(id))
            || self.observers.has(Topic::Leaving(id))
            || self.removals.is_read(id)
    }

    /// Runs the observers of `topic`. Never unwinds.
    #[inline]
    pub(crate) fn notify(
        &mut self,
        topic: Topic,
        entity: Entity,
        details: &dyn Any,
        reaction: &mut Reaction,
    ) {
        if let Some(list) = self.observers.slot(topic) {
            self.run_observers(list, entity, details, reaction);
        }
    }

    #[inline]
    fn run_observers(
        &mut self,
        list: usize,
        entity: Entity,
        details: &dyn Any,
        reaction: &mut Reaction,
    ) {
        // Taken out, so that they can borrow the world. None of them can add an observer.
        let mut callbacks = self.observers.lists[list].callbacks.take();
        for callback in callbacks
            .as_deref_mut()
            .expect("no observer runs inside another")
        {
            (reaction.panic).catch(|| callback(self, entity, details, &mut reaction.commands));
        }
        // What it replaces is `None`.
        mem::forget(mem::replace(
            &mut self.observers.lists[list].callbacks,
            callbacks,
        ));
        reaction.last = list;
    }

    /// Calls `visit` with each reported type of a live entity, by rank.
    pub(super) fn each_reported(
        &mut self,
        entity: Entity,
        mut visit: impl FnMut(&mut Self, ComponentId),
    ) {
        if let Some(row) = self.store.row(entity).filter(|_| self.observers.any()) {
            let mut ids = mem::take(&mut self.observers.in_order);
            ids.extend(row.table.component_ids().filter(|&id| self.is_reported(id)));
            ids.sort_unstable_by_key(|id| self.observers.by_component[id.0].rank);
            ids.drain(..).for_each(|id| visit(self, id));
            self.observers.in_order = ids;
        }
    }

    /// Ends an operation: applies the commands of its observers, and continues its first panic.
    #[inline]
    pub(crate) fn react(&mut self, mut reaction: Reaction) {
        if let Some(mut commands) = reaction.commands {
            if !commands.is_empty() {
                self.apply_recorded(&mut commands, reaction.last, &mut reaction.panic);
            }
            self.observers.spare_commands.push(commands);
        }
        reaction.panic.resume();
    }

    fn apply_recorded(&mut self, commands: &mut Commands, last: usize, panic: &mut FirstPanic) {
        let depth = DEPTH.get();
        if depth == MAX_DEPTH && !OVERFLOWED.replace(true) {
            let name = self.observers.lists[last].name;
            panic.catch(|| {
                panic!(
                    "endless recursion in the hooks and observers of `{name}`: their commands have set off \
                     further ones {MAX_DEPTH} deep"
                )
            });
        }
        // After an overflow no list applies, or observers that branch would never come to an end.
        DEPTH.set(depth + 1);
        commands.drain((!OVERFLOWED.get()).then_some(self), panic);
        DEPTH.set(depth);
        OVERFLOWED.set(OVERFLOWED.get() && depth > 0);
    }
}

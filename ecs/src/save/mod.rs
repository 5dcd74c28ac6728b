//! Saves, in any serde format. `docs/rollback.md` describes the layout, which `write` and `read` follow.
//!
//! A [`Schema`] knows its types only at run time, while serde wants both the type and the format at
//! compile time. So the two never meet: a type writes to and reads from `packed`, an encoding of our own,
//! and the format carries that, as bytes or spelled out as text. It follows that a save can try whether
//! its values will load, whatever the format, which `outgoing` does.

mod erased;
mod error;
mod fingerprint;
mod incoming;
mod layout;
mod outgoing;
mod packed;
mod read;
mod sections;
mod unordered;
mod write;

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;
use std::{fmt, slice};

pub use error::LoadError;
use incoming::Incoming;
use outgoing::Outgoing;
use sections::{SectionCodec, section_name};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::entity::{Records, TableId};
use crate::panics::CarefulVec;
use crate::relations::{Link, Relations};
use crate::storage::{LooseColumn, Store};
use crate::type_map::TypeMap;
use crate::world::Role;
use crate::{Component, Next, Relation, UnlistedTypes, World};

/// The types that a save holds, each under a name that stays when the type's own changes. Needs the
/// feature `serde`.
///
/// Every type that the world uses must be listed or [left out](Self::leave_out): components, relations
/// such as [`ChildOf`](crate::ChildOf), resources, events and `Local`s. Hooks, and the changes that systems
/// have seen, are not saved.
///
/// ```
/// use ecs::{Entity, Schema, World};
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Serialize, Deserialize)]
/// struct Guards(Entity);
///
/// let mut world = World::new();
/// let gold = world.spawn((500_u32,));
/// world.spawn((Guards(gold),));
///
/// let schema = Schema::new().component::<u32>("gold").component::<Guards>("guards");
/// let text = serde_json::to_string(&schema.saving(&world))?;
/// let world = schema.load(&mut serde_json::Deserializer::from_str(&text))?;
///
/// let gold = world.read::<&Guards>().iter().next().unwrap().0;
/// assert_eq!(world.get::<u32>(gold), Some(&500));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Schema {
    components: Listed<ComponentCodec>,
    resources: Listed<ResourceCodec>,
    relations: Listed<RelationCodec>,
    /// Their values are in `sections`.
    events: Listed<()>,
    sections: BTreeMap<Box<str>, SectionCodec>,
    left_out: Vec<TypeId>,
    leaves_out_unlisted: bool,
    skipped: Vec<Box<str>>,
}

/// The types of one kind.
#[derive(Clone)]
struct Listed<Codec> {
    by_name: BTreeMap<Box<str>, Codec>,
    names: TypeMap<TypeId, Box<str>>,
}

#[derive(Clone, Copy)]
struct ComponentCodec {
    outgoing: for<'w> fn(&'w Store, TableId) -> Box<dyn Outgoing + 'w>,
    incoming: fn() -> Box<dyn Incoming>,
    into_column: fn(Box<dyn Incoming>) -> LooseColumn,
}

#[derive(Clone, Copy)]
struct ResourceCodec {
    outgoing: for<'w> fn(&'w World) -> Option<Box<dyn Outgoing + 'w>>,
    incoming: fn() -> Box<dyn Incoming>,
    add_to: fn(Box<dyn Incoming>, &mut World),
}

#[derive(Clone, Copy)]
struct RelationCodec {
    load: fn(&mut Relations, &[Link], &Records) -> Result<(), &'static str>,
}

impl<Codec> Default for Listed<Codec> {
    fn default() -> Self {
        Self {
            by_name: BTreeMap::new(),
            names: TypeMap::default(),
        }
    }
}

impl<Codec> Listed<Codec> {
    #[track_caller]
    fn add<T: 'static>(&mut self, name: &str, codec: Codec) {
        if let Some(first) = self.names.insert(TypeId::of::<T>(), name.into()) {
            let own = type_name::<T>();
            panic!("`{own}` is in the schema twice, as \"{first}\" and as \"{name}\"");
        }
        let is_new = self.by_name.insert(name.into(), codec).is_none();
        assert!(is_new, "two types in the schema are named \"{name}\"");
    }

    fn name_of(&self, id: TypeId) -> Option<&str> {
        self.names.get(&id).map(|name| &**name)
    }
}

impl Schema {
    /// Nothing is listed yet.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Lists a component type.
    ///
    /// # Panics
    /// If the type, or another component type of that name, is listed already.
    #[must_use]
    #[track_caller]
    pub fn component<T: Component + Serialize + DeserializeOwned>(mut self, name: &str) -> Self {
        let codec = ComponentCodec {
            outgoing: |store, table| Box::new(store.values::<T>(table)),
            incoming: || Box::new(CarefulVec::<T>(Vec::new())),
            into_column: |values| LooseColumn::new(values.into_vec::<T>()),
        };
        self.components.add::<T>(name, codec);
        self
    }

    /// Lists a resource. It is saved if the world has it.
    ///
    /// # Panics
    /// If the type, or another resource of that name, is listed already.
    #[must_use]
    #[track_caller]
    pub fn resource<T: Component + Serialize + DeserializeOwned>(mut self, name: &str) -> Self {
        let codec = ResourceCodec {
            outgoing: |world| Some(Box::new(slice::from_ref(world.resource::<T>()?))),
            incoming: || Box::new(CarefulVec::<T>(Vec::new())),
            add_to: |values, world| {
                (values.into_vec::<T>().into_iter()).for_each(|it| _ = world.add_resource(it));
            },
        };
        self.resources.add::<T>(name, codec);
        self
    }

    /// Lists a relation.
    ///
    /// # Panics
    /// If the type, or another relation of that name, is listed already.
    #[must_use]
    #[track_caller]
    pub fn relation<R: Relation>(mut self, name: &str) -> Self {
        let load = Relations::load::<R>;
        self.relations.add::<R>(name, RelationCodec { load });
        self
    }

    /// Lists an event type. A save then holds the events in flight, and how far each reader has got.
    ///
    /// In a loaded world a reader is known by its system's name: the path of its function, or what
    /// [`named`](crate::prelude::ConfigureSystem::named) gave it. Readers of the same name, such as the
    /// closures of one function, are told apart by their order. A reader that the save does not know sees
    /// all events in flight.
    ///
    /// # Panics
    /// If the type, or another event type of that name, is listed already.
    ///
    /// ```
    /// use ecs::{EventReader, Schema, SystemState, World};
    ///
    /// let (mut world, mut keys) = (World::new(), SystemState::<EventReader<char>>::new());
    /// world.send('a');
    /// world.send('b');
    /// keys.run(&mut world, |mut keys| assert_eq!(keys.read().next(), Some(&'a')));
    ///
    /// let schema = Schema::new().event::<char>("key");
    /// let mut world = schema.load(serde_json::to_value(schema.saving(&world))?)?;
    /// keys.run(&mut world, |mut keys| assert!(keys.read().eq(&['b'])));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    #[track_caller]
    pub fn event<E: Component + Serialize + DeserializeOwned>(mut self, name: &str) -> Self {
        self.events.add::<E>(name, ());
        let sections = sections::of_events::<E>().map(|(kind, it)| (section_name(kind, name), it));
        self.sections.extend(sections);
        self
    }

    /// Saves go without this type, whatever the world uses it as, unless it is listed: a handle to a sprite, say,
    /// that the game makes anew.
    ///
    /// ```
    /// struct Sprite(std::sync::mpsc::SyncSender<()>);
    ///
    /// let mut world = ecs::World::new();
    /// world.spawn((Sprite(std::sync::mpsc::sync_channel(0).0),));
    /// assert!(ecs::Schema::new().check(&world).is_err());
    /// assert!(ecs::Schema::new().leave_out::<Sprite>().check(&world).is_ok());
    /// ```
    #[must_use]
    pub fn leave_out<T: 'static>(mut self) -> Self {
        self.left_out.push(TypeId::of::<T>());
        self
    }

    /// [Leaves out](Self::leave_out) every resource, event type, sparse component and `Local` that is not listed.
    #[must_use]
    pub fn leave_out_unlisted(mut self) -> Self {
        self.leaves_out_unlisted = true;
        self
    }

    /// Loading passes over whatever a save has under this name, unless it is listed: a type that the game
    /// no longer has.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn((7_u32,));
    /// let save = serde_json::to_value(ecs::Schema::new().component::<u32>("mana").saving(&world))?;
    /// assert!(ecs::Schema::new().load(&save).is_err());
    /// assert_eq!(ecs::Schema::new().skip("mana").load(&save)?.len(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn skip(mut self, name: &str) -> Self {
        self.skipped.push(name.into());
        self
    }

    /// Whether the schema covers `world`. Saving fails with the same error, but some formats drop its text.
    ///
    /// # Errors
    /// Names each type in use that is neither listed nor left out.
    pub fn check(&self, world: &World) -> Result<(), UnlistedTypes> {
        let is_known = |role, id| {
            let name = match role {
                Role::Component => self.components.name_of(id),
                Role::Relation => self.relations.name_of(id),
                Role::Resource => self.resources.name_of(id),
                Role::Event => self.events.name_of(id),
                Role::Sparse | Role::Local => None,
            };
            name.is_some()
                || self.left_out.contains(&id)
                || self.leaves_out_unlisted && !matches!(role, Role::Component | Role::Relation)
        };
        world.check_listed(is_known, |role, name| match role {
            Role::Local => format!("move it to a resource, or call `Schema::leave_out::<{name}>`"),
            _ => format!("call `Schema::{role}::<{name}>` or `leave_out`"),
        })
    }

    /// `world`, ready for any serde format. Equal worlds give equal saves: the entries of a `HashMap`
    /// or `HashSet` are sorted.
    ///
    /// Serialising it fails, before anything is written, if [`check`](Self::check) does. It also fails at
    /// a value that would not load, or would load as another, with an error that names the type. To find
    /// that out, it deserialises some of the values and drops the copies.
    #[must_use]
    pub fn saving<'a>(&'a self, world: &'a World) -> impl Serialize + use<'a> {
        write::Saving {
            schema: self,
            world,
        }
    }

    /// A new world from a save. It has the saved one's values, links, indices and orders of iteration,
    /// and its later spawns get the same indices. Handles in its values lead to the new entities, and
    /// those that were dead are refused.
    ///
    /// # Errors
    /// If the save is cut short or damaged, is of a newer format, or has values under a name that is
    /// neither listed nor [skipped](Self::skip).
    pub fn load<'de>(&self, deserializer: impl Deserializer<'de>) -> Result<World, LoadError> {
        read::load(self, deserializer)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema")
            .field("components", &self.components.by_name.keys())
            .field("resources", &self.resources.by_name.keys())
            .field("relations", &self.relations.by_name.keys())
            .field("events", &self.events.by_name.keys())
            .finish_non_exhaustive()
    }
}

impl<T: Serialize> Serialize for Next<T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Next<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Next)
    }
}

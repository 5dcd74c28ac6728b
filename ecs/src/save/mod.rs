//! Saves, in any serde format. `format.md` describes the layout, which `write` and `read` follow.
//!
//! A [`Schema`] knows its types only at run time, while serde wants both the type and the format at
//! compile time. So the two never meet: a type writes to and reads from `packed`, an encoding of our own,
//! and the format carries that, as bytes or spelled out as text. It follows that a save can try whether
//! its values will load, whatever the format, which `outgoing` does.
//!
#![doc = include_str!("format.md")]

mod build;
mod changes;
mod checksum;
mod erased;
mod error;
mod fingerprint;
mod hasher;
mod incoming;
mod layout;
mod outgoing;
mod packed;
mod prefab;
mod read;
mod readers;
mod sections;
mod unordered;
mod write;

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt, slice};

use changes::Changes;
pub use checksum::Checksum;
use error::Message;
pub use error::{ChecksumError, LoadError};
use hasher::Hasher;
use incoming::Incoming;
use outgoing::Outgoing;
use readers::SavedReader;
use sections::{CHANGES, EVENTS, EventCodec, OWNERS, READERS, SPARSE, SparseCodec, section_name};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::entity::{Records, TableId};
use crate::panics::CarefulVec;
use crate::relations::{Link, RelationInUse, Relations};
use crate::storage::{ComponentType, LooseColumn, Newcomers, Store, Tick};
use crate::type_map::TypeMap;
use crate::world::Role;
use crate::{Component, DynamicBundle, Entity, Next, Relation, UnlistedTypes, World};

/// The types that a save holds, each under a name that stays when the type's own changes. Needs the
/// feature `serde`.
///
/// Every type that the world uses must be listed or [left out](Self::leave_out): components, relations
/// such as [`ChildOf`](crate::ChildOf), resources, events, sparse components and `Local`s. Hooks and observers
/// are not saved.
///
/// A derived `Serialize` and `Deserialize` is all that a type needs, with handles at any depth or as map keys. A handle
/// can be serialised only as part of a save. JSON, RON, postcard, bincode, MessagePack and CBOR all work.
///
/// The order of iteration depends on empty tables too. So list the types that come and go, even if no entity has one
/// when you save. Tables that differ only in a type that is left out or skipped become one.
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
#[derive(Clone)]
pub struct Schema {
    components: Listed<ComponentCodec>,
    resources: Listed<ResourceCodec>,
    relations: Listed<RelationCodec>,
    events: Listed<EventCodec>,
    sparse: Listed<SparseCodec>,
    /// Makes the list that each is read into.
    sections: BTreeMap<Arc<str>, NewList>,
    left_out: Vec<TypeId>,
    leaves_out_unlisted: bool,
    skipped: Vec<Box<str>>,
}

type NewList = fn() -> Box<dyn Incoming>;

fn new_list<T: DeserializeOwned + 'static>() -> Box<dyn Incoming> {
    Box::new(CarefulVec::<T>(Vec::new()))
}

/// The types of one kind.
#[derive(Clone)]
struct Listed<Codec> {
    by_name: BTreeMap<Arc<str>, Codec>,
    names: TypeMap<TypeId, Box<str>>,
}

#[derive(Clone, Copy)]
struct ComponentCodec {
    component: ComponentType,
    outgoing: for<'w> fn(&'w Store, TableId) -> Box<dyn Outgoing + 'w>,
    incoming: NewList,
    into_column: fn(Box<dyn Incoming>) -> LooseColumn,
    /// Adds one value to each.
    into_bundles: fn(Box<dyn Incoming>, &mut [DynamicBundle]),
    hash: fn(&Store, TableId, usize, &[Hasher]) -> Result<u64, Message>,
}

#[derive(Clone, Copy)]
struct ResourceCodec {
    id: TypeId,
    /// When it last changed, if the world has it.
    stamp: fn(&World) -> Option<Tick>,
    set_stamp: fn(&mut World, Tick),
    outgoing: for<'w> fn(&'w World) -> Option<Box<dyn Outgoing + 'w>>,
    incoming: NewList,
    add_to: fn(Box<dyn Incoming>, &mut World),
    hash: fn(&World) -> Result<u64, Message>,
}

#[derive(Clone, Copy)]
struct RelationCodec {
    find: fn(&Relations) -> RelationInUse<'_>,
    register: fn(&mut World) -> usize,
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

impl Default for Schema {
    fn default() -> Self {
        Self {
            components: Listed::default(),
            resources: Listed::default(),
            relations: Listed::default(),
            events: Listed::default(),
            sparse: Listed::default(),
            sections: [(CHANGES.into(), new_list::<Changes> as NewList)].into(),
            left_out: Vec::new(),
            leaves_out_unlisted: false,
            skipped: Vec::new(),
        }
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
            component: ComponentType::of_any::<T>(),
            outgoing: |store, table| Box::new(store.values::<T>(table)),
            incoming: new_list::<T>,
            into_column: |values| LooseColumn::new(values.into_vec::<T>()),
            into_bundles: |values, bundles| {
                (bundles.iter_mut().zip(values.into_vec::<T>()))
                    .for_each(|(to, it)| _ = to.add(it));
            },
            hash: checksum::of_column::<T>,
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
            id: TypeId::of::<T>(),
            hash: checksum::of_resource::<T>,
            stamp: |world| Some(world.resources.get::<T>()?.read(world).changed),
            set_stamp: |world, tick| _ = world.resources.get_mut::<T>().map(|it| it.changed = tick),
            outgoing: |world| Some(Box::new(slice::from_ref(world.resource::<T>()?))),
            incoming: new_list::<T>,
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
        let codec = RelationCodec {
            find: Relations::find::<R>,
            register: World::register_relation::<R>,
            load: Relations::load::<R>,
        };
        self.relations.add::<R>(name, codec);
        self
    }

    /// Lists an event type. A save then holds the events in flight, and how far each reader has got.
    ///
    /// [`load`](Self::load) says how a reader is found again. One that the save does not know sees all events in flight.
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
        self.events.add::<E>(name, EventCodec::of::<E>());
        self.section::<E>(EVENTS, name)
            .section::<SavedReader>(READERS, name)
    }

    /// Lists a [sparse](crate::SparseMut) component. Its values keep their order of iteration.
    ///
    /// # Panics
    /// If the type, or another sparse component of that name, is listed already.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let orc = world.spawn(());
    /// world.sparse_mut::<u8>().insert(orc, 3)?;
    ///
    /// let schema = ecs::Schema::new().sparse::<u8>("stunned");
    /// let world = schema.load(serde_json::to_value(schema.saving(&world))?)?;
    /// assert_eq!(world.sparse::<u8>().get(world.entity_at(0).unwrap()), Some(&3));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    #[track_caller]
    pub fn sparse<T: Component + Serialize + DeserializeOwned>(mut self, name: &str) -> Self {
        self.sparse.add::<T>(name, SparseCodec::of::<T>());
        self.section::<T>(SPARSE, name).section::<u32>(OWNERS, name)
    }

    fn section<T: DeserializeOwned + 'static>(mut self, kind: &str, name: &str) -> Self {
        self.sections
            .insert(section_name(kind, name).into(), new_list::<T>);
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
        self.check_where(world, |_, _| true)
    }

    /// Passes over the types that are not `wanted`.
    fn check_where(
        &self,
        world: &World,
        wanted: impl Fn(Role, TypeId) -> bool,
    ) -> Result<(), UnlistedTypes> {
        let is_known = |role, id| {
            let name = match role {
                Role::Component => self.components.name_of(id),
                Role::Relation => self.relations.name_of(id),
                Role::Resource => self.resources.name_of(id),
                Role::Event => self.events.name_of(id),
                Role::Sparse => self.sparse.name_of(id),
                Role::Local => None,
            };
            name.is_some()
                || self.left_out.contains(&id)
                || self.leaves_out_unlisted && !matches!(role, Role::Component | Role::Relation)
                || !wanted(role, id)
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
    /// that out, it deserialises each value and drops the copy.
    ///
    /// Such a value is a variant of an `untagged` enum that an earlier one shadows, say, or a `u128` under `flatten`.
    /// Values may nest 256 deep, and a field's name may have 255 bytes. Some formats, such as postcard, drop the text of
    /// an error: `serde_json::to_writer(io::sink(), &schema.saving(&world))` gives it.
    ///
    /// # Limits
    /// - A `Serialize` is trusted to tell values apart. So saving cannot see a field with `#[serde(skip)]`. Nor can it
    ///   tell two variants of an `untagged` enum with the same content, as in `Metres(u32)` and `Feet(u32)`, if the
    ///   enum is inside another type.
    /// - Values that use `untagged`, `tag`, `flatten` or `skip_serializing_if` save about ten times more slowly.
    /// - A map is not sorted if serde merges it into its parent, as `flatten` does. Several dead handles among a map's
    ///   keys may get other numbers in another process, so remove dead keys before you compare two peers' saves.
    #[must_use]
    pub fn saving<'a>(&'a self, world: &'a World) -> impl Serialize + use<'a> {
        write::Saving {
            schema: self,
            world,
            roots: None,
        }
    }

    /// A *prefab*: `entities` and their descendants by [`ChildOf`](crate::ChildOf), ready for any serde format. It has
    /// their components, sparse ones too, and the links among them. A handle to any other entity will load as dead.
    ///
    /// Serialising it fails if one of `entities` is dead. It also fails as [`saving`](Self::saving) does, though only
    /// the types of these entities must be listed. See [`load_into`](Self::load_into) for an example.
    #[must_use]
    pub fn saving_entities<'a>(
        &'a self,
        world: &'a World,
        entities: &[Entity],
    ) -> impl Serialize + use<'a> {
        write::Saving {
            schema: self,
            world,
            roots: Some(entities.to_vec()),
        }
    }

    /// A new world from a save. It has the saved one's values, links, indices and orders of iteration,
    /// and its later spawns get the same indices. Handles in its values lead to the new entities, and
    /// those that were dead are refused.
    ///
    /// Each system is shown the events, changes and removals that it had yet to see, as after a
    /// [`restore`](World::restore). It is known by its name and its parameters, and one that was renamed by its
    /// parameters and its schedule. Systems that are alike in both go by their order, so give them
    /// [names](crate::prelude::ConfigureSystem::named). To a system that the save does not know, every value is new.
    ///
    /// Such a system also sees all events in flight, and no removal. `flip`, `propagate_changed` and a listed
    /// [`State`](crate::State) go on where they were. [`Watched`](crate::Watched) sees every value as new, and so does
    /// any system for a type that is left out.
    ///
    /// If a format lends no `Deserializer`, as ciborium does not, or the world is one part of your file, call this from
    /// the `Deserialize` of a type of your own.
    ///
    /// # Limits
    /// - Events and removals are kept for a saved reader until its schedule runs, however late. But if the process has no
    ///   system with its parameters, it counts as removed after 256 runs of schedules.
    /// - Until its schedule runs, a reader's state does not pause it. So it may be shown events that it would have missed.
    /// - A schedule that had never run is taken for a saved one with all its systems renamed, if their parameters are
    ///   the same and it runs first on the loaded world.
    /// - Only a binary save has checksums. In JSON, damage that leaves a valid world goes unnoticed.
    /// - No input makes an unsound world, or makes this allocate out of proportion to its length. But bincode reserves
    ///   memory for any length that it reads from a stream, even a damaged one. Load from a slice, or set its limit.
    ///
    /// # Errors
    /// If the save is cut short or damaged, is of a newer format, or has values under a name that is
    /// neither listed nor [skipped](Self::skip).
    pub fn load<'de>(&self, deserializer: impl Deserializer<'de>) -> Result<World, LoadError> {
        let (contents, assembly) = read::read(self, deserializer, None)?;
        contents.into_world(assembly)
    }

    /// Spawns the entities of a [prefab](Self::saving_entities) or of a whole save in `world`, with their links and
    /// sparse components. Handles in their values lead to the new entities. A save's resources and events are not added.
    ///
    /// Returns them in the order of their saved indices, so those that `saving_entities` was given come first. Hooks
    /// and observers run once all are there and linked, as for spawns and then for links. To systems they are
    /// [`Added`](crate::Added).
    ///
    /// # Errors
    /// As for [`load`](Self::load). Nothing has changed then.
    ///
    /// ```
    /// use ecs::{ChildOf, Schema, World};
    ///
    /// let mut world = World::new();
    /// let (tank, turret) = (world.spawn((100_u32,)), world.spawn((20_u32,)));
    /// world.link::<ChildOf>(turret, tank)?;
    ///
    /// let schema = Schema::new().component::<u32>("armor").relation::<ChildOf>("child_of");
    /// let prefab = serde_json::to_value(schema.saving_entities(&world, &[tank]))?;
    /// let copy = schema.load_into(&mut world, &prefab)?;
    /// assert_eq!(world.target::<ChildOf>(copy[1]), Some(copy[0]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_into<'de>(
        &self,
        world: &mut World,
        deserializer: impl Deserializer<'de>,
    ) -> Result<Vec<Entity>, LoadError> {
        let mut newcomers = Newcomers::new(&world.store);
        let (contents, assembly) = read::read(self, deserializer, Some(&mut newcomers))?;
        contents.add_to(world, assembly, newcomers)
    }

    /// A hash of each listed component, sparse component, resource and relation, to compare with another peer's. It
    /// allocates only its result.
    ///
    /// It is the same on every platform wherever the entities of the same [indices](World::index_of) have the same
    /// values and links. All dead handles count as one, and so do all NaNs. The order of iteration, events and what
    /// systems have seen do not count, since they depend on types that are left out, and on a peer's own systems.
    /// Nor do entities that have nothing listed. A desync in any of these shows once it reaches a value.
    ///
    /// # Errors
    /// If [`check`](Self::check) fails, or the `Serialize` of a value.
    ///
    /// ```
    /// let schema = ecs::Schema::new().component::<u32>("health").component::<char>("team");
    /// let [ours, theirs] = [10_u32, 9].map(|health| {
    ///     let mut world = ecs::World::new();
    ///     world.spawn((health, 'a'));
    ///     schema.checksum(&world)
    /// });
    /// assert_eq!(ours?.differences(&theirs?), ["health"]);
    /// # Ok::<(), ecs::ChecksumError>(())
    /// ```
    pub fn checksum(&self, world: &World) -> Result<Checksum, ChecksumError> {
        checksum::of_world(self, world)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema")
            .field("components", &self.components.by_name.keys())
            .field("resources", &self.resources.by_name.keys())
            .field("relations", &self.relations.by_name.keys())
            .field("events", &self.events.by_name.keys())
            .field("sparse", &self.sparse.by_name.keys())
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

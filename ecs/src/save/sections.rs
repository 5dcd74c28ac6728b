//! The parts of a save that are neither tables, links nor resources.
//!
//! A *section* is a list of values under a name such as `events:damage`: what kind of list it is, and
//! the schema's name of the type that it is about. An empty one is not saved. A new kind needs no new
//! format number, since a program that does not know a section refuses it by name.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::checksum;
use super::error::Message;
use super::incoming::Incoming;
use super::outgoing::Outgoing;
use super::readers::{self, SavedReader};
use crate::{Component, Entity, World};

pub(super) const EVENTS: &str = "events";
pub(super) const READERS: &str = "readers";
pub(super) const SPARSE: &str = "sparse";
pub(super) const OWNERS: &str = "owners";
/// The one section that is about all types, and so has just this name.
pub(super) const CHANGES: &str = "changes";

pub(super) fn section_name(kind: &str, name: &str) -> Box<str> {
    format!("{kind}:{name}").into()
}

/// The schema's name of the type that a section is about.
pub(super) fn subject(section: &str) -> &str {
    section.split_once(':').map_or(section, |it| it.1)
}

/// The sections that have been read, by their names.
pub(super) struct Sections<'s>(pub(super) BTreeMap<&'s str, Box<dyn Incoming>>);

impl Sections<'_> {
    pub(super) fn take<T: 'static>(&mut self, section: &str) -> Vec<T> {
        (self.0.remove(section)).map_or_else(Vec::new, |it| it.into_vec())
    }
}

/// The events in flight, and their readers.
type InFlight<'w> = (Vec<Box<dyn Outgoing + 'w>>, Vec<SavedReader>);

#[derive(Clone, Copy)]
pub(super) struct EventCodec {
    pub(super) outgoing: fn(&World) -> Option<InFlight<'_>>,
    /// Takes the sections of the type with that name.
    pub(super) load: fn(&mut Sections<'_>, &str, &mut World) -> Result<(), &'static str>,
}

impl EventCodec {
    pub(super) fn of<E: Component + Serialize + DeserializeOwned>() -> Self {
        Self {
            outgoing: |world| {
                let channel = world.events.find::<E>()?;
                let log = channel.log.read(world);
                let readers = readers::save(&channel.cursors.saved(), |it| log.since(it).len());
                let (front, back) = log.items.as_slices();
                Some((vec![Box::new(front), Box::new(back)], readers))
            },
            load: |sections, name, world| {
                let events = sections.take::<E>(&section_name(EVENTS, name));
                let readers = sections.take(&section_name(READERS, name));
                if !events.is_empty() || !readers.is_empty() {
                    let (len, channel) = (events.len(), world.events.open::<E>());
                    channel.log.get_mut().items = events.into();
                    readers::load_for_log(readers, len, &mut channel.cursors)?;
                }
                Ok(())
            },
        }
    }
}

/// Each value's entity with its index, and the values.
type OwnedValues<'w> = (&'w [(Entity, u32)], Box<dyn Outgoing + 'w>);

#[derive(Clone, Copy)]
pub(super) struct SparseCodec {
    pub(super) outgoing: fn(&World) -> Option<OwnedValues<'_>>,
    /// Where among those the value of an entity index is. Beyond them if it has none.
    pub(super) place: fn(&World, u32) -> usize,
    pub(super) hash: fn(&World) -> Result<u64, Message>,
    /// Gives the values to those living entities, which have none.
    pub(super) insert: fn(Box<dyn Incoming>, &[Entity], &mut World),
}

impl SparseCodec {
    pub(super) fn of<T: Component + Serialize + DeserializeOwned>() -> Self {
        Self {
            outgoing: |world| {
                let set = world.sparse.find::<T>()?.read(world);
                Some((&set.owners, Box::new(&set.values[..])))
            },
            place: |world, index| {
                (world.sparse.find::<T>()).map_or(0, |it| it.read(world).place(index))
            },
            hash: checksum::of_sparse::<T>,
            insert: |values, owners, world| {
                let mut set = world.sparse_mut::<T>();
                for (&owner, value) in owners.iter().zip(values.into_vec()) {
                    set.insert(owner, value).expect("the owner is alive");
                }
            },
        }
    }
}

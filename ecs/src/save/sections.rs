//! The parts of a save that are neither tables, links nor resources.
//!
//! A *section* is a list of values under a name such as `events:damage`: what kind of list it is, and
//! the schema's name of the type that it is about. A new kind needs only a [`SectionCodec`], and no new
//! format number, since a program that does not know a section refuses it by name.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::incoming::Incoming;
use super::outgoing::Outgoing;
use crate::panics::CarefulVec;
use crate::{Component, World};

#[derive(Clone, Copy)]
pub(super) struct SectionCodec {
    /// The parts of the list. A section without values is not saved.
    pub(super) outgoing: for<'w> fn(&'w World) -> Vec<Box<dyn Outgoing + 'w>>,
    pub(super) incoming: fn() -> Box<dyn Incoming>,
    /// Called in the order of the sections' names, once the rest of the world is there.
    pub(super) add_to: fn(Box<dyn Incoming>, &mut World) -> Result<(), &'static str>,
}

pub(super) fn section_name(kind: &str, name: &str) -> Box<str> {
    format!("{kind}:{name}").into()
}

/// The schema's name of the type that a section is about.
pub(super) fn subject(section: &str) -> &str {
    section.split_once(':').map_or(section, |it| it.1)
}

/// A system's name, and how many of the events in flight it has yet to read.
type Unread = (String, u64);

/// The kinds of section for the events of type `E`.
pub(super) fn of_events<E: Component + Serialize + DeserializeOwned>()
-> [(&'static str, SectionCodec); 2] {
    let events = SectionCodec {
        outgoing: |world| {
            let Some(channel) = world.events.find::<E>() else {
                return Vec::new();
            };
            let (front, back) = channel.log.read(world).items.as_slices();
            vec![Box::new(front), Box::new(back)]
        },
        incoming: || Box::new(CarefulVec::<E>(Vec::new())),
        add_to: |events, world| {
            world.events.open::<E>().log.get_mut().items = events.into_vec().into();
            Ok(())
        },
    };
    let readers = SectionCodec {
        outgoing: |world| {
            let Some(channel) = world.events.find::<E>() else {
                return Vec::new();
            };
            let log = channel.log.read(world);
            let unread =
                |(name, position): (&str, _)| (name.into(), log.since(position).len() as u64);
            vec![Box::new(Vec::<Unread>::from_iter(
                channel.cursors.by_name().map(unread),
            ))]
        },
        incoming: || Box::new(CarefulVec::<Unread>(Vec::new())),
        add_to: |readers, world| {
            let channel = world.events.open::<E>();
            let end = channel.log.get_mut().end();
            for (name, unread) in readers.into_vec::<Unread>() {
                let position = end.checked_sub(unread).ok_or("unread events are missing")?;
                channel.cursors.await_reader(name.into(), position);
            }
            Ok(())
        },
    };
    [("events", events), ("readers", readers)]
}

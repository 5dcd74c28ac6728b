//! Hash maps and sets are saved sorted. Their own order differs from run to run, and handles have no
//! other kind of map, so equal worlds would otherwise give different saves.
//!
//! serde shows a collection only as an iterator, so they are known by their type's name. Any other
//! collection keeps its order, which may matter to it.

use std::any::type_name;

use serde::ser::{Error, SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};

use super::packed::Packer;
use crate::entity::in_any_order;

pub(super) fn is_unordered<Collection>() -> bool {
    let path = type_name::<Collection>().split('<').next();
    path.is_some_and(|path| path.ends_with("::HashMap") || path.ends_with("::HashSet"))
}

/// The items, in the order of their packed keys.
fn sorted<T, K: Serialize, E: Error>(
    items: impl Iterator<Item = T>,
    key: impl Fn(&T) -> &K,
) -> Result<impl Iterator<Item = T>, E> {
    let mut keyed = Vec::from_iter(items.map(|item| (Vec::new(), item)));
    let mut packer = Packer::default();
    let mut pack_keys = || {
        keyed.iter_mut().try_for_each(|(bytes, item)| {
            packer.start(false);
            key(item).serialize(&mut packer).map_err(E::custom)?;
            packer.finish("");
            packer.piece().clone_into(bytes);
            Ok::<_, E>(())
        })
    };
    let (packed, is_renumbered) = in_any_order(&mut pack_keys);
    packed?;
    if is_renumbered {
        pack_keys()?;
    }
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(keyed.into_iter().map(|it| it.1))
}

/// For [`Serializer::collect_seq`].
#[inline]
pub(super) fn collect_seq<S: Serializer, I: IntoIterator<Item: Serialize>>(
    serializer: S,
    items: I,
) -> Result<S::Ok, S::Error> {
    let mut items = items.into_iter();
    let mut seq = serializer.serialize_seq(exact_len(&items))?;
    let write = |item| seq.serialize_element(&item);
    if is_unordered::<I>() {
        sorted(items, |item| item)?.try_for_each(write)?;
    } else {
        items.try_for_each(write)?;
    }
    seq.end()
}

/// For [`Serializer::collect_map`].
pub(super) fn collect_map<S: Serializer, K: Serialize, V: Serialize, I>(
    serializer: S,
    entries: I,
) -> Result<S::Ok, S::Error>
where
    I: IntoIterator<Item = (K, V)>,
{
    let mut entries = entries.into_iter();
    let mut map = serializer.serialize_map(exact_len(&entries))?;
    let write = |(key, value)| map.serialize_entry(&key, &value);
    if is_unordered::<I>() {
        sorted(entries, |entry| &entry.0)?.try_for_each(write)?;
    } else {
        entries.try_for_each(write)?;
    }
    map.end()
}

fn exact_len(items: &impl Iterator) -> Option<usize> {
    let (least, most) = items.size_hint();
    most.filter(|&most| most == least)
}

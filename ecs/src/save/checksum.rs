//! Checksums of a world, one for each listed type.
//!
//! A component's is the sum of a hash for each value, which starts from its entity's index. A sum has no order, so it
//! does not show how types that are left out have split the tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Schema;
use super::error::{ChecksumError, Message};
use super::hasher::Hasher;
use crate::entity::{TableId, while_hashing};
use crate::storage::Store;
use crate::{Component, World};

type Outcome = Result<u64, Message>;
type Sums = Vec<(Arc<str>, u64)>;

/// The rows whose indices are looked up at once, for all columns. Their hashers stay in the first-level cache.
const BLOCK: usize = 1024;

// Above every index. They keep apart the types of different kinds that share a name.
const SPARSE: u64 = 1 << 32;
const RESOURCE: u64 = 2 << 32;
const RELATION: u64 = 3 << 32;

/// A hash of each type's values in a world, to compare with another peer's. Made by [`Schema::checksum`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Checksum(
    /// Sorted by name. A type without values is not there.
    Sums,
);

impl Checksum {
    /// The schema's names of the types whose values differ between the two, sorted.
    #[must_use]
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let unmatched = (self
            .0
            .iter()
            .filter(|it| other.0.binary_search(it).is_err()))
        .chain(
            other
                .0
                .iter()
                .filter(|it| self.0.binary_search(it).is_err()),
        );
        let mut names = Vec::from_iter(unmatched.map(|it| it.0.to_string()));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// All of it as one number, which is the same on every platform too.
    #[must_use]
    pub fn to_u64(&self) -> u64 {
        let mut hasher = Hasher::of(0);
        for (name, sum) in &self.0 {
            hasher.add_bytes(name.as_bytes());
            hasher.add(*sum);
        }
        hasher.0
    }
}

/// As a map from names to numbers.
impl Serialize for Checksum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, sum)| (&**name, sum)))
    }
}

impl<'de> Deserialize<'de> for Checksum {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let sums = BTreeMap::<String, u64>::deserialize(deserializer)?;
        Ok(Self(
            sums.into_iter().map(|it| (it.0.into(), it.1)).collect(),
        ))
    }
}

#[inline(always)]
fn sum<T: Serialize>(starts: impl Iterator<Item = Hasher>, values: &[T]) -> Outcome {
    (starts.zip(values)).try_fold(0_u64, |sum, (start, value)| {
        Ok(sum.wrapping_add(start.with(value)?))
    })
}

/// Of the rows from `first` on, one for each of `starts`.
pub(super) fn of_column<T: Component + Serialize>(
    store: &Store,
    table: TableId,
    first: usize,
    starts: &[Hasher],
) -> Outcome {
    sum(starts.iter().copied(), &store.values::<T>(table)[first..])
}

pub(super) fn of_sparse<T: Component + Serialize>(world: &World) -> Outcome {
    world.sparse.find::<T>().map_or(Ok(0), |set| {
        let set = set.read(world);
        sum(
            set.owners
                .iter()
                .map(|it| Hasher::of(SPARSE | u64::from(it.1))),
            &set.values,
        )
    })
}

pub(super) fn of_resource<T: Component + Serialize>(world: &World) -> Outcome {
    (world.resource::<T>()).map_or(Ok(0), |it| Hasher::of(RESOURCE).with(it))
}

fn failure(name: &str, cause: &Message) -> ChecksumError {
    ChecksumError::Value {
        name: name.into(),
        cause: cause.to_string(),
    }
}

/// Adds to `sums`, which has an entry for each component of the schema, in its order.
fn add_tables(schema: &Schema, store: &Store, sums: &mut Sums) -> Result<(), ChecksumError> {
    let (locator, mut starts) = (store.locator(), [Hasher(0); BLOCK]);
    for (id, table) in store.tables().occupied() {
        for (block, entities) in table.entities().chunks(BLOCK).enumerate() {
            let starts = &mut starts[..entities.len()];
            for (start, &entity) in starts.iter_mut().zip(entities) {
                *start = Hasher::of(
                    locator
                        .index_of(entity)
                        .expect("a row lists the living")
                        .into(),
                );
            }
            for name in (table.component_types()).filter_map(|it| schema.components.name_of(it.id))
            {
                let hash = schema.components.by_name[name].hash;
                let part =
                    hash(store, id, block * BLOCK, starts).map_err(|it| failure(name, &it))?;
                let place = sums.partition_point(|it| *it.0 < *name);
                sums[place].1 = sums[place].1.wrapping_add(part);
            }
        }
    }
    Ok(())
}

pub(super) fn of_world(schema: &Schema, world: &World) -> Result<Checksum, ChecksumError> {
    schema.check(world).map_err(ChecksumError::Unlisted)?;
    let (components, relations) = (&schema.components.by_name, &schema.relations.by_name);
    let (resources, sparse) = (&schema.resources.by_name, &schema.sparse.by_name);
    let mut sums =
        Sums::with_capacity(components.len() + relations.len() + resources.len() + sparse.len());
    sums.extend(components.keys().map(|name| (name.clone(), 0)));
    while_hashing(world.store.records(), || {
        add_tables(schema, &world.store, &mut sums)?;
        let resources = resources.iter().map(|(name, codec)| (name, codec.hash));
        for (name, hash) in resources.chain(sparse.iter().map(|(name, codec)| (name, codec.hash))) {
            sums.push((name.clone(), hash(world).map_err(|it| failure(name, &it))?));
        }
        Ok(())
    })?;
    for (name, codec) in relations {
        let hash = (codec.find)(&world.relations)
            .links()
            .fold(None, |hasher, (source, target)| {
                let mut hasher = hasher.unwrap_or(Hasher::of(RELATION));
                hasher.add(u64::from(source) << 32 | u64::from(target));
                Some(hasher)
            });
        sums.extend(hash.map(|it| (name.clone(), it.0)));
    }
    sums.retain(|it| it.1 != 0);
    sums.sort_unstable();
    sums.dedup_by(|later, kept| {
        let is_same = later.0 == kept.0;
        if is_same {
            kept.1 = kept.1.wrapping_add(later.1);
        }
        is_same
    });
    Ok(Checksum(sums))
}

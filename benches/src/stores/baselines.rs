//! Two classic stores built from maps. In both, an entity is the address of a heap object.

use std::{
    any::{Any, TypeId},
    collections::{BTreeMap, HashMap},
    hash::{BuildHasher, Hash},
    marker::PhantomData,
    ptr,
};

use super::components::{Full, read_four};

/// A kind of map, so that the baselines can be built from each.
pub(super) trait Maps: 'static {
    type Map<K: Ord + Hash + 'static, V: 'static>: Default + Extend<(K, V)> + 'static;

    fn get<'a, K: Ord + Hash, V>(map: &'a Self::Map<K, V>, key: &K) -> &'a V;
}

pub(super) struct Ordered;

impl Maps for Ordered {
    type Map<K: Ord + Hash + 'static, V: 'static> = BTreeMap<K, V>;

    fn get<'a, K: Ord + Hash + 'static, V: 'static>(map: &'a BTreeMap<K, V>, key: &K) -> &'a V {
        &map[key]
    }
}

pub(super) struct Hashed<H>(PhantomData<H>);

impl<H: BuildHasher + Default + 'static> Maps for Hashed<H> {
    type Map<K: Ord + Hash + 'static, V: 'static> = HashMap<K, V, H>;

    fn get<'a, K: Ord + Hash + 'static, V: 'static>(map: &'a HashMap<K, V, H>, key: &K) -> &'a V {
        &map[key]
    }
}

/// At most one value of each type.
struct ByType<M: Maps>(M::Map<TypeId, Box<dyn Any>>);

impl<M: Maps> ByType<M> {
    fn of(values: [Box<dyn Any>; 4]) -> Self {
        let mut map = M::Map::default();
        map.extend(values.map(|value| ((*value).type_id(), value)));
        Self(map)
    }

    fn get<T: Any>(&self) -> &T {
        M::get(&self.0, &TypeId::of::<T>()).downcast_ref().unwrap()
    }
}

/// The store has a map for each component type, keyed by the entity's address.
pub(super) struct MapPerType<M: Maps> {
    #[expect(clippy::vec_box, reason = "each entity is a heap object of its own")]
    entities: Vec<Box<u8>>,
    maps: ByType<M>,
}

impl<M: Maps> MapPerType<M> {
    pub(super) fn new(values: &[Full]) -> Self {
        let entities: Vec<_> = values.iter().map(|_| Box::new(0)).collect();
        let maps = ByType::of([
            Self::map(&entities, values.iter().map(|it| it.0)),
            Self::map(&entities, values.iter().map(|it| it.1)),
            Self::map(&entities, values.iter().map(|it| it.2)),
            Self::map(&entities, values.iter().map(|it| it.3)),
        ]);
        Self { entities, maps }
    }

    fn map<T: Any>(entities: &[Box<u8>], values: impl Iterator<Item = T>) -> Box<dyn Any> {
        let mut map = M::Map::<usize, T>::default();
        map.extend(entities.iter().map(|it| address(it)).zip(values));
        Box::new(map)
    }

    fn get<T: Any>(&self, entity: &u8) -> &T {
        M::get(self.maps.get::<M::Map<usize, T>>(), &address(entity))
    }

    pub(super) fn read_all(&self) -> u64 {
        let read = |it| read_four((self.get(it), self.get(it), self.get(it), self.get(it)));
        self.entities.iter().map(|it| read(it)).sum()
    }
}

fn address(entity: &u8) -> usize {
    ptr::from_ref(entity).addr()
}

/// Each entity has a map of its own components.
pub(super) struct MapPerEntity<M: Maps> {
    entities: Vec<Box<ByType<M>>>,
}

impl<M: Maps> MapPerEntity<M> {
    pub(super) fn new(values: &[Full]) -> Self {
        let entity = |&(a, b, c, d): &Full| {
            Box::new(ByType::of([
                Box::new(a),
                Box::new(b),
                Box::new(c),
                Box::new(d),
            ]))
        };
        let entities = values.iter().map(entity).collect();
        Self { entities }
    }

    pub(super) fn read_all(&self) -> u64 {
        let read = |it: &ByType<M>| read_four((it.get(), it.get(), it.get(), it.get()));
        self.entities.iter().map(|it| read(it)).sum()
    }
}

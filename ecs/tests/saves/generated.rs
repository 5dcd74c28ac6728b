//! A save that succeeds loads as the same values, for generated types and values in every format.
//!
//! [`Any`] has a variant for each way in which serde can wrap a type, so a random one is a value of a
//! random type. Each wrapper is also tried directly around each type without parts.

use std::any::type_name;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt::Debug;
use std::net::IpAddr;

use ecs::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::formats::{FORMATS, Format, Random};

struct Source {
    random: Random,
    /// Live handles of the world that the value is for.
    handles: [Entity; 2],
    /// How many more values of [`Any`] may have parts.
    budget: u32,
}

impl Source {
    fn make<T: Generate>(seed: u64, world: &World) -> T {
        let handles = [0, 1].map(|index| world.entity_at(index).unwrap());
        T::generate(&mut Self {
            random: Random(seed),
            handles,
            budget: 5,
        })
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.below(choices.len())].clone()
    }

    /// Random bits, or else a number near zero or at the edge of a width.
    fn bits(&mut self) -> u128 {
        let any = (0..8).fold(0, |bits, _| bits << 16 | self.random.below(1 << 16) as u128);
        let edge = 1 << self.pick(&[7, 8, 31, 32, 63, 64, 127]);
        self.pick(&[any, any, 0, 1, !0, edge, edge - 1])
    }

    fn any<T: Generate>(&mut self) -> T {
        T::generate(self)
    }

    fn few<T: Generate, Many: FromIterator<T>>(&mut self) -> Many {
        (0..self.random.below(3)).map(|_| self.any()).collect()
    }
}

trait Generate: Component + Debug + Serialize + DeserializeOwned {
    fn generate(from: &mut Source) -> Self;
}

/// Each type is made by one of its expressions.
macro_rules! generate {
    ($from:ident; $($(for<$param:ident>)? [$type:ty] $($make:expr),+;)*) => {$(
        impl $(<$param: Generate>)? Generate for $type {
            fn generate(from: &mut Source) -> Self {
                let makers: &[fn(&mut Source) -> Self] = &[$(|$from| { _ = &$from; $make }),+];
                from.pick(makers)(from)
            }
        }
    )*};
}

macro_rules! serde_types {
    ($($item:item)*) => {$(#[derive(Debug, Serialize, Deserialize)] $item)*};
}

serde_types! {
    struct Marker;
    struct Empty {}
    struct Newtype<T>(T);
    struct Named<T> { first: T, #[serde(rename = "$some")] second: i8 }
    enum External<T> { Unit, Newtype(T), Tuple(T, bool), Nothing(), Struct { field: T } }
    #[serde(tag = "tag", content = "content")]
    enum Adjacent<T> { Unit, Newtype(T), Struct { field: T } }
    #[serde(tag = "tag")]
    enum Internal<T> { Unit, Newtype(Named<T>), Struct { field: T } }
    #[serde(untagged)]
    enum Untagged<T> { First(T), Number(u16), Text(String), Struct { field: T }, Unit }
    #[serde(untagged)]
    enum Last<T> { Unit, Handle(Entity), List(Vec<i64>), Other(T) }
    struct Flattened<T> { own: u8, #[serde(flatten)] rest: Named<T> }
    struct Skipping<T> { #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")] list: Vec<T> }
    enum Any {
        Leaves(Leaf),
        Optional(Option<Box<Any>>),
        List(Vec<Any>),
        Keyed(BTreeMap<i8, Any>),
        Paired(BTreeMap<(bool, char), Any>),
        Newtype(Box<Newtype<Any>>),
        External(Box<External<Any>>),
        Adjacent(Box<Adjacent<Any>>),
        Internal(Box<Internal<Any>>),
        Untagged(Box<Untagged<Any>>),
        Flattened(Box<Flattened<Any>>),
        Skipping(Skipping<Any>),
    }
    enum Leaf {
        Marker(Option<Marker>), Wide(u128), Signed(i64), Narrow(f32), Float(f64), Letter(char),
        Text(String), Bytes(CString), Address(IpAddr), Handle(Entity),
    }
}

generate! {
    it;
    [()] ();
    [Marker] Marker;
    [Empty] Empty {};
    [bool] false, true;
    [u8] it.bits() as u8;
    [i8] it.bits() as i8;
    [u16] it.bits() as u16;
    [i64] it.bits() as i64;
    [u64] it.bits() as u64;
    [u128] it.bits();
    [i128] it.bits() as i128;
    [f32] f32::from_bits(it.bits() as u32), it.pick(&[0.1, 1.0, f32::INFINITY]);
    [f64] f64::from_bits(it.bits() as u64), it.pick(&[0.1, 1.0, f64::NEG_INFINITY]);
    [char] it.pick(&['a', '7', '$', '"', '\0', '\u{10FFFF}']);
    [String] it.few::<char, _>(), it.pick(&["#0", "Unit", "$map", "$$", "1", "192.0.2.1"]).into();
    [CString] CString::new(it.pick(&[&b""[..], b"a", b"\xFF\x01"])).unwrap();
    [IpAddr] (it.bits() as u32).to_be_bytes().into(), it.bits().to_be_bytes().into();
    [Entity] it.handles[0], it.handles[1], Entity::PLACEHOLDER;
    [(bool, char)] (it.any(), it.any());
    for<T> [Box<T>] Box::new(it.any());
    for<T> [Option<T>] None, Some(it.any()), Some(it.any());
    for<T> [Vec<T>] it.few::<T, _>();
    for<T> [BTreeMap<i8, T>] Vec::<T>::generate(it).into_iter().map(|value| (it.any(), value)).collect();
    for<T> [BTreeMap<String, T>] Vec::<T>::generate(it).into_iter().map(|value| (it.any(), value)).collect();
    for<T> [BTreeMap<(bool, char), T>] [(it.any(), it.any())].into();
    for<T> [Newtype<T>] Newtype(it.any());
    for<T> [Named<T>] Named { first: it.any(), second: it.any() };
    for<T> [External<T>] Self::Unit, Self::Newtype(it.any()), Self::Tuple(it.any(), it.any()), Self::Nothing(),
        Self::Struct { field: it.any() };
    for<T> [Adjacent<T>] Self::Unit, Self::Newtype(it.any()), Self::Struct { field: it.any() };
    for<T> [Internal<T>] Self::Unit, Self::Newtype(it.any()), Self::Struct { field: it.any() };
    for<T> [Untagged<T>] Self::First(it.any()), Self::Number(it.any()), Self::Text(it.any()),
        Self::Struct { field: it.any() }, Self::Unit;
    for<T> [Last<T>] Self::Handle(it.any()), Self::List(it.any()), Self::Other(it.any()), Self::Other(it.any());
    for<T> [Flattened<T>] Flattened { own: it.any(), rest: it.any() };
    for<T> [Skipping<T>] Skipping { list: it.any() };
    [Leaf] Self::Marker(it.any()), Self::Wide(it.any()), Self::Signed(it.any()), Self::Narrow(it.any()),
        Self::Float(it.any()), Self::Letter(it.any()), Self::Text(it.any()), Self::Bytes(it.any()),
        Self::Address(it.any()), Self::Handle(it.any());
}

impl Generate for Any {
    fn generate(it: &mut Source) -> Self {
        it.budget = it.budget.saturating_sub(1);
        match it.random.below(if it.budget == 0 { 1 } else { 12 }) {
            0 => Self::Leaves(it.any()),
            1 => Self::Optional(it.any()),
            2 => Self::List(it.any()),
            3 => Self::Keyed(it.any()),
            4 => Self::Paired(it.any()),
            5 => Self::Newtype(it.any()),
            6 => Self::External(it.any()),
            7 => Self::Adjacent(it.any()),
            8 => Self::Internal(it.any()),
            9 => Self::Untagged(it.any()),
            10 => Self::Flattened(it.any()),
            _ => Self::Skipping(it.any()),
        }
    }
}

/// What [`count_kept`] needs of a type.
struct Subject {
    name: &'static str,
    schema: Schema,
    /// Spawns the value of a seed.
    spawn: fn(u64, &mut World),
    /// The value of a seed, with the handles of that world.
    expected: fn(u64, &World) -> String,
    found: fn(&World) -> Vec<String>,
}

fn subject<T: Generate>() -> Subject {
    Subject {
        name: type_name::<T>(),
        schema: Schema::new().component::<T>("value"),
        spawn: |seed, world| _ = world.spawn((Source::make::<T>(seed, world),)),
        expected: |seed, world| format!("{:?}", Source::make::<T>(seed, world)),
        found: |world| {
            world
                .read::<&T>()
                .iter()
                .map(|it| format!("{it:?}"))
                .collect()
        },
    }
}

/// Saves the values of some seeds, and returns how many are not refused.
fn count_kept(
    Subject {
        name,
        schema,
        spawn,
        expected,
        found,
    }: &Subject,
    seeds: u64,
) -> u64 {
    let world_of = |seeds: &[u64]| {
        let mut world = World::new();
        world.spawn_batch([(), ()]);
        seeds.iter().for_each(|&seed| spawn(seed, &mut world));
        world
    };
    let seeds = (0..seeds).map(|n| n.wrapping_mul(0x2545_F491_4F6C_DD1D));
    let (kept, refused): (Vec<_>, Vec<_>) = seeds.partition(|&seed| {
        Format::Postcard
            .try_save(schema, &world_of(&[seed]))
            .is_ok()
    });
    let world = world_of(&kept);
    for format in FORMATS {
        let loaded = format.load(schema, &format.save(schema, &world));
        let loaded = loaded.unwrap_or_else(|error| panic!("{name} in {format:?}: {error}"));
        assert_eq!(loaded.len(), world.len());
        for (found, &seed) in found(&loaded).into_iter().zip(&kept) {
            assert_eq!(found, expected(seed, &loaded), "{name} in {format:?}");
        }
    }
    // No value that was kept may vouch for one that is refused.
    for &seed in refused.iter().take(10) {
        let world = world_of(&[&kept[..], &[seed]].concat());
        assert!(Format::Postcard.try_save(schema, &world).is_err(), "{name}");
        if let Ok(save) = Format::Json.try_save(schema, &world) {
            let loaded = Format::Json.load(schema, &save).unwrap();
            assert_eq!(found(&loaded).pop(), Some(expected(seed, &loaded)));
        }
    }
    kept.len() as u64
}

/// The subjects of each wrapper around each type without parts.
macro_rules! wrapped {
    ($($wrapper:ident)*) => {
        [$(wrapped!($wrapper: (), Option<Marker>, Empty, u64, i128, f32, f64, char, String, CString, IpAddr, Entity)),*]
    };
    ($wrapper:ident: $($leaf:ty),*) => { [$(subject::<$wrapper<$leaf>>()),*] };
}

#[test]
fn types_that_say_what_they_expect_are_always_kept() {
    type ByInteger<T> = BTreeMap<i8, T>;
    type ByText<T> = BTreeMap<String, T>;
    for subject in wrapped!(Option Newtype External ByInteger ByText Skipping).as_flattened() {
        assert_eq!(count_kept(subject, 24), 24, "{}", subject.name);
    }
}

#[test]
fn tagged_and_flattened_types_are_kept_but_for_wide_integers() {
    for subject in wrapped!(Internal Flattened).as_flattened() {
        let is_all = count_kept(subject, 24) == 24;
        assert_eq!(is_all, !subject.name.contains("i128"), "{}", subject.name);
    }
}

#[test]
fn untagged_enums_are_kept_or_refused() {
    let subjects = wrapped!(Untagged Last);
    let kept = subjects.as_flattened().iter().map(|it| count_kept(it, 40));
    let kept: u64 = kept.sum();
    assert!((700..24 * 40).contains(&kept), "{kept}");
}

#[test]
fn values_of_random_types_are_kept_or_refused() {
    let kept = count_kept(&subject::<Any>(), 1000);
    assert!((900..1000).contains(&kept), "{kept}");
}

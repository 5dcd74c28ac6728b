//! No input gives an unsound world, a panic, or an allocation out of proportion.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::HashSet;
use std::panic::catch_unwind;

use ecs::LoadError;
use ecs::prelude::*;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{DeserializeSeed, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::fixture::{FORMAT_1, FORMAT_2, schema_2, world_2};
use crate::formats::{FORMATS, Format, Random};
use crate::sample::{self, Hunts, Name, Plan};

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

/// Adds up what each thread asks for.
struct Counting;

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that `body` asks for.
pub(crate) fn allocated(body: impl FnOnce()) -> usize {
    ALLOCATED.set(0);
    body();
    ALLOCATED.get()
}

/// Loads, and puts a world that comes of it through its paces.
fn try_load(format: Format, schema: &Schema, save: &[u8]) -> Result<(), LoadError> {
    ALLOCATED.set(0);
    let loaded = format.load(schema, save);
    assert!(ALLOCATED.get() < (64 << 10) + 300 * save.len());
    let mut world = loaded?;
    let all = Vec::from_iter(world.read::<Entity>());
    let indices = HashSet::<u32>::from_iter(all.iter().map(|&it| world.index_of(it).unwrap()));
    assert_eq!([all.len(), indices.len()], [world.len(); 2]);
    for (entity, name) in world.read::<(Entity, &Name)>() {
        assert!(std::ptr::eq(world.get::<Name>(entity).unwrap(), name));
    }
    world.propagate(|_: Option<&Next<u32>>, _: &Name| Next(0));
    for &entity in &all {
        assert!(world.sources::<Hunts>(entity).all(|it| world.contains(it)));
        let spawned = world.spawn((Plan::Rest,));
        assert!(!indices.contains(&world.index_of(spawned).unwrap()));
    }
    all.iter().for_each(|&entity| _ = world.despawn(entity));
    assert_eq!(world.len(), all.len());
    Ok(())
}

fn mutate(save: &mut Vec<u8>, random: &mut Random) {
    const LIKELY: &[u8] =
        b"0123456789-,[]{}\"\x00\x01\x7F\x80\x81\xC0\xC1\xC2\xC3\xC4\xC7\xCA\xD3\xFF";
    let (at, other) = (random.below(save.len()), random.below(save.len()));
    let byte = LIKELY[random.below(LIKELY.len())];
    match random.below(5) {
        0 => save[at] ^= 1 << random.below(8),
        1 => save[at] = byte,
        2 => save.insert(at, byte),
        3 => _ = save.remove(at),
        _ => {
            let copy = save[other..save.len().min(other + random.below(24))].to_vec();
            save.splice(at..at, copy);
        }
    }
}

#[test]
fn every_cut_is_an_error() {
    for (format, save) in [FORMAT_1, FORMAT_2].concat() {
        for len in 0..save.len() {
            let error = try_load(format, &schema_2(), &save[..len]).unwrap_err();
            assert!(error.to_string().contains("cut short"), "{len}: {error}");
        }
    }
}

#[test]
fn every_flipped_bit_of_a_binary_save_is_an_error() {
    let schema = schema_2();
    for (format, save) in [FORMAT_1[1], FORMAT_2[1]] {
        for bit in 0..8 * save.len() {
            let mut damaged = save.to_vec();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(format.load(&schema, &damaged).is_err(), "bit {bit}");
        }
    }
}

/// [`try_load`] fails if it allocates for a length that the save cannot hold.
#[test]
fn one_damaged_byte_in_any_format_is_an_error_or_a_sound_world() {
    let (schema, (world, _readers)) = (schema_2(), world_2());
    for format in FORMATS {
        let save = format.save(&schema, &world);
        // Each starts a length of four or eight bytes, or makes one huge.
        let bytes: &[u8] = match format {
            Format::Bincode => &[0xFC, 0xFD],
            Format::MessagePack | Format::MessagePackNamed => &[0xC6, 0xDB, 0xDD],
            Format::Cbor => &[0x5B, 0x7B, 0x9B],
            Format::Postcard | Format::BincodeFixed => &[0xFF],
            Format::Json | Format::JsonTree | Format::Ron => b"9",
        };
        for (at, &byte) in (0..save.len()).flat_map(|at| bytes.iter().map(move |it| (at, it))) {
            let mut damaged = save.clone();
            damaged[at] = byte;
            if try_load(format, &schema, &damaged).is_ok() && format.is_binary() {
                let loaded = format.load(&schema, &damaged).unwrap();
                assert!(
                    format.save(&schema, &loaded) == save,
                    "{format:?}: byte {at}"
                );
            }
        }
    }
}

#[test]
fn mutated_saves_load_soundly_or_not_at_all() {
    let (schema, mut random, mut loaded) = (schema_2(), Random(1), 0);
    for round in 0..6000 {
        let (format, save) = [FORMAT_1, FORMAT_2][round / 2 % 2][round % 2];
        let mut save = save.to_vec();
        (0..1 + random.below(3)).for_each(|_| mutate(&mut save, &mut random));
        loaded += usize::from(try_load(format, &schema, &save).is_ok());
    }
    assert!(loaded > 100, "only {loaded} got as far as a world");
}

/// Apart from the crate's, so that a change to that one shows.
fn checksum(bytes: &[u8], name: &str) -> [u8; 8] {
    let step = |sum: u64, word: u64| {
        (sum ^ word)
            .wrapping_mul(0x9E37_79B9_7F4A_7C15)
            .rotate_left(29)
    };
    let (words, rest) = bytes.split_at(bytes.len() / 64 * 64);
    let mut sums = [1, 2, 3, 4, 5, 6, 7, 8];
    for (n, word) in words.as_chunks().0.iter().enumerate() {
        sums[n % 8] = step(sums[n % 8], u64::from_le_bytes(*word));
    }
    let rest = rest.iter().chain(name.as_bytes()).map(|&it| it.into());
    (sums.into_iter().chain(rest).fold(bytes.len() as u64, step)).to_le_bytes()
}

fn sealed(values: &[u8], shapes: &[u8], name: &str) -> Vec<u8> {
    let mut piece = [values, shapes, &(values.len() as u64).to_le_bytes()].concat();
    piece.extend(checksum(&piece, name));
    piece
}

/// A binary save of one entity whose plan is those bytes, with a right checksum.
fn forged_plan(values: &[u8], shapes: &[u8]) -> Vec<u8> {
    let (none, indices) = (&[0_u8; 0][..], vec![vec![sealed(&[0], &[], "indices")]]);
    let table = vec![("plan", vec![sealed(values, shapes, "plan")])];
    let tally = checksum(&[], "plan");
    postcard::to_stdvec(&(1_u32, none, indices, none, none, vec![table], tally)).unwrap()
}

#[test]
fn mutated_values_with_a_right_checksum_load_soundly_or_not_at_all() {
    let shapes = b"\x01\x04Then\x01\x06Follow\x01\x04Rest\x01\x07Between\x02\x05first\x04rest";
    let values = b"\x80\x84\x81\x00\xC2\xC1\x02\x83\xC2\xD5\xFE\xD5\xFF\xC4\xC4";
    let (schema, mut random, mut loaded) = (sample::schema(), Random(2), 0);
    try_load(Format::Postcard, &schema, &forged_plan(values, shapes)).unwrap();
    for _ in 0..6000 {
        let mut parts = [values.to_vec(), shapes.to_vec()];
        for _ in 0..1 + random.below(3) {
            mutate(&mut parts[random.below(4) / 3], &mut random);
        }
        let save = forged_plan(&parts[0], &parts[1]);
        loaded += usize::from(try_load(Format::Postcard, &schema, &save).is_ok());
    }
    assert!(loaded > 10, "only {loaded} got as far as a world");
}

#[test]
fn endless_nesting_does_not_overflow_the_stack() {
    let values = [&b"\x80\x81"[..], &[0xC2; 100_000]].concat();
    let save = forged_plan(&values, b"\x01\x04Then\x01\x05other");
    let error = try_load(Format::Postcard, &sample::schema(), &save).unwrap_err();
    assert!(error.to_string().contains("256 deep"), "{error}");
}

#[test]
fn rows_that_are_announced_and_missing_reserve_little() {
    let schema = Schema::new().component::<[[u64; 32]; 32]>("large");
    let save = json!({
        "format": 1, "free": [], "indices": [Vec::from_iter(0..10_000)],
        "links": [], "resources": {}, "tables": [{ "large": [] }],
    });
    let error = try_load(Format::Json, &schema, save.to_string().as_bytes()).unwrap_err();
    assert!(error.to_string().contains("0 values in place of 10000"));
}

#[test]
fn each_fault_is_named() {
    let faults = [
        ("/format", json!(0), "no format 0"),
        ("/format", json!("one"), "expected u32"),
        (
            "/free/0",
            json!(4_000_000_000_u32),
            "index 4000000000 is out of range",
        ),
        ("/free/0", json!(1), "index 1 is out of range or repeated"),
        (
            "/indices/0/0",
            json!(5),
            "index 5 is out of range or repeated",
        ),
        ("/indices/0/0", json!(99), "index 99"),
        (
            "/links/0/hunts/0",
            json!([1, 0]),
            "an entity that is not in the save",
        ),
        ("/links/0/hunts/0", json!([0, 0]), "two targets"),
        (
            "/links/1/child_of",
            json!([[0, 2], [2, 3], [3, 0], [5, 3]]),
            "cycle",
        ),
        ("/links/1/child_of", json!([[0, 0]]), "cycle"),
        ("/links/1", json!({ "hunts": [] }), "there twice"),
        ("/resources/settings/player", json!("#4"), "names entity 4"),
        (
            "/tables/1/position",
            json!([]),
            "in \"position\": there are 0 values",
        ),
        ("/tables", json!([{}]), "a list of indices has no table"),
    ];
    for (path, value, cause) in faults {
        let mut save: Value = serde_json::from_slice(FORMAT_1[0].1).unwrap();
        *save.pointer_mut(path).unwrap() = value;
        let error = sample::schema().load(save).unwrap_err();
        let is_named = matches!(&error, LoadError::Damaged(text) if text.contains(cause));
        assert!(is_named, "{path}: {error}");
    }
}

#[test]
fn each_fault_of_format_2_is_named() {
    let faults = [
        (
            "/sections/readers:tagged/0/at",
            json!(3),
            "unread events are missing",
        ),
        (
            "/sections/owners:stunned/0",
            json!(4),
            "an owner is not in the save",
        ),
        ("/sections/owners:stunned/0", json!(0), "or is repeated"),
        (
            "/sections/sparse:stunned",
            json!([1]),
            "not as many values as owners",
        ),
        (
            "/sections/changes/0/components/position/runs",
            json!([]),
            "a value has no stamps",
        ),
        (
            "/sections/changes/0/components/position/runs/0/0",
            json!(u32::MAX),
            "more stamps than values",
        ),
        (
            "/sections/changes/0/propagations/0/stale",
            json!([u32::MAX]),
            "a propagation names an entity",
        ),
        (
            "/resources/awkward/0",
            json!({ "$some": 1, "x": 2 }),
            "not alone",
        ),
        (
            "/resources/awkward/1",
            json!({ "$map": 1 }),
            "`$map` holds something else",
        ),
        (
            "/resources/awkward/2/0",
            json!({ "$number": "many" }),
            "`$number` holds",
        ),
        (
            "/resources/awkward",
            json!({ "$piece": "abc" }),
            "`$piece` holds",
        ),
        (
            "/resources/awkward",
            json!({ "$piece": "00".repeat(20) }),
            "checksum",
        ),
    ];
    for (path, value, cause) in faults {
        let mut save: Value = serde_json::from_slice(FORMAT_2[0].1).unwrap();
        *save.pointer_mut(path).unwrap() = value;
        let error = schema_2().load(save).unwrap_err();
        assert!(error.to_string().contains(cause), "{path}: {error}");
    }
}

#[test]
fn a_newer_format_is_named_whatever_follows() {
    for (format, save) in [
        (Format::Json, &br#"{"format":3,"new":"#[..]),
        (Format::Postcard, &[3]),
    ] {
        let error = format.load(&Schema::new(), save).unwrap_err();
        assert_eq!(error, LoadError::NewerFormat(3));
    }
}

#[test]
fn a_type_that_swallows_errors_cannot_make_a_list_endless() {
    thread_local!(static MADE: Cell<u32> = const { Cell::new(0) });
    #[derive(Serialize)]
    struct Lenient(Option<u8>);
    impl<'de> Deserialize<'de> for Lenient {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            assert!(MADE.replace(MADE.get() + 1) < 100, "the list has no end");
            Ok(Self(u8::deserialize(from).ok()))
        }
    }
    let schema = Schema::new().component::<Vec<Lenient>>("plan");
    try_load(
        Format::Postcard,
        &schema,
        &forged_plan(b"\xC2\xC8\xC4", &[]),
    )
    .unwrap();
    try_load(Format::Postcard, &schema, &forged_plan(b"\xC2\xC8", &[])).unwrap_err();
}

#[test]
fn a_format_that_takes_an_error_for_the_end_of_a_list_hides_nothing() {
    struct Lax(std::vec::IntoIter<Value>);
    impl<'de> SeqAccess<'de> for Lax {
        type Error = serde_json::Error;

        fn next_element_seed<S: DeserializeSeed<'de>>(
            &mut self,
            seed: S,
        ) -> Result<Option<S::Value>, Self::Error> {
            Ok(self.0.next().and_then(|value| match value {
                Value::Array(list) => seed.deserialize(lax(list)).ok(),
                _ => seed.deserialize(value).ok(),
            }))
        }
    }
    fn lax(list: Vec<Value>) -> SeqAccessDeserializer<Lax> {
        SeqAccessDeserializer::new(Lax(list.into_iter()))
    }
    let save = json!([1, [], [[0]], [{ "hunts": [[0, 0]] }], {}, [{}]]);
    let loaded = Schema::new().load(lax(serde_json::from_value(save).unwrap()));
    assert_eq!(loaded.unwrap_err(), LoadError::UnknownName("hunts".into()));
}

#[test]
fn a_load_that_fails_drops_every_value_even_if_all_drops_panic() {
    thread_local!(static DROPPED: Cell<u32> = const { Cell::new(0) });
    #[derive(Serialize, Deserialize)]
    struct Bomb(u8);
    impl Drop for Bomb {
        fn drop(&mut self) {
            DROPPED.set(DROPPED.get() + 1);
            panic!("in Drop");
        }
    }
    // It fails while reading, while placing the entities, and while linking them.
    let faults = [
        ("/tables/1/bomb", json!([3, 4, "five"])),
        ("/indices/0/0", json!(9)),
        ("/links", json!([{ "child_of": [[0, 0]] }])),
    ];
    for (path, value) in faults {
        let mut save = json!({
            "format": 1, "free": [], "indices": [[0, 1], [2, 3]], "links": [],
            "resources": { "bomb": 0 }, "tables": [{ "bomb": [1, 2] }, { "bomb": [3, 4] }],
        });
        *save.pointer_mut(path).unwrap() = value;
        let schema = (sample::schema().component::<Bomb>("bomb")).resource::<Bomb>("bomb");
        assert!(catch_unwind(|| schema.load(save)).is_err());
        assert_eq!(DROPPED.take(), 5, "{path}");
    }
}

#[test]
fn a_type_that_passes_an_error_on_in_its_debug_form_keeps_the_cause() {
    #[derive(Serialize)]
    struct Wrapper(u8);
    impl<'de> Deserialize<'de> for Wrapper {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            let read = u8::deserialize(from).map(Self);
            read.map_err(|error| serde::de::Error::custom(format_args!("{error:?}")))
        }
    }
    let save = json!({
        "format": 1, "free": [], "indices": [], "links": [],
        "resources": { "wrapper": 300 }, "tables": [],
    });
    let loaded = Schema::new().resource::<Wrapper>("wrapper").load(save);
    let text = loaded.unwrap_err().to_string();
    assert!(text.contains("300"), "{text}");
}

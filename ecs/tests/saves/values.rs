//! A value comes back equal, or is refused when it is saved.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt::Debug;
use std::net::IpAddr;

use ecs::prelude::*;
use serde::de::DeserializeOwned;
use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};

use crate::formats::{FORMATS, Format, Loaded};

fn world_of<T: Component + Serialize + DeserializeOwned>(values: Vec<T>) -> (Schema, World) {
    let mut world = World::new();
    world.spawn_batch(values.into_iter().map(|it| (it,)));
    (Schema::new().component::<T>("value"), world)
}

#[track_caller]
fn assert_kept<T>(values: Vec<T>)
where
    T: Component + Serialize + DeserializeOwned + PartialEq + Debug,
{
    let (schema, world) = world_of(values);
    for format in FORMATS {
        let loaded = format.reload(&schema, &world);
        let all = |world| Vec::from_iter(World::read::<&T>(world));
        assert_eq!(all(&loaded), all(&world), "{format:?}");
    }
}

#[test]
fn integers_of_every_size() {
    let edges = || (0..128).flat_map(|bit| [1_u128 << bit, (1 << bit) - 1, !0 << bit, !(1 << bit)]);
    let all = |n: u128| {
        let unsigned = (n as u8, n as u16, n as u32, n as u64, n);
        [(unsigned, (n as i8, n as i16, n as i32, n as i64, n as i128))]
    };
    assert_kept(edges().map(all).collect());
}

#[test]
fn tuple_structs() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Label(u8, String);
    assert_kept(vec![Label(1, "one".into()), Label(0, String::new())]);
}

#[test]
fn types_with_a_form_for_each_kind_of_format() {
    assert_kept(vec![IpAddr::from([192, 0, 2, 1])]);
    assert_kept(vec![CString::new("bytes").unwrap()]);
    assert_kept(vec![None, Some(None), Some(Some(()))]);
}

#[test]
fn attributes_that_binary_formats_cannot_follow_by_themselves() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(i32),
        Pair { a: u8, b: Option<Tagged> },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Empty,
        Full { level: Result<f32, char> },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Sparse {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        first: Option<Untagged>,
        #[serde(default, skip_serializing_if = "Vec::is_empty", alias = "old")]
        second: Vec<Flat>,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Flat {
        tagged: Tagged,
        #[serde(flatten)]
        rest: BTreeMap<String, u8>,
    }
    let value = |n: u8| Sparse {
        first: match n % 3 {
            0 => None,
            1 => Some(Untagged::Number(-i32::from(n))),
            _ => Some(Untagged::Pair {
                a: n,
                b: Some(Tagged::Full { level: Ok(0.1) }),
            }),
        },
        second: Vec::from_iter(n.is_multiple_of(2).then(|| Flat {
            tagged: Tagged::Empty,
            rest: [(n.to_string(), n)].into(),
        })),
    };
    assert_kept((0..12).map(value).collect());
}

#[test]
fn more_shapes_than_fit_in_a_tag() {
    macro_rules! sparse {
        ($($field:ident $bit:literal)*) => {
            #[derive(Debug, PartialEq, Serialize, Deserialize)]
            struct Sparse {
                $(#[serde(default, skip_serializing_if = "Option::is_none")] $field: Option<u32>,)*
            }
            let value = |n: u32| Sparse { $($field: (n >> $bit & 1 == 1).then_some(n),)* };
            let values = (0..512).map(|n| Ok::<_, ()>(value(n))).chain([Err(())]);
            assert_kept(values.collect());
        };
    }
    sparse!(a 0 b 1 c 2 d 3 e 4 f 5 g 6 h 7 i 8);
}

#[test]
fn zero_sized_over_aligned_and_large_components() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[repr(align(512))]
    struct Aligned(String);
    let (schema, world) = world_of((0..9).map(|n| Aligned(n.to_string())).collect());
    let mut loaded = Format::Postcard.reload(&schema, &world);
    loaded.spawn((Aligned("more".into()),));
    let is_aligned = |it: &Aligned| std::ptr::from_ref(it).is_aligned();
    assert!(loaded.read::<&Aligned>().iter().all(is_aligned));
    assert_kept(vec![[0_u64; 0]; 9000]);
    assert_kept(vec![[[7_u64; 32]; 32]; 3]);
}

#[test]
fn floats_keep_their_bits() {
    // The last has shortest digits that round to its neighbour by way of an `f64`.
    let narrow = [
        f32::INFINITY,
        -f32::NAN,
        -0.0,
        1e-45,
        f32::MAX,
        0.1,
        -7.038_531e-26,
    ];
    let wide = (1..500).map(|n| f64::from(n).sqrt() / 7.0);
    let wide = wide.chain([
        f64::NEG_INFINITY,
        f64::from_bits(!0),
        -0.0,
        5e-324,
        f64::MAX,
    ]);
    let (schema, world) = world_of(vec![Vec::from_iter(narrow.into_iter().cycle().zip(wide))]);
    let bits = |world: &World| {
        let bits = |it: &(f32, f64)| (it.0.to_bits(), it.1.to_bits());
        Vec::from_iter(world.read::<&Vec<(f32, f64)>>().iter().flatten().map(bits))
    };
    for format in FORMATS {
        assert_eq!(
            bits(&format.reload(&schema, &world)),
            bits(&world),
            "{format:?}"
        );
    }
}

#[test]
fn ordinary_values_are_in_json_as_serde_json_writes_them() {
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Order {
        Go { to: IpAddr, speed: Option<f32> },
    }
    let order = Order::Go {
        to: [192, 0, 2, 1].into(),
        speed: Some(0.1),
    };
    let keys = BTreeMap::from([(-1, Ok::<_, ()>('x')), (2, Err(()))]);
    let value = [(order, keys, CString::new("a").unwrap(), Some(Some(5_u128)))];
    let expected = serde_json::to_string(&[&value]).unwrap();
    let (schema, world) = world_of(vec![value]);
    let save = String::from_utf8(Format::Json.save(&schema, &world)).unwrap();
    assert!(save.contains(&expected), "{save}");
}

/// The last value is refused wherever it stands among the others, which are kept.
#[track_caller]
fn assert_last_refused<T>(mut values: Vec<T>, cause: &str)
where
    T: Component + Serialize + DeserializeOwned + PartialEq + Debug + Clone,
{
    let refused = values.pop().unwrap();
    for place in [0, 1, 5000] {
        let before = values.iter().cycle().take(place);
        let (schema, world) = world_of(before.chain([&refused]).cloned().collect());
        assert!(Format::Postcard.try_save(&schema, &world).is_err());
        for format in [Format::Json, Format::Cbor] {
            let error = format.try_save(&schema, &world).unwrap_err();
            let parts = [std::any::type_name::<T>(), cause, "Change the type"];
            assert!(parts.iter().all(|it| error.contains(it)), "{error}");
        }
    }
    assert_kept(values);
}

#[test]
fn a_variant_that_another_shadows_is_refused() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Size {
        Small(u8),
        Large(u32),
        Huge(u32),
    }
    let cause = "it would load as another value";
    assert_last_refused(
        vec![Size::Small(1), Size::Large(256), Size::Huge(256)],
        cause,
    );
    assert_last_refused(
        vec![None, Some(Size::Large(256)), Some(Size::Large(1))],
        cause,
    );
    assert_last_refused(vec![vec![], vec![Size::Large(1)]], cause);
    assert_last_refused(vec![Ok(1_u8), Err(Size::Large(1))], cause);
    let pairs = vec![[(Some(1_u8), None)], [(None, Some(Size::Large(1)))]];
    assert_last_refused(pairs, cause);
}

#[test]
fn a_value_that_its_own_check_turns_down_is_refused() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(try_from = "u8")]
    struct Percent(u8);

    impl TryFrom<u8> for Percent {
        type Error = &'static str;

        fn try_from(number: u8) -> Result<Self, Self::Error> {
            (number <= 100)
                .then_some(Self(number))
                .ok_or("over a hundred")
        }
    }
    let values = [1, 100, 101].map(|it| Some((true, Percent(it))));
    assert_last_refused(values.to_vec(), "over a hundred");
}

#[test]
fn a_field_that_is_skipped_and_would_not_come_back_is_refused() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Bag {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        items: Vec<u8>,
        #[serde(skip_serializing_if = "Option::is_none", default = "five")]
        limit: Option<u8>,
    }
    fn five() -> Option<u8> {
        Some(5)
    }
    let bag = |items: &[u8], limit| Bag {
        items: items.into(),
        limit,
    };
    assert_last_refused(
        vec![bag(&[1], Some(1)), bag(&[], Some(1))],
        "missing field `items`",
    );
    assert_last_refused(vec![bag(&[1], Some(1)), bag(&[1], None)], "another value");
}

#[test]
fn a_wide_integer_that_serde_cannot_buffer_is_refused() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Dice {
        #[serde(flatten)]
        seeds: BTreeMap<String, u128>,
    }
    let dice = [[].into(), [("a".into(), 5)].into()].map(|seeds| Dice { seeds });
    assert_last_refused(dice.into(), "u128");
}

#[test]
fn a_world_loads_inside_a_tagged_or_flattened_file() {
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "version")]
    enum File<W> {
        Field {
            world: W,
        },
        Merged(W),
        Flattened {
            #[serde(flatten)]
            world: W,
        },
    }
    type Value = (BTreeMap<u8, u128>, IpAddr, Entity);
    let value = |world: &World| -> Value {
        (
            [(1, u128::MAX)].into(),
            [192, 0, 2, 1].into(),
            world.entity_at(0).unwrap(),
        )
    };
    let (mut world, schema) = (World::new(), Schema::new().resource::<Value>("value"));
    world.spawn(());
    world.add_resource(value(&world));
    let saving = &schema.saving(&world);
    for file in [
        File::Field { world: saving },
        File::Merged(saving),
        File::Flattened { world: saving },
    ] {
        for format in [
            Format::Json,
            Format::Ron,
            Format::MessagePackNamed,
            Format::Cbor,
        ] {
            let loaded = format
                .load_as(&schema, &format.write(&file).unwrap())
                .unwrap();
            let (File::Field { world } | File::Merged(world) | File::Flattened { world }) = loaded;
            let Loaded(world) = world;
            assert_eq!(world.resource(), Some(&value(&world)));
        }
    }
}

#[test]
fn a_value_that_is_too_deep_to_load_is_not_saved() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Nest {
        End,
        New(Box<Nest>),
        Pair(u8, Option<Box<Nest>>),
    }
    let wraps: [(fn(_) -> _, _); 2] = [(Nest::New, 256), (|it| Nest::Pair(0, Some(it)), 85)];
    for (wrap, deepest) in wraps {
        let nest = |depth| (0..depth).fold(Nest::End, |it, _| wrap(it.into()));
        assert_kept((0..=deepest).map(nest).collect());
        let (schema, world) = world_of(vec![nest(deepest + 1)]);
        for format in FORMATS {
            assert!(format.try_save(&schema, &world).is_err());
        }
    }
}

#[test]
fn an_error_of_the_writer_stays_one() {
    let (schema, world) = world_of(vec![vec![1_u8; 100]]);
    let error = serde_json::to_writer(&mut [0; 150][..], &schema.saving(&world)).unwrap_err();
    assert!(error.is_io(), "{error}");
}

#[test]
fn a_value_that_swallows_an_error_is_not_saved_in_part() {
    #[derive(Deserialize)]
    struct Careless(#[expect(dead_code, reason = "it is never loaded")] [Vec<Entity>; 1]);
    impl Serialize for Careless {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut list = serializer.serialize_seq(Some(1))?;
            // It fails after the list has been opened.
            let cell = RefCell::new(0);
            let _borrowed = cell.borrow_mut();
            _ = list.serialize_element(&[&cell]);
            list.end()
        }
    }
    let (schema, world) = world_of(vec![Careless([Vec::new()])]);
    for format in FORMATS {
        assert!(format.try_save(&schema, &world).is_err());
    }
}

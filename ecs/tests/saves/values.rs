//! Whatever serde can derive comes back equal.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt::Debug;
use std::net::IpAddr;

use ecs::prelude::*;
use serde::de::DeserializeOwned;
use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};

use crate::formats::Format;

fn world_of<T: Component + Serialize + DeserializeOwned>(values: Vec<T>) -> (Schema, World) {
    let mut world = World::new();
    world.spawn_batch(values.into_iter().map(|it| (it,)));
    (Schema::new().component::<T>("value"), world)
}

#[track_caller]
fn assert_kept_by<T>(formats: &[Format], values: Vec<T>)
where
    T: Component + Serialize + DeserializeOwned + PartialEq + Debug,
{
    let (schema, world) = world_of(values);
    for format in formats {
        let loaded = format.reload(&schema, &world);
        let all = |world| Vec::from_iter(World::read::<&T>(world));
        assert_eq!(all(&loaded), all(&world), "{format:?}");
    }
}

const BOTH: &[Format] = &[Format::Json, Format::Postcard];

#[test]
fn integers_of_every_size() {
    let edges = || (0..128).flat_map(|bit| [1_u128 << bit, (1 << bit) - 1, !0 << bit, !(1 << bit)]);
    let all = |n: u128| {
        let unsigned = (n as u8, n as u16, n as u32, n as u64, n);
        (unsigned, (n as i8, n as i16, n as i32, n as i64, n as i128))
    };
    assert_kept_by(BOTH, edges().map(all).collect());
}

#[test]
fn tuple_structs() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Label(u8, String);
    assert_kept_by(BOTH, vec![Label(1, "one".into()), Label(0, String::new())]);
}

#[test]
fn types_with_a_form_for_each_kind_of_format() {
    assert_kept_by(BOTH, vec![IpAddr::from([192, 0, 2, 1])]);
    assert_kept_by(BOTH, vec![CString::new("bytes").unwrap()]);
    assert_kept_by(&[Format::Postcard], vec![None, Some(None), Some(Some(()))]);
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
    assert_kept_by(BOTH, (0..12).map(value).collect());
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
            assert_kept_by(BOTH, values.collect());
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
    assert_kept_by(BOTH, vec![[0_u64; 0]; 9000]);
    assert_kept_by(BOTH, vec![[[7_u64; 32]; 32]; 3]);
}

#[test]
fn numbers_that_json_cannot_hold_are_refused_when_saving() {
    for number in [f64::INFINITY, f64::NEG_INFINITY, f64::NAN] {
        let worlds = [
            world_of(vec![number as f32]),
            world_of(vec![number]),
            world_of(vec![Some([(1, number)])]),
        ];
        for (schema, world) in worlds {
            let error = Format::Json.try_save(&schema, &world).unwrap_err();
            let cause = format!("JSON cannot hold the number {number}");
            assert!(error.contains(&cause), "{error}");
        }
    }
    let (schema, world) = world_of(vec![f32::INFINITY, f32::NAN, -0.0]);
    let bits = |world: &World| Vec::from_iter(world.read::<&f32>().iter().map(|it| it.to_bits()));
    assert_eq!(
        bits(&Format::Postcard.reload(&schema, &world)),
        bits(&world)
    );
}

#[test]
fn a_value_that_is_too_deep_to_load_is_not_saved() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Nest {
        End,
        New(Box<Nest>),
        Pair(u8, Option<Box<Nest>>),
    }
    let mut saved = [0, 0];
    for depth in 0..300 {
        let wraps: [fn(_) -> _; 2] = [Nest::New, |it| Nest::Pair(0, Some(it))];
        for (wrap, saved) in wraps.into_iter().zip(&mut saved) {
            let (schema, world) =
                world_of(vec![(0..depth).fold(Nest::End, |it, _| wrap(it.into()))]);
            if let Ok(save) = Format::Postcard.try_save(&schema, &world) {
                Format::Postcard.load(&schema, &save).unwrap();
                *saved = depth;
            }
        }
    }
    assert_eq!(saved, [256, 85]);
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
    struct Careless;
    impl Serialize for Careless {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut list = serializer.serialize_seq(Some(1))?;
            _ = list.serialize_element(&f32::NAN);
            list.end()
        }
    }
    let (schema, world) = world_of(vec![Careless]);
    let error = Format::Json.try_save(&schema, &world).unwrap_err();
    assert!(error.contains("called out of turn"), "{error}");
}

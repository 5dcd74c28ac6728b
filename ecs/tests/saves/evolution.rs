//! A game that has changed still loads its old saves, and types that a schema lacks are named.

use ecs::LoadError;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::formats::{FORMATS, Format};
use crate::sample::{self, Boss, Grudges, Hunts, Name, Plan, Position, Settings};

#[test]
fn fields_and_variants_may_be_added_removed_and_reordered() {
    #[derive(Serialize, Deserialize)]
    enum OldKind {
        Foot,
        Horse(u8),
    }
    #[derive(Serialize, Deserialize)]
    struct Old {
        health: u16,
        gone: Vec<(OldKind, Entity)>,
        speed: f32,
        kind: OldKind,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Kind {
        Ship,
        Horse(u8),
        Foot,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct New {
        kind: Kind,
        #[serde(default)]
        mana: u32,
        #[serde(alias = "speed")]
        pace: Option<f64>,
        health: i64,
    }
    let old = || Old {
        health: 300,
        gone: vec![(OldKind::Foot, Entity::PLACEHOLDER)],
        speed: 0.5,
        kind: OldKind::Horse(2),
    };
    let new = New {
        kind: Kind::Horse(2),
        mana: 0,
        pace: Some(0.5),
        health: 300,
    };
    let mut world = World::new();
    world.spawn((old(),));
    world.add_resource(old());
    let before = (Schema::new().component::<Old>("unit")).resource::<Old>("unit");
    let after = (sample::schema().component::<New>("unit")).resource::<New>("unit");
    for format in FORMATS {
        let save = format.save(&before, &world);
        let loaded = format.load(&after, &save).unwrap();
        assert!(loaded.read::<&New>().iter().eq([&new]));
        assert_eq!(loaded.resource(), Some(&new));

        let unfit = (Schema::new().component::<Position>("unit")).resource::<Old>("unit");
        let error = format.load(&unfit, &save).unwrap_err().to_string();
        assert!(error.contains("in \"unit\": missing field `x`"), "{error}");
    }
}

#[test]
fn a_marker_with_braces_may_gain_a_field() {
    #[derive(Serialize, Deserialize)]
    struct Old {}
    #[derive(Serialize, Deserialize)]
    struct New {
        level: Option<u8>,
    }
    let mut world = World::new();
    world.spawn((Old {},));
    for format in FORMATS {
        let save = format.save(&Schema::new().component::<Old>("boss"), &world);
        let loaded = (format.load(&Schema::new().component::<New>("boss"), &save)).unwrap();
        assert!(loaded.read::<&New>().iter().map(|it| it.level).eq([None]));
    }
}

/// The sample's schema, less the type of that name.
fn without(name: &str) -> Schema {
    type Add = fn(Schema, &str) -> Schema;
    let all: [(&str, Add); 9] = [
        ("position", Schema::component::<Position>),
        ("next", Schema::component::<Next<u32>>),
        ("name", Schema::component::<Name>),
        ("boss", Schema::component::<Boss>),
        ("plan", Schema::component::<Plan>),
        ("grudges", Schema::component::<Grudges>),
        ("settings", Schema::resource::<Settings>),
        ("child_of", Schema::relation::<ChildOf>),
        ("hunts", Schema::relation::<Hunts>),
    ];
    let rest = all.into_iter().filter(|it| it.0 != name);
    rest.fold(Schema::new(), |schema, (name, add)| add(schema, name))
}

#[test]
fn an_unknown_name_is_an_error_unless_it_is_skipped() {
    for format in FORMATS {
        let save = format.save(&sample::schema(), &sample::world());
        for name in ["position", "plan", "settings", "hunts"] {
            let error = format.load(&without(name), &save).unwrap_err();
            assert_eq!(error, LoadError::UnknownName(name.into()));
            let world = format.load(&without(name).skip(name), &save).unwrap();
            assert_eq!(world.len(), 5);
            assert_eq!(world.read::<&Position>().is_empty(), name == "position");
            assert_eq!(world.resource::<Settings>().is_none(), name == "settings");
            assert_eq!(world.read::<&Grudges>().len(), 1);
        }
    }
}

#[test]
fn a_type_in_use_must_be_listed_or_left_out() {
    let world = sample::world();
    let error = without("plan").check(&world).unwrap_err();
    let call = format!("`Schema::component::<{}>`", std::any::type_name::<Plan>());
    assert!(error.to_string().contains(&call), "{error}");
    let error = Format::Json
        .try_save(&without("hunts"), &world)
        .unwrap_err();
    assert!(error.contains("Hunts"), "{error}");
    for format in FORMATS {
        assert!(format.try_save(&without("plan"), &world).is_err());
        let loaded = format.reload(&without("hunts").leave_out::<Hunts>(), &world);
        assert_eq!(loaded.target::<Hunts>(loaded.entity_at(0).unwrap()), None);
    }
}

#[test]
fn a_type_that_is_no_longer_in_use_needs_no_name() {
    let mut world = World::new();
    let entity = world.spawn((Boss,));
    world.link::<Hunts>(entity, entity).unwrap();
    world.unlink::<Hunts>(entity);
    world.remove::<Boss>(entity);
    for format in FORMATS {
        assert_eq!(format.reload(&Schema::new(), &world).len(), 1);
        let save = format.save(&sample::schema(), &world);
        assert_eq!(format.load(&Schema::new(), &save).unwrap().len(), 1);
    }
}

#[test]
fn tables_that_differ_only_in_what_is_left_out_or_skipped_become_one() {
    let mut world = World::new();
    world.spawn_batch((0..5000).map(|n| (n.to_string(), Boss)));
    world.spawn(("between".to_string(), 1_u8));
    world.spawn_batch((5000..9000).map(|n| (n.to_string(),)));
    let schema = (Schema::new().component::<String>("text")).component::<u8>("byte");
    for format in FORMATS {
        let left_out = format.reload(&schema.clone().leave_out::<Boss>(), &world);
        let save = format.save(&schema.clone().component::<Boss>("boss"), &world);
        let skipped = format.load(&schema.clone().skip("boss"), &save).unwrap();
        for loaded in [left_out, skipped] {
            let expected = (0..9000).map(|n| n.to_string()).chain(["between".into()]);
            assert!(loaded.read::<&String>().iter().cloned().eq(expected));
            for (entity, text) in loaded.read::<(Entity, &String)>() {
                let old = world.entity_at(loaded.index_of(entity).unwrap()).unwrap();
                assert_eq!([world.get(old), loaded.get(entity)], [Some(text); 2]);
            }
        }
    }
}

#[test]
#[should_panic(expected = "two types in the schema are named \"boss\"")]
fn a_name_is_for_one_type() {
    _ = sample::schema().component::<u8>("boss");
}

#[test]
#[should_panic(expected = "Boss` is in the schema twice")]
fn a_type_has_one_name() {
    _ = sample::schema().component::<Boss>("chief");
}

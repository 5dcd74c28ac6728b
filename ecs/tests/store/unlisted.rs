//! Whatever a list does not name makes a snapshot or a save fail.

use ecs::prelude::*;

/// Uses `u8` as a resource, `u16` as an event and `u32` in a `Local`.
fn world() -> World {
    let mut world = World::new();
    world.add_resource(1_u8);
    world.send(1_u16);
    Schedule::new()
        .add_system(|_: Local<u32>| ())
        .run(&mut world);
    world
}

#[test]
fn each_type_is_named_with_the_call_that_it_needs() {
    // Listed, but for another role.
    let rollback = Rollback::new()
        .component::<u8>()
        .resource::<u16>()
        .resource::<u32>();
    let schema = Schema::new()
        .component::<u8>("a")
        .resource::<u16>("b")
        .resource::<u32>("c");
    let world = world();
    let errors = [
        rollback.take(&world).unwrap_err(),
        schema.check(&world).unwrap_err(),
    ];
    for (error, list) in errors.iter().zip(["Rollback", "Schema"]) {
        for call in ["resource::<u8>", "event::<u16>", "leave_out::<u32>"] {
            assert!(
                error.to_string().contains(&format!("{list}::{call}")),
                "{error}"
            );
        }
    }
    assert!(postcard::to_stdvec(&schema.saving(&world)).is_err());
}

#[test]
fn what_is_left_out_keeps_its_value_unless_it_is_listed() {
    let each = Rollback::new()
        .leave_out::<u8>()
        .leave_out::<u16>()
        .leave_out::<u32>();
    for rollback in [each, Rollback::new().leave_out_unlisted()] {
        for (rollback, expected) in [(rollback.clone(), 2), (rollback.resource::<u8>(), 1)] {
            let mut world = world();
            let snapshot = rollback.take(&world).unwrap();
            world.add_resource(2_u8);
            world.restore(&snapshot).unwrap();
            assert_eq!(world.resource::<u8>(), Some(&expected));
        }
    }
    let each = Schema::new()
        .leave_out::<u8>()
        .leave_out::<u16>()
        .leave_out::<u32>();
    for schema in [each, Schema::new().leave_out_unlisted()] {
        let save = postcard::to_stdvec(&schema.saving(&world())).unwrap();
        assert_eq!(
            schema
                .load(&mut postcard::Deserializer::from_bytes(&save))
                .unwrap()
                .resource::<u8>(),
            None
        );
    }
}

#[test]
fn a_component_is_never_left_out_in_passing() {
    let mut world = World::new();
    world.spawn((1_u8,));
    let rollback = Rollback::new().leave_out::<u8>().leave_out_unlisted();
    assert!(rollback.take(&world).is_err());
    assert!(Schema::new().leave_out_unlisted().check(&world).is_err());
}

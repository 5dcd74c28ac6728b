//! A stale or foreign handle is refused, and a live entity's address never changes.

use ecs::{Commands, DisjointError, Entity, NoSuchEntity, Schedule, View, World};

use crate::support::tag;

#[track_caller]
fn assert_refused(world: &mut World, handle: Entity) {
    let len = world.len();
    assert!(!world.contains(handle));
    assert!(world.entity(handle).is_none());
    assert_eq!(world.get::<u32>(handle), None);
    assert_eq!(world.get_mut::<u32>(handle), None);
    assert_eq!(world.read::<Option<&u32>>().get(handle), None);
    assert_eq!(world.query::<&mut u32>().get_mut(handle), None);
    assert_eq!(
        world.get_disjoint_mut::<u32, 1>([handle]),
        Err(DisjointError::NoSuchEntity(handle))
    );
    assert_eq!(world.add(handle, 1_u32), Err(NoSuchEntity));
    assert_eq!(world.add_bundle(handle, ()), Err(NoSuchEntity));
    assert_eq!(world.remove::<u32>(handle), None);
    assert_eq!(world.remove_bundle::<()>(handle), None);
    assert_eq!(world.despawn(handle), Err(NoSuchEntity));

    let mut commands = Commands::new();
    commands.add(handle, true);
    commands.remove::<u32>(handle);
    commands.despawn(handle);
    assert_eq!(commands.apply(world), 3);
    assert_eq!(world.len(), len);
}

#[test]
fn after_despawn_and_any_number_of_reuses() {
    let mut world = World::new();
    let stale = world.spawn((0_u32,));
    world.despawn(stale).unwrap();
    assert_refused(&mut world, stale);
    for _ in 0..70_000 {
        let heir = world.spawn((1_u32,));
        assert_eq!(heir.address(), stale.address());
        assert!(!world.contains(stale));
        world.despawn(heir).unwrap();
    }
    world.spawn((1_u32,));
    assert_refused(&mut world, stale);
}

#[test]
fn after_clear_and_shrink() {
    let mut world = World::new();
    let stale = world.spawn_batch((0..600_u32).map(|n| (n,))).to_vec();
    world.clear();
    world.shrink_to_fit();
    world.spawn_batch((0..300_u32).map(|n| (n,)));
    stale
        .into_iter()
        .for_each(|handle| assert_refused(&mut world, handle));
}

#[test]
fn in_another_world() {
    let (mut home, mut other) = (World::new(), World::new());
    let handle = home.spawn((1_u32,));
    other.spawn((2_u32,));
    assert_refused(&mut other, handle);
    assert_eq!(home.get::<u32>(handle), Some(&1));
}

#[test]
fn after_its_world_was_dropped() {
    // The allocator tends to give each new world the memory of the last.
    let mut stale = World::new().spawn((0_u32,));
    for _ in 0..20 {
        let mut world = World::new();
        let next = world.spawn((1_u32,));
        assert_refused(&mut world, stale);
        stale = next;
    }
}

#[test]
fn an_address_survives_growth_and_moves() {
    let mut world = World::new();
    let entity = world.spawn((7_u32,));
    world.spawn_batch((0..5000_u32).map(|n| (n, true)));
    tag(&mut world, entity, 31);
    world.shrink_to_fit();
    let world = Box::new(world);
    let (found, _) = world.read::<(Entity, &u32)>().iter().last().unwrap();
    assert_eq!(found.address(), entity.address());
    assert_eq!(world.get::<u32>(entity), Some(&7));
}

#[test]
fn disjoint_access_names_the_entity_at_fault() {
    let mut world = World::new();
    let (a, b) = (world.spawn((1_u32,)), world.spawn(()));
    assert_eq!(
        world.get_disjoint_mut::<u32, 2>([a, a]),
        Err(DisjointError::Repeated(a))
    );
    assert_eq!(
        world.get_disjoint_mut::<u32, 2>([a, b]),
        Err(DisjointError::NoMatch(b))
    );
}

const _: () = {
    const fn shared<T: Send + Sync>() {}
    const fn sent<T: Send>() {}
    shared::<(Entity, World, Commands, View<&u32>, View<&mut u32>)>();
    sent::<Schedule>();
    assert!(size_of::<Option<Entity>>() <= 16);
};

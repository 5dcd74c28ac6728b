//! `propagate_changed` gives what `propagate` would, and touches only what it must.

use ecs::prelude::*;

use crate::support::{Random, on_threads};

fn step(above: Option<&u64>, &own: &u32) -> u64 {
    above
        .map_or(0, |it| it.wrapping_mul(31))
        .wrapping_add(own.into())
}

fn expected(world: &World, entity: Entity) -> Option<u64> {
    world.get::<u64>(entity)?;
    let above = world
        .target::<ChildOf>(entity)
        .and_then(|it| expected(world, it));
    Some(step(above.as_ref(), world.get(entity)?))
}

#[test]
fn random_changes_and_restores_end_as_a_whole_propagation_does() {
    let rollback = Rollback::new().component::<u32>().component::<u64>();
    for seed in 0..30 {
        let (mut world, mut random) = (World::new(), Random(seed));
        let mut snapshot = rollback.take(&world).unwrap();
        for value in 0..400_u32 {
            let [entity, other] = [(); 2].map(|()| {
                world
                    .entity_at(random.below(40) as u32)
                    .unwrap_or(Entity::PLACEHOLDER)
            });
            match random.below(24) {
                0..5 => _ = world.spawn((value, 0_u64)),
                5..11 => _ = world.link::<ChildOf>(entity, other),
                11 => _ = world.unlink::<ChildOf>(entity),
                12 => _ = world.despawn(entity),
                13 => _ = world.remove::<u32>(entity),
                14 => _ = world.remove::<u64>(entity),
                15 | 16 => _ = world.add(entity, value),
                17 => _ = world.add(entity, 0_u64),
                18 => rollback.retake(&world, &mut snapshot).unwrap(),
                19 if value % 4 == 0 => world.restore(&snapshot).unwrap(),
                _ => {
                    world.propagate_changed(step);
                    for (entity, _, &out) in world.read::<(Entity, &u32, &u64)>() {
                        assert_eq!(
                            Some(out),
                            expected(&world, entity),
                            "seed {seed}, step {value}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn only_the_subtree_of_a_change_counts_as_changed() {
    let (mut world, mut watcher) = (World::new(), SystemState::<Changed<u64>>::new());
    // A full tree of four levels, with ten children each.
    let nodes = world
        .spawn_batch((0..1111).map(|_| (1_u32, 0_u64)))
        .to_vec();
    (1..nodes.len()).for_each(|it| {
        world
            .link::<ChildOf>(nodes[it], nodes[(it - 1) / 10])
            .unwrap()
    });
    let mut changed = |world: &mut World| {
        on_threads(2, || world.propagate_changed(step));
        assert!(
            nodes
                .iter()
                .all(|&it| world.get(it).copied() == expected(world, it))
        );
        watcher.run(world, |mut it| it.iter().count())
    };
    assert_eq!([changed(&mut world), changed(&mut world)], [1111, 0]);
    for place in [1, 11, 111, 1110] {
        *world.get_mut::<u32>(nodes[place]).unwrap() += 1;
    }
    assert_eq!(changed(&mut world), 111 + 1);
    world.link::<ChildOf>(nodes[20], nodes[1110]).unwrap();
    assert_eq!(changed(&mut world), 11);
    world.unlink::<ChildOf>(nodes[500]);
    assert_eq!(changed(&mut world), 1);
}

#[test]
fn many_changes_below_a_long_chain_take_linear_time() {
    let mut world = World::new();
    let nodes = world
        .spawn_batch((0..100_000).map(|_| (0_u32, 0_u64)))
        .to_vec();
    let (chain, leaves) = nodes.split_at(50_000);
    chain
        .windows(2)
        .for_each(|it| world.link::<ChildOf>(it[1], it[0]).unwrap());
    leaves
        .iter()
        .for_each(|&it| world.link::<ChildOf>(it, chain[49_999]).unwrap());
    world.propagate_changed(step);
    leaves
        .iter()
        .for_each(|&it| *world.get_mut::<u32>(it).unwrap() = 1);
    world.propagate_changed(step);
    assert_eq!(world.read::<&u64>().iter().sum::<u64>(), 50_000);
}

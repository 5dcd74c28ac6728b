//! What a world once held leaves no trace in its snapshots, and changes no result.

use std::collections::HashSet;

use ecs::prelude::*;

use crate::support::Random;

/// Spawns `count` linked entities, and despawns all but `left` in a random order.
pub(crate) fn burst(world: &mut World, count: usize, left: usize, random: &mut Random) {
    struct Follows;
    impl Relation for Follows {
        const CASCADES: bool = false;
    }
    let mut entities = world.spawn_batch((0..count).map(|n| (n,))).to_vec();
    (entities.iter()).for_each(|&it| world.link::<Follows>(it, it).unwrap());
    while entities.len() > left {
        let entity = entities.swap_remove(random.below(entities.len()));
        world.despawn(entity).unwrap();
    }
}

/// The indices of the living after some more bursts.
fn play(world: &mut World, seed: u64) -> Vec<u32> {
    let mut random = Random(seed);
    for _ in 0..3 {
        burst(
            world,
            50 + random.below(1500),
            random.below(50),
            &mut random,
        );
    }
    let all = world.read::<Entity>().into_iter();
    all.map(|it| world.index_of(it).unwrap()).collect()
}

#[test]
fn spawns_get_the_same_indices_after_a_restore() {
    let rollback = Rollback::new().component::<usize>();
    for seed in 0..20 {
        let [mut host, mut client] = [(); 2].map(|()| World::new());
        assert_eq!(play(&mut host, seed), play(&mut client, seed));
        let snapshot = rollback.take(&client).unwrap();
        play(&mut client, seed + 100);
        client.restore(&snapshot).unwrap();
        let indices = play(&mut host, seed + 200);
        assert_eq!(HashSet::<&u32>::from_iter(&indices).len(), host.len());
        assert_eq!(play(&mut client, seed + 200), indices);
    }
}

#[test]
fn a_restore_takes_back_the_records_of_pending_spawns() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let snapshot = Rollback::new().take(&world).unwrap();
    let mut issued = HashSet::new();
    for _ in 0..300 {
        for applies in [true, false] {
            (0..100).for_each(|_| assert!(issued.insert(world.spawner().spawn(&mut commands, ()))));
            if applies {
                commands.apply(&mut world);
            }
        }
        world.restore(&snapshot).unwrap();
    }
    let records = HashSet::<usize>::from_iter(issued.iter().map(|it| it.address()));
    assert!(records.len() <= 2048, "{}", records.len());
}

//! Links never dangle, nothing recurses, and values pass down the hierarchy.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use ecs::LinkError;
use ecs::prelude::*;

use crate::support::{meet, on_threads, panic_message};

fn add_up(parent: Option<&u64>, own: &u32) -> u64 {
    parent.unwrap_or(&0) + u64::from(*own)
}

/// Quadratic time would take hours, so the watchdog stands in for a count of steps.
fn on_a_small_stack(body: impl FnOnce() + Send + 'static) {
    let (done, wait) = mpsc::channel();
    let thread = thread::Builder::new().stack_size(256 << 10);
    thread
        .spawn(move || {
            body();
            done.send(())
        })
        .unwrap();
    wait.recv_timeout(Duration::from_secs(600)).unwrap();
}

fn chain(len: usize, links: impl Iterator<Item = usize> + Send + 'static) {
    on_a_small_stack(move || {
        let mut world = World::new();
        let e = world.spawn_batch((0..len).map(|_| (1_u32, 0_u64))).to_vec();
        links.for_each(|n| world.link::<ChildOf>(e[n], e[n - 1]).unwrap());
        assert_eq!(
            world.link::<ChildOf>(e[0], e[len - 1]),
            Err(LinkError::Cycle)
        );
        world.propagate(add_up);
        assert_eq!(world.get::<u64>(e[len - 1]), Some(&(len as u64)));
        world.despawn(e[0]).unwrap();
        assert!(world.is_empty());
    });
}

#[test]
fn a_chain_of_a_million_builds_propagates_and_despawns() {
    chain(1_000_000, 1..1_000_000);
}

#[test]
fn a_long_chain_builds_from_its_leaf_or_from_pairs() {
    const LEN: usize = 200_000;
    chain(LEN, (1..LEN).rev());
    chain(LEN, (1..LEN).step_by(2).chain((2..LEN).step_by(2)));
}

#[test]
fn a_refused_link_names_its_cause_and_keeps_the_old_one() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let [a, b, dead] = [(); 3].map(|()| world.spawn(()));
    world.despawn(dead).unwrap();
    world.link::<ChildOf>(a, b).unwrap();
    assert_eq!(
        world.link::<ChildOf>(a, dead),
        Err(LinkError::NoSuchEntity(dead))
    );
    assert_eq!(
        world.link::<ChildOf>(dead, a),
        Err(LinkError::NoSuchEntity(dead))
    );
    assert_eq!(world.link::<ChildOf>(a, a), Err(LinkError::Cycle));
    commands.link::<ChildOf>(b, a);
    commands.unlink::<ChildOf>(dead);
    commands.unlink::<ChildOf>(b);
    assert_eq!(commands.apply(&mut world), 2);
    assert_eq!(world.target::<ChildOf>(a), Some(b));
}

#[test]
fn a_cycle_through_two_relations_that_cascade_ends() {
    struct OwnedBy;
    impl Relation for OwnedBy {
        const CASCADES: bool = true;
    }
    let mut world = World::new();
    let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    world.link::<ChildOf>(b, a).unwrap();
    world.link::<OwnedBy>(a, b).unwrap();
    world.link::<ChildOf>(c, a).unwrap();
    world.link::<OwnedBy>(c, a).unwrap();
    world.despawn(a).unwrap();
    assert!(world.is_empty());
}

#[test]
fn the_children_of_one_root_are_shared_out_and_a_panic_leaves_no_trace() {
    let mut world = World::new();
    let e = world.spawn_batch((0..100_u32).map(|n| (n, 0_u64))).to_vec();
    e[..99]
        .iter()
        .for_each(|&it| world.link::<ChildOf>(it, e[99]).unwrap());
    panic_message(|| world.propagate(|_: Option<&u64>, _: &u32| panic!("step")));
    let arrived = AtomicUsize::new(0);
    on_threads(2, || {
        world.propagate(|parent, own| {
            parent.inspect(|_| meet(&arrived));
            add_up(parent, own)
        });
    });
    assert!(
        world
            .read::<&u64>()
            .iter()
            .copied()
            .eq((99..198).chain([99]))
    );
}

/// Few roots are found by their index, and many by a loop over the rows.
#[test]
fn every_root_is_set_once_and_counts_as_changed_however_many_there_are() {
    for one_in in [1, 3, 7, 50, 1000] {
        let mut world = World::new();
        let e = world.spawn_batch((0..700).map(|_| (1_u32, 0_u64))).to_vec();
        for n in (0..e.len()).filter(|n| n % one_in != 0) {
            world.link::<ChildOf>(e[n], e[n - 1]).unwrap();
        }
        // Above all linked indices: a dead one, a root, and two that lack a type.
        let [dead, late] = [(); 2].map(|()| world.spawn((1_u32, 0_u64)));
        let [_, bare] = [world.spawn((1_u32,)), world.spawn((9_u64,))];
        world.despawn(dead).unwrap();
        let mut changed = SystemState::<Changed<u64>>::new();
        changed.run(&mut world, |_| {});

        let steps = AtomicUsize::new(0);
        on_threads(3, || {
            world.propagate(|parent, own| {
                steps.fetch_add(1, Ordering::Relaxed);
                add_up(parent, own)
            });
        });
        let depths = (0..e.len()).map(|n| (n % one_in) as u64 + 1);
        assert!(
            e.iter()
                .map(|&it| *world.get::<u64>(it).unwrap())
                .eq(depths)
        );
        assert_eq!(
            [late, bare].map(|it| world.get::<u64>(it)),
            [Some(&1), Some(&9)]
        );
        assert_eq!(steps.into_inner(), 701);
        assert_eq!(changed.run(&mut world, |mut it| it.iter().count()), 701);
    }
}

#[test]
fn a_few_roots_that_were_spawned_together_are_shared_out() {
    let mut world = World::new();
    let e = world.spawn_batch((0..64).map(|_| (1_u32, 0_u64))).to_vec();
    (8..64).for_each(|n| world.link::<ChildOf>(e[n], e[n % 8]).unwrap());
    let arrived = AtomicUsize::new(0);
    on_threads(2, || {
        world.propagate(|parent, own| {
            if parent.is_none() {
                meet(&arrived);
            }
            add_up(parent, own)
        });
    });
    assert_eq!(world.read::<&u64>().iter().sum::<u64>(), 8 + 2 * 56);
}

#[test]
fn a_cascade_removes_children_before_their_parents() {
    let (mut world, order) = (
        World::new(),
        std::sync::Arc::new(std::sync::Mutex::new(String::new())),
    );
    let seen = order.clone();
    world.on_remove::<char>(move |_, name, _| seen.lock().unwrap().push(*name));
    let [tank, turret, gun, sight, radio] =
        ['T', 'u', 'g', 's', 'r'].map(|name| world.spawn((name,)));
    for (child, parent) in [
        (turret, tank),
        (radio, tank),
        (gun, turret),
        (sight, turret),
    ] {
        world.link::<ChildOf>(child, parent).unwrap();
    }
    world.despawn(tank).unwrap();
    assert_eq!(*order.lock().unwrap(), "gsurT");
}

//! `Added`, `Changed` and `Removed` miss nothing, and are exact where that is promised.

use ecs::prelude::*;

use crate::support::{Tag, on_threads, panic_message};

struct Watcher(SystemState<Changed<'static, usize>>);

impl Watcher {
    /// Watches a world of `count` numbers, which it has seen.
    fn of(count: usize) -> (Self, World, Vec<Entity>) {
        let (mut watcher, mut world) = (Self(SystemState::new()), World::new());
        let entities = world.spawn_batch((0..count).map(|n| (n,))).to_vec();
        assert_eq!(watcher.changed(&mut world).len(), count);
        (watcher, world, entities)
    }

    fn changed(&mut self, world: &mut World) -> Vec<usize> {
        let mut found: Vec<_> = self
            .0
            .run(world, |mut it| it.iter().map(|it| *it.1).collect());
        found.sort_unstable();
        found
    }
}

#[test]
fn single_writes_are_exact() {
    let (mut watcher, mut world, e) = Watcher::of(1000);
    _ = world.get_mut::<usize>(e[1]);
    _ = world.get_disjoint_mut::<usize, 2>([e[63], e[64]]);
    _ = world.query::<Option<&mut usize>>().get_mut(e[100]);
    _ = world.query::<Mut<usize>>().get_mut(e[101]).map(|n| *n);
    *world.query::<Mut<usize>>().get_mut(e[102]).unwrap() += 0;
    world.add(e[500], 500_usize).unwrap();
    world.add_bundle(e[501], (501_usize, true)).unwrap();
    on_threads(3, || {
        let mut view = world.query::<Mut<usize>>();
        view.par_iter()
            .filter(|n| **n == 999)
            .for_each(|mut n| *n += 0);
    });
    assert_eq!(
        watcher.changed(&mut world),
        [1, 63, 64, 100, 102, 500, 501, 999]
    );
    assert_eq!(watcher.changed(&mut world), []);
}

fn write_and_flip(world: &mut World) {
    _ = world.query::<&mut Next<usize>>().iter();
    world.flip::<usize>();
}

#[test]
fn every_kind_of_loop_counts_for_what_it_could_reach() {
    type Reach<'a> = (&'a mut usize, With<Next<usize>>);
    let loops: [fn(&mut World); 10] = [
        |world| _ = world.query::<Reach>().iter().next(),
        |world| world.query::<Reach>().chunks().for_each(drop),
        |world| world.query::<Reach>().par_for_each(0, drop),
        |world| world.query::<Reach>().par_chunks(0, |_, _| {}),
        |world| world.query::<Reach>().par_iter().for_each(drop),
        |world| _ = world.query::<Reach>().par_reduce(0, drop, |(), ()| ()),
        |world| {
            world
                .query::<Reach>()
                .par_record(0, &mut Commands::new(), |_, _| {})
        },
        |world| {
            world
                .query::<(Mut<usize>, &Next<usize>)>()
                .par_chunks(1, |_, _| {})
        },
        |world| world.propagate(|_, next: &Next<usize>| next.0),
        write_and_flip,
    ];
    let (mut watcher, mut world, e) = Watcher::of(10);
    for n in [2, 5] {
        world.add(e[n], Next(n)).unwrap();
    }
    for (number, write) in loops.into_iter().enumerate() {
        _ = world.query::<Reach>().len();
        assert_eq!(watcher.changed(&mut world), []);
        write(&mut world);
        assert_eq!(watcher.changed(&mut world), [2, 5], "loop {number}");
    }
    let mut next = SystemState::<Changed<Next<usize>>>::new();
    next.run(&mut world, |_| {});
    write_and_flip(&mut world);
    assert_eq!(next.run(&mut world, |mut it| it.iter().count()), 2);
}

#[test]
fn a_row_keeps_its_history_when_it_moves_and_inherits_none() {
    let (mut watcher, mut world, e) = Watcher::of(6);
    (0..3).for_each(|n| _ = world.add(e[n], Tag::<0>));
    _ = world.query::<(&mut usize, With<Tag<0>>)>().iter();
    world.add(e[3], Tag::<0>).unwrap();
    world.remove::<Tag<0>>(e[0]);
    world.shrink_to_fit();
    assert_eq!(watcher.changed(&mut world), [0, 1, 2]);
}

#[test]
fn a_system_sees_the_writes_since_its_own_last_run() {
    fn count(mut changed: Changed<u8>, mut counts: ResMut<Vec<usize>>) {
        counts.push(changed.iter().count());
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let entity = world.spawn_batch([(0_u8,); 3])[1];
    world.add_resource(Vec::<usize>::new());
    let write = move |mut view: View<&mut u8>| *view.get_mut(entity).unwrap() += 1;
    // The condition sees the write of its own system, but then that stops at 2.
    let is_small = |mut changed: Changed<u8>| changed.iter().any(|it| *it.1 < 2);
    schedule
        .add_system(count)
        .add_system(write.run_if(is_small))
        .add_system(count);
    on_threads(2, || (0..4).for_each(|_| _ = schedule.run(&mut world)));
    assert_eq!(
        world.resource::<Vec<usize>>().unwrap(),
        &[3, 3, 1, 1, 1, 0, 0, 0]
    );
}

#[test]
fn a_reader_that_panics_is_shown_the_changes_again() {
    let (mut watcher, mut world, e) = Watcher::of(3);
    _ = world.get_mut::<usize>(e[1]);
    panic_message(|| watcher.0.run(&mut world, |_| panic!("no")));
    assert_eq!(watcher.changed(&mut world), [1]);
}

#[test]
fn removals_start_with_the_first_run_and_name_each_entity_once() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let e = world.spawn_batch([(0_u8,); 5]).to_vec();
    world.add_resource(Vec::<Entity>::new());
    let note = |mut gone: Removed<u8>, mut all: ResMut<Vec<Entity>>| all.extend(gone.iter());
    schedule.add_system(note.run_if(|on: Option<Res<bool>>| on.is_some()));
    schedule.run(&mut world);
    world.despawn(e[0]).unwrap();
    world.add_resource(true);
    schedule.run(&mut world);

    for _ in 0..3 {
        world.remove::<u8>(e[1]);
        world.add(e[1], 1_u8).unwrap();
    }
    world.add(e[3], 1_u8).unwrap();
    world.despawn(e[2]).unwrap();
    let heir = world.spawn((0_u8,));
    world.despawn(heir).unwrap();
    schedule.run(&mut world);
    assert_eq!(
        world.resource::<Vec<Entity>>().unwrap(),
        &[e[1], e[2], heir]
    );
}

#[test]
fn scattered_writes_are_found_in_a_large_table() {
    let (mut watcher, mut world, e) = Watcher::of(10_000);
    let writes: [fn(&mut World, Entity); 3] = [
        |world, entity| _ = world.get_mut::<usize>(entity),
        |world, entity| *world.query::<Mut<usize>>().get_mut(entity).unwrap() += 0,
        |world, entity| {
            let all = world.query::<(Entity, Mut<usize>)>().into_iter();
            all.filter(|it| it.0 == entity)
                .for_each(|mut it| *it.1 += 0);
        },
    ];
    for write in writes {
        let places = [0, 15, 16, 511, 512, 2200, 7000, 9999];
        places.iter().for_each(|&place| write(&mut world, e[place]));
        assert_eq!(watcher.changed(&mut world), places);
    }
    _ = world.get_mut::<usize>(e[9999]);
    world.despawn(e[4500]).unwrap();
    assert_eq!(watcher.changed(&mut world), [9999]);
}

//! Churn keeps memory flat, a warm frame allocates nothing, and bookkeeping is small.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::VecDeque;

use ecs::prelude::*;

use crate::support::{Tag, on_threads, scattered, tag, tags};

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
}

/// Counts for each thread, so that tests do not disturb each other.
struct Counting;

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.set(CALLS.get() + 1);
        BYTES.set(BYTES.get() + layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations(body: impl FnOnce()) -> usize {
    let before = CALLS.get();
    body();
    CALLS.get() - before
}

#[test]
fn steady_churn_allocates_nothing() {
    let mut world = World::new();
    let mut queue: VecDeque<Entity> = (0..320).map(|_| world.spawn((0_u32,))).collect();
    let mut churn = || {
        for choice in 0..3200 {
            world.despawn(queue.pop_front().unwrap()).unwrap();
            let entity = world.spawn((0_u32,));
            tag(&mut world, entity, choice);
            world.remove::<Tag<1>>(entity);
            queue.push_back(entity);
        }
    };
    assert!(allocations(&mut churn) > 0);
    assert_eq!(allocations(churn), 0);
}

#[test]
fn a_warm_frame_allocates_nothing() {
    fn count(view: View<&usize>, mut total: ResMut<usize>) {
        *total += view.len();
    }
    fn expire(view: View<(Entity, &char)>, commands: &mut Commands) {
        view.into_iter()
            .for_each(|(entity, _)| commands.despawn(entity));
    }

    let mut world = scattered(500);
    world.spawn((0_usize, Next(0_usize)));
    world.add_resource(0_usize);
    let mut schedule = Schedule::new();
    schedule
        .add_system(count)
        .add_system(expire)
        .add_exclusive(World::flip::<usize>);
    let mut frame = || {
        // Its table fills and empties in every frame.
        let visitor = world.spawn((0_usize, 'v'));
        assert!(world.entities_with::<usize>().contains(&visitor));
        world
            .query::<(&mut usize, Without<char>)>()
            .iter()
            .for_each(|(n, ())| *n += 1);
        world
            .query::<&mut usize>()
            .par_chunks(16, |_, numbers| numbers[0] += 1);
        let (all, mut own) = world.split::<(&usize, &mut Next<usize>)>();
        own.par_for_each(20, |next| next.0 = *all.get(visitor).unwrap());
        assert_eq!(
            world.read::<&usize>().par_reduce(0, |_| 1, |a, b| a + b),
            Some(502)
        );
        schedule.run(&mut world);
    };
    on_threads(1, || {
        assert!(allocations(&mut frame) > 0);
        assert_eq!(allocations(|| (0..20).for_each(|_| frame())), 0);
    });
}

#[test]
fn reserved_spawns_allocate_nothing() {
    let mut world = World::new();
    world.reserve::<(u32, u8)>(1000);
    assert_eq!(
        allocations(|| (0..1000_u32).for_each(|n| _ = world.spawn((n, 0_u8)))),
        0
    );
}

#[test]
fn bookkeeping_is_within_48_bytes_and_columns_are_returned() {
    const COUNT: isize = 20_000;
    const VALUE: isize = 100;
    let before = BYTES.get();
    let per_entity = || (BYTES.get() - before) / COUNT;

    let mut world = World::new();
    (0..COUNT).for_each(|_| _ = world.spawn(([0_u8; VALUE as usize],)));
    world.shrink_to_fit();
    assert!(
        (VALUE..=VALUE + 48).contains(&per_entity()),
        "{} bytes",
        per_entity()
    );

    world.clear();
    world.shrink_to_fit();
    assert!(per_entity() <= 32, "{} bytes", per_entity());

    drop(world);
    assert_eq!(BYTES.get(), before);
}

#[test]
fn a_dead_record_takes_16_bytes() {
    const COUNT: isize = 50 << 10;
    let before = BYTES.get();
    let mut world = World::new();
    (0..COUNT).for_each(|_| _ = world.spawn((0_u8,)));
    world.clear();
    world.shrink_to_fit();
    assert_eq!((BYTES.get() - before) / COUNT, 16);
}

#[test]
fn reserving_ever_more_allocates_only_what_is_new() {
    let mut world = World::new();
    let calls = allocations(|| (0..100_000).for_each(|count| world.reserve::<(u8,)>(count)));
    assert!(calls < 200, "{calls}");
}

#[test]
fn warm_commands_of_every_kind_allocate_nothing() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    world.spawn_batch((0..10_000_u32).map(|n| (n,)));
    world.on_add::<char>(|entity, _, commands| commands.add(entity, 0_u8));
    let mut frame = |grain| {
        let (mut all, spawner) = world.split::<((Entity, &u32), Spawner)>();
        all.par_record(grain, &mut commands, |(entity, &n), commands| {
            commands.add(entity, true);
            commands.remove::<bool>(entity);
            if n % 100 == 0 {
                let child = spawner.spawn(commands, ('c',));
                commands.link::<ChildOf>(child, entity);
                commands.unlink::<ChildOf>(child);
                commands.defer(move |world| assert!(world.contains(child)));
                commands.despawn(child);
            }
        });
        assert_eq!(commands.apply(&mut world), 0);
    };
    on_threads(1, || {
        for grain in [0, 1] {
            assert!(allocations(|| (0..2).for_each(|_| frame(grain))) > 0);
            assert_eq!(allocations(|| (0..3).for_each(|_| frame(grain))), 0);
        }
    });
}

#[test]
fn the_memory_of_a_burst_is_given_back() {
    fn burst(count: Res<usize>, commands: &mut Commands, mut events: EventWriter<u64>) {
        let despawn = |_, commands: &mut Commands| commands.despawn(Entity::PLACEHOLDER);
        commands.par_record(|chunk, to| chunk.for_each(|n| despawn(n, to)), 0..*count);
        events.extend(0..*count as u64);
    }
    on_threads(1, || {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        schedule.add_system(burst);
        let mut bytes_after = |count: usize, frames| {
            world.add_resource(count);
            (0..frames).for_each(|_| _ = schedule.run(&mut world));
            BYTES.get()
        };
        let quiet = bytes_after(5, 5);
        assert!(bytes_after(200_000, 1) > quiet + (8 << 20));
        assert!(bytes_after(5, 4) < quiet + 4096);
        assert!(bytes_after(5000, 1) > quiet + (100 << 10));
        assert!(bytes_after(5, 40) < quiet + 4096);
    });
}

#[test]
fn a_warm_frame_of_events_changes_and_links_allocates_nothing() {
    fn react(mut changed: Changed<u32>, mut gone: Removed<u32>, mut to: EventWriter<Entity>) {
        to.extend(changed.iter().map(|it| it.0).chain(gone.iter()));
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let root = world.spawn((0_u32, 0_u64));
    schedule
        .add_system(react)
        .add_system(|mut events: EventReader<Entity>| assert!(events.read().count() > 0));
    let mut frame = || {
        let child = world.spawn((1_u32, 0_u64, true));
        world.link::<ChildOf>(child, root).unwrap();
        world.propagate(|_, &n: &u32| u64::from(n));
        _ = world.split::<((&mut u32, &bool), (&u32, Without<bool>))>();
        schedule.run(&mut world);
        world.despawn(child).unwrap();
    };
    on_threads(1, || {
        assert!(allocations(|| (0..3).for_each(|_| frame())) > 0);
        assert_eq!(allocations(|| (0..100).for_each(|_| frame())), 0);
    });
}

#[test]
fn conflicting_systems_take_memory_in_proportion_to_their_number() {
    let bytes_per_system = |count: isize| {
        let before = BYTES.get();
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        for _ in 0..count / 3 {
            schedule.add_system(|_: View<&mut u8>| {});
            schedule
                .add_system(|_: View<&u8>| {})
                .add_system(|_: View<&u8>| {});
        }
        schedule.run(&mut world);
        (BYTES.get() - before) / count
    };
    let bytes = on_threads(1, || bytes_per_system(6000));
    assert!(bytes < 1000, "{bytes}");
}

#[test]
fn a_warm_retake_or_restore_of_plain_data_allocates_nothing() {
    fn play(
        all: View<(Entity, &usize)>,
        (spawner, mut hits): (Spawner, EventWriter<u8>),
        commands: &mut Commands,
    ) {
        for (entity, &n) in all.into_iter().step_by(50) {
            commands.despawn(entity);
            let child = spawner.spawn(commands, (n, 'c'));
            let parent = spawner.spawn(commands, (true,));
            commands.link::<ChildOf>(child, parent);
            hits.send(n as u8);
        }
    }
    let (mut world, mut schedule) = (scattered(2000), Schedule::new());
    world.add_resource(0_u64);
    schedule.add_system(|_: Changed<usize>, _: Removed<usize>| {});
    schedule.add_system(|mut hits: EventReader<u8>| _ = hits.read().count());
    schedule.add_system(play);
    let rollback = (tags().component::<usize>().component::<char>()).component::<bool>();
    let rollback = rollback.resource::<u64>().event::<u8>();
    // The first is from before two of the tables were made.
    let (first, mut second) = (rollback.take(&world).unwrap(), Snapshot::default());
    let mut round = || {
        schedule.run(&mut world);
        let taking = allocations(|| rollback.retake(&world, &mut second).unwrap());
        schedule.run(&mut world);
        let order = [&second, &first, &second, &first];
        taking + allocations(|| order.iter().for_each(|it| world.restore(it).unwrap()))
    };
    on_threads(1, || {
        assert!(round() + round() > 0);
        assert_eq!([(); 30].map(|()| round()), [0; 30]);
    });
}

#[test]
fn a_snapshot_holds_nothing_of_a_burst_that_is_over() {
    let bytes_after = |count| {
        let mut world = World::new();
        crate::bursts::burst(&mut world, count, 100, &mut crate::support::Random(1));
        let before = BYTES.get();
        let _snapshot = Rollback::new().component::<usize>().take(&world).unwrap();
        BYTES.get() - before
    };
    assert!(bytes_after(100_000) < 2 * bytes_after(100));
}

#[test]
fn a_warm_frame_with_states_observers_and_sparse_components_allocates_nothing() {
    fn play(
        all: View<(Entity, &usize)>,
        (mut state, mut marks): (ResMut<State<bool>>, SparseMut<u8>),
        spawner: Spawner,
        commands: &mut Commands,
    ) {
        let next = !state.get();
        state.set(next);
        commands.add_resource(0_u64);
        for (entity, _) in all.into_iter().step_by(50) {
            _ = marks.remove(entity).ok_or_else(|| marks.insert(entity, 0));
            let child = spawner.spawn_child(commands, entity, (1_u32, 0_u64));
            commands.trigger(child, 'x');
        }
    }
    let (mut world, mut frame, mut hook) = (scattered(2000), Schedule::new(), Schedule::new());
    world.add_resource(State::new(true));
    world.observe(|on: On<char>, commands: &mut Commands| commands.add(on.entity(), 'x'));
    world.observe(|_: On<Unlinking<ChildOf>>, commands: &mut Commands| commands.send(0_u16));
    hook.add_system(|mut events: EventReader<u16>| _ = events.read().count());
    frame
        .add_schedule_in(true, hook)
        .on_exit(true, Schedule::new())
        .add_system(play);
    frame.add_exclusive(|world| world.propagate_changed(|_, &it: &u32| u64::from(it)));
    frame.add_system(|mut old: Added<char, ()>, commands: &mut Commands| {
        old.iter().for_each(|it| commands.despawn(it.0))
    });
    on_threads(1, || {
        assert!(allocations(|| (0..10).for_each(|_| _ = frame.run(&mut world))) > 0);
        assert_eq!(
            allocations(|| (0..50).for_each(|_| _ = frame.run(&mut world))),
            0
        );
    });
}

//! Churn keeps memory flat, a warm frame allocates nothing, and bookkeeping is small.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::VecDeque;

use ecs::{Commands, Entity, Next, ResMut, Schedule, View, Without, World};

use crate::support::{Tag, on_threads, scattered, tag};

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

//! Small tools that several tests share.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use ecs::{Entity, Rollback, World};
use scheduler::Pool;

/// The message of the panic that `body` must end in.
#[track_caller]
pub(crate) fn panic_message<R>(body: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(|| drop(body()))).expect_err("expected a panic");
    let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
    literal
        .or_else(|| payload.downcast_ref().cloned())
        .expect("a panic with a message")
}

pub(crate) fn on_threads<R>(threads: usize, body: impl FnOnce() -> R) -> R {
    Pool::new(threads).unwrap().install(body)
}

/// Returns once two threads have called it, and panics if the second never comes.
pub(crate) fn meet(arrived: &AtomicUsize) {
    let deadline = Instant::now() + Duration::from_secs(30);
    arrived.fetch_add(1, Ordering::SeqCst);
    while arrived.load(Ordering::SeqCst) < 2 {
        assert!(Instant::now() < deadline, "no second thread came");
        thread::sleep(Duration::from_micros(100));
    }
}

/// What has happened so far, as a resource.
#[derive(Clone, Default)]
pub(crate) struct Trace(pub(crate) Vec<String>);

impl Trace {
    pub(crate) fn world() -> World {
        let mut world = World::new();
        world.add_resource(Self::default());
        world
    }

    pub(crate) fn note(&mut self, what: impl ToString) {
        self.0.push(what.to_string());
    }

    /// All notes since the last call, with spaces between them.
    pub(crate) fn take(world: &mut World) -> String {
        world.add_resource(Self::default()).unwrap().0.join(" ")
    }
}

#[derive(Clone)]
pub(crate) struct Tag<const N: usize>;

/// Lists every type that [`tag`] adds.
pub(crate) fn tags() -> Rollback {
    let rollback = Rollback::new().component::<Tag<0>>().component::<Tag<1>>();
    (rollback.component::<Tag<2>>().component::<Tag<3>>()).component::<Tag<4>>()
}

/// Moves `entity` to one of 32 tables, chosen by the low bits of `choice`.
pub(crate) fn tag(world: &mut World, entity: Entity, choice: usize) {
    fn add_bit<const N: usize>(world: &mut World, entity: Entity, choice: usize) {
        if choice >> N & 1 == 1 {
            world.add(entity, Tag::<N>).unwrap();
        }
    }
    for add in [
        add_bit::<0>,
        add_bit::<1>,
        add_bit::<2>,
        add_bit::<3>,
        add_bit::<4>,
    ] {
        add(world, entity, choice);
    }
}

/// A world of `count` entities, each with its number as a `usize`, over up to 32 tables.
pub(crate) fn scattered(count: usize) -> World {
    let mut world = World::new();
    for number in 0..count {
        let entity = world.spawn((number,));
        tag(&mut world, entity, number * number / 7);
    }
    world
}

/// A linear congruential generator with Knuth's MMIX constants.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

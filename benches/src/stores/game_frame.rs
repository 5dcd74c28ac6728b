//! A frame of a small game, after a pause. Ten systems always run, forty in the state that it is in, and ten
//! in another. Each adds one of ten types to another, on 100 entities, so some conflict and some do not.
//!
//! bevy_ecs leaves states to another crate, so its side has a resource and a condition on each set.

use std::time::{Duration, Instant};

use ecs::{Res, Schedule, State, View, World};

use super::{BEVY, components::Tag};
use crate::{Answer, OURS, Row, SERIAL, Timer};

const PAUSE: Duration = Duration::from_millis(6);

#[derive(PartialEq)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::resource::Resource))]
enum Screen {
    Menu,
    Playing,
}

#[cfg_attr(feature = "peers", derive(bevy_ecs::resource::Resource))]
struct Gain(u32);

/// Calls `$add::<WRITTEN, READ>($argument)` for ten systems.
macro_rules! ten_systems {
    ($add:ident($argument:expr)) => {
        ten_systems!($add($argument) 0 5 1 6 2 7 3 8 4 9 5 1 6 2 7 3 8 4 9 0)
    };
    ($add:ident($argument:expr) $($written:literal $read:literal)+) => {
        [$($add::<$written, $read>($argument)),+]
    };
}

type Tags = (
    Tag<0>,
    Tag<1>,
    Tag<2>,
    Tag<3>,
    Tag<4>,
    Tag<5>,
    Tag<6>,
    Tag<7>,
    Tag<8>,
    Tag<9>,
);

fn tags(n: u32) -> Tags {
    (
        Tag(n),
        Tag(1),
        Tag(n),
        Tag(3),
        Tag(n),
        Tag(5),
        Tag(n),
        Tag(7),
        Tag(n),
        Tag(9),
    )
}

#[inline]
fn update(own: &mut u32, other: u32, gain: u32) {
    *own = own.wrapping_add(other ^ gain);
}

fn time(timer: &mut Timer, mut frame: impl FnMut()) {
    timer.time_frames(PAUSE, || {
        let start = Instant::now();
        frame();
        start.elapsed()
    });
}

pub(super) fn row(scale: usize) -> Row {
    let count = 100 * scale as u32;
    let title = "a frame of 50 small systems with states, after a pause";
    let row = Row::new("ecs/game-frame", title, count as usize, 15)
        .target(BEVY, 1.5)
        .side(OURS, "", move |timer| on_ours(timer, count))
        .side(SERIAL, "arrays", move |timer| on_arrays(timer, count));
    #[cfg(feature = "peers")]
    let row = on_bevy::add(row, count);
    row
}

fn on_ours(timer: &mut Timer, count: u32) -> Answer {
    fn add<const OWN: usize, const OTHER: usize>(schedule: &mut Schedule) {
        schedule.add_system(|all: View<(&mut Tag<OWN>, &Tag<OTHER>)>, gain: Res<Gain>| {
            (all.into_iter()).for_each(|(own, other)| update(&mut own.0, other.0, gain.0));
        });
    }
    let (mut world, [mut frame, mut menu, mut game]) = (World::new(), <[Schedule; 3]>::default());
    world.spawn_batch((0..count).map(tags));
    world.add_resource(Gain(3));
    world.add_resource(State::new(Screen::Playing));
    ten_systems!(add(&mut frame));
    ten_systems!(add(&mut menu));
    (0..4).for_each(|_| _ = ten_systems!(add(&mut game)));
    (frame.add_schedule_in(Screen::Menu, menu)).add_schedule_in(Screen::Playing, game);
    time(timer, || _ = frame.run(&mut world));
    Answer::exact(world.read::<&Tag<9>>().into_iter().map(|it| it.0))
}

fn on_arrays(timer: &mut Timer, count: u32) -> Answer {
    fn run<const OWN: usize, const OTHER: usize>(columns: &mut [Vec<u32>; 10]) {
        let [own, other] = columns.get_disjoint_mut([OWN, OTHER]).unwrap();
        (own.iter_mut().zip(other)).for_each(|(own, other)| update(own, *other, 3));
    }
    let column =
        |tag| Vec::from_iter((0..count).map(|n| if tag % 2 == 0 { n } else { tag as u32 }));
    let mut columns = std::array::from_fn(column);
    time(timer, || {
        (0..5).for_each(|_| _ = ten_systems!(run(&mut columns)))
    });
    Answer::exact(columns[9].iter().copied())
}

#[cfg(feature = "peers")]
mod on_bevy {
    use bevy_ecs::{
        prelude::{IntoScheduleConfigs, Query, Res, Schedule, World},
        schedule::{
            MultiThreadedExecutor, ScheduleConfigs, SingleThreadedExecutor, SystemExecutor,
        },
        system::ScheduleSystem,
    };

    use super::{Answer, BEVY, Gain, Row, Screen, Tag, Timer, tags, time, update};
    use crate::stores::sides::inside_bevy_pool;

    pub(super) fn add(row: Row, count: u32) -> Row {
        let row = row.side(BEVY, "single-threaded executor", move |timer| {
            side(timer, count, SingleThreadedExecutor::new())
        });
        // The caller of this executor runs no system, so a pool of one would wait for ever.
        if scheduler::thread_count() == 1 {
            return row;
        }
        row.side(BEVY, "multi-threaded executor", move |timer| {
            inside_bevy_pool(|| side(timer, count, MultiThreadedExecutor::new()))
        })
    }

    fn system<const OWN: usize, const OTHER: usize>((): ()) -> ScheduleConfigs<ScheduleSystem> {
        let body = |mut all: Query<(&mut Tag<OWN>, &Tag<OTHER>)>, gain: Res<Gain>| {
            for (mut own, other) in all.contiguous_iter_mut().unwrap() {
                let pairs = own.bypass_change_detection().iter_mut().zip(other);
                pairs.for_each(|(own, other)| update(&mut own.0, other.0, gain.0));
            }
        };
        body.into_configs()
    }

    /// The first five depend on none of each other, and nor do the last five.
    fn ten() -> ScheduleConfigs<ScheduleSystem> {
        let [a, b, c, d, e, f, g, h, i, j] = ten_systems!(system(()));
        ((a, b, c, d, e), (f, g, h, i, j)).chain_ignore_deferred()
    }

    fn side(timer: &mut Timer, count: u32, executor: impl SystemExecutor + 'static) -> Answer {
        let (mut world, mut frame) = (World::new(), Schedule::default());
        let ids: Vec<_> = world.spawn_batch((0..count).map(tags)).collect();
        world.insert_resource(Gain(3));
        world.insert_resource(Screen::Playing);
        let is_in = |state| move |screen: Res<Screen>| *screen == state;
        let game = (ten(), ten(), ten(), ten()).chain_ignore_deferred();
        let groups = (
            ten(),
            ten().run_if(is_in(Screen::Menu)),
            game.run_if(is_in(Screen::Playing)),
        );
        frame.set_executor(executor).set_apply_final_deferred(false);
        frame.add_systems(groups.chain_ignore_deferred());
        time(timer, || frame.run(&mut world));
        Answer::exact(ids.iter().map(|&id| world.get::<Tag<9>>(id).unwrap().0))
    }
}

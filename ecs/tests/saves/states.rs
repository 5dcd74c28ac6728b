//! States change alike in a plain model, and in a world that is restored and reloaded in between.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::formats::{FORMATS, Format, Random};

/// The value of one of two independent states, from 0 to 2.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Mode<const KIND: usize>(usize);

/// An entry to this value sets the value 0, for the next run.
const FLEETING: usize = 2;

/// An entry spawns one with the kind of its state, and an exit despawns it.
#[derive(Clone, Serialize, Deserialize)]
struct Banner(usize);

/// What has run. It is left out.
#[derive(Default)]
struct Seen(Vec<String>);

fn schema() -> Schema {
    Schema::new()
        .resource::<State<Mode<0>>>("first")
        .resource::<State<Mode<1>>>("second")
        .component::<Banner>("banner")
        .event::<usize>("key")
        .leave_out::<Seen>()
}

fn rollback() -> Rollback {
    Rollback::new()
        .resource::<State<Mode<0>>>()
        .resource::<State<Mode<1>>>()
        .component::<Banner>()
        .event::<usize>()
        .leave_out::<Seen>()
}

fn add_hooks<const KIND: usize>(frame: &mut Schedule) {
    for value in 0..3 {
        let enter = move |mut state: ResMut<State<Mode<KIND>>>,
                          mut seen: ResMut<Seen>,
                          commands: &mut Commands| {
            seen.0.push(format!("+{KIND}{value}"));
            commands.spawn((Banner(KIND),));
            if value == FLEETING {
                state.set(Mode(0));
            }
        };
        let exit = move |banners: View<(Entity, &Banner)>,
                         mut seen: ResMut<Seen>,
                         commands: &mut Commands| {
            seen.0.push(format!("-{KIND}{value}"));
            let own = banners.into_iter().filter(|it| it.1.0 == KIND);
            own.for_each(|it| commands.despawn(it.0));
        };
        frame.on_enter(Mode::<KIND>(value), Schedule::of(enter));
        frame.on_exit(Mode::<KIND>(value), Schedule::of(exit));
    }
}

/// The hooks of both states, and a reader that runs only while both are 1.
fn frame() -> Schedule {
    let read = |mut keys: EventReader<usize>, mut seen: ResMut<Seen>| {
        seen.0.push(format!("{:?}", Vec::from_iter(keys.read())));
    };
    let (mut frame, mut inner) = (Schedule::new(), Schedule::new());
    add_hooks::<0>(&mut frame);
    add_hooks::<1>(&mut frame);
    inner.add_schedule_in(Mode::<1>(1), Schedule::of(read));
    frame.add_schedule_in(Mode::<0>(1), inner);
    frame
}

fn new_world() -> World {
    let mut world = World::new();
    world.add_resource(State::new(Mode::<0>(0)));
    world.add_resource(State::new(Mode::<1>(0)));
    world
}

fn set(world: &mut World, kind: usize, value: usize) {
    match kind {
        0 => (world.resource_mut::<State<Mode<0>>>().unwrap()).set(Mode(value)),
        _ => (world.resource_mut::<State<Mode<1>>>().unwrap()).set(Mode(value)),
    }
}

fn run(schedule: &mut Schedule, world: &mut World) -> Vec<String> {
    world.add_resource(Seen::default());
    schedule.run(world);
    world.remove_resource::<Seen>().unwrap().0
}

#[derive(Clone, Copy, Default)]
struct ModelState {
    current: usize,
    next: Option<usize>,
    /// The value whose entry has run, and whose exit has not.
    entered: Option<usize>,
    /// Whether it has changed since then, in a run without hooks.
    lags: bool,
}

#[derive(Clone, Default)]
struct Model {
    states: [ModelState; 2],
    keys: Vec<usize>,
}

impl Model {
    /// Whether the reader runs. If not, it misses the keys so far.
    fn listens(&mut self) -> bool {
        let listens = self.states.iter().all(|it| it.current == 1);
        self.keys.retain(|_| listens);
        listens
    }

    fn switch(&mut self, kind: usize, value: usize) {
        self.listens();
        (self.states[kind].current, self.states[kind].lags) = (value, true);
    }

    /// Runs the hooks that are due.
    fn catch_up(&mut self, kind: usize, seen: &mut Vec<String>) {
        let state = &mut self.states[kind];
        if std::mem::take(&mut state.lags) || state.entered.is_none() {
            let left = state.entered.replace(state.current);
            seen.extend(left.map(|it| format!("-{kind}{it}")));
            seen.push(format!("+{kind}{}", state.current));
            state.next = (state.current == FLEETING).then_some(0).or(state.next);
        }
    }

    /// A run of [`frame`], or else of an empty schedule.
    fn run(&mut self, is_frame: bool) -> Vec<String> {
        let mut seen = Vec::new();
        for kind in 0..2 {
            let arriving = self.states[kind].next.take();
            is_frame.then(|| self.catch_up(kind, &mut seen));
            arriving.inspect(|&it| self.switch(kind, it));
            is_frame.then(|| self.catch_up(kind, &mut seen));
        }
        if self.listens() && is_frame {
            seen.push(format!("{:?}", std::mem::take(&mut self.keys)));
        }
        seen
    }
}

#[test]
fn changes_agree_with_their_model_across_restores_and_saves() {
    let (schema, rollback) = (schema(), rollback());
    for seed in 0..8 {
        let (mut random, mut model) = (Random(seed), Model::default());
        let (mut world, mut frame) = (new_world(), frame());
        assert_eq!(run(&mut frame, &mut world), model.run(true));
        let mut snapshots = Vec::new();
        // A loaded world learns what pauses a reader only when that reader's schedule runs.
        let mut knows_reader = true;
        for step in 0..200 {
            match random.below(16) {
                0..4 => {
                    let (kind, value) = (random.below(2), [0, 1, 1, 1, 2][random.below(5)]);
                    set(&mut world, kind, value);
                    model.states[kind].next = Some(value);
                }
                4..7 => {
                    world.send::<usize>(step);
                    model.keys.push(step);
                }
                7 | 8 => {
                    snapshots.push((rollback.take(&world).unwrap(), model.clone(), knows_reader))
                }
                9 if !snapshots.is_empty() => {
                    let earlier = &snapshots[random.below(snapshots.len())];
                    world.restore(&earlier.0).unwrap();
                    (model, knows_reader) = (earlier.1.clone(), earlier.2);
                }
                10 => {
                    world = FORMATS[random.below(FORMATS.len())].reload(&schema, &world);
                    (snapshots, knows_reader) = (Vec::new(), false);
                    if random.below(2) == 0 {
                        frame = self::frame();
                    }
                }
                11 | 12 if knows_reader => {
                    assert_eq!(run(&mut Schedule::new(), &mut world), model.run(false));
                }
                _ => {
                    let seen = run(&mut frame, &mut world);
                    assert_eq!(seen, model.run(true), "seed {seed}, step {step}");
                    knows_reader = true;
                }
            }
            assert_eq!(world.len(), 2, "seed {seed}, step {step}");
        }
    }
}

/// A game that saves as it leaves a level, or as it enters one.
#[test]
fn a_save_from_a_hook_repeats_an_exit_and_no_entry() {
    let saving = || {
        let mut schedule = Schedule::new();
        schedule.add_exclusive(|world| {
            let save = Format::Postcard.save(&schema().leave_out::<Vec<u8>>(), world);
            world.add_resource(save);
        });
        schedule
    };
    let ([mut on_exit, mut on_enter], value) = ([Schedule::new(), frame()], Mode::<0>);
    on_exit.on_exit(value(0), saving()).add_schedule(frame());
    on_enter.on_enter(value(1), saving());
    for (mut schedule, expected) in [(on_exit, &["-00", "+01"][..]), (on_enter, &[])] {
        let mut world = new_world();
        run(&mut schedule, &mut world);
        set(&mut world, 0, 1);
        assert_eq!(run(&mut schedule, &mut world), ["-00", "+01"]);
        let save = world.remove_resource::<Vec<u8>>().unwrap();
        let mut loaded = Format::Postcard.load(&schema(), &save).unwrap();
        assert_eq!(run(&mut frame(), &mut loaded), expected);
        assert_eq!(schema().checksum(&loaded), schema().checksum(&world));
    }
}

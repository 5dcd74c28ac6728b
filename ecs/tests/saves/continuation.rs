//! A loaded world goes on exactly as the saved one would, and as a restored one does.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::formats::{FORMATS, Format, Random};

macro_rules! numbers {
    ($($name:ident)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        struct $name(u32);
    )*};
}
numbers!(Heat Offset Place Armor Stun Score Alarm Dice);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Mode {
    Calm,
    Storm,
}

/// What the systems were shown. It is left out.
#[derive(Default)]
struct Seen(Vec<String>);

fn schema() -> Schema {
    Schema::new()
        .component::<Heat>("heat")
        .component::<Next<Heat>>("next_heat")
        .component::<Offset>("offset")
        .component::<Place>("place")
        .component::<Armor>("armor")
        .sparse::<Stun>("stun")
        .resource::<Score>("score")
        .resource::<Dice>("dice")
        .resource::<State<Mode>>("mode")
        .event::<Alarm>("alarm")
        .relation::<ChildOf>("child_of")
        .leave_out::<Seen>()
}

fn rollback() -> Rollback {
    Rollback::new()
        .component::<Heat>()
        .component::<Next<Heat>>()
        .component::<Offset>()
        .component::<Place>()
        .component::<Armor>()
        .sparse::<Stun>()
        .resource::<Score>()
        .resource::<Dice>()
        .resource::<State<Mode>>()
        .event::<Alarm>()
        .leave_out::<Seen>()
}

type Sights<'w, T> = (Added<'w, T>, Changed<'w, T>, Removed<'w, T>, Indices<'w>);

/// All of these have one name, whatever their labels.
fn watch<T: Component + std::fmt::Debug>(
    label: &'static str,
) -> impl FnMut(Sights<T>, ResMut<Seen>) + Send {
    move |(mut added, mut changed, mut removed, indices), mut seen| {
        let added = Vec::from_iter(added.iter().map(|it| indices.index_of(it.0)));
        let changed = Vec::from_iter(changed.iter().map(|it| (indices.index_of(it.0), it.1)));
        let removed = Vec::from_iter(removed.iter().map(|it| indices.index_of(it)));
        (seen.0).push(format!("{label}: {added:?} {changed:?} {removed:?}"));
    }
}

fn listen(score: Res<Score>, mut alarms: EventReader<Alarm>, mut seen: ResMut<Seen>) {
    let alarm = alarms.read().next();
    seen.0.push(format!("{} {alarm:?}", score.is_changed()));
}

fn one_in(count: u32) -> impl FnMut(Res<Dice>) -> bool + Send {
    move |dice| dice.0 % count == 0
}

/// Three schedules, which run at different rates.
///
/// A loaded world learns that a state pauses a reader only when that reader's schedule runs. So a game here has either
/// such a reader, or runs of the other two schedules.
fn schedules(pauses_reader: bool) -> [Schedule; 3] {
    let [mut frame, mut storm, mut entry, mut seldom, mut rare] = <[Schedule; 5]>::default();
    storm.add_system(watch::<Armor>("storm"));
    if pauses_reader {
        storm.add_system(listen);
    }
    entry.add_system(watch::<Offset>("entry"));
    frame
        .add_system(watch::<Heat>("hardly ever").run_if(one_in(11)))
        .add_system(watch::<Heat>("heat"))
        .add_system(watch::<Place>("place").run_if(one_in(2)))
        .add_system(listen.run_if(one_in(3)))
        .add_schedule_in(Mode::Storm, storm)
        .on_enter(Mode::Storm, entry);
    seldom.add_system(watch::<Next<Heat>>("next"));
    rare.add_system(watch::<Heat>("rare").named("rare"));
    [frame, seldom, rare]
}

struct Game {
    world: World,
    schedules: [Schedule; 3],
    pauses_reader: bool,
}

impl Game {
    fn new(pauses_reader: bool) -> Self {
        let mut world = World::new();
        world.add_resource(Score(0));
        world.add_resource(Dice(0));
        world.add_resource(State::new(Mode::Calm));
        world.add_resource(Seen::default());
        Self {
            world,
            schedules: schedules(pauses_reader),
            pauses_reader,
        }
    }

    /// Does one thing by chance, and returns what the systems were shown.
    fn step(&mut self, mut random: Random) -> Vec<String> {
        let world = &mut self.world;
        let [a, b] = [(); 2].map(|()| world.entity_at(random.below(12) as u32));
        let [a, b] = [a, b].map(|it| it.unwrap_or(Entity::PLACEHOLDER));
        let n = random.below(1000) as u32;
        match random.below(28) {
            0 | 1 => _ = world.spawn((Heat(n), Next(Heat(0)))),
            2 | 3 => _ = world.spawn((Offset(n), Place(0))),
            4 => _ = world.despawn(a),
            5 => _ = world.add(a, Armor(n)),
            6 => _ = world.remove::<Armor>(a),
            7 => _ = world.add_bundle(a, (Offset(n), Place(0))),
            8 => _ = world.remove::<Heat>(a),
            9 => _ = world.get_mut::<Offset>(a).map(|it| it.0 = n),
            10 => _ = world.get_mut::<Next<Heat>>(a).map(|it| it.0.0 = n),
            11 => (world.query::<&mut Next<Heat>>().iter()).for_each(|it| it.0.0 += n),
            12 | 13 => world.flip::<Heat>(),
            14 => _ = world.link::<ChildOf>(a, b),
            15 => _ = world.unlink::<ChildOf>(a),
            16 | 17 => world.propagate_changed(|above: Option<&Place>, own: &Offset| {
                Place(above.map_or(0, |it| it.0) + own.0)
            }),
            18 => _ = world.sparse_mut().insert(a, Stun(n)),
            19 => _ = world.sparse_mut::<Stun>().remove(a),
            20 => world.send(Alarm(n)),
            21 => _ = world.add_resource(Score(n)),
            22 => {
                let mode = if n.is_multiple_of(2) {
                    Mode::Calm
                } else {
                    Mode::Storm
                };
                world.resource_mut::<State<Mode>>().unwrap().set(mode);
            }
            23 if !self.pauses_reader => {
                _ = self.schedules[1 + usize::from(n.is_multiple_of(3))].run(world)
            }
            _ => {
                world.add_resource(Dice(n));
                self.schedules[0].run(world);
            }
        }
        let mut seen = world.add_resource(Seen::default()).unwrap().0;
        let stunned = world.sparse::<Stun>().iter();
        seen.extend(stunned.map(|it| format!("{:?} {:?}", world.index_of(it.0), it.1)));
        seen
    }
}

#[test]
fn a_host_a_restored_copy_and_a_loaded_copy_agree_at_every_step() {
    let (schema, rollback) = (schema(), rollback());
    for seed in 0..24 {
        let mut random = Random(seed);
        let [mut host, mut restored, mut loaded] = [(); 3].map(|()| Game::new(seed % 2 == 0));
        for step in 0..250 {
            if random.below(4) == 0 {
                let snapshot = rollback.take(&restored.world).unwrap();
                (0..random.below(12))
                    .for_each(|_| _ = restored.step(Random(random.below(1 << 30) as u64)));
                restored.world.restore(&snapshot).unwrap();
            }
            if random.below(12) == 0 {
                let source = [&host, &restored, &loaded][random.below(3)];
                loaded.world = FORMATS[random.below(FORMATS.len())].reload(&schema, &source.world);
                loaded.world.add_resource(Seen::default());
                // A joiner builds its schedules anew, or has them from an earlier game.
                if step % 2 == 0 {
                    loaded.schedules = schedules(loaded.pauses_reader);
                }
            }
            let choice = Random(random.below(1 << 30) as u64);
            let [expected, others @ ..] = [&mut host, &mut restored, &mut loaded].map(|game| {
                let seen = game.step(choice.clone());
                (
                    seen,
                    schema.checksum(&game.world).unwrap(),
                    (step % 5 == 0).then(|| Format::Postcard.save(&schema, &game.world)),
                )
            });
            for (other, name) in others.iter().zip(["restored", "loaded"]) {
                assert_eq!(other.0, expected.0, "{name}, seed {seed}, step {step}");
                assert!(
                    *other == expected,
                    "{name} saves otherwise, seed {seed}, step {step}"
                );
            }
        }
    }
}

/// A schedule of systems with those names, which each count what is added.
fn counters(names: &[&'static str]) -> Schedule {
    let mut schedule = Schedule::new();
    for &name in names {
        let count = move |mut added: Added<Heat>, mut seen: ResMut<Seen>| {
            seen.0.push(format!("{name}{}", added.iter().count()));
        };
        schedule.add_system(count.named(name));
    }
    schedule
}

fn run(schedule: &mut Schedule, world: &mut World) -> String {
    world.add_resource(Seen::default());
    schedule.run(world);
    world.remove_resource::<Seen>().unwrap().0.join(" ")
}

/// Three values, of which `schedule` has seen two.
fn loaded_after(schedule: &mut Schedule) -> World {
    let mut world = World::new();
    world.spawn_batch([(Heat(1),), (Heat(2),)]);
    run(schedule, &mut world);
    world.spawn((Heat(3),));
    Format::Json.reload(&schema(), &world)
}

#[test]
fn systems_may_be_added_removed_and_renamed() {
    for (names, expected) in [
        (&["new", "b", "a"][..], "new3 b1 a1"),
        (&["b"], "b1"),
        (&["renamed", "b", "new"], "renamed1 b1 new3"),
        (&["x", "y"], "x1 y1"),
    ] {
        let mut world = loaded_after(&mut counters(&["a", "b"]));
        assert_eq!(run(&mut counters(names), &mut world), expected);
    }
}

#[test]
fn a_schedule_that_had_never_run_leaves_the_places_of_another_alone() {
    let mut frame = counters(&["a", "b"]);
    let mut world = loaded_after(&mut frame);
    for turn in 0..300 {
        assert_eq!(run(&mut counters(&["menu"]), &mut world), "menu3", "{turn}");
    }
    assert_eq!(run(&mut frame, &mut world), "a1 b1");
}

#[test]
fn closures_are_found_when_another_function_builds_them() {
    let mut host = Schedule::new();
    host.add_system(|_: Changed<Heat>| {});
    host.add_system(|_: Added<Heat>, _: ResMut<Seen>| {});
    fn joiner() -> Schedule {
        let mut schedule = Schedule::new();
        schedule.add_system(|_: Watched<Heat>| {});
        schedule.add_system(|mut it: Changed<Heat>| assert_eq!(it.iter().count(), 1));
        schedule.add_system(|mut added: Added<Heat>, mut seen: ResMut<Seen>| {
            seen.0.push(added.iter().count().to_string());
        });
        schedule
    }
    assert_eq!(run(&mut joiner(), &mut loaded_after(&mut host)), "1");
}

#[test]
fn a_system_that_gains_a_parameter_keeps_its_place_and_what_is_left_out_is_new() {
    struct Sprite;
    let mut world = loaded_after(&mut counters(&["a"]));
    world.add(world.entity_at(2).unwrap(), Sprite).unwrap();
    let system = |mut heat: Added<Heat>,
                  mut sprites: Added<Sprite>,
                  mut all: Watched<Heat>,
                  mut seen: ResMut<Seen>| {
        let counts = [
            heat.iter().count(),
            sprites.iter().count(),
            all.changed().count(),
        ];
        seen.0.push(format!("{counts:?}"));
    };
    assert_eq!(
        run(Schedule::new().add_system(system.named("a")), &mut world),
        "[1, 1, 3]"
    );
}

#[test]
fn a_renderer_adds_nothing_to_a_save_and_old_values_add_little() {
    let mut world = World::new();
    world.spawn_batch((0..5000).map(|n| (Heat(n),)));
    let save = |world: &World| Format::Json.save(&schema(), world);
    let plain = save(&world);
    assert!(!String::from_utf8_lossy(&plain).contains("changes"));
    let mut renderer = SystemState::<Watched<Heat>>::new();
    renderer.run(&mut world, |_| {});
    assert!(save(&world) == plain);
    let mut frame = counters(&["a"]);
    run(&mut frame, &mut world);
    assert!(save(&world).len() < plain.len() + 300);
}

#[test]
fn stamps_follow_their_rows_when_tables_become_one() {
    let (mut world, mut watcher) = (World::new(), SystemState::<Changed<Heat>>::new());
    let first = world.spawn((Heat(0),));
    world.spawn((Heat(1), Offset(0)));
    let last = world.spawn((Heat(2), Armor(0)));
    watcher.run(&mut world, |_| {});
    [first, last]
        .into_iter()
        .for_each(|it| world.get_mut::<Heat>(it).unwrap().0 += 10);
    let rest = || {
        Schema::new()
            .component::<Heat>("heat")
            .component::<Offset>("offset")
    };
    for (old, new) in [
        (schema(), rest().skip("armor")),
        (rest().leave_out::<Armor>(), rest()),
    ] {
        let mut loaded = Format::Postcard
            .load(&new, &Format::Postcard.save(&old, &world))
            .unwrap();
        let changed = watcher.run(&mut loaded, |mut it| {
            Vec::from_iter(it.iter().map(|it| it.1.0))
        });
        assert_eq!(changed, [10, 12]);
    }
}

#[test]
fn an_event_without_a_reader_lasts_as_long_as_it_would_have() {
    for (runs_before, runs_after, expected) in [(0, 0, 1), (1, 0, 0), (0, 1, 0)] {
        let mut world = World::new();
        world.send(Alarm(1));
        (0..runs_before).for_each(|_| _ = Schedule::new().run(&mut world));
        for mut world in [Format::Json.reload(&schema(), &world), world] {
            (0..runs_after).for_each(|_| _ = Schedule::new().run(&mut world));
            let mut reader = SystemState::<EventReader<Alarm>>::new();
            assert_eq!(reader.run(&mut world, |mut it| it.read().len()), expected);
        }
    }
}

#[test]
fn a_schedule_that_runs_seldom_misses_no_event_and_no_removal() {
    fn tally(mut alarms: EventReader<Alarm>, mut lost: Removed<Armor>, mut seen: ResMut<Seen>) {
        let counts = (alarms.read().len(), lost.iter().count());
        seen.0.push(format!("{counts:?}"));
    }
    let (mut world, mut turn, mut frame) = (World::new(), Schedule::new(), Schedule::new());
    turn.add_system(tally);
    frame.add_system(|mut alarms: EventReader<Alarm>| alarms.read().for_each(drop));
    run(&mut turn, &mut world);
    let knight = world.spawn((Armor(1),));
    world.despawn(knight).unwrap();
    world.send(Alarm(0));

    for mut world in [Format::Json.reload(&schema(), &world), world] {
        for n in 1..1000 {
            world.send(Alarm(n));
            frame.run(&mut world);
        }
        assert_eq!(run(&mut turn, &mut world), "(1000, 1)");
    }
}

#[test]
fn a_reader_that_is_gone_from_the_game_holds_no_events_for_ever() {
    // No other test has a system with this parameter.
    fn listen(mut keys: EventReader<u8>) {
        keys.read().for_each(drop);
    }
    let schema = Schema::new().event::<u8>("key");
    let schedule = |readers| {
        let mut schedule = Schedule::new();
        (0..readers).for_each(|_| _ = schedule.add_system(listen));
        schedule
    };
    // The readers in each schedule of the old game and of the new, and the copies of that in the process.
    for (old, new, copies) in [
        ([1, 0], [0, 0], 1),
        ([1, 1], [1, 0], 1),
        ([2, 0], [1, 0], 2),
    ] {
        let mut world = World::new();
        let mut old = old.map(schedule);
        old.iter_mut().for_each(|it| _ = it.run(&mut world));
        world = Format::Json.reload(&schema, &world);
        drop(old);
        let mut games = Vec::from_iter((0..copies).map(|_| new.map(schedule)));
        world.send(1_u8);
        games[0][0].run(&mut world);
        let kept = |world: &mut World| {
            SystemState::<EventReader<u8>>::new().run(world, |mut it| it.read().len())
        };
        assert_eq!(kept(&mut world), 1, "{new:?}");
        (0..300).for_each(|_| _ = games[0][0].run(&mut world));
        assert_eq!(kept(&mut world), 0, "{new:?}");
    }
}

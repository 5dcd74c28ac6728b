//! States, their hooks, and the events of a schedule that is off.

use ecs::prelude::*;

use crate::support::{Trace, panic_message};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
enum Screen {
    Menu,
    Playing,
}
use Screen::{Menu, Playing};

fn saying(text: String) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add_system(move |mut trace: ResMut<Trace>| trace.note(&text));
    schedule
}

fn frame() -> Schedule {
    let mut frame = Schedule::new();
    for state in [Menu, Playing] {
        frame.add_schedule_in(state, saying(format!("{state:?}")));
        frame.on_enter(state, saying(format!("+{state:?}")));
        frame
            .phase("plugin")
            .on_exit(state, saying(format!("-{state:?}")));
    }
    frame
}

fn world() -> World {
    let mut world = Trace::world();
    world.add_resource(State::new(Menu));
    world
}

fn set(world: &mut World, next: Screen) {
    world.resource_mut::<State<Screen>>().unwrap().set(next);
}

fn run(frame: &mut Schedule, world: &mut World) -> String {
    frame.run(world);
    Trace::take(world)
}

#[test]
fn a_change_waits_for_the_next_run_and_exits_before_it_enters() {
    let (mut world, mut frame) = (world(), frame());
    assert_eq!(run(&mut frame, &mut world), "+Menu Menu");
    assert_eq!(run(&mut frame, &mut world), "Menu");
    set(&mut world, Playing);
    assert_eq!(world.resource::<State<Screen>>().unwrap().get(), &Menu);
    assert_eq!(run(&mut frame, &mut world), "-Menu +Playing Playing");
    set(&mut world, Menu);
    set(&mut world, Playing);
    assert_eq!(run(&mut frame, &mut world), "-Playing +Playing Playing");
}

#[test]
fn a_set_in_a_hook_or_before_an_inner_run_waits_too() {
    let (mut world, mut inner, mut outer, mut bounce) =
        (world(), frame(), Schedule::new(), Schedule::new());
    bounce.add_exclusive(|world| set(world, Menu));
    inner.on_enter(Playing, bounce);
    outer.add_exclusive(move |world| (0..2).for_each(|_| _ = inner.run(world)));
    set(&mut world, Playing);
    assert_eq!(run(&mut outer, &mut world), "+Playing Playing Playing");
    assert_eq!(run(&mut outer, &mut world), "-Playing +Menu Menu Menu");
}

#[test]
fn hooks_are_not_lost_to_a_schedule_that_has_none() {
    let (mut world, mut frame, mut render) = (world(), frame(), Schedule::new());
    render.run(&mut world);
    assert_eq!(run(&mut frame, &mut world), "+Menu Menu");
    set(&mut world, Playing);
    render.run(&mut world);
    assert_eq!(world.resource::<State<Screen>>().unwrap().get(), &Playing);
    assert_eq!(run(&mut frame, &mut world), "-Menu +Playing Playing");
}

#[test]
fn a_state_goes_back_with_a_restore_and_through_a_save() {
    let (mut world, mut frame) = (world(), frame());
    let rollback = Rollback::new()
        .resource::<State<Screen>>()
        .leave_out::<Trace>();
    let schema = Schema::new()
        .resource::<State<Screen>>("screen")
        .leave_out::<Trace>();
    for expected in ["+Menu Menu", "Menu", "-Menu +Playing Playing", "Playing"] {
        expected.starts_with('-').then(|| set(&mut world, Playing));
        let snapshot = rollback.take(&world).unwrap();
        let save = postcard::to_stdvec(&schema.saving(&world)).unwrap();
        let mut loaded = schema
            .load(&mut postcard::Deserializer::from_bytes(&save))
            .unwrap();
        loaded.add_resource(Trace::default());
        assert_eq!(run(&mut self::frame(), &mut loaded), expected);
        assert_eq!(run(&mut frame, &mut world), expected);
        world.restore(&snapshot).unwrap();
        assert_eq!(run(&mut frame, &mut world), expected);
    }
}

#[test]
fn a_pause_keeps_no_events_and_is_not_shown_them() {
    let reading = || {
        let mut schedule = Schedule::new();
        schedule.add_system(|mut keys: EventReader<char>, mut trace: ResMut<Trace>| {
            keys.read().for_each(|key| trace.note(key));
        });
        schedule
    };
    let sending = |key| {
        let mut schedule = Schedule::new();
        schedule.add_exclusive(move |world| world.send::<char>(key));
        schedule
    };
    let (mut world, mut frame, mut game) = (world(), Schedule::new(), Schedule::new());
    game.phase("deep").add_schedule(reading());
    frame
        .add_schedule_in(Playing, game)
        .on_enter(Playing, reading());
    frame
        .on_exit(Menu, sending('x'))
        .on_enter(Playing, sending('e'));
    for _ in 0..2 {
        for _ in 0..50 {
            world.send('p');
            assert_eq!(run(&mut frame, &mut world), "");
            assert!(world.inspect().to_string().contains("0 kept of char"));
        }
        world.send('p');
        set(&mut world, Playing);
        assert_eq!(run(&mut frame, &mut world), "e");
        world.send('k');
        assert_eq!(run(&mut frame, &mut world), "k");
        assert!(world.inspect().to_string().contains("0 kept of char"));
        set(&mut world, Menu);
    }
}

#[test]
fn a_missing_state_is_named() {
    let message = panic_message(|| frame().run(&mut Trace::world()));
    assert!(
        message.contains("State<store::states::Screen>"),
        "{message}"
    );
}

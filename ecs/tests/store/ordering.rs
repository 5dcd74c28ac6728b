//! `before`, `after` and phases.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use ecs::prelude::*;

use crate::support::{Trace, on_threads, panic_message};

fn say<const NAME: char>(mut trace: ResMut<Trace>) {
    trace.note(NAME);
}

fn alone(world: &mut World) {
    world.resource_mut::<Trace>().unwrap().note('!');
}

fn order(build: impl FnOnce(&mut Schedule) -> &mut Schedule) -> String {
    let mut world = Trace::world();
    build(&mut Schedule::new()).run(&mut world);
    Trace::take(&mut world)
}

#[test]
fn the_system_with_the_constraint_moves_and_the_others_keep_their_order() {
    let (a, b, c, d) = (say::<'a'>, say::<'b'>, say::<'c'>, say::<'d'>);
    assert_eq!(
        order(|it| it.add_system(a).add_system(b).add_system(c.before(a))),
        "c a b"
    );
    assert_eq!(
        order(|it| it.add_system(a.after(c)).add_system(b).add_system(c)),
        "b c a"
    );
    assert_eq!(
        order(|it| it
            .add_system(a)
            .add_system(b)
            .add_system(c.before(a))
            .add_system(d.before(c))),
        "d c a b"
    );
    assert_eq!(
        order(|it| it
            .add_system(a)
            .add_system(b)
            .add_system(a)
            .add_system(c.before(a).after(b))),
        "b c a a"
    );
    assert_eq!(
        order(|it| it
            .add_system(a)
            .add_exclusive(alone)
            .add_system(b.before(alone))),
        "a b !"
    );
    assert_eq!(
        order(|it| it
            .add_system(a.after(b.named("b")))
            .add_exclusive(alone)
            .add_system(b)),
        "! b a"
    );
}

#[test]
fn systems_that_do_not_conflict_wait_as_told() {
    let turn = Arc::new(AtomicU32::new(0));
    let take = |expected| {
        let turn = Arc::clone(&turn);
        move || assert_eq!(turn.fetch_add(1, SeqCst) % 3, expected)
    };
    // Each closure has a type of its own.
    let (first, second, third) = (take(0), take(1), take(2));
    let (first, second, third) = (
        move || (first(), ()).1,
        move || (second(), ()).1,
        move || (third(), ()).1,
    );
    let (mut world, mut frame) = (World::new(), Schedule::new());
    frame
        .add_system(third.after(second.clone()))
        .add_system(|| ())
        .add_system(second.clone());
    frame.add_system(first.before(second));
    on_threads(4, || (0..300).for_each(|_| _ = frame.run(&mut world)));
    assert_eq!(turn.load(SeqCst), 900);
}

#[test]
fn a_cycle_or_a_missing_system_is_refused_by_name_before_anything_runs() {
    let (a, b, c) = (say::<'a'>, say::<'b'>, say::<'c'>);
    let (mut world, mut frame) = (Trace::world(), Schedule::new());
    frame
        .add_exclusive(alone)
        .phase("late")
        .add_system(a.named("aim").after(b));
    let message = panic_message(|| frame.run(&mut world));
    assert!(
        message.contains("`aim` is to run after") && message.contains("say<'b'>"),
        "{message}"
    );
    assert!(frame.explain().to_string().contains(&message));
    assert_eq!(Trace::take(&mut world), "");

    frame.phase("late").add_system(b.named("brake"));
    frame.run(&mut world);
    assert_eq!(Trace::take(&mut world), "! b a");

    frame
        .phase("late")
        .add_system(c.named("coast").after(a).before(b));
    let message = panic_message(|| frame.run(&mut world));
    assert!(
        message.ends_with("`aim` runs before `coast` runs before `brake` runs before `aim`"),
        "{message}"
    );
    assert!(panic_message(|| order(|it| it.add_system(a.before(a)))).contains("cycle"));
}

#[test]
fn a_phase_stays_where_it_was_first_named() {
    let plugins = |frame: &mut Schedule| {
        frame.phase("early").add_system(say::<'a'>);
        frame
            .add_system(say::<'b'>)
            .phase("late")
            .add_system(say::<'c'>);
        frame.phase("early").phase("inner").add_system(say::<'d'>);
    };
    assert_eq!(order(|it| (plugins(it), it).1), "a d b c");
}

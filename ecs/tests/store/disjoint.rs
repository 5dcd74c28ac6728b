//! Views may share a type exactly where their filters prove that no entity is in both.

use ecs::Split;
use ecs::prelude::*;

use crate::support::{on_threads, panic_message};

struct A;
struct B;

fn is_accepted<Qs: Split>() -> bool {
    std::panic::catch_unwind(|| _ = World::new().split::<Qs>()).is_ok()
}

#[test]
fn filters_that_exclude_each_other_are_accepted() {
    type AOrB = Or<(With<A>, With<B>)>;
    assert!(is_accepted::<((&mut u8, With<A>), (&u8, Without<A>))>());
    assert!(is_accepted::<((Mut<u8>, &A), (&mut u8, Without<A>))>());
    assert!(is_accepted::<(
        (&mut u8, AOrB),
        (&u8, Without<A>, Without<B>)
    )>());
    assert!(is_accepted::<(
        (&mut u8, &A, &B),
        (&u8, Or<(Without<A>, Without<B>)>)
    )>());
    assert!(is_accepted::<(Option<(&mut u8, With<A>)>, (&u8, Without<A>))>());
    assert!(is_accepted::<(&mut u8, (Option<&u8>, Without<u8>))>());
    assert!(is_accepted::<(
        (&mut u8, AOrB, Without<A>),
        (&u8, Without<B>)
    )>());
}

#[test]
fn filters_that_could_both_pass_are_refused() {
    assert!(!is_accepted::<((&mut u8, With<A>), (&u8, With<B>))>());
    assert!(!is_accepted::<((&mut u8, With<A>), (&u8, Without<B>))>());
    assert!(!is_accepted::<((&mut u8, Without<A>), (&u8, Without<A>))>());
    assert!(!is_accepted::<((&mut u8, Option<&A>), (&u8, Without<A>))>());
    assert!(!is_accepted::<(
        (&mut u8, Option<With<A>>),
        (&u8, Without<A>)
    )>());
    assert!(!is_accepted::<(
        (&mut u8, Or<(With<A>, With<B>)>),
        (&u8, Without<A>)
    )>());
    assert!(!is_accepted::<((&mut u8, With<A>), (&u8, Without<A>), &u8)>());
    assert!(!is_accepted::<((Mut<u8>, &u8, With<A>), (&u8, Without<A>))>());
    assert!(!is_accepted::<(ResMut<u8>, Res<u8>)>());
}

#[test]
fn the_new_parameters_are_checked_too() {
    fn refused<P>(system: impl System<P>) {
        let message = panic_message(|| _ = Schedule::new().add_system(system));
        assert!(message.starts_with("`u8` is named twice"), "{message}");
    }
    refused(|_: Changed<u8>, _: View<(&mut u8, With<A>)>| {});
    refused(|_: (Added<u8>, (View<Mut<u8>>,))| {});
    refused(|_: EventReader<u8>, _: EventWriter<u8>| {});
    refused(|_: EventWriter<u8>, _: EventWriter<u8>| {});
    refused(|_: Option<Res<u8>>, _: Option<ResMut<u8>>| {});
    panic_message(SystemState::<(View<&u8>, View<&mut u8>)>::new);
    panic_message(|| World::new().propagate::<u8, u8>(|_, &n| n));
    Schedule::new()
        .add_system(|_: EventWriter<u8>, _: ResMut<u8>, _: View<&mut u8>, _: Removed<u8>| {});
}

#[test]
fn disjoint_views_work_in_one_system_and_keep_their_order_between_two() {
    fn home(mut shots: View<(&mut u32, &Entity, With<A>)>, ships: View<(&u32, Without<A>)>) {
        std::thread::sleep(std::time::Duration::from_millis(5));
        shots.par_for_each(1, |(at, &ship, ())| *at = *ships.get(ship).unwrap().0);
    }
    let mut world = World::new();
    let ship = world.spawn((7_u32,));
    let shot = world.spawn((0_u32, ship, A));
    let order = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let (first, second) = (order.clone(), order.clone());
    let mut schedule = Schedule::new();
    schedule
        .add_system(home)
        .add_system(move |_: View<(&mut u32, With<B>)>| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            first.lock().unwrap().push(1);
        })
        .add_system(move |_: View<(&mut u32, Without<B>)>| second.lock().unwrap().push(2))
        .add_system(|| {});
    on_threads(3, || schedule.run(&mut world));
    assert_eq!(world.get::<u32>(shot), Some(&7));
    assert_eq!(*order.lock().unwrap(), [1, 2]);
}

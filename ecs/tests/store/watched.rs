//! A renderer is not rolled back, and learns by `Watched` what a restore has altered.

use ecs::prelude::*;

use crate::rollback::numbers;
use crate::support::panic_message;

fn watch(
    renderer: &mut SystemState<Watched<'static, usize>>,
    world: &mut World,
) -> (Vec<usize>, Vec<Entity>) {
    renderer.run(world, |mut it| {
        let changed = it.changed().map(|(_, &n)| n).collect();
        (changed, it.removed().collect())
    })
}

#[test]
fn a_watcher_learns_what_a_restore_has_altered() {
    let (mut world, mut renderer) = (World::new(), SystemState::new());
    let [written, dead] = [1_usize, 2].map(|n| world.spawn((n,)));
    let plain = world.spawn(());
    assert_eq!(watch(&mut renderer, &mut world), (vec![1, 2], vec![]));
    let snapshot = numbers().take(&world).unwrap();

    *world.get_mut::<usize>(written).unwrap() = 3;
    world.despawn(dead).unwrap();
    world.add(plain, 4_usize).unwrap();
    let [born, unseen] = [5_usize, 6].map(|n| world.spawn((n,)));
    world.despawn(unseen).unwrap();
    let mispredicted = (vec![3, 4, 5], vec![dead]);
    assert_eq!(watch(&mut renderer, &mut world), mispredicted);

    world.restore(&snapshot).unwrap();
    let corrected = (vec![1, 2], vec![plain, born]);
    assert_eq!(watch(&mut renderer, &mut world), corrected);
    assert_eq!(watch(&mut renderer, &mut world), (vec![], vec![]));
    world.despawn(dead).unwrap();
    assert_eq!(watch(&mut renderer, &mut world), (vec![], vec![dead]));
}

#[test]
fn a_watcher_misses_nothing_across_its_panic_or_a_change_of_world() {
    let (mut world, mut renderer) = (World::new(), SystemState::new());
    let [kept, dead] = [1_usize, 2].map(|n| world.spawn((n,)));
    watch(&mut renderer, &mut world);
    world.despawn(dead).unwrap();
    for _ in 0..2 {
        panic_message(|| renderer.run(&mut world, |_| panic!("draw")));
    }
    assert_eq!(watch(&mut renderer, &mut world), (vec![1], vec![dead]));

    let mut other = World::new();
    let stranger = other.spawn((3_usize,));
    assert_eq!(watch(&mut renderer, &mut other), (vec![3], vec![kept]));
    assert_eq!(watch(&mut renderer, &mut world), (vec![1], vec![stranger]));
}

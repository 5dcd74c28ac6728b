//! Destructors and iterators that panic or lie leave a usable world, and each value is dropped
//! once.

use std::sync::{Arc, Mutex};

use ecs::{Commands, Entity, Schedule, World};

use crate::support::panic_message;

/// For each value made, how often it was dropped.
#[derive(Clone, Default)]
struct Ledger(Arc<Mutex<Vec<u32>>>);

impl Ledger {
    fn bomb<const N: u8>(&self, armed: bool) -> Bomb<N> {
        let mut drops = self.0.lock().unwrap();
        drops.push(0);
        Bomb {
            ledger: self.clone(),
            index: drops.len() - 1,
            armed,
        }
    }

    fn pair(&self, armed: bool) -> (Bomb<0>, Bomb<1>) {
        (self.bomb(armed), self.bomb(armed))
    }
}

struct Bomb<const N: u8> {
    ledger: Ledger,
    index: usize,
    armed: bool,
}

impl<const N: u8> Drop for Bomb<N> {
    fn drop(&mut self) {
        self.ledger.0.lock().unwrap()[self.index] += 1;
        assert!(!self.armed, "boom");
    }
}

/// Runs `attempt` on a world of five entities, of which the second, which it is given, has two
/// components that panic. Checks that it panics, and that `survivors` usable entities remain.
#[track_caller]
fn survives(survivors: usize, attempt: impl FnOnce(&mut World, Entity, &Ledger)) {
    let (ledger, mut world) = (Ledger::default(), World::new());
    let entities = world
        .spawn_batch((0..5).map(|n| ledger.pair(n == 1)))
        .to_vec();
    assert_eq!(world.entities_with::<Bomb<0>>().len(), 5);
    assert_eq!(
        panic_message(|| attempt(&mut world, entities[1], &ledger)),
        "boom"
    );

    assert_eq!(world.len(), survivors);
    assert_eq!(world.read::<Entity>().len(), survivors);
    assert_eq!(
        world.entities_with::<Bomb<0>>().len(),
        world.read::<&Bomb<0>>().len()
    );
    for (entity, bomb) in world.read::<(Entity, &Bomb<0>)>() {
        assert_eq!(world.get::<Bomb<0>>(entity).unwrap().index, bomb.index);
        assert_eq!(ledger.0.lock().unwrap()[bomb.index], 0);
    }
    world.spawn(ledger.pair(false));
    for (a, b) in world.query::<(&mut Bomb<0>, &mut Bomb<1>)>() {
        (a.armed, b.armed) = (false, false);
    }
    drop(world);
    assert!(ledger.0.lock().unwrap().iter().all(|&drops| drops == 1));
}

#[test]
fn in_despawn() {
    survives(4, |world, armed, _| _ = world.despawn(armed));
}

#[test]
fn in_clear() {
    survives(0, |world, _, ledger| {
        world.spawn((ledger.bomb::<2>(true),));
        world.clear();
    });
}

#[test]
fn in_the_drop_of_the_world() {
    survives(0, |world, _, ledger| {
        world.add_resource(ledger.bomb::<0>(true));
        world.add_resource(ledger.bomb::<1>(true));
        drop(std::mem::take(world));
    });
}

#[test]
fn in_replacing_a_bundle() {
    survives(5, |world, armed, ledger| {
        let (a, b) = ledger.pair(false);
        _ = world.add_bundle(armed, (a, ledger.bomb::<2>(false), b));
    });
}

#[test]
fn in_a_replaced_value_that_a_hook_keeps_from_the_caller() {
    survives(5, |world, armed, ledger| {
        world.on_add::<Bomb<0>>(|_, new, _| assert!(new.index != 10, "boom"));
        _ = world.add(armed, ledger.bomb::<0>(false));
    });
}

#[test]
fn in_commands_which_all_still_apply() {
    survives(6, |world, armed, ledger| {
        let mut commands = Commands::new();
        commands.remove_bundle::<(Bomb<0>, Bomb<1>)>(armed);
        commands.add_bundle(armed, ledger.pair(true));
        commands.despawn(armed);
        commands.add_bundle(armed, ledger.pair(true));
        commands.spawn(ledger.pair(false));
        commands.spawn(());
        commands.apply(world);
    });
}

#[test]
fn in_commands_that_are_never_applied() {
    survives(5, |_, _, ledger| {
        let mut commands = Commands::new();
        commands.spawn(ledger.pair(true));
        commands.spawn(ledger.pair(true));
    });
}

#[test]
fn in_the_commands_of_a_schedule() {
    survives(5, |world, armed, _| {
        Schedule::new()
            .add_system(move |commands: &mut Commands| commands.despawn(armed))
            .add_system(|commands: &mut Commands| commands.spawn(()))
            .run(world);
    });
}

#[test]
fn in_a_batch_iterator() {
    survives(8, |world, _, ledger| {
        world.spawn_batch((0..10).map(|n| {
            if n == 3 {
                panic!("boom")
            } else {
                ledger.pair(false)
            }
        }));
    });
}

#[test]
fn a_batch_iterator_may_lie_about_its_length() {
    struct Liar(std::ops::Range<u32>, usize);

    impl Iterator for Liar {
        type Item = (u32,);

        fn next(&mut self) -> Option<(u32,)> {
            self.0.next().map(|n| (n,))
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }

    for claim in [0, 3, 1000, 1 << 31, usize::MAX] {
        let mut world = World::new();
        assert_eq!(world.spawn_batch(Liar(0..100, claim)).len(), 100);
        assert!(world.read::<&u32>().iter().copied().eq(0..100));
    }
}

#[test]
fn an_impossible_reserve_changes_nothing() {
    let mut world = World::new();
    let entity = world.spawn((1_u32,));
    assert!(panic_message(|| world.reserve::<(u32,)>(usize::MAX)).contains("capacity overflow"));
    assert_eq!(world.read::<&u32>().get(entity), Some(&1));
}

#[test]
fn a_payload_that_panics_while_the_thread_unwinds_is_swallowed() {
    struct Thrower(Ledger);

    impl Drop for Thrower {
        fn drop(&mut self) {
            std::panic::panic_any(self.0.bomb::<0>(true));
        }
    }

    let ledger = Ledger::default();
    let message = panic_message(|| {
        let mut world = World::new();
        world.spawn((Thrower(ledger.clone()),));
        panic!("first");
    });
    assert_eq!(message, "first");
    assert_eq!(*ledger.0.lock().unwrap(), [1]);
}

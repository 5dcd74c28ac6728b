//! A snapshot or a restore in which a `Clone` or a `Drop` panics.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ecs::RestoreError;
use ecs::prelude::*;

use crate::rollback::{numbers, rows};
use crate::support::panic_message;

/// What all `Fragile` values of a test share. Its strong count tells how many there are.
#[derive(Default)]
struct Fuses {
    /// Counts down, and the clone that takes it to 0 panics.
    clones: AtomicUsize,
    /// This many drops panic.
    drops: AtomicUsize,
}

/// Takes one from `fuse` unless it is 0, and returns what it was.
fn burn(fuse: &AtomicUsize) -> usize {
    let left = fuse.load(Relaxed);
    fuse.store(left.saturating_sub(1), Relaxed);
    left
}

struct Fragile<const N: u8>(Arc<Fuses>);

impl<const N: u8> Clone for Fragile<N> {
    fn clone(&self) -> Self {
        assert!(burn(&self.0.clones) != 1, "clone");
        Self(Arc::clone(&self.0))
    }
}

impl<const N: u8> Drop for Fragile<N> {
    fn drop(&mut self) {
        assert!(burn(&self.0.drops) == 0, "drop");
    }
}

/// The number of `Fragile` values that `fill` gives an empty world.
const FRAGILE: usize = 11;

fn fill(world: &mut World, fuses: &Arc<Fuses>) -> Rollback {
    let new = || Fragile::<0>(Arc::clone(fuses));
    for n in 0..3_usize {
        world.spawn((n, new(), Fragile::<1>(Arc::clone(fuses))));
    }
    world.spawn(());
    world.spawn_batch([(3_usize, new()), (4, new())]);
    world.add_resource(new());
    (0..2).for_each(|_| world.send(new()));
    let rollback = numbers().component::<Fragile<0>>();
    let rollback = rollback.component::<Fragile<1>>().resource::<Fragile<0>>();
    rollback.event::<Fragile<0>>()
}

#[test]
fn a_clone_that_panics_in_a_restore_changes_nothing() {
    for (clone, forgets_tables) in (1..=FRAGILE).flat_map(|it| [(it, false), (it, true)]) {
        let (mut world, fuses) = (World::new(), Arc::<Fuses>::default());
        let start = numbers().take(&world).unwrap();
        let snapshot = fill(&mut world, &fuses).take(&world).unwrap();
        let saved = rows(&world);
        if forgets_tables {
            world.restore(&start).unwrap();
        }
        world.spawn((9_usize,));
        let (before, values) = (rows(&world), Arc::strong_count(&fuses));

        fuses.clones.store(clone, Relaxed);
        assert_eq!(panic_message(|| world.restore(&snapshot)), "clone");
        assert_eq!((rows(&world), Arc::strong_count(&fuses)), (before, values));
        world.restore(&snapshot).unwrap();
        assert_eq!(rows(&world), saved);
        assert_eq!(Arc::strong_count(&fuses), 1 + 2 * FRAGILE);
        drop((world, snapshot));
        assert_eq!(Arc::strong_count(&fuses), 1);
    }
}

#[test]
fn a_clone_that_panics_in_a_retake_leaves_a_snapshot_that_is_refused() {
    for clone in 1..=FRAGILE {
        let (mut world, fuses) = (World::new(), Arc::<Fuses>::default());
        let rollback = fill(&mut world, &fuses);
        let (mut snapshot, saved) = (rollback.take(&world).unwrap(), rows(&world));
        fuses.clones.store(clone, Relaxed);
        let message = panic_message(|| rollback.retake(&world, &mut snapshot));
        assert_eq!(message, "clone");
        assert_eq!(world.restore(&snapshot), Err(RestoreError::NoWorld));

        rollback.retake(&world, &mut snapshot).unwrap();
        world.clear();
        world.restore(&snapshot).unwrap();
        assert_eq!(rows(&world), saved);
        drop((world, snapshot));
        assert_eq!(Arc::strong_count(&fuses), 1);
    }
}

#[test]
fn drops_that_panic_let_the_restore_finish() {
    let (mut world, fuses) = (World::new(), Arc::<Fuses>::default());
    let snapshot = fill(&mut world, &fuses).take(&world).unwrap();
    let saved = rows(&world);
    world.spawn((Fragile::<1>(Arc::clone(&fuses)),));
    world.despawn(saved[0].0).unwrap();
    fuses.drops.store(usize::MAX, Relaxed);
    assert_eq!(panic_message(|| world.restore(&snapshot)), "drop");
    fuses.drops.store(0, Relaxed);
    assert_eq!((world.len(), rows(&world)), (6, saved));
    assert_eq!(Arc::strong_count(&fuses), 1 + 2 * FRAGILE);
}

#[test]
fn drops_that_panic_after_a_clone_has_do_not_abort() {
    for clone in 1..=FRAGILE {
        let (mut world, fuses) = (World::new(), Arc::<Fuses>::default());
        let snapshot = fill(&mut world, &fuses).take(&world).unwrap();
        fuses.clones.store(clone, Relaxed);
        fuses.drops.store(usize::MAX, Relaxed);
        assert_eq!(panic_message(|| world.restore(&snapshot)), "clone");
        fuses.drops.store(0, Relaxed);
        assert_eq!(Arc::strong_count(&fuses), 1 + 2 * FRAGILE);
    }
}

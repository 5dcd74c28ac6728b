//! The most heap memory that a simulation and its energy sum hold. This program has one test, so
//! that nothing else allocates meanwhile.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use nbody_demo::{Energy, Kernel, Method, Precision, Scene, Settings, Simulation};
use scheduler::Pool;

// Mere counters: they order nothing.
static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: `System` keeps the contract, and every call reaches it unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            HELD.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as in `alloc`, and `block` came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Beside the list of bodies that the run starts from.
fn peak_bytes(count: usize, settings: &Settings) -> u64 {
    let bodies = Scene::Plummer.bodies(count, 1);
    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    let mut simulation = Simulation::new(&bodies, settings, 20, Kernel::fastest()).unwrap();
    simulation.step().unwrap();
    Energy::of(&bodies, settings, || false).unwrap();
    (PEAK.load(Relaxed) - before) as u64
}

#[test]
fn a_run_takes_what_it_announces_and_at_most_400_bytes_a_body() {
    // Just past a power of two, where a list that doubles has the most spare capacity.
    const COUNT: usize = 8200;
    for method in [Method::Direct, Method::Tree] {
        for precision in [Precision::F32, Precision::F64] {
            let mut settings = Scene::Plummer.settings();
            (settings.method, settings.precision) = (method, precision);
            let alone = Pool::new(1).unwrap();
            let peak = alone.install(|| peak_bytes(COUNT, &settings));
            let announced = Simulation::bytes_needed(COUNT, &settings);
            assert!(
                (announced * 2 / 3..=announced).contains(&peak) && peak <= 400 * COUNT as u64,
                "{method} in {precision} takes {peak} bytes, and announces {announced}"
            );
        }
    }
}

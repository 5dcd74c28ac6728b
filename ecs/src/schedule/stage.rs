//! The systems between two barriers, as a task graph.
//!
//! Invariant: no system aliases itself; of two that conflict, the later depends on the earlier,
//! directly or through others; and they run only while the world is borrowed exclusively. So a
//! running system holds its accesses, and those of its conditions.
#![allow(unsafe_code, reason = "systems write through a shared world")]

use std::any::TypeId;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;

use scheduler::{Graph, GraphBuilder};

use crate::panics::FirstPanic;
use crate::storage::Tick;
use crate::type_map::TypeMap;
use crate::{Commands, ConfiguredSystem, World};

/// A system has one tick for its conditions and the next for itself, so that a condition sees the
/// writes of its own system as changes.
const TICKS_PER_SYSTEM: usize = 2;

#[derive(Default)]
pub(super) struct Stage {
    systems: Vec<ConfiguredSystem>,
    /// Theirs, to label a system with while it is borrowed.
    names: Vec<String>,
    /// Built by the first run after a change. `Some(None)` if each system conflicts with the one
    /// before it, so that a graph would add nothing.
    graph: Option<Option<Graph<'static, Run>>>,
}

/// One run of a stage. The graph outlives it, so it cannot have a lifetime.
struct Run {
    world: NonNull<World>,
    systems: NonNull<ConfiguredSystem>,
    first_tick: Tick,
}

// SAFETY: the world is `Sync`, and the systems are `Send` and go to one thread each.
unsafe impl Sync for Run {}

/// Runs the system at `place` in its stage, if its conditions hold.
///
/// # Safety
/// The caller must hold the accesses of the system and of its conditions.
#[inline]
unsafe fn call(system: &mut ConfiguredSystem, world: &World, first_tick: Tick, place: usize) {
    let now = first_tick + (TICKS_PER_SYSTEM * place) as Tick;
    // SAFETY: the caller's promise.
    unsafe {
        if system.conditions.iter_mut().all(|it| it.call(world, now)) {
            system.body.call(world, now + 1);
        }
    }
}

impl Stage {
    pub(super) fn add(&mut self, system: ConfiguredSystem) {
        self.graph = None;
        self.names.push(system.body.name.clone());
        self.systems.push(system);
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Gives `world` what the systems need in it. If the stage `will_run`, panics for a missing resource.
    pub(super) fn prepare(&mut self, world: &mut World, will_run: bool) {
        for system in &mut self.systems {
            // Only the first of a system's functions is sure to be called.
            let mut certain = will_run;
            for condition in &mut system.conditions {
                condition.prepare(world, std::mem::take(&mut certain));
            }
            system.body.prepare(world, certain);
        }
    }

    /// Runs the systems, applies their commands, and returns the number that were skipped.
    pub(super) fn run(&mut self, world: &mut World) -> usize {
        if self.systems.is_empty() {
            return 0;
        }
        self.prepare(world, true);
        let mut panic = FirstPanic::default();
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| self.run_systems(world))) {
            // Which systems got to record is a matter of timing. The system's panic comes first.
            self.each_list(|commands| _ = commands.drain(None, &mut panic));
            panic.discard();
            resume_unwind(payload);
        }
        let mut skipped = 0;
        self.each_list(|commands| panic.catch(|| skipped += commands.apply(world)));
        panic.resume();
        skipped
    }

    fn run_systems(&mut self, world: &mut World) {
        let graph = self.graph.get_or_insert_with(|| build_graph(&self.systems));
        let first_tick = (world.store).take_ticks(TICKS_PER_SYSTEM * self.systems.len());
        match graph {
            Some(graph) if scheduler::thread_count() > 1 => graph.run(&Run {
                world: NonNull::from(world),
                systems: NonNull::from(&mut self.systems[..]).cast(),
                first_tick,
            }),
            _ => {
                for (place, (system, name)) in self.systems.iter_mut().zip(&self.names).enumerate()
                {
                    // SAFETY: the system is alone with the world.
                    scheduler::label(name, || unsafe { call(system, world, first_tick, place) });
                }
            }
        }
    }

    fn each_list(&mut self, mut visit: impl FnMut(&mut Commands)) {
        for system in &mut self.systems {
            if system.body.records_commands {
                system.body.each_list(&mut visit);
            }
        }
    }
}

fn build_graph(systems: &[ConfiguredSystem]) -> Option<Graph<'static, Run>> {
    let dependencies = dependencies(systems);
    let follows_previous = |place: usize| dependencies[place].last() == Some(&(place - 1));
    if (1..systems.len()).all(follows_previous) {
        return None;
    }
    let mut builder = GraphBuilder::new();
    let mut tasks = Vec::new();
    for (place, system) in systems.iter().enumerate() {
        // SAFETY: the graph runs each task once, after the systems that it conflicts with.
        // `run_systems` keeps the world and the systems borrowed meanwhile.
        let task = builder.add_task(&system.body.name, move |run: &Run| unsafe {
            let system = run.systems.add(place).as_mut();
            call(system, run.world.as_ref(), run.first_tick, place);
        });
        if system.on_caller {
            builder.pin_to_caller(task);
        }
        for &earlier in &dependencies[place] {
            builder.add_dependency(task, tasks[earlier]);
        }
        tasks.push(task);
    }
    Some(
        builder
            .build()
            .expect("systems depend only on earlier ones"),
    )
}

/// For each system, the earlier ones that it must wait for, in rising order.
///
/// A reader waits for the last writer of the type, and a writer also for the readers since. That
/// implies every other conflict, so there are at most two dependencies for each access.
fn dependencies(systems: &[ConfiguredSystem]) -> Vec<Vec<usize>> {
    #[derive(Default)]
    struct Users {
        writer: Option<usize>,
        readers: Vec<usize>,
    }

    let mut users = TypeMap::<TypeId, Users>::default();
    let of_system = |(place, system): (usize, &ConfiguredSystem)| {
        let mut earlier = Vec::new();
        let of_conditions = system.conditions.iter().flat_map(|it| &it.accesses);
        for access in of_conditions.chain(&system.body.accesses) {
            let users = users.entry(access.id).or_default();
            earlier.extend(users.writer);
            if access.exclusive {
                earlier.append(&mut users.readers);
                users.writer = Some(place);
            } else {
                users.readers.push(place);
            }
        }
        earlier.retain(|&other| other != place);
        earlier.sort_unstable();
        earlier.dedup();
        earlier
    };
    systems.iter().enumerate().map(of_system).collect()
}

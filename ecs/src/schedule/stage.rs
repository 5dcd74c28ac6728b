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

use super::order::Span;
use super::pace::{Pace, Stopwatch};
use crate::panics::FirstPanic;
use crate::storage::Tick;
use crate::system::Function;
use crate::type_map::TypeMap;
use crate::world::Timeline;
use crate::{Commands, ConfiguredSystem, World};

/// A system has one tick for its conditions and the next for itself, so that a condition sees the
/// writes of its own system as changes.
const TICKS_PER_SYSTEM: usize = 2;

/// Its methods take the systems of its schedule, which must be the same each time.
pub(super) struct Stage {
    pub(super) span: Span,
    /// Those of its systems, to label one with while it is borrowed.
    names: Vec<String>,
    /// `None` if each system waits for the one before it, so that a graph would add nothing.
    graph: Option<Graph<'static, Run>>,
    pace: Pace,
    /// The places in the schedule of the systems that record commands.
    recorders: Vec<usize>,
    /// The world for which the systems were last found ready, and how many resources it had lost by then.
    ready_for: Option<(Timeline, u64)>,
}

/// One run of a stage. The graph outlives it, so it cannot have a lifetime.
struct Run {
    world: NonNull<World>,
    systems: NonNull<ConfiguredSystem>,
    first_tick: Tick,
    stopwatch: NonNull<Stopwatch>,
}

// SAFETY: the world and the stopwatch are `Sync`, and the systems are `Send` and go to one thread each.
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
    pub(super) fn new(span: Span, systems: &[ConfiguredSystem]) -> Self {
        Self {
            names: span
                .systems
                .iter()
                .map(|it| systems[it.0].body.name.to_string())
                .collect(),
            graph: build_graph(systems, &span),
            recorders: (span.systems.iter().map(|it| it.0))
                .filter(|&it| systems[it].body.records_commands)
                .collect(),
            ready_for: None,
            span,
            pace: Pace::default(),
        }
    }

    /// Gives `world` what the systems need in it, and panics for a missing resource.
    fn prepare(&self, systems: &mut [ConfiguredSystem], world: &mut World) {
        for &(index, _) in &self.span.systems {
            let ConfiguredSystem {
                body, conditions, ..
            } = &mut systems[index];
            // Only the first of a system's functions is sure to be called.
            match conditions.first() {
                Some(condition) => condition.require(world),
                None => body.require(world),
            }
            conditions.iter_mut().for_each(|it| it.prepare(world));
            body.prepare(world);
        }
    }

    /// Runs the systems, applies their commands, and returns the number that were skipped.
    pub(super) fn run(&mut self, systems: &mut [ConfiguredSystem], world: &mut World) -> usize {
        if self.span.systems.is_empty() {
            return 0;
        }
        let state = Some((world.timeline(), world.resources.removals));
        if self.ready_for != state {
            self.prepare(systems, world);
            self.ready_for = state;
        }
        let mut panic = FirstPanic::default();
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| self.run_systems(systems, world))) {
            // Which systems got to record is a matter of timing. The system's panic comes first.
            self.each_list(systems, |commands| _ = commands.drain(None, &mut panic));
            panic.discard();
            resume_unwind(payload);
        }
        let mut skipped = 0;
        self.each_list(systems, |commands| {
            panic.catch(|| skipped += commands.apply(world))
        });
        panic.resume();
        skipped
    }

    fn run_systems(&mut self, systems: &mut [ConfiguredSystem], world: &mut World) {
        let first_tick = (world.store).take_ticks(TICKS_PER_SYSTEM * self.names.len());
        let mut in_turn = || {
            for (place, (&(index, _), name)) in
                self.span.systems.iter().zip(&self.names).enumerate()
            {
                // SAFETY: the system is alone with the world.
                scheduler::label(name, || unsafe {
                    call(&mut systems[index], world, first_tick, place)
                });
            }
        };
        match &mut self.graph {
            Some(_) if self.pace.is_short() => self.pace.run_alone(in_turn),
            Some(graph) if scheduler::thread_count() > 1 => self.pace.run_shared(|stopwatch| {
                graph.run(&Run {
                    world: NonNull::from(world),
                    systems: NonNull::from(systems).cast(),
                    first_tick,
                    stopwatch: stopwatch.into(),
                });
            }),
            _ => in_turn(),
        }
    }

    fn each_list(&self, systems: &mut [ConfiguredSystem], mut visit: impl FnMut(&mut Commands)) {
        for &index in &self.recorders {
            systems[index].body.each_list(&mut visit);
        }
    }
}

fn build_graph(systems: &[ConfiguredSystem], span: &Span) -> Option<Graph<'static, Run>> {
    let dependencies = dependencies(systems, span);
    let follows_previous = |place: usize| dependencies[place].last() == Some(&(place - 1));
    if (1..dependencies.len()).all(follows_previous) {
        return None;
    }
    let mut builder = GraphBuilder::new();
    let mut tasks = Vec::new();
    for (place, &(index, _)) in span.systems.iter().enumerate() {
        // SAFETY: the graph runs each task once, after the systems that it conflicts with.
        // `run_systems` keeps all that `run` points to borrowed meanwhile.
        let task = builder.add_task(&*systems[index].body.name, move |run: &Run| unsafe {
            let system = run.systems.add(index).as_mut();
            run.stopwatch
                .as_ref()
                .time(|| call(system, run.world.as_ref(), run.first_tick, place));
        });
        if systems[index].on_caller {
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

/// For each system of a span, the places of the earlier ones that it must wait for, in rising order.
///
/// A reader waits for the last writer of the type, and a writer also for the readers since. That
/// implies every other conflict, so there are at most two dependencies for each access.
pub(super) fn dependencies(systems: &[ConfiguredSystem], span: &Span) -> Vec<Vec<usize>> {
    #[derive(Default)]
    struct Users {
        writer: Option<usize>,
        readers: Vec<usize>,
    }

    let mut users = TypeMap::<TypeId, Users>::default();
    let of_system = |(place, (index, follows)): (usize, &(usize, Vec<usize>))| {
        let mut earlier = follows.clone();
        for access in systems[*index].accesses() {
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
    span.systems.iter().enumerate().map(of_system).collect()
}

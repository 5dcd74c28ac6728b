//! The systems between two barriers, as a task graph.
//!
//! Invariant: no system aliases itself; of two that conflict, the later depends on the earlier; and
//! the graph runs only while the world is borrowed exclusively. So a running system holds its
//! accesses.
#![allow(unsafe_code, reason = "systems write through a shared world")]

use std::any::type_name;
use std::iter::repeat_with;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use scheduler::{Graph, GraphBuilder};

use crate::access::{Access, Accesses, refuse_aliasing};
use crate::panics::FirstPanic;
use crate::{Commands, System, World};

type Call = dyn FnMut(&World, &mut [Commands]) + Send;

struct Body {
    call: Box<Call>,
    /// A list for each parameter.
    commands: Vec<Commands>,
}

struct Member {
    name: &'static str,
    accesses: Vec<Access>,
    records_commands: bool,
    require_resources: fn(&World),
    /// Shared with the graph's task. The lock is never contended.
    body: Arc<Mutex<Body>>,
}

impl Member {
    fn conflicts_with(&self, other: &Self) -> bool {
        self.accesses
            .iter()
            .any(|a| other.accesses.iter().any(|&b| a.conflicts_with(b)))
    }
}

#[derive(Default)]
pub(super) struct Stage {
    members: Vec<Member>,
    /// Built by the first run after a change.
    graph: Option<Graph<'static, World>>,
}

impl Stage {
    #[track_caller]
    pub(super) fn add<Params, S: System<Params>>(&mut self, mut system: S) {
        let name = type_name::<S>();
        refuse_aliasing::<S::Borrows>("system", name);
        let mut accesses = Vec::new();
        S::Borrows::each_access(&mut |access| accesses.push(access));
        let body = Body {
            // SAFETY: only the graph calls this, and the module's invariant then holds.
            call: Box::new(move |world, commands| unsafe { system.call(world, commands) }),
            commands: repeat_with(Commands::new).take(S::PARAMS).collect(),
        };
        let body = Arc::new(Mutex::new(body));
        self.graph = None;
        self.members.push(Member {
            name,
            accesses,
            records_commands: S::RECORDS_COMMANDS,
            require_resources: S::require_resources,
            body,
        });
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.members.iter().map(|member| member.name)
    }

    /// Runs the systems, applies their commands, and returns the number that were skipped.
    pub(super) fn run(&mut self, world: &mut World) -> usize {
        if self.members.is_empty() {
            return 0;
        }
        for member in &self.members {
            (member.require_resources)(world);
        }
        let graph = self.graph.get_or_insert_with(|| build_graph(&self.members));
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| graph.run(world))) {
            // Which systems got to record is a matter of timing. The system's panic comes first.
            _ = self.each_list(|commands| *commands = Commands::new());
            resume_unwind(payload);
        }
        let mut skipped = 0;
        self.each_list(|commands| skipped += commands.apply(world))
            .resume();
        skipped
    }

    /// Visits every list of commands in order, even if some visits panic.
    fn each_list(&self, mut visit: impl FnMut(&mut Commands)) -> FirstPanic {
        let mut panic = FirstPanic::default();
        for member in self.members.iter().filter(|member| member.records_commands) {
            for commands in &mut lock(&member.body).commands {
                panic.catch(|| visit(commands));
            }
        }
        panic
    }
}

fn build_graph(members: &[Member]) -> Graph<'static, World> {
    let mut builder = GraphBuilder::new();
    let mut tasks = Vec::new();
    for member in members {
        let body = Arc::clone(&member.body);
        let task = builder.add_task(member.name, move |world: &World| {
            let Body { call, commands } = &mut *lock(&body);
            call(world, commands);
        });
        for (earlier, &earlier_task) in members.iter().zip(&tasks) {
            if member.conflicts_with(earlier) {
                builder.add_dependency(task, earlier_task);
            }
        }
        tasks.push(task);
    }
    builder
        .build()
        .expect("systems depend only on earlier ones")
}

/// A system that panicked may run again.
fn lock(body: &Mutex<Body>) -> MutexGuard<'_, Body> {
    body.lock().unwrap_or_else(PoisonError::into_inner)
}

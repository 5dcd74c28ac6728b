//! Decides whether a program always ends, by trying all its schedules in a model of the pool.
//!
//! A few runs cannot tell that, and a wrong guess would fail a correct stand-in now and then. So the
//! model errs on one side only: it may have schedules that the real pool lacks, but lacks none.
//!
//! [`state`] is a snapshot of the threads. [`running`] has the steps of a thread that runs a task, and
//! [`searching`] those of a thread that is free or waits in a call. [`shortcuts`] keeps the number of
//! states down. Programs have no loops, so every schedule is finite, and a hang is a state with work
//! left in which no thread has to move.

mod running;
mod searching;
mod shortcuts;
mod state;

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::program::{OpId, Program};
use state::{Frame, State};

/// A program with more states is not admitted. It bounds the time for one seed.
const MAX_STATES: usize = 10_000;

pub enum Verdict {
    /// With the order of the pool's `Work`, if it has one thread and all schedules agree on it.
    AlwaysEnds(Option<Vec<OpId>>),
    CanHang,
    TooLarge,
}

pub fn judge(program: &Program) -> Verdict {
    if program.calls_scheduler()
        && let verdict @ (Verdict::CanHang | Verdict::TooLarge) =
            Model::new(program, Pools::Shared).explore()
    {
        return verdict;
    }
    Model::new(program, Pools::Separate).explore()
}

#[derive(Clone, Copy, PartialEq)]
enum Pools {
    /// The real rayon-core. If the program calls the scheduler, that has threads of its own.
    Separate,
    /// What the stand-in promises to a program that calls the scheduler: one set of threads for both.
    Shared,
}

struct Model<'a> {
    program: &'a Program,
    pools: Pools,
    records_order: bool,
}

/// The states that are one step away.
#[derive(Default)]
struct Steps {
    states: Vec<State>,
    /// Whether the pool has to take one of them. A step that it is only allowed to take prevents no hang.
    any_certain: bool,
}

impl Steps {
    fn add(&mut self, state: State, certain: bool) {
        self.states.push(state);
        self.any_certain |= certain;
    }
}

impl<'a> Model<'a> {
    fn new(program: &'a Program, pools: Pools) -> Self {
        let records_order =
            program.threads == 1 && !program.calls_scheduler() && !program.has_second_pool();
        Self {
            program,
            pools,
            records_order,
        }
    }

    fn explore(&self) -> Verdict {
        let mut first = State::new(self.program, self.pools);
        self.settle(&mut first, false);
        let mut unexplored = vec![first];
        // Only hashes are kept. With 64 bits and so few states, a collision is no concern.
        let (mut seen, hasher) = (HashSet::new(), BuildHasherDefault::<DefaultHasher>::new());
        let mut orders = BTreeSet::new();
        while let Some(state) = unexplored.pop() {
            let steps = self.steps(&state);
            if state.has_ended() {
                orders.insert(state.order.clone());
            } else if !steps.any_certain {
                return Verdict::CanHang;
            }
            for mut next in steps.states {
                let deque_emptied = next.deques_with_jobs() < state.deques_with_jobs();
                self.settle(&mut next, deque_emptied);
                if seen.insert(hasher.hash_one(&next)) {
                    unexplored.push(next);
                }
            }
            if seen.len() > MAX_STATES {
                return Verdict::TooLarge;
            }
        }
        let is_determined = self.records_order && orders.len() == 1;
        Verdict::AlwaysEnds(orders.pop_first().filter(|_| is_determined))
    }

    fn steps(&self, state: &State) -> Steps {
        let mut steps = Steps::default();
        for (me, thread) in state.threads.iter().enumerate() {
            // A thread that is just like the one before has the same steps.
            if me > 0 && *thread == state.threads[me - 1] {
                continue;
            }
            match thread.stack.last() {
                Some(&Frame::Run(task)) => self.run(state, me, task, &mut steps),
                Some(&Frame::NextInFifo(scope)) => {
                    searching::take_from_fifo(state, me, scope, &mut steps)
                }
                Some(Frame::Deliver) => steps.add(state.after_return(me), true),
                Some(Frame::Wait(_) | Frame::Yield { .. }) | None => {
                    self.search(state, me, &mut steps)
                }
            }
        }
        steps
    }

    /// Brings a state into the one form that stands for all that are like it.
    fn settle(&self, state: &mut State, deque_emptied: bool) {
        self.take_shortcuts(state);
        self.advance_searches(state, deque_emptied);
        // Nothing refers to a thread by its position, so states that differ only in that are one.
        state.threads.sort();
        state.scheduler_tasks.sort();
    }
}

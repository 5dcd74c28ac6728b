//! A snapshot of all threads, queues, channels, locks and barriers.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Pools;
use crate::program::{Block, Op, OpId, Program, RESOURCES};

/// A call that has not returned. `copy` tells apart those that the same operation has made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Call {
    pub op: OpId,
    pub copy: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Task {
    /// What is left to run.
    pub rest: Block,
    /// The call that waits for it. A detached task has none.
    pub call: Option<Call>,
    /// Where its `ScopeSpawn` goes.
    pub scope: Option<Call>,
    /// Whether it is injected or detached work of rayon's, which keeps the spare thread on duty.
    pub engages_spare: bool,
}

impl Task {
    pub fn new(rest: Block, call: Option<Call>, scope: Option<Call>) -> Self {
        Self {
            rest,
            call,
            scope,
            engages_spare: false,
        }
    }

    pub fn engaging_spare(self) -> Self {
        Self {
            engages_spare: true,
            ..self
        }
    }
}

/// An entry of a thread's stack. The first two are also the jobs in a deque.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Frame {
    Run(Task),
    /// Stands for the oldest task that was spawned in FIFO order in this scope, or in none.
    NextInFifo(Option<Call>),
    Wait(Call),
    Yield {
        local: bool,
    },
    /// The thread is still handing out the parts of a broadcast, so others may not see theirs yet.
    Deliver,
}

pub const GLOBAL_POOL: u8 = 0;
pub const SECOND_POOL: u8 = 1;

/// What comes with a rayon thread index. Each queue has its oldest entry first.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Queues {
    pub pool: u8,
    pub deque: Vec<Frame>,
    pub fifo: Vec<Task>,
    pub broadcasts: Vec<Task>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Outside,
    RayonWorker,
    /// In a shared pool it has an index too.
    SchedulerWorker,
    /// Has index 0 of a shared pool, unless another thread has borrowed it.
    Spare,
    /// Runs the tasks of `scheduler::spawn` in a pool of one thread.
    Extra,
}

/// How far a search for a job can have come. A search looks at one place after another, and the
/// thread can be preempted in between, so it may act on what it saw long ago. The model keeps only the
/// furthest point, since a thread that got there can also start again and do what the earlier ones allow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Seen {
    Nothing,
    /// It may take a job of its own, even if the call has finished since.
    CallUnfinished,
    /// It may steal, even if a broadcast has come since.
    NoOwnJob,
    /// It may take an injected job, even if there is something to steal by now.
    NothingToSteal,
    /// `yield_now` may give up.
    NothingInjected,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Thread {
    pub kind: Kind,
    pub stack: Vec<Frame>,
    /// Present while it has a rayon thread index.
    pub queues: Option<Queues>,
    /// It has borrowed index 0, and gives it back when its stack shrinks to this height.
    pub borrowed_until: Option<usize>,
    pub seen: Seen,
}

#[derive(Clone, Default, Hash)]
pub struct State {
    /// Shared between states, since a step changes few of them.
    pub threads: Vec<Rc<Thread>>,
    /// One for each rayon pool.
    pub injectors: [Vec<Task>; 2],
    /// Those that have not started. They have no order.
    pub scheduler_tasks: Vec<Task>,
    /// Calls of which another thread has run a task. That thread can be preempted just before it
    /// reports the task's end, so the waiter may go on taking jobs though the call is finished.
    pub may_linger: BTreeSet<Call>,
    pub messages: [usize; RESOURCES],
    pub receives_left: [usize; RESOURCES],
    pub locked: [bool; RESOURCES],
    pub barrier_open: [bool; RESOURCES],
    pub order: Vec<OpId>,
}

impl State {
    pub fn new(program: &Program, pools: Pools) -> Self {
        let n = program.threads;
        let mut threads = Vec::new();
        let mut add = |count, kind, pool: Option<u8>, stack| {
            let queues = pool.map(|pool| Queues {
                pool,
                ..Queues::default()
            });
            let thread = Thread {
                kind,
                stack,
                queues,
                borrowed_until: None,
                seen: Seen::Nothing,
            };
            threads.extend(std::iter::repeat_n(Rc::new(thread), count));
        };
        for &caller in &program.callers {
            add(
                1,
                Kind::Outside,
                None,
                vec![Frame::Run(Task::new(caller, None, None))],
            );
        }
        match pools {
            Pools::Separate => add(n, Kind::RayonWorker, Some(GLOBAL_POOL), vec![]),
            Pools::Shared => add(1, Kind::Spare, Some(GLOBAL_POOL), vec![]),
        }
        if program.calls_scheduler() {
            let pool = (pools == Pools::Shared).then_some(GLOBAL_POOL);
            add(n - 1, Kind::SchedulerWorker, pool, vec![]);
            add(usize::from(n == 1), Kind::Extra, None, vec![]);
        }
        if program.has_second_pool() {
            add(n, Kind::RayonWorker, Some(SECOND_POOL), vec![]);
        }
        Self {
            threads,
            receives_left: std::array::from_fn(|channel| program.runs_of(Op::Receive(channel))),
            ..Self::default()
        }
    }

    pub fn thread(&mut self, index: usize) -> &mut Thread {
        Rc::make_mut(&mut self.threads[index])
    }

    pub fn queues(&mut self, index: usize) -> &mut Queues {
        self.thread(index).queues.as_mut().expect("it has an index")
    }

    pub fn all_queues(&self) -> impl Iterator<Item = &Queues> {
        self.threads.iter().flat_map(|thread| &thread.queues)
    }

    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.threads.iter().flat_map(|thread| &thread.stack)
    }

    /// All that are queued or running.
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        let frames = self
            .frames()
            .chain(self.all_queues().flat_map(|it| &it.deque));
        frames
            .filter_map(|frame| match frame {
                Frame::Run(task) => Some(task),
                _ => None,
            })
            .chain(
                self.all_queues()
                    .flat_map(|it| it.fifo.iter().chain(&it.broadcasts)),
            )
            .chain(self.injectors.iter().flatten())
            .chain(&self.scheduler_tasks)
    }

    pub fn has_ended(&self) -> bool {
        self.tasks().next().is_none()
    }

    pub fn is_finished(&self, call: Call) -> bool {
        !self.tasks().any(|task| task.call == Some(call))
    }

    pub fn is_delivering(&self) -> bool {
        self.threads
            .iter()
            .any(|thread| thread.stack.last() == Some(&Frame::Deliver))
    }

    pub fn deques_with_jobs(&self) -> usize {
        self.all_queues().filter(|it| !it.deque.is_empty()).count()
    }

    pub fn spare(&self) -> Option<usize> {
        self.threads
            .iter()
            .position(|thread| thread.kind == Kind::Spare)
    }

    pub fn after_return(&self, me: usize) -> Self {
        let mut next = self.clone();
        next.pop_frame(me);
        next
    }

    pub fn pop_frame(&mut self, me: usize) {
        match self.thread(me).stack.pop() {
            Some(Frame::Run(Task {
                call: Some(call), ..
            })) if !self.threads[me].stack.contains(&Frame::Wait(call)) => {
                self.may_linger.insert(call);
            }
            Some(Frame::Wait(call)) => _ = self.may_linger.remove(&call),
            _ => {}
        }
        let thread = self.thread(me);
        thread.seen = Seen::Nothing;
        if thread.borrowed_until == Some(thread.stack.len()) {
            thread.borrowed_until = None;
            let spare = self.spare().expect("it has lent the index");
            self.thread(spare).queues = self.thread(me).queues.take();
        }
    }
}

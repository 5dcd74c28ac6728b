//! A program: a tree of operations for each outside thread that calls the pool.

use std::fmt;
use std::ops::Range;

/// A position in [`Program::ops`]. Listings and reports call an operation by this number.
pub type OpId = u16;

/// Operations that run one after another, such as the body of a closure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block {
    pub start: OpId,
    pub end: OpId,
}

impl Block {
    pub fn ids(self) -> Range<OpId> {
        self.start..self.end
    }
}

/// The order in which a thread starts the tasks that it has spawned itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Lifo,
    Fifo,
}

/// How many channels, locks and barriers there are of each. Operations name them by number.
pub const RESOURCES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    /// Adds to the result, and to the record of what ran in which order.
    Work,
    /// Never blocks.
    Send {
        channel: usize,
        messages: usize,
    },
    Receive(usize),
    Lock(usize),
    /// Always in the same block as its `Lock`.
    Unlock(usize),
    /// Exactly `parties` tasks come to each barrier, once each.
    Barrier {
        barrier: usize,
        parties: usize,
    },

    Join(Block, Block),
    Scope(Order, Block),
    InPlaceScope(Order, Block),
    /// Spawns in the innermost scope, be it rayon's or the scheduler's.
    ScopeSpawn(Block),
    /// `spawn_broadcast` in the innermost scope, which is rayon's.
    ScopeBroadcast(Block),
    Spawn(Order, Block),
    Broadcast(Block),
    SpawnBroadcast(Block),
    YieldNow,
    YieldLocal,
    AskIndex,
    /// Runs the block in a second rayon pool, of the same size as the global one.
    Install(Block),

    SchedulerJoin(Block, Block),
    SchedulerScope(Block),
    /// A loop of this many chunks.
    SchedulerFor(usize, Block),
    SchedulerSpawn(Block),
}

impl Op {
    pub fn is_schedulers(self) -> bool {
        use Op::*;
        matches!(
            self,
            SchedulerJoin(..) | SchedulerScope(_) | SchedulerFor(..) | SchedulerSpawn(_)
        )
    }

    /// Its line in a listing, and the blocks below that line.
    fn describe(self) -> (String, Vec<Block>) {
        let suffix = |order| if order == Order::Fifo { "_fifo" } else { "" };
        match self {
            Op::Work => ("work".into(), vec![]),
            Op::Send { channel, messages } => {
                (format!("send {messages} on channel {channel}"), vec![])
            }
            Op::Receive(channel) => (format!("receive on channel {channel}"), vec![]),
            Op::Lock(lock) => (format!("lock {lock}"), vec![]),
            Op::Unlock(lock) => (format!("unlock {lock}"), vec![]),
            Op::Barrier { barrier, parties } => {
                (format!("barrier {barrier}, of {parties}"), vec![])
            }
            Op::Join(a, b) => ("join".into(), vec![a, b]),
            Op::Scope(order, body) => (format!("scope{}", suffix(order)), vec![body]),
            Op::InPlaceScope(order, body) => {
                (format!("in_place_scope{}", suffix(order)), vec![body])
            }
            Op::ScopeSpawn(body) => ("scope.spawn".into(), vec![body]),
            Op::ScopeBroadcast(body) => ("scope.spawn_broadcast".into(), vec![body]),
            Op::Spawn(order, body) => (format!("spawn{}", suffix(order)), vec![body]),
            Op::Broadcast(body) => ("broadcast".into(), vec![body]),
            Op::SpawnBroadcast(body) => ("spawn_broadcast".into(), vec![body]),
            Op::YieldNow => ("yield_now".into(), vec![]),
            Op::YieldLocal => ("yield_local".into(), vec![]),
            Op::AskIndex => ("current_thread_index".into(), vec![]),
            Op::Install(body) => ("second_pool.install".into(), vec![body]),
            Op::SchedulerJoin(a, b) => ("scheduler::join".into(), vec![a, b]),
            Op::SchedulerScope(body) => ("scheduler::scope".into(), vec![body]),
            Op::SchedulerFor(chunks, body) => {
                (format!("scheduler::parallel_for 0..{chunks}"), vec![body])
            }
            Op::SchedulerSpawn(body) => ("scheduler::spawn".into(), vec![body]),
        }
    }
}

/// It has ended once all its callers and all its detached tasks have.
pub struct Program {
    /// The size of the pool that it is made for.
    pub threads: usize,
    pub ops: Vec<Op>,
    /// What each outside thread runs.
    pub callers: Vec<Block>,
}

impl Program {
    pub fn op(&self, id: OpId) -> Op {
        self.ops[usize::from(id)]
    }

    pub fn calls_scheduler(&self) -> bool {
        self.ops.iter().any(|op| op.is_schedulers())
    }

    pub fn has_second_pool(&self) -> bool {
        self.ops.iter().any(|op| matches!(op, Op::Install(_)))
    }

    /// How often the whole program runs operations that equal `wanted`.
    pub fn runs_of(&self, wanted: Op) -> usize {
        self.callers
            .iter()
            .map(|&it| self.runs_in(it, wanted))
            .sum()
    }

    fn runs_in(&self, block: Block, wanted: Op) -> usize {
        let runs = |op: Op| {
            let copies = match op {
                Op::Broadcast(_) | Op::SpawnBroadcast(_) | Op::ScopeBroadcast(_) => self.threads,
                Op::SchedulerFor(chunks, _) => chunks,
                _ => 1,
            };
            let (_, blocks) = op.describe();
            let inside: usize = blocks.iter().map(|&it| self.runs_in(it, wanted)).sum();
            usize::from(op == wanted) + copies * inside
        };
        block.ids().map(|id| runs(self.op(id))).sum()
    }

    fn list(&self, f: &mut fmt::Formatter<'_>, block: Block, indent: usize) -> fmt::Result {
        for id in block.ids() {
            let (line, blocks) = self.op(id).describe();
            writeln!(f, "{id:4} {:indent$}{line}", "")?;
            for (position, block) in blocks.into_iter().enumerate() {
                if position > 0 {
                    writeln!(f, "     {:indent$}and", "")?;
                }
                self.list(f, block, indent + 4)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.callers.iter().try_for_each(|&caller| {
            writeln!(f, "     outside thread")?;
            self.list(f, caller, 4)
        })
    }
}

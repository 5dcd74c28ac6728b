//! Makes a program from a seed.
//!
//! Random trees seldom block in a way that can end. So a program starts from a *pattern*: a few roles
//! that wait for each other, in numbers close to the number of threads. Chance decides how each role
//! is started, and in which calls it is nested. Many such programs can hang; the model sorts those out.

use crate::program::{Block, Op, OpId, Order, Program, RESOURCES};
use crate::random::{Random, mix};

pub fn generate(seed: u64, threads: usize) -> Program {
    let mut random = Random(mix(seed, threads as u64));
    let calls = random.pick(&[
        Calls::Rayon,
        Calls::Rayon,
        Calls::Rayon,
        Calls::TwoRayonPools,
        Calls::Mixed,
        Calls::Mixed,
        Calls::Mixed,
    ]);
    let program = Program {
        threads,
        ops: Vec::new(),
        callers: Vec::new(),
    };
    let mut generator = Generator {
        random,
        calls,
        program,
    };
    let roles = generator.pattern();
    let mut main = generator.start(roles);
    for _ in 0..generator.random.pick(&[0, 0, 1, 1, 2]) {
        main = generator.nest(main);
    }
    generator.add_caller(main);
    if generator.random.one_in(4) {
        let bystander = generator.busywork();
        generator.add_caller(bystander);
    }
    generator.program
}

/// Which calls a program may make.
#[derive(Clone, Copy, PartialEq)]
enum Calls {
    Rayon,
    TwoRayonPools,
    /// rayon's and the scheduler's.
    Mixed,
}

/// Operations that must run `copies` times in all.
struct Role {
    copies: usize,
    ops: Vec<Op>,
}

fn role(copies: usize, ops: impl Into<Vec<Op>>) -> Role {
    Role {
        copies,
        ops: ops.into(),
    }
}

fn send(channel: usize, messages: usize) -> Op {
    Op::Send { channel, messages }
}

/// The kind of scope that roles are started in.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Nothing,
    RayonScope,
    SchedulerScope,
}

struct Generator {
    random: Random,
    calls: Calls,
    program: Program,
}

impl Generator {
    fn pattern(&mut self) -> Vec<Role> {
        let n = self.program.threads;
        let many = self.random.pick(&[n, n, n, n - 1, n - 1, n + 1, 2]).max(1);
        let mut roles = match self.random.below(8) {
            // A producer and its consumers.
            0 | 1 => vec![role(1, [send(0, many)]), role(many, [Op::Receive(0)])],
            // A pipeline.
            2 => {
                let last = self.random.below(RESOURCES);
                let stages = (0..last).map(|at| role(1, [Op::Receive(at), send(at + 1, 1)]));
                let (source, sink) = (role(1, [send(0, 1)]), role(1, [Op::Receive(last)]));
                [source].into_iter().chain(stages).chain([sink]).collect()
            }
            // A lock that is held across a call, and others who want it.
            3 => {
                let holder = [vec![Op::Lock(0)], self.busywork(), vec![Op::Unlock(0)]].concat();
                let others = self.random.pick(&[1, 1, 2, many]);
                vec![
                    role(1, holder),
                    role(others, [Op::Lock(0), Op::Work, Op::Unlock(0)]),
                ]
            }
            // A barrier, perhaps with one party that is started in another way.
            4 => {
                let apart = self.random.below(2);
                let barrier = Op::Barrier {
                    barrier: 0,
                    parties: many + apart,
                };
                vec![role(many, [barrier]), role(apart, [barrier])]
            }
            // Tasks that wait until a call, often a broadcast, has returned.
            5 => {
                let waiters = self.random.pick(&[1, many]);
                let call = match self.random.one_in(2) {
                    true => vec![Op::Broadcast(self.block(vec![]))],
                    false => self.busywork(),
                };
                vec![
                    role(1, [call, vec![send(0, waiters)]].concat()),
                    role(waiters, [Op::Receive(0)]),
                ]
            }
            // Requests, and a server that replies to each.
            6 => {
                let server = [Op::Receive(0), send(1, 1)].repeat(many);
                vec![role(1, server), role(many, [send(0, 1), Op::Receive(1)])]
            }
            // Nothing blocks but the calls themselves.
            _ => vec![role(1, self.busywork()), role(2, self.busywork())],
        };
        roles.retain(|role| role.copies > 0);
        if self.random.one_in(3) {
            roles.reverse();
        }
        if self.random.one_in(4) {
            let at = self.random.below(roles.len() + 1);
            roles.insert(at, role(1, self.busywork()));
        }
        roles
    }

    /// Operations that start all the roles, mostly in the order given.
    fn start(&mut self, roles: Vec<Role>) -> Vec<Op> {
        let within = match self.random.below(4) {
            0 => Within::Nothing,
            1 if self.calls == Calls::Mixed => Within::SchedulerScope,
            _ => Within::RayonScope,
        };
        let mut body = Vec::new();
        let mut after_the_rest = Vec::new();
        for Role { copies, mut ops } in roles {
            // To nest each of many copies makes more schedules than the model can try.
            if self.random.one_in(if copies <= 2 { 3 } else { 10 }) {
                ops = self.nest(ops);
            }
            match self.random.below(8) {
                0 if copies <= 2 => (0..copies).for_each(|_| self.add_caller(ops.clone())),
                1 if copies == 1 => after_the_rest.extend(ops),
                _ => body.extend(self.spawn(copies, ops, within)),
            }
        }
        body.extend(after_the_rest);
        match within {
            Within::Nothing => body,
            Within::RayonScope => vec![self.rayon_scope(body)],
            Within::SchedulerScope => vec![Op::SchedulerScope(self.block(body))],
        }
    }

    /// Operations that have `ops` run `copies` times, side by side if there are threads enough.
    fn spawn(&mut self, copies: usize, ops: Vec<Op>, within: Within) -> Vec<Op> {
        let body = self.block(ops);
        let one_per_thread = copies == self.program.threads;
        let mixed = self.calls == Calls::Mixed;
        match self.random.below(12) {
            0 if one_per_thread => vec![Op::Broadcast(body)],
            1 if one_per_thread => vec![Op::SpawnBroadcast(body)],
            2 if one_per_thread && within == Within::RayonScope => vec![Op::ScopeBroadcast(body)],
            3 if copies == 2 => vec![Op::Join(body, body)],
            4 | 5 if mixed && copies > 1 => vec![Op::SchedulerFor(copies, body)],
            6 if mixed => vec![Op::SchedulerSpawn(body); copies],
            choice if choice == 7 || within == Within::Nothing => {
                vec![Op::Spawn(self.order(), body); copies]
            }
            // A task that spawns the others, from whichever thread has taken it.
            8 => vec![Op::ScopeSpawn(
                self.block(vec![Op::ScopeSpawn(body); copies]),
            )],
            _ => vec![Op::ScopeSpawn(body); copies],
        }
    }

    /// Operations that have `ops` run once, inside some call.
    fn nest(&mut self, ops: Vec<Op>) -> Vec<Op> {
        if self.calls == Calls::Mixed && self.random.one_in(2) {
            return self.nest_in_scheduler(ops);
        }
        if self.calls == Calls::TwoRayonPools && self.random.one_in(2) {
            return vec![Op::Install(self.block(ops))];
        }
        match self.random.below(7) {
            0 | 1 => {
                let (a, b) = self.two_sides(ops);
                vec![Op::Join(a, b)]
            }
            2 | 3 => {
                let body = self.scope_body(ops);
                vec![self.rayon_scope(body)]
            }
            4 => vec![Op::Spawn(self.order(), self.block(ops))],
            5 => [vec![Op::Spawn(self.order(), self.block(vec![]))], ops].concat(),
            _ => [vec![self.random.pick(&[Op::YieldNow, Op::YieldLocal])], ops].concat(),
        }
    }

    fn nest_in_scheduler(&mut self, mut ops: Vec<Op>) -> Vec<Op> {
        if self.random.one_in(5) {
            ops.insert(0, Op::AskIndex);
        }
        vec![match self.random.below(6) {
            0 | 1 => {
                let (a, b) = self.two_sides(ops);
                Op::SchedulerJoin(a, b)
            }
            2 | 3 => {
                let body = self.scope_body(ops);
                Op::SchedulerScope(self.block(body))
            }
            4 => Op::SchedulerFor(1, self.block(ops)),
            _ => Op::SchedulerSpawn(self.block(ops)),
        }]
    }

    /// Calls that use no channel, lock or barrier.
    fn busywork(&mut self) -> Vec<Op> {
        let inner = match self.random.below(8) {
            0 => vec![Op::Broadcast(self.block(vec![]))],
            1 => vec![Op::SpawnBroadcast(self.block(vec![]))],
            2 | 3 => self.busywork(),
            _ => vec![],
        };
        self.nest(inner)
    }

    fn two_sides(&mut self, ops: Vec<Op>) -> (Block, Block) {
        let (full, empty) = (self.block(ops), self.block(vec![]));
        self.random.pick(&[(full, empty), (empty, full)])
    }

    /// Runs `ops` in place or in a task, beside another task.
    fn scope_body(&mut self, ops: Vec<Op>) -> Vec<Op> {
        if self.random.one_in(2) {
            return [vec![Op::ScopeSpawn(self.block(vec![]))], ops].concat();
        }
        let (first, second) = self.two_sides(ops);
        vec![Op::ScopeSpawn(first), Op::ScopeSpawn(second)]
    }

    fn rayon_scope(&mut self, body: Vec<Op>) -> Op {
        let kind = self.random.pick(&[Op::Scope, Op::InPlaceScope]);
        kind(self.order(), self.block(body))
    }

    fn order(&mut self) -> Order {
        self.random.pick(&[Order::Lifo, Order::Lifo, Order::Fifo])
    }

    fn add_caller(&mut self, ops: Vec<Op>) {
        let block = self.block(ops);
        self.program.callers.push(block);
    }

    /// Every block starts with `Work`, so that its start shows in the order of tasks.
    fn block(&mut self, ops: Vec<Op>) -> Block {
        let all = &mut self.program.ops;
        let start = all.len() as OpId;
        all.push(Op::Work);
        all.extend(ops);
        Block {
            start,
            end: all.len() as OpId,
        }
    }
}

//! The steps of a thread that runs a task: what each operation does.

use super::state::{Call, Frame, GLOBAL_POOL, Kind, SECOND_POOL, Seen, State, Task};
use super::{Model, Steps};
use crate::program::{Block, Op, OpId, Order};

impl Model<'_> {
    pub(super) fn run(&self, state: &State, me: usize, task: Task, steps: &mut Steps) {
        let id = task.rest.start;
        let is_blocked = match self.program.op(id) {
            Op::Receive(channel) => state.messages[channel] == 0,
            Op::Lock(lock) => state.locked[lock],
            // Had it been open, a shortcut would have passed it.
            Op::Barrier { .. } => true,
            // Broadcasts are handed out one at a time.
            Op::Broadcast(_) | Op::SpawnBroadcast(_) | Op::ScopeBroadcast(_) => {
                state.is_delivering()
            }
            _ => false,
        };
        if is_blocked {
            return;
        }
        for mut next in self
            .ways_to_borrow(state, me, id)
            .into_iter()
            .chain([state.clone()])
        {
            self.execute(&mut next, me, task);
            steps.add(next, true);
        }
    }

    /// The states in which this thread has borrowed index 0 for its next operation. Only a thread
    /// inside a call of the scheduler may, and it never has to.
    fn ways_to_borrow(&self, state: &State, me: usize, id: OpId) -> Vec<State> {
        let thread = &state.threads[me];
        let is_idle = |&spare: &usize| {
            state.threads[spare].stack.is_empty() && state.threads[spare].queues.is_some()
        };
        let Some(spare) = state
            .spare()
            .filter(is_idle)
            .filter(|_| thread.queues.is_none())
        else {
            return Vec::new();
        };
        let mut scheduler_calls =
            (0..thread.stack.len()).filter(|&height| match thread.stack[height] {
                Frame::Wait(call) => self.is_schedulers(call),
                _ => height == 0 && thread.kind == Kind::Extra,
            });
        let heights = match self.program.op(id) {
            Op::Join(..) | Op::Scope(..) | Op::InPlaceScope(..) | Op::Broadcast(_) => {
                Vec::from_iter(scheduler_calls.next().map(|_| thread.stack.len()))
            }
            Op::AskIndex | Op::YieldNow | Op::YieldLocal => scheduler_calls.collect(),
            _ => Vec::new(),
        };
        let borrow_until = |height| {
            let mut next = state.clone();
            next.thread(spare).seen = Seen::Nothing;
            next.thread(me).queues = next.thread(spare).queues.take();
            next.thread(me).borrowed_until = Some(height);
            next
        };
        heights.into_iter().map(borrow_until).collect()
    }

    /// Runs the next operation of the task that this thread is in.
    pub(super) fn execute(&self, state: &mut State, me: usize, task: Task) {
        let (id, scope) = (task.rest.start, task.scope);
        if let Some(Frame::Run(task)) = state.thread(me).stack.last_mut() {
            task.rest.start += 1;
        }
        let pool = state.threads[me].queues.as_ref().map(|it| it.pool);
        let op = self.program.op(id);
        match op {
            Op::Work if self.records_order && pool.is_some() => state.order.push(id),
            Op::Work | Op::AskIndex => {}
            Op::Send { channel, messages } => state.messages[channel] += messages,
            Op::Receive(channel) => {
                state.messages[channel] -= 1;
                state.receives_left[channel] -= 1;
            }
            Op::Lock(lock) => state.locked[lock] = true,
            Op::Unlock(lock) => state.locked[lock] = false,
            Op::Barrier { barrier, .. } => state.barrier_open[barrier] = true,

            // A thread without an index has the pool make the call, and blocks.
            Op::Join(..) | Op::Scope(..) if pool.is_none() => {
                let call = begin_call(state, me, id);
                let this_op = Block {
                    start: id,
                    end: id + 1,
                };
                push(state, me, Order::Lifo, Task::new(this_op, call, None));
            }
            Op::Join(a, b) => {
                let call = begin_call(state, me, id);
                push(state, me, Order::Lifo, Task::new(b, call, None));
                state
                    .thread(me)
                    .stack
                    .push(Frame::Run(Task::new(a, call, None)));
            }
            Op::Scope(_, body) | Op::InPlaceScope(_, body) | Op::SchedulerScope(body) => {
                let call = begin_call(state, me, id);
                state
                    .thread(me)
                    .stack
                    .push(Frame::Run(Task::new(body, call, call)));
            }
            Op::ScopeSpawn(body) => {
                let task = Task::new(body, scope, scope);
                match self.program.op(scope.expect("it is in a scope").op) {
                    Op::Scope(order, _) | Op::InPlaceScope(order, _) => {
                        push(state, me, order, task)
                    }
                    _ => state.scheduler_tasks.push(task),
                }
            }
            Op::Spawn(order, body) => push(
                state,
                me,
                order,
                Task::new(body, None, None).engaging_spare(),
            ),
            Op::Broadcast(body) => {
                let call = begin_call(state, me, id);
                broadcast(state, me, Task::new(body, call, None));
            }
            Op::ScopeBroadcast(body) => broadcast(state, me, Task::new(body, scope, scope)),
            Op::SpawnBroadcast(body) => {
                broadcast(state, me, Task::new(body, None, None).engaging_spare())
            }
            Op::YieldNow | Op::YieldLocal if pool.is_none() => {}
            Op::YieldNow | Op::YieldLocal => state.thread(me).stack.push(Frame::Yield {
                local: op == Op::YieldLocal,
            }),
            Op::Install(body) => {
                let task = Task::new(body, begin_call(state, me, id), None);
                match pool {
                    Some(SECOND_POOL) => state.thread(me).stack.push(Frame::Run(task)),
                    _ => state.injectors[usize::from(SECOND_POOL)].push(task),
                }
            }

            Op::SchedulerJoin(a, b) => {
                let call = begin_call(state, me, id);
                state.scheduler_tasks.push(Task::new(b, call, None));
                state
                    .thread(me)
                    .stack
                    .push(Frame::Run(Task::new(a, call, None)));
            }
            Op::SchedulerFor(chunks, body) => {
                let call = begin_call(state, me, id);
                state
                    .scheduler_tasks
                    .extend(vec![Task::new(body, call, None); chunks]);
            }
            Op::SchedulerSpawn(body) => state.scheduler_tasks.push(Task::new(body, None, None)),
        }
    }

    pub(super) fn is_schedulers(&self, call: Call) -> bool {
        self.program.op(call.op).is_schedulers()
    }
}

/// Pushes the frame in which the thread will wait for a new call. Returns it as a [`Task::call`].
fn begin_call(state: &mut State, me: usize, op: OpId) -> Option<Call> {
    let mut call = Call { op, copy: 0 };
    while state.frames().any(|frame| *frame == Frame::Wait(call)) {
        call.copy += 1;
    }
    state.thread(me).stack.push(Frame::Wait(call));
    Some(call)
}

/// Queues a job of rayon's: on the thread's deque if it has one, or else on the injector.
fn push(state: &mut State, me: usize, order: Order, task: Task) {
    match (&mut state.thread(me).queues, order) {
        (None, _) => state.injectors[usize::from(GLOBAL_POOL)].push(task.engaging_spare()),
        (Some(queues), Order::Lifo) => queues.deque.push(Frame::Run(task)),
        (Some(queues), Order::Fifo) => {
            queues.fifo.push(task);
            queues.deque.push(Frame::NextInFifo(task.call));
        }
    }
}

fn broadcast(state: &mut State, me: usize, part: Task) {
    let pool_of =
        |state: &State, thread: usize| state.threads[thread].queues.as_ref().map(|it| it.pool);
    let pool = pool_of(state, me).unwrap_or(GLOBAL_POOL);
    for thread in 0..state.threads.len() {
        if pool_of(state, thread) == Some(pool) {
            state.queues(thread).broadcasts.push(part);
        }
    }
    state.thread(me).stack.push(Frame::Deliver);
}

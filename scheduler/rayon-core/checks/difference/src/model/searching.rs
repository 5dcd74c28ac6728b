//! The steps of a thread that is free, waits in a call or yields: which job it takes.
//!
//! Of rayon's jobs it takes the newest in its own deque, or else its oldest part of a broadcast, or
//! else the oldest in any other deque, or else the oldest in the injector. The scheduler's tasks have
//! no order, among themselves or relative to rayon's.

use super::state::{Call, Frame, Kind, Queues, Seen, State, Task, Thread};
use super::{Model, Pools, Steps};
use crate::program::Op;

/// Whether a searching thread takes a task of the scheduler's.
#[derive(PartialEq)]
enum Takes {
    Never,
    Perhaps,
    Eventually,
}

impl Model<'_> {
    pub(super) fn search(&self, state: &State, me: usize, steps: &mut Steps) {
        let thread = &state.threads[me];
        let may_return = match thread.stack.last() {
            Some(&Frame::Wait(call)) => state.is_finished(call),
            Some(Frame::Yield { local: true }) => thread.seen >= Seen::NoOwnJob,
            Some(Frame::Yield { local: false }) => thread.seen >= Seen::NothingInjected,
            _ => false,
        };
        if may_return {
            steps.add(state.after_return(me), true);
        }
        if let Some(queues) = &thread.queues
            && thread.seen >= Seen::CallUnfinished
        {
            take_rayons_job(state, me, queues, steps);
        }
        for (position, task) in state.scheduler_tasks.iter().enumerate() {
            let is_repeat = position > 0 && state.scheduler_tasks[position - 1] == *task;
            let takes = if is_repeat {
                Takes::Never
            } else {
                self.takes(state, thread, task)
            };
            if takes != Takes::Never {
                let next = start(state, me, |next| {
                    Frame::Run(next.scheduler_tasks.remove(position))
                });
                steps.add(next, takes == Takes::Eventually);
            }
        }
    }

    /// Moves each search for a job of rayon's as far as the state allows. See [`Seen`].
    pub(super) fn advance_searches(&self, state: &mut State, deque_emptied: bool) {
        let is_delivering = state.is_delivering();
        for me in 0..state.threads.len() {
            let thread = &state.threads[me];
            let Some(queues) = &thread.queues else {
                continue;
            };
            let top = thread.stack.last();
            let mut seen = thread.seen;
            if seen == Seen::Nothing && self.looks_for_rayons_jobs(state, top) {
                seen = Seen::CallUnfinished;
            }
            if seen == Seen::CallUnfinished
                && queues.deque.is_empty()
                && queues.broadcasts.len() <= usize::from(is_delivering)
            {
                seen = Seen::NoOwnJob;
            }
            // A thief visits the deques in turn, so it can find each empty though they never all are.
            // For that, one of them must have become empty during its search.
            let is_victim = |it: &Queues| it.pool == queues.pool && !it.deque.is_empty();
            if seen == Seen::NoOwnJob && (deque_emptied || !state.all_queues().any(is_victim)) {
                seen = Seen::NothingToSteal;
            }
            let yields = matches!(top, Some(Frame::Yield { .. }));
            if seen == Seen::NothingToSteal
                && yields
                && state.injectors[usize::from(queues.pool)].is_empty()
            {
                seen = Seen::NothingInjected;
            }
            if seen != thread.seen {
                state.thread(me).seen = seen;
            }
        }
    }

    /// Whether a thread with an index does, if this is the top of its stack.
    fn looks_for_rayons_jobs(&self, state: &State, top: Option<&Frame>) -> bool {
        match top {
            None | Some(Frame::Yield { .. }) => true,
            Some(&Frame::Wait(call)) => {
                (self.shares_tasks() || !self.is_schedulers(call))
                    && (state.may_linger.contains(&call) || !state.is_finished(call))
            }
            Some(_) => false,
        }
    }

    /// Whether threads take both kinds of work. With one thread the scheduler's calls are serial.
    fn shares_tasks(&self) -> bool {
        self.pools == Pools::Shared && self.program.threads > 1
    }

    fn takes(&self, state: &State, thread: &Thread, task: &Task) -> Takes {
        let top = thread.stack.last();
        let takes_any = self.shares_tasks() && thread.seen >= Seen::CallUnfinished;
        let takes = match (top, thread.kind) {
            (Some(&Frame::Wait(call)), _) if task.call == Some(call) => return Takes::Eventually,
            (Some(&Frame::Wait(call)), _) if self.is_schedulers(call) => {
                self.takes_within(state, call, task.call)
            }
            (Some(Frame::Wait(_)), _) if takes_any => Takes::Eventually,
            (Some(Frame::Yield { .. }), _) if takes_any => Takes::Perhaps,
            (None, Kind::SchedulerWorker) => Takes::Eventually,
            (None, Kind::Extra) if task.call.is_none() => Takes::Eventually,
            (None, Kind::Spare) if takes_any && state.tasks().any(|it| it.engages_spare) => {
                Takes::Eventually
            }
            // It may not have noticed yet that rayon's work has ended.
            (None, Kind::Spare) if takes_any => Takes::Perhaps,
            _ => Takes::Never,
        };
        // The scheduler does not promise that the sides of a join run side by side.
        let is_join = |call: Call| matches!(self.program.op(call.op), Op::SchedulerJoin(..));
        match takes {
            Takes::Eventually if task.call.is_some_and(is_join) => Takes::Perhaps,
            takes => takes,
        }
    }

    /// Whether a thread that waits in the scheduler's call `outer` takes a task of `inner`. It does if
    /// `inner` descends from `outer` through the scheduler's calls. If something of rayon's lies
    /// between them on a stack, the scheduler may still see it as a descendant.
    fn takes_within(&self, state: &State, outer: Call, inner: Option<Call>) -> Takes {
        let Some(inner) = inner.filter(|&call| self.is_schedulers(call)) else {
            return Takes::Never;
        };
        if inner == outer {
            return Takes::Eventually;
        }
        let below = state.threads.iter().find_map(|thread| {
            let height = thread
                .stack
                .iter()
                .position(|frame| *frame == Frame::Wait(inner))?;
            Some(&thread.stack[..height])
        });
        for (distance, frame) in below.into_iter().flatten().rev().enumerate() {
            if let Frame::Run(task) = frame {
                match self.takes_within(state, outer, task.call) {
                    Takes::Never => {}
                    takes if distance == 0 => return takes,
                    _ => return Takes::Perhaps,
                }
            }
        }
        Takes::Never
    }
}

fn take_rayons_job(state: &State, me: usize, queues: &Queues, steps: &mut Steps) {
    let thread = &state.threads[me];
    if let Some(newest) = queues.deque.len().checked_sub(1) {
        steps.add(
            start(state, me, |next| next.queues(me).deque.remove(newest)),
            true,
        );
    } else if !queues.broadcasts.is_empty() {
        steps.add(
            start(state, me, |next| {
                Frame::Run(next.queues(me).broadcasts.remove(0))
            }),
            true,
        );
    }
    if thread.seen < Seen::NoOwnJob || thread.stack.last() == Some(&Frame::Yield { local: true }) {
        return;
    }
    for (victim, other) in state.threads.iter().enumerate() {
        if other
            .queues
            .as_ref()
            .is_some_and(|it| it.pool == queues.pool && !it.deque.is_empty())
        {
            steps.add(
                start(state, me, |next| next.queues(victim).deque.remove(0)),
                true,
            );
        }
    }
    let pool = usize::from(queues.pool);
    if thread.seen >= Seen::NothingToSteal && !state.injectors[pool].is_empty() {
        steps.add(
            start(state, me, |next| Frame::Run(next.injectors[pool].remove(0))),
            true,
        );
    }
}

/// Turns a [`Frame::NextInFifo`] into its task. rayon has one such queue for each scope and thread.
/// The model does not record whose queue the job stood for, and tries them all.
pub fn take_from_fifo(state: &State, me: usize, scope: Option<Call>, steps: &mut Steps) {
    let pool = state.threads[me].queues.as_ref().map(|it| it.pool);
    for (owner, thread) in state.threads.iter().enumerate() {
        if let Some(queues) = thread.queues.as_ref().filter(|it| Some(it.pool) == pool)
            && let Some(oldest) = queues.fifo.iter().position(|task| task.call == scope)
        {
            steps.add(
                start(state, me, |next| {
                    Frame::Run(next.queues(owner).fifo.remove(oldest))
                }),
                true,
            );
        }
    }
}

/// The state in which this thread has started the job that `take` removes from its queue.
fn start(state: &State, me: usize, take: impl FnOnce(&mut State) -> Frame) -> State {
    let mut next = state.clone();
    let job = take(&mut next);
    let thread = next.thread(me);
    // These two are good for one job only.
    thread
        .stack
        .pop_if(|top| matches!(top, Frame::Yield { .. } | Frame::NextInFifo(_)));
    thread.stack.push(job);
    thread.seen = Seen::Nothing;
    next
}

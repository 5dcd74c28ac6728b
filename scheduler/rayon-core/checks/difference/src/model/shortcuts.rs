//! Steps that the model takes at once, with no states of their own.
//!
//! Each of them takes nothing away from another thread. So a schedule that delays one has a twin that
//! does not, and if the first hangs, so does the twin. Without this, few programs would fit at 8 threads.

use super::Model;
use super::state::{Frame, State, Task};
use crate::program::Op;

impl Model<'_> {
    pub(super) fn take_shortcuts(&self, state: &mut State) {
        while (0..state.threads.len()).any(|me| self.take_shortcut(state, me)) {}
    }

    fn take_shortcut(&self, state: &mut State, me: usize) -> bool {
        let has_index = state.threads[me].queues.is_some();
        match state.threads[me].stack.last() {
            // A delay here would keep the task's call waiting. `State::may_linger` makes up for that.
            Some(Frame::Run(task)) if task.rest.ids().is_empty() => state.pop_frame(me),
            Some(&Frame::Run(task)) if self.is_harmless(state, task, has_index) => {
                self.execute(state, me, task)
            }
            Some(&Frame::Wait(call)) if !has_index && state.is_finished(call) => {
                state.pop_frame(me)
            }
            _ => return false,
        }
        true
    }

    /// Whether the task's next operation is a shortcut. A push on a deque is none: it takes from a
    /// thief the chance to find that deque empty.
    fn is_harmless(&self, state: &State, task: Task, has_index: bool) -> bool {
        match self.program.op(task.rest.start) {
            Op::Work | Op::Send { .. } | Op::Unlock(_) => true,
            // There is a message for everyone who will ever ask.
            Op::Receive(channel) => state.messages[channel] >= state.receives_left[channel],
            op @ Op::Barrier { barrier, parties } => {
                let waits_here = |top: &&Frame| match top {
                    Frame::Run(task) => {
                        task.rest.ids().next().map(|id| self.program.op(id)) == Some(op)
                    }
                    _ => false,
                };
                let tops = state.threads.iter().filter_map(|it| it.stack.last());
                state.barrier_open[barrier] || tops.filter(waits_here).count() == parties
            }
            Op::Scope(..) | Op::InPlaceScope(..) | Op::AskIndex => has_index,
            Op::ScopeSpawn(_) => task.scope.is_some_and(|it| self.is_schedulers(it)),
            op => op.is_schedulers(),
        }
    }
}

//! A call with any number of tasks, which may add further tasks. Scopes and graph runs are groups.
//!
//! The caller keeps an offer of the group on its queue from start to end: the *home* offer. A thief that
//! has taken tasks has one too, until it has run them all. A thread adds a task to its own offer if it has
//! one, and else to the home offer.
//!
//! Invariant: every task that has not finished is with a thief whom the latch counts, or with the caller.
//! Tasks are added only while the body or a task is running. So once the body has ended, the group is
//! over if the home offer is empty and the latch is at zero, both under the lock that a steal needs.
//!
//! A thread runs the tasks of its own offer one after another, so it may not be free for long. A *loose*
//! group keeps all its tasks at home, and a thief takes one at a time. That is slower. It is for the
//! background, and for a caller that has pinned tasks to see to.

use std::ptr::NonNull;

use super::call::{Call, CallRef};
use super::context::Context;
use super::offer::{Kind, Offer};
use super::queue::Queue;
use super::registry::Registry;
use super::task_list::{Task, TaskList};
use crate::unwind::{FirstPanic, abort_on_unwind};

pub(crate) struct TaskGroup<'a> {
    pub(super) call: &'a Call,
    registry: &'a Registry,
    home: (&'a Queue, &'a Offer),
    /// Catches a task's panic, and keeps it for the thread that waits for the group.
    pub(crate) panic: FirstPanic,
}

// SAFETY: the offer's cells are used only under its queue's lock, and all else is `Sync`.
unsafe impl Sync for TaskGroup<'_> {}

impl Context<'_> {
    /// Runs `body` with a new group, then waits for the group's tasks. Passes on the first panic.
    pub(crate) fn run_group<R>(&self, is_loose: bool, body: impl FnOnce(&TaskGroup<'_>) -> R) -> R {
        let mut call = self.new_call(0);
        call.is_loose |= is_loose;
        let mut place = call.below();
        // In a serial pool the tasks wait for the caller, and no thief is to want them.
        place.signature *= u64::from(!self.is_alone);
        let offer = Offer::new(&call, place, Kind::Tasks(TaskList::default()));
        let group = TaskGroup {
            call: &call,
            registry: self.registry,
            home: (self.queue, &offer),
            panic: FirstPanic::default(),
        };
        let mut result = None;
        abort_on_unwind(|| {
            // SAFETY: `finish_group` pops it, and nothing unwinds.
            unsafe { self.push(&offer) };
            self.work_off(&offer, || group.panic.catch(|| result = Some(body(&group))));
            self.finish_group(&call, &offer);
        });
        (group.panic.resume_or(result)).expect("the body neither returned nor panicked")
    }

    pub(super) fn finish_group(&self, call: &Call, home: &Offer) {
        loop {
            self.wait(call, call);
            let locked = self.queue.lock();
            // The latch comes first: a thief adds its last task before it reports.
            if call.is_done() && home.left().is_empty() {
                locked.pop(home);
                return;
            }
            drop(locked);
            self.work_off(home, || ());
        }
    }
}

impl TaskGroup<'_> {
    /// # Safety
    ///
    /// The group's body or one of its tasks must be running throughout this call. The task must be in no
    /// list, and stay in place until it runs. Until the group ends, its function must be sound to call
    /// once, on any thread, and must not unwind.
    pub(crate) unsafe fn add(&self, task: NonNull<Task>) {
        Context::current(|context| {
            // SAFETY: `work_off` takes the offer out of the context before it is popped.
            let own = context.and_then(|it| Some((it.queue, unsafe { it.group.get()?.as_ref() })));
            let own = own.filter(|it| !self.call.is_loose && it.1.call == CallRef::new(self.call));
            let (queue, offer) = own.unwrap_or(self.home);
            // SAFETY: the home offer stays until the group is over, and the caller vouches for the task.
            if unsafe { queue.lock().add(offer, task) } && offer.place.signature != 0 {
                (self.registry).announce(&offer.place, context.map_or(0, |it| it.index));
            }
        });
    }
}

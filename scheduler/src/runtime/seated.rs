//! The calls of a guest, whose work runs only on threads with a seat. `guest` explains the terms.
//!
//! Invariant: a group counts each of its letters until that has run, so a letter keeps its group and
//! the group's pool alive.

use std::fmt;
use std::ptr::{self, NonNull};
use std::time::Duration;

use super::call::{CallRef, Signature, Wanted};
use super::context::Context;
use super::gate::Gate;
use super::group::{GroupKind, TaskGroup};
use super::guest::{Awaited, Guest};
use super::job::{Job, Task};
use super::queue::Work;
use super::registry::Registry;
use super::thief::Thief;
use crate::sync::Instant;
use crate::timeline;
use crate::unwind::abort_on_unwind;

/// Nothing wakes a thread for work in a pool other than the one it waits in, so it looks at times:
/// first after the shorter, and at least after the longer.
const POLL: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(5));
/// An outsider's task is *overdue* if it has not started after this long, or after the longer poll if
/// the outsider has a seat in another pool. Every seat may then be waiting for something that needs it.
const PATIENCE: Duration = Duration::from_secs(1);

const GUEST_GROUP: GroupKind = GroupKind {
    is_loose: false,
    is_guest: true,
};

/// What a thread without a seat does once the body of its scope has ended.
#[derive(Clone, Copy)]
pub struct Outsider<'a> {
    /// May find it a seat for the rest of the scope. Otherwise it leaves the tasks to others.
    pub take_seat: &'a dyn Fn() -> Option<usize>,
    /// Called now and then as it waits, to help in another pool. Tells whether it ran anything.
    pub meanwhile: Option<&'a dyn Fn(Awaited<'_>) -> bool>,
    /// Gets each task that has stood for too long, to give it to a seat that is not free.
    pub overdue: &'a dyn Fn(Letter),
}

/// Whose work [`Registry::help_once`] takes.
#[derive(Clone, Copy, Debug)]
pub enum Help<'a> {
    /// Any of the guest's.
    Anybody,
    /// That of a call in any pool.
    Call(Awaited<'a>),
    /// That of the guest's which this thread has on offer, or else tasks that are on no deque. Those
    /// may be its own too, and are left alone until the errands before them have started.
    Itself,
}

impl Registry {
    /// The guest, which `make` supplies if there is none yet.
    pub fn guest_or(&self, make: impl FnOnce() -> Box<dyn Guest>) -> &dyn Guest {
        &**self.guest.get_or_init(make)
    }

    /// The pool's guest.
    #[inline]
    #[must_use]
    pub fn guest(&self) -> Option<&dyn Guest> {
        Some(&**self.guest.get()?)
    }

    /// The workers that have a seat.
    #[must_use]
    pub fn seated_workers(&self) -> usize {
        self.workers() * usize::from(!self.settings.standby)
    }

    /// Whether one of those is searching or parked.
    #[must_use]
    pub fn has_idle_worker(&self) -> bool {
        !self.settings.standby && self.idle.any()
    }

    /// Whether the guest's work may be on offer.
    #[must_use]
    pub fn offers_seated_work(&self) -> bool {
        self.offers(SEATED_WORK)
    }

    pub(super) fn offers(&self, wanted: Wanted<'_>) -> bool {
        let offers = |index| self.queues.get(index).offer_for(wanted).is_some();
        self.queues.listed(0).any(offers)
    }

    /// Makes the threads with a seat ask for errands: the waiters, and the workers too if `all`.
    pub fn announce_errands(&self, all: bool) {
        self.wake_where(all, &|wanted| wanted.without == 0);
    }

    /// Calls `body` with the innermost pool in which this thread has a seat, and that seat. Passes
    /// over pools that have no guest.
    #[inline]
    pub fn with_own_seat<R>(body: impl FnOnce(Option<(&Self, usize)>) -> R) -> R {
        Context::current(|context| {
            let mut contexts = context.into_iter().flat_map(Context::chain);
            body(contexts.find_map(|it| {
                it.registry.guest.get()?;
                Some((it.registry, it.seat.get()?))
            }))
        })
    }

    /// This thread's seat in this pool.
    #[must_use]
    pub fn own_seat(&self) -> Option<usize> {
        Context::current(|context| {
            let mut contexts = context?.chain();
            contexts.find(|it| ptr::eq(it.registry, self))?.seat.get()
        })
    }

    /// Runs `body` as the guest's work. The guest sees to it that no other thread has `seat`.
    pub fn in_seat<R>(&self, seat: usize, body: impl FnOnce() -> R) -> R {
        Context::enter_flagged(self, Signature::SEATED, |context| {
            context.seat.set(Some(seat));
            body()
        })
    }

    /// Runs one piece of work, if there is any, and tells whether it did.
    pub fn help_once(&self, seat: usize, with: Help<'_>) -> bool {
        // On a queue of its own, the thread can take from its other queues too.
        Context::enter(self, |context| {
            context.seat.set(Some(seat));
            let mut own = context.chain().filter(|it| ptr::eq(it.registry, self));
            let takes_errands = !matches!(with, Help::Itself);
            let thief = |wanted| Thief::new(context, wanted).errands_first(takes_errands);
            let work = match with {
                Help::Anybody => thief(SEATED_WORK).look_once(),
                Help::Call(awaited) => thief(context.wants(Some(awaited.0))).look_once(),
                Help::Itself => (own.find_map(|it| thief(SEATED_WORK).look_at(it.guard.index)))
                    .or_else(|| self.take_injected_tasks(context)),
            };
            (work.map(|work| abort_on_unwind(|| context.run_stolen(work, &|| ())))).is_some()
        })
    }

    fn take_injected_tasks(&self, context: &Context<'_>) -> Option<Work> {
        self.queues.listed(0).find_map(|index| {
            let queue = self.queues.get(index);
            queue.offer_for(SEATED_WORK)?;
            let mut locked = Some(queue.lock()).filter(|it| it.admits(SEATED_WORK))?;
            if context.is_held_back_by(locked.1.injector.newest_gate()) {
                return None;
            }
            locked.take_newest_tasks().map(Work::Tasks)
        })
    }

    /// The life of worker `index` of a pool from `interop::new_pool`, between `start` and `exit`.
    pub fn work_in_seat(&self, index: usize, seat: usize, start: &dyn Fn(), exit: &dyn Fn()) {
        Context::enter_on(self, Some(index), 0, &mut |context| {
            context.seat.set(Some(seat));
            start();
            context.work(&|| ());
            exit();
        });
    }

    /// Runs a group for a thread that has no seat. The body is not the guest's work; the tasks are.
    pub(crate) fn run_group_from_outside<R>(
        &self,
        outsider: Outsider<'_>,
        body: impl FnOnce(&TaskGroup<'_>) -> R,
    ) -> R {
        let result = Context::enter_flagged(self, Signature::SEATED, |context| {
            context.seat.set(None);
            context.run_group(GUEST_GROUP, |group| {
                let mut result = None;
                // In a further context, the body adds its tasks to the group's injector.
                group.catch(|| result = Some(Context::enter(self, |_| body(group))));
                if !group.call.latch.is_open() {
                    context.seat.set((outsider.take_seat)());
                }
                if context.seat.get().is_none() {
                    context.stand_by(group, outsider);
                }
                result
            })
        });
        result.expect("the body's panic has been passed on")
    }
}

const SEATED_WORK: Wanted<'_> = Wanted {
    within: None,
    without: 0,
    with: Signature::SEATED,
};

impl Context<'_> {
    #[inline]
    pub(crate) fn is_seated_work(&self) -> bool {
        self.ancestry().signature.has(Signature::SEATED)
    }

    /// Whether this thread has jobs on offer.
    pub(crate) fn offers_jobs(&self) -> bool {
        let in_pool = |it: &&Context<'_>| ptr::eq(it.registry, self.registry);
        (self.chain().filter(in_pool)).any(|it| !it.guard.deque().is_empty())
    }

    #[inline]
    pub(crate) fn fork_as_guest<A, B: Send>(
        &self,
        gate: Option<Gate>,
        a: impl FnOnce() -> A,
        b: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        self.fork_with(
            a,
            b,
            |context| context.set_next_gate(gate),
            |context, call| {
                context.wait_until(&|| call.latch.is_open(), call, true);
            },
        )
    }

    pub(crate) fn run_group_as_guest<R>(&self, body: impl FnOnce(&TaskGroup<'_>) -> R) -> R {
        self.run_group(GUEST_GROUP, body)
    }

    /// Waits for the group without helping. It does not spin, since the seats fill the cores.
    fn stand_by(&self, group: &TaskGroup<'_>, outsider: Outsider<'_>) {
        let (is_done, mut poll) = (|| group.call.latch.is_open(), POLL.0);
        let patience = outsider.meanwhile.map_or(PATIENCE, |_| POLL.1);
        // Not before it is needed, since a target without threads may have no clock.
        let mut since = None;
        while !is_done() {
            let now = Instant::now();
            if now.duration_since(*since.get_or_insert(now)) >= patience {
                group.take_letters().for_each(outsider.overdue);
                since = Some(now);
            }
            if (outsider.meanwhile).is_some_and(|help| help(Awaited(&group.call))) {
                poll = POLL.0;
                continue;
            }
            let _span = timeline::sleep_span();
            let limit = outsider.meanwhile.map_or(PATIENCE, |_| poll);
            self.guard.queue.parker().park_unless(&is_done, Some(limit));
            poll = POLL.1.min(2 * poll);
        }
    }
}

impl TaskGroup<'_> {
    /// Takes the tasks that are in the injector now. The group goes on counting them.
    fn take_letters(&self) -> impl Iterator<Item = Letter> {
        let waiting = self
            .overflow_queue()
            .map_or(0, |it| it.lock().1.injector.len());
        let batches = (0..waiting).map_while(|_| self.overflow_queue()?.lock().take_tasks());
        let registry = NonNull::from(self.registry);
        batches.flatten().map(move |job| Letter { job, registry })
    }
}

/// A scope's task that is on no queue, since the guest delivers it. The scope waits until it has run.
pub struct Letter {
    job: Job,
    registry: NonNull<Registry>,
}

// SAFETY: the job is `Send`, and the pointer stands for a `&Registry`.
unsafe impl Send for Letter {}

impl Letter {
    /// # Safety
    ///
    /// As for [`TaskGroup::add`].
    pub(crate) unsafe fn new(group: &TaskGroup<'_>, task: NonNull<Task>) -> Self {
        group.call.latch.count_up(1);
        Self {
            // SAFETY: the task is counted, and the caller vouches for the rest.
            job: unsafe { Job::of_task(CallRef::new(&group.call), task) },
            registry: NonNull::from(group.registry),
        }
    }

    /// Whether it is work of `awaited`.
    #[must_use]
    pub fn comes_from(&self, awaited: Awaited<'_>) -> bool {
        // SAFETY: the letter keeps its group alive.
        unsafe { self.job.call.get() }.is_within(awaited.0)
    }

    /// Runs it on this thread.
    pub fn run(self) {
        // SAFETY: the letter keeps the pool alive until it has run. The share does so from there on.
        let registry = unsafe { self.registry.as_ref() }.share();
        let work = Work::Job(self.job);
        Context::inside(&registry, |context| {
            abort_on_unwind(|| context.run_stolen(work, &|| ()));
        });
    }
}

impl fmt::Debug for Letter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Letter").finish_non_exhaustive()
    }
}

impl fmt::Debug for Outsider<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outsider").finish_non_exhaustive()
    }
}

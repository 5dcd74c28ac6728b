//! One thread's place in a pool: its queue, and the call whose work it is running.
//!
//! Invariants: `CURRENT` is null, or points at the innermost context on this thread's stack. The
//! parent in a context's `ancestry` is its queue's root.

use std::cell::Cell;
use std::iter;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;

use super::call::{Ancestry, Call, CallRef, Signature};
use super::job::Job;
use super::member::as_call;
use super::queue::{DEQUE_LIMIT, QueueGuard};
use super::registry::Registry;
use crate::sync::{Instant, Worker, thread_local};
use crate::unwind::on_panic;

/// The jobs that a deque holds for thieves before `join` stops adding to them.
const RESERVE: usize = 3;

thread_local! {
    static CURRENT: Cell<*const Context<'static>> = const { Cell::new(ptr::null()) };
    static HAS_ENTERED: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Context<'a> {
    pub(crate) registry: &'a Registry,
    pub(super) guard: ManuallyDrop<QueueGuard<'a>>,
    /// The context that this one interrupts, in any pool.
    outer: *const Context<'static>,
    /// The thread's first queue in this pool: a small number that no other thread has right now.
    pub(crate) home: usize,
    /// That of the calls made here now. Lives further up this thread's stack, or for ever.
    ancestry: Cell<NonNull<Ancestry>>,
    /// For `Registry::publish`.
    waiters_seen: Cell<u64>,
    /// How many parts of loops are listed on the queue.
    pub(super) parts: Cell<usize>,
    /// Whether a loop that has dealt the queue's shares is still running.
    pub(super) is_dealing: Cell<bool>,
    /// How many waits on this thread's stack help beyond their own fork. See `LoopRoot`.
    pub(super) wide_waits: Cell<u32>,
    pub(super) top: Cell<Top>,
    /// If the thread pauses its background work for other work, when it last saw to that.
    pub(super) gave_way: Cell<Option<Look>>,
}

/// The tasks on top of a deque, which all belong to one group. `group` explains the counts.
#[derive(Clone, Copy, Default)]
pub(super) struct Top {
    /// `None` if a task must not go on top now, since the next `pop` expects something else.
    pub(super) group: Option<CallRef>,
    /// Pushed and not popped. Thieves may have taken some.
    pub(super) pushed: usize,
    /// This thread's reserved count.
    pub(super) reserved: usize,
}

/// When a caller of background work last looked at the pool.
#[derive(Clone, Copy)]
pub(super) struct Look {
    pub(super) at: Instant,
    /// Its pause ran out while the foreground went on. So it has woken on the core of a foreground thread,
    /// which may hold the last chunk of a loop. The next look would see no work on offer, and mislead.
    pub(super) has_intruded: bool,
}

impl Context<'_> {
    /// Calls `body` with the thread's context, if it is in a pool.
    #[inline]
    pub(crate) fn current<R>(body: impl FnOnce(Option<&Context<'_>>) -> R) -> R {
        // SAFETY: the context is further up this thread's stack, so it outlives `body`.
        body(unsafe { CURRENT.with(Cell::get).as_ref() })
    }

    /// This context, and those that it interrupts.
    pub(super) fn chain(&self) -> impl Iterator<Item = &Context<'_>> {
        // SAFETY: outer contexts are further up this thread's stack.
        iter::successors(Some(self), |context| unsafe { context.outer.as_ref() })
    }

    /// Calls `body` with the thread's context if that is in `registry`, and else with a new one.
    pub(super) fn inside<R>(registry: &Registry, body: impl FnOnce(&Context<'_>) -> R) -> R {
        Context::current(|context| match context {
            Some(context) if ptr::eq(context.registry, registry) => body(context),
            _ => Context::enter(registry, body),
        })
    }

    /// Runs `body` on a free queue of `registry`.
    #[inline]
    pub(crate) fn enter<R>(registry: &Registry, body: impl FnOnce(&Context<'_>) -> R) -> R {
        Context::enter_as(registry, None, body)
    }

    /// Likewise. Whether the work that comes from `body` `is_background` is inherited if not given.
    #[inline(never)]
    pub(crate) fn enter_as<R>(
        registry: &Registry,
        is_background: Option<bool>,
        body: impl FnOnce(&Context<'_>) -> R,
    ) -> R {
        let (mut body, mut result) = (Some(body), None);
        as_call(|| {
            Context::enter_on(registry, None, is_background, &mut |context| {
                result = body.take().map(|it| it(context))
            });
        });
        result.expect("the body has run")
    }

    /// Runs `body` once, on the queue of `worker` or else on a free one. The context carries on the
    /// thread's ancestry, even from another pool.
    pub(crate) fn enter_on(
        registry: &Registry,
        worker: Option<usize>,
        is_background: Option<bool>,
        body: &mut dyn FnMut(&Context<'_>),
    ) {
        // SAFETY: the context is further up this thread's stack.
        let outer = unsafe { CURRENT.with(Cell::get).as_ref() };
        let is_in_pool = |context: &&Context<'_>| ptr::eq(context.registry, registry);
        let in_pool = outer.and_then(|outer| outer.chain().find(is_in_pool));
        let guard = worker
            .and_then(|worker| registry.queues.try_own(worker))
            .unwrap_or_else(|| registry.take_queue(in_pool.map(|it| it.guard.index)));
        // A thread's first steal allocates crossbeam's record of it, so get that over with. But not
        // for a burst of callers, since crossbeam frees those records late.
        if !registry.queues.serves_a_burst(guard.index) && !HAS_ENTERED.with(|it| it.replace(true))
        {
            let _ = Worker::<()>::new_lifo().stealer().steal();
        }
        let inherited = outer.map_or(Ancestry::TOP_LEVEL, Context::ancestry);
        let ancestry = &is_background.map_or(*inherited, |it| inherited.in_background(it));
        if !ancestry.is_top_level() {
            // SAFETY: the outer root's work runs further up this stack, and `drop` clears the root.
            unsafe { guard.set_root(ancestry) };
        }
        let context = Context {
            registry,
            home: in_pool.map_or(guard.index, |context| context.home),
            guard: ManuallyDrop::new(guard),
            outer: CURRENT.with(Cell::get),
            ancestry: Cell::new(NonNull::from(ancestry)),
            waiters_seen: Cell::new(0),
            parts: Cell::new(0),
            is_dealing: Cell::new(false),
            wide_waits: Cell::new(outer.map_or(0, |outer| outer.wide_waits.get())),
            top: Cell::default(),
            gave_way: Cell::new(outer.and_then(|outer| outer.gave_way.get())),
        };
        CURRENT.with(|current| current.set(ptr::from_ref(&context).cast()));
        body(&context);
    }

    /// Valid until the work that this thread is running now ends.
    #[inline]
    pub(super) fn ancestry(&self) -> &Ancestry {
        // SAFETY: `with_root` replaces it before it ends, and no caller keeps it for longer.
        unsafe { self.ancestry.get().as_ref() }
    }

    #[inline]
    pub(crate) fn is_background(&self) -> bool {
        self.ancestry().signature.has(Signature::BACKGROUND)
    }

    /// Whether nobody could ever take work from this thread.
    #[inline]
    pub(crate) fn is_alone(&self) -> bool {
        self.registry.workers() == 0
    }

    /// How many workers are likely to join a loop that starts here now.
    #[inline]
    pub(crate) fn free_workers(&self) -> usize {
        // Older work goes first. This also spares nested loops a look at the count, which is busy.
        if self.parts.get() > 0 && self.guard.queue.offer().is_some() {
            return 0;
        }
        let registry = self.registry;
        let are_spoken_for = || registry.queues.get(registry.last_deal().0).shares().left() > 0;
        match registry.idle.count() + registry.in_background.load(Relaxed) {
            // The few that are idle in a busy pool have many loops to choose from.
            few if few < 2 || few < registry.workers() / 4 || are_spoken_for() => few.min(1),
            idle => idle,
        }
    }

    /// Whether one more job on the deque would be of no use to anybody.
    #[inline]
    pub(crate) fn is_saturated(&self) -> bool {
        self.guard.deque().len() >= RESERVE
            && (self.registry.settings.standby || !self.registry.idle.any())
    }

    /// The commonest cases of that, in the few instructions that every `join` has inline.
    #[inline]
    pub(crate) fn is_plainly_saturated(&self) -> bool {
        (self.guard.deque().len() >= RESERVE && self.registry.idle.plainly_none())
            || self.is_alone()
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.guard.deque().len() >= DEQUE_LIMIT
    }

    /// A call that this context will wait for, with `pending` on its latch.
    #[inline]
    pub(super) fn new_call(&self, pending: usize) -> Call {
        // SAFETY: a call is a local of a function that returns before the present work does.
        unsafe { Call::new(pending, self.guard.queue.parker(), self.ancestry()) }
    }

    /// About how many thieves could find work that this thread has offered in `registry`.
    #[inline]
    pub(crate) fn offered(&self, registry: &Registry) -> usize {
        let count = |it: &Context<'_>| {
            let has_loop = it.parts.get() > 0 && it.guard.queue.offer().is_some();
            it.guard.deque().len() + usize::from(has_loop) * registry.workers()
        };
        let in_pool = self.chain().filter(|it| ptr::eq(it.registry, registry));
        in_pool.map(count).sum()
    }

    /// Pushes a job on a deque that is not full. [`Self::publish`] must follow.
    #[inline]
    pub(super) fn push(&self, job: Job) {
        debug_assert!(!self.is_full());
        let deque = self.guard.deque();
        if deque.is_empty() && self.parts.get() == 0 {
            // Tells a patient thief that what it saw here before is gone.
            self.guard.queue.make_offer(false);
        }
        deque.push(job);
    }

    /// Makes sure that the work which was just added is noticed.
    #[inline]
    pub(super) fn publish(&self) {
        // SAFETY: a queue's root is alive.
        let root = (self.ancestry().parent).map(|root| unsafe { root.get() });
        self.registry.publish(
            self.guard.index,
            || self.guard.is_marked(),
            root,
            &self.waiters_seen,
        );
    }

    /// Runs `body` with `root` as the root, so that all calls made in it are children of `root`.
    /// If the queue holds work, which does not descend from `root`, that takes a further queue.
    pub(super) fn with_root<R>(&self, root: &Call, body: impl FnOnce(&Context<'_>) -> R) -> R {
        // SAFETY: the root is borrowed.
        let ancestry = unsafe { Ancestry::below(CallRef::new(root)) };
        // SAFETY: likewise, and it is replaced below on every path.
        if !unsafe { self.guard.try_set_root(&ancestry) } {
            return Self::enter(self.registry, |context| context.with_root(root, body));
        }
        let outer = self.ancestry.replace(NonNull::from(&ancestry));
        // An outer scope's tasks do not descend from the new root, so they must go elsewhere.
        let top = self.top.take();
        self.waiters_seen.set(0);
        let restore = || {
            // SAFETY: the outer root's work runs further up this stack.
            unsafe { self.guard.set_root(outer.as_ref()) };
            self.ancestry.set(outer);
            self.top.set(top);
            self.waiters_seen.set(0);
        };
        let result = on_panic(|| body(self), restore);
        restore();
        result
    }
}

impl Drop for Context<'_> {
    #[inline]
    fn drop(&mut self) {
        CURRENT.with(|current| current.set(self.outer));
        if !self.ancestry().is_top_level() {
            // SAFETY: no root is always allowed.
            unsafe { self.guard.set_root(Ancestry::TOP_LEVEL) };
        }
        // SAFETY: the field is not used again.
        let guard = unsafe { ManuallyDrop::take(&mut self.guard) };
        self.registry.queues.give_back(guard);
    }
}

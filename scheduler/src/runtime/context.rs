//! One thread's place in a pool: its queue, and the call whose work it is running.
//!
//! Invariant: `CURRENT` is null, or points at the innermost context on this thread's stack. A context's
//! thread owns its queue, and its root is alive.

use std::cell::Cell;
use std::iter;
use std::ptr::{self, NonNull};

use super::call::{Ancestry, Call};
use super::member::as_call;
use super::offer::Offer;
use super::queue::Queue;
use super::registry::Registry;
use crate::sync::{Instant, thread_local};
use crate::unwind::finally;

thread_local! {
    static CURRENT: Cell<*const Context<'static>> = const { Cell::new(ptr::null()) };
}

pub(crate) struct Context<'a> {
    pub(crate) registry: &'a Registry,
    pub(super) queue: &'a Queue,
    /// That of the queue: a small number that no other thread in the pool has right now.
    pub(crate) index: usize,
    /// Whether nobody could ever take work from this thread.
    pub(crate) is_alone: bool,
    has_borrowed_queue: bool,
    /// The context that this one interrupts, in any pool.
    outer: Option<&'a Context<'a>>,
    /// Where the calls belong that are made here now.
    pub(super) place: Cell<Ancestry>,
    /// The offer of the innermost group whose tasks this thread is running.
    pub(super) group: Cell<Option<NonNull<Offer>>>,
    /// How many waits on this thread's stack help beyond their own fork. See `LoopRoot`.
    pub(super) wide_waits: Cell<u32>,
    /// If the thread pauses its background work for other work: when it last saw to that, and whether
    /// its core was still needed then. See `background`.
    pub(super) gave_way: Cell<Option<(Instant, bool)>>,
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
        iter::successors(Some(self), |context| context.outer)
    }

    /// The innermost context in `registry`, of this one and those that it interrupts.
    pub(super) fn within(&self, registry: &Registry) -> Option<&Context<'_>> {
        self.chain().find(|it| ptr::eq(it.registry, registry))
    }

    /// Runs `body` in `registry`, on the queue that this thread has there, or else on a free one.
    pub(crate) fn enter<R>(registry: &Registry, body: impl FnOnce(&Context<'_>) -> R) -> R {
        as_call(|| Context::new(registry, None).run(body))
    }

    /// Runs `body` on the queue of a worker, which no other thread may ever have had.
    pub(crate) fn enter_as_worker(pool: &Registry, index: usize, body: impl FnOnce(&Context<'_>)) {
        assert!(index < pool.settings.threads && pool.queues.get(index).try_borrow(false));
        Context::new(pool, Some(index)).run(body);
    }

    /// A context that carries on the thread's ancestry, even from another pool.
    fn new(registry: &Registry, worker: Option<usize>) -> Context<'_> {
        // SAFETY: it is further up this thread's stack than the new context will be.
        let outer = unsafe { CURRENT.with(Cell::get).as_ref() };
        let own = worker.or_else(|| Some(outer?.within(registry)?.index));
        let index = own.unwrap_or_else(|| registry.queues.borrow(registry.is_forked()));
        Context {
            registry,
            queue: registry.queues.get(index),
            index,
            is_alone: worker.is_none() && registry.is_serial(),
            has_borrowed_queue: own.is_none(),
            outer,
            place: Cell::new(outer.map_or(Ancestry::TOP_LEVEL, |it| it.place.get())),
            group: Cell::new(None),
            wide_waits: Cell::new(outer.map_or(0, |it| it.wide_waits.get())),
            gave_way: Cell::new(outer.and_then(|it| it.gave_way.get())),
        }
    }

    fn run<R>(self, body: impl FnOnce(&Context<'_>) -> R) -> R {
        CURRENT.with(|current| current.set(ptr::from_ref(&self).cast()));
        body(&self)
    }

    /// Runs `body` with `root` as the root, so that all calls made in it are children of `root`.
    pub(super) fn with_root<R>(&self, root: &Call, body: impl FnOnce() -> R) -> R {
        let outer = self.place.replace(root.below());
        finally(body, || self.place.set(outer))
    }

    pub(crate) fn is_background(&self) -> bool {
        self.place.get().is_background()
    }

    /// Moves what this context does from now on into the background, or out of it.
    pub(crate) fn set_background(&self, is_background: bool) {
        self.place.update(|it| it.in_background(is_background));
    }

    /// A call that this context will wait for, with `pending` on its latch.
    pub(super) fn new_call(&self, pending: usize) -> Call {
        // SAFETY: a call is a local of a function that returns before the root's work does, and the parker
        // belongs to the pool, which every thread that reports keeps alive.
        unsafe { Call::new(pending, &self.queue.parker, self.place.get()) }
    }

    /// Pushes an offer, and makes sure that it is noticed.
    ///
    /// # Safety
    ///
    /// The caller must pop it before it moves or ends, and must not unwind until then.
    pub(super) unsafe fn push(&self, offer: &Offer) {
        // SAFETY: we own the queue. Offers that are pushed later belong to inner functions, which return first.
        if unsafe { self.queue.lock().push(offer) } {
            self.registry.announce(&offer.place, self.index);
        }
    }

    /// Whether one more task on offer would be of no use to anybody, in the few instructions that every
    /// `join` has inline. It may err towards no.
    #[inline]
    pub(crate) fn is_plainly_saturated(&self) -> bool {
        self.is_alone || self.queue.is_saturated()
    }

    /// The same, exactly.
    pub(crate) fn is_saturated(&self) -> bool {
        let registry = self.registry;
        (self.queue).saturate_if(|| registry.settings.standby || !registry.idle.any())
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        CURRENT.with(|current| current.set(self.outer.map_or(ptr::null(), ptr::from_ref).cast()));
        if self.has_borrowed_queue {
            self.registry.queues.give_back(self.index);
        }
    }
}

//! Offering one closure while running another.
//!
//! Invariant: between the push of the second closure and its pop or its latch, only the thread that
//! has the job touches the closure and its result.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::call::{Call, CallRef};
use super::context::Context;
use super::job::Job;
use crate::unwind::{Payload, abort_on_unwind, discard};

/// How many waits on one stack may help beyond their own fork. The work that such a wait takes can
/// be of any size, and can wait in its turn. Further waits take only work from below their fork,
/// which gets smaller each time, so the stack stays bounded.
const MAX_WIDE_WAITS: u32 = 8;

/// The common ancestor of the forks of one loop, such as a reduction. It has no work of its own.
///
/// To its user the loop is one call, so a thread that waits at any of these forks may help anywhere
/// in the loop: no task of the user's lies between them on its stack.
#[derive(Clone, Copy)]
pub(crate) struct LoopRoot<'a>(Option<&'a Call>);

impl LoopRoot<'_> {
    /// For a fork that stands alone.
    pub(crate) const NONE: Self = Self(None);
}

/// The second closure, and then its result.
struct Second<F, B> {
    task: Option<F>,
    result: Option<Result<B, Payload>>,
}

impl<F: FnOnce() -> B + Send, B: Send> Second<F, B> {
    /// # Safety
    ///
    /// `this` must point at a `Self` that nothing else is using.
    unsafe fn run(this: *mut ()) {
        // SAFETY: guaranteed by the caller.
        let this = unsafe { &mut *this.cast::<Self>() };
        this.result = this
            .task
            .take()
            .map(|task| catch_unwind(AssertUnwindSafe(task)));
    }
}

impl Context<'_> {
    /// Runs `body`, which is to fork into `leaves` parts.
    #[inline]
    pub(crate) fn with_loop_root<R>(
        &self,
        leaves: usize,
        body: impl FnOnce(LoopRoot<'_>) -> R,
    ) -> R {
        // With two threads or two parts, all the work that is left is below the awaited fork.
        if self.registry.workers() < 2 || leaves <= 2 {
            return body(LoopRoot::NONE);
        }
        let root = self.new_call(0);
        self.with_root(&root, |_| body(LoopRoot(Some(&root))))
    }

    /// Offers `b`, runs `a`, and then runs `b` or waits for its thief.
    #[inline]
    pub(crate) fn fork<A, B: Send, F: FnOnce() -> B + Send>(
        &self,
        root: LoopRoot<'_>,
        a: impl FnOnce() -> A,
        b: F,
    ) -> (A, B) {
        if self.is_alone() {
            return (a(), b());
        }
        if self.is_full() {
            return Self::enter(self.registry, |context| context.fork(root, a, b));
        }
        self.give_way();
        let mut second = Second {
            task: Some(b),
            result: None,
        };
        let call = self.new_call(1);
        let first = abort_on_unwind(|| {
            // No scope may put a task on top of our job.
            let top = self.top.take();
            let data = (&raw mut second).cast();
            // SAFETY: the closure and its result are `Send`, and `run` catches panics. We do not
            // leave, or touch `second`, until the job is popped or has finished.
            self.push(unsafe { Job::new(CallRef::new(&call), Second::<F, B>::run, data) });
            self.publish();
            let first = catch_unwind(AssertUnwindSafe(a));
            match self.guard.deque().pop() {
                Some(job) => debug_assert!(job.call == CallRef::new(&call)),
                None => {
                    self.wait_at_fork(&call, root);
                    debug_assert!(call.latch.is_open());
                }
            }
            self.top.set(top);
            first
        });
        match (first, second.task, second.result) {
            (Ok(first), Some(task), _) => (first, task()),
            (Ok(first), None, Some(Ok(second))) => (first, second),
            (Ok(first), None, Some(Err(payload))) => {
                discard(first);
                resume_unwind(payload)
            }
            (Err(payload), task, result) => {
                discard((task, result));
                resume_unwind(payload)
            }
            (Ok(_), None, None) => unreachable!("a finished job leaves its result"),
        }
    }

    fn wait_at_fork(&self, call: &Call, root: LoopRoot<'_>) {
        let wide_waits = self.wide_waits.get();
        let root = root.0.filter(|_| wide_waits < MAX_WIDE_WAITS);
        self.wide_waits.set(wide_waits + u32::from(root.is_some()));
        self.wait(call, root.unwrap_or(call));
        self.wide_waits.set(wide_waits);
    }
}

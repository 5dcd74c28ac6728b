//! Offering one closure while running another.
//!
//! Invariant: from the push of the second closure until it has been taken back or reported, only a thief
//! touches that closure and its result.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;

use super::call::Call;
use super::context::Context;
use super::offer::{Kind, Offer};
use super::task_list::{Task, TaskList};
use crate::unwind::{Payload, abort_on_unwind, discard};

/// How many waits on one stack may help beyond their own fork. The work that such a wait takes can
/// be of any size, and can wait in its turn. Further waits take only work from below their fork,
/// which gets smaller each time, so the stack stays bounded.
const MAX_WIDE_WAITS: u32 = 8;

/// The common ancestor of the forks of one loop, such as a reduction. It has no work of its own.
///
/// To its user the loop is one call, so a thread that waits at any of these forks may help anywhere
/// in the loop: no task of the user's lies between them on its stack. A fork that stands alone has the default.
#[derive(Clone, Copy, Default)]
pub(crate) struct LoopRoot<'a>(Option<&'a Call>);

/// The second closure, and then its result.
#[repr(C)] // So that the task's address is this one's.
struct Second<F, B> {
    task: Task,
    closure: Option<F>,
    result: Option<Result<B, Payload>>,
}

impl<F: FnOnce() -> B + Send, B: Send> Second<F, B> {
    /// # Safety
    ///
    /// `this` must point at a `Self` that nothing else is using.
    unsafe fn run(this: *mut ()) {
        // SAFETY: guaranteed by the caller.
        let this = unsafe { &mut *this.cast::<Self>() };
        this.result = (this.closure.take()).map(|it| catch_unwind(AssertUnwindSafe(it)));
    }
}

impl Context<'_> {
    /// Runs `body`, which is to fork into `leaves` parts.
    pub(crate) fn with_loop_root(&self, leaves: usize, body: impl FnOnce(LoopRoot<'_>)) {
        // With two threads or two parts, all the work that is left is below the awaited fork.
        if self.registry.workers() < 2 || leaves <= 2 {
            return body(LoopRoot(None));
        }
        let root = self.new_call(0);
        self.with_root(&root, || body(LoopRoot(Some(&root))));
    }

    /// Offers `b`, runs `a`, and then runs `b` or waits for its thief.
    #[inline]
    pub(crate) fn fork<A, B: Send, F: FnOnce() -> B + Send>(
        &self,
        root: LoopRoot<'_>,
        a: impl FnOnce() -> A,
        b: F,
    ) -> (A, B) {
        if self.is_alone {
            return (a(), b());
        }
        let mut second = Second {
            task: Task::new(Second::<F, B>::run),
            closure: Some(b),
            result: None,
        };
        let (mut a, mut first) = (Some(a), None);
        let mut run_a = || first = a.take().map(|a| catch_unwind(AssertUnwindSafe(a)));
        let task = NonNull::from(&mut second).cast();
        // SAFETY: the closure and its result are `Send`, and both sides catch their panics. We do not touch
        // `second` meanwhile.
        abort_on_unwind(|| unsafe { self.offer(task, root, &mut run_a) });
        match (first.expect("it has run"), second.closure, second.result) {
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
            (Ok(_), None, None) => unreachable!("a finished task leaves its result"),
        }
    }

    /// Offers `task` while `first` runs. Then takes it back unrun, or waits for its thief.
    ///
    /// # Safety
    ///
    /// The task must be fit for `TaskList::push` until this returns. The caller must abort if it unwinds.
    unsafe fn offer(&self, task: NonNull<Task>, root: LoopRoot<'_>, first: &mut dyn FnMut()) {
        self.give_way();
        let (call, list) = (self.new_call(0), TaskList::default());
        // SAFETY: guaranteed by the caller.
        unsafe { list.push(task) };
        let offer = Offer::new(&call, self.place.get(), Kind::Tasks(list));
        // SAFETY: it is popped below, and the caller aborts if anything unwinds in between.
        unsafe { self.push(&offer) };
        first();
        if self.queue.lock().pop(&offer) == 0 {
            let depth = self.wide_waits.get();
            let root = root.0.filter(|_| depth < MAX_WIDE_WAITS);
            self.wide_waits.set(depth + u32::from(root.is_some()));
            self.wait(&call, root.unwrap_or(&call));
            self.wide_waits.set(depth);
        }
    }
}

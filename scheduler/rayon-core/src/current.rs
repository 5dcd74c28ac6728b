//! What a thread can ask about its pool.

use scheduler::__interop::{self as interop, Reach};

use crate::global::{self, with_current_pool};
use crate::pool::Pool;
use crate::thread::Thread;

/// What came of [`yield_now`] or [`yield_local`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yield {
    /// The thread ran a piece of work.
    Executed,
    /// It found none.
    Idle,
}

/// The threads of the pool that this thread works in, or else of the global pool.
#[inline]
#[must_use]
pub fn current_num_threads() -> usize {
    with_current_pool(Pool::threads)
}

/// This thread's index in the pool that it works in. No other thread has it at the same time.
///
/// A caller of the scheduler's borrows index 0 until that call ends, or gets `None` if it is in use.
#[inline]
#[must_use]
pub fn current_thread_index() -> Option<usize> {
    let index = || Thread::current(|thread| Some(thread?.index));
    index().or_else(|| {
        interop::is_in_call().then(global::get)?.lend_for_the_call();
        index()
    })
}

/// Whether jobs that this thread has offered are still waiting. `None` outside a pool.
#[must_use]
pub fn current_thread_has_pending_tasks() -> Option<bool> {
    in_pool(|thread| thread.has_pending_jobs(), false)
}

/// Runs one piece of work from anywhere in this thread's pool. `None` outside a pool.
pub fn yield_now() -> Option<Yield> {
    in_pool(|thread| yield_in(thread, Reach::All), Yield::Idle)
}

/// Runs one job that is this thread's own. `None` outside a pool.
pub fn yield_local() -> Option<Yield> {
    in_pool(|thread| yield_in(thread, Reach::Pinned), Yield::Idle)
}

/// Asks this thread. A caller of the scheduler's counts as in the pool even `without_index`.
fn in_pool<R>(ask: impl FnOnce(Thread<'_>) -> R, without_index: R) -> Option<R> {
    Thread::current(|it| it.map(ask)).or(interop::is_in_call().then_some(without_index))
}

pub(crate) fn yield_in(thread: Thread<'_>, reach: Reach) -> Yield {
    let has_run = thread.run_next(reach, &mut || ())
        || reach == Reach::All && thread.help_scheduler(&mut || ());
    match has_run {
        true => Yield::Executed,
        false => Yield::Idle,
    }
}

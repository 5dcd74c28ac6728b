//! Tasks that outlive a call, and work that gives way.

use std::future::Future;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};
use std::{fmt, mem};

use crate::pool::{ask_registry, with_context};
use crate::runtime::{Registry, Runnable, TaskRoot};
use crate::sync::{AtomicBool, Mutex, MutexGuard, unpoisoned};
use crate::unwind::{Payload, discard};

/// Runs `task` on the current pool, even if nobody waits for it.
///
/// A free worker takes it, and keeps it to its end; a thread that waits for something else never
/// does. So for a task that lasts longer than a frame, [`spawn_background`] is the better choice. A
/// pool of one thread starts a second for its tasks. Where no thread can start, as on
/// `wasm32-unknown-unknown`, the task runs before `spawn` returns.
///
/// Dropping a pool waits for its tasks. The end of the process does not.
///
/// ```
/// let checksum = scheduler::spawn(|| (1..=1000_u32).sum::<u32>());
/// // ... other work ...
/// assert_eq!(checksum.join(), 500_500);
/// ```
pub fn spawn<T: Send + 'static>(task: impl FnOnce() -> T + Send + 'static) -> Task<T> {
    Task::submit(task, false)
}

/// As [`spawn`], but the task and all the parallel work inside it give way to other work.
///
/// The task starts once the pool has a core to spare, or after about a second. It has a thread
/// beside the workers, so it may block. [At most a set number](crate::PoolBuilder::background_threads)
/// use a core at once, and the rest wait their turn. See [`background`] for the work inside it.
///
/// A task that blocks does not count towards the default number, but delays the next by some tens of milliseconds.
///
/// ```
/// use scheduler::prelude::*;
///
/// let search = scheduler::spawn_background(|| (2..5000_u32).into_par_iter().find_first(|n| n * n > 777_777));
/// while !search.is_finished() {
///     // ... a frame ...
/// #   std::thread::yield_now();
/// }
/// assert_eq!(search.join(), Some(882));
/// ```
pub fn spawn_background<T: Send + 'static>(task: impl FnOnce() -> T + Send + 'static) -> Task<T> {
    Task::submit(task, true)
}

/// Runs `body` here. The parallel work inside it gives way to other work, and has the same results.
///
/// Every free worker helps, one chunk at a time, and takes other work first. A task of a scope or a
/// graph counts as a chunk, and so does one side of a [`join`](crate::join()). The calling thread
/// pauses between chunks while other work waits for a core, unless it is in the middle of such work
/// itself. It never stops for good, so `body` may hold a lock that other work needs.
///
/// Here a chunk costs more, [`parallel_reduce`](crate::parallel_reduce) allocates, and a sort shares only short pieces, so it
/// spreads over fewer threads. A `par_bridge` keeps one thread while its source blocks.
///
/// ```
/// let mut light_map = vec![0.0_f32; 4096];
/// scheduler::background(|| scheduler::parallel_for_mut(|_, texels| texels.fill(0.5), &mut light_map, 64));
/// assert_eq!(light_map[4095], 0.5);
/// ```
pub fn background<R>(body: impl FnOnce() -> R) -> R {
    with_context(|context| context.in_background(body))
}

/// The result of [`spawn`] or [`spawn_background`], to join or to await. Dropping it detaches the
/// task, which still runs.
///
/// If the task panics and nobody joins or awaits it, a line on standard error says so.
///
/// ```
/// async fn load_level() -> usize {
///     scheduler::spawn_background(|| "the level".len()).await
/// }
/// # fn block_on<T>(future: impl Future<Output = T>) -> T {
/// #     let mut future = std::pin::pin!(future);
/// #     let mut context = std::task::Context::from_waker(std::task::Waker::noop());
/// #     loop {
/// #         match future.as_mut().poll(&mut context) {
/// #             std::task::Poll::Ready(value) => return value,
/// #             std::task::Poll::Pending => std::thread::yield_now(),
/// #         }
/// #     }
/// # }
/// assert_eq!(block_on(load_level()), 9); // on any executor
/// ```
pub struct Task<T>(Arc<dyn Joinable<T>>);

impl<T> Task<T> {
    fn submit(closure: impl FnOnce() -> T + Send + 'static, is_background: bool) -> Self
    where
        T: Send + 'static,
    {
        let shared = ask_registry(|registry| Shared::new(registry, is_background, closure));
        shared.root.submit(shared.clone());
        Self(shared)
    }

    /// Whether the task has returned or panicked, so that [`Self::join`] would not wait.
    ///
    /// ```
    /// let task = scheduler::spawn(|| 7);
    /// while !task.is_finished() {
    ///     std::thread::yield_now();
    /// }
    /// assert_eq!(task.join(), 7);
    /// ```
    #[must_use]
    pub fn is_finished(&self) -> bool {
        !matches!(*self.0.outcome(), Outcome::Pending(_))
    }

    /// Returns the task's result. If the task has not started, it runs here, or on a new thread once a chain of
    /// such joins is deep. If it is running, this
    /// thread helps with the parallel work inside it, and with nothing else.
    ///
    /// # Panics
    ///
    /// Passes on the task's panic. Also if the result has been awaited already, and in a forked child if the task was
    /// running at the fork.
    pub fn join(self) -> T {
        let root = self.0.root();
        if !self.0.is_taken() {
            root.run_for_joiner(&*self.0, || self.0.clone());
        }
        // Once there is an outcome, the task's thread may still be in a waker, which can block.
        if !self.is_finished() {
            root.wait();
        }
        let outcome = mem::replace(&mut *self.0.outcome(), Outcome::Gone);
        outcome.unwrap()
    }

    /// True if the task had not started: it is then dropped, and never runs. Otherwise it is
    /// detached.
    ///
    /// ```
    /// let (found, path) = std::sync::mpsc::channel();
    /// let search = scheduler::spawn_background(move || found.send("a path that nobody needs any more"));
    /// let was_in_time = search.cancel();
    /// assert_eq!(path.recv().is_err(), was_in_time);
    /// ```
    pub fn cancel(self) -> bool {
        self.0.cancel()
    }
}

/// Polling never runs the task. It panics as [`Task::join`] does.
impl<T> Future for Task<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        // A waker is foreign code, so it is cloned and dropped outside the lock.
        let waiting = Outcome::Pending(Some(context.waker().clone()));
        let mut outcome = self.0.outcome();
        let is_pending = matches!(*outcome, Outcome::Pending(_));
        let before = match is_pending {
            true => mem::replace(&mut *outcome, waiting),
            false => mem::replace(&mut *outcome, Outcome::Gone),
        };
        drop(outcome);
        match is_pending {
            true => Poll::Pending,
            false => Poll::Ready(before.unwrap()),
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        let outcome = mem::replace(&mut *self.0.outcome(), Outcome::Gone);
        outcome.abandon();
    }
}

// A panic leaves a task finished, with the panic as its outcome.
impl<T> UnwindSafe for Task<T> {}
impl<T> RefUnwindSafe for Task<T> {}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task")
            .field("is_finished", &self.is_finished())
            .finish_non_exhaustive()
    }
}

enum Outcome<T> {
    /// With whoever awaits it.
    Pending(Option<Waker>),
    Returned(T),
    Panicked(Payload),
    /// It has been taken, or nobody wants it.
    Gone,
}

impl<T> Outcome<T> {
    fn unwrap(self) -> T {
        match self {
            Self::Returned(value) => value,
            Self::Panicked(payload) => resume_unwind(payload),
            _ => panic!("the task's result has been awaited already"),
        }
    }

    /// Drops an outcome that nobody has asked for.
    fn abandon(self) {
        if let Self::Panicked(payload) = self {
            let message = (payload.downcast_ref::<&str>().copied())
                .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
                .unwrap_or("(no message)");
            let report = "scheduler: a task that nobody joined has panicked";
            let _ = writeln!(io::stderr(), "{report}: {message}");
            discard(payload);
        }
    }
}

/// A task without the type of its closure.
trait Joinable<T>: Runnable {
    fn outcome(&self) -> MutexGuard<'_, Outcome<T>>;
    fn root(&self) -> &TaskRoot;
    fn cancel(&self) -> bool;
}

/// A task's one allocation, which its handle and the pool's queue share.
struct Shared<F, T> {
    root: TaskRoot,
    /// Whether the closure has been taken. A hint: the lock decides.
    is_taken: AtomicBool,
    closure: Mutex<Option<F>>,
    outcome: Mutex<Outcome<T>>,
}

impl<F: FnOnce() -> T, T> Shared<F, T> {
    /// A task that is on no queue yet.
    fn new(registry: &Registry, is_background: bool, closure: F) -> Arc<Self> {
        Arc::new(Self {
            root: TaskRoot::new(registry, is_background),
            is_taken: AtomicBool::new(false),
            closure: Mutex::new(Some(closure)),
            outcome: Mutex::new(Outcome::Pending(None)),
        })
    }

    fn take(&self) -> Option<F> {
        let closure = unpoisoned(self.closure.lock()).take()?;
        self.is_taken.store(true, Relaxed);
        Some(closure)
    }

    fn try_run(&self) {
        let mut closure = self.take();
        if closure.is_none() {
            return;
        }
        self.root.run(&mut || {
            if let Some(closure) = closure.take() {
                let result = catch_unwind(AssertUnwindSafe(closure));
                self.deliver(result.map_or_else(Outcome::Panicked, Outcome::Returned));
            }
        });
        self.root.finish();
    }

    /// Never unwinds.
    fn deliver(&self, new: Outcome<T>) {
        let mut outcome = unpoisoned(self.outcome.lock());
        let result = if let Outcome::Pending(waker) = &mut *outcome {
            let waker = waker.take();
            *outcome = new;
            drop(outcome);
            catch_unwind(AssertUnwindSafe(|| waker.map_or((), Waker::wake)))
        } else {
            drop(outcome);
            catch_unwind(AssertUnwindSafe(|| new.abandon()))
        };
        // The panic hook has reported it, and there is nobody else to tell.
        discard(result);
    }
}

impl<F: FnOnce() -> T + Send, T: Send> Runnable for Shared<F, T> {
    fn run(&self) {
        self.try_run();
    }

    fn is_taken(&self) -> bool {
        self.is_taken.load(Relaxed)
    }
}

impl<F: FnOnce() -> T + Send, T: Send> Joinable<T> for Shared<F, T> {
    fn outcome(&self) -> MutexGuard<'_, Outcome<T>> {
        unpoisoned(self.outcome.lock())
    }

    fn root(&self) -> &TaskRoot {
        &self.root
    }

    fn cancel(&self) -> bool {
        let Some(closure) = self.take() else {
            return false;
        };
        self.root.note_taken_early();
        // First, since the closure may own the pool, whose drop waits for its tasks.
        self.root.finish();
        drop(closure);
        true
    }
}

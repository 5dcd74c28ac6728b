//! A pool's settings.

use std::any::Any;
use std::cell::Cell;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::{env, fmt, io, thread};

use scheduler::__interop as interop;

use crate::error::Cause;
use crate::pool::{ADOPTED_BY, PanicHandler, Pool};
use crate::threads::{CustomSpawn, DefaultSpawn, Handler, ThreadSpawn};
use crate::{ThreadBuilder, ThreadPool, ThreadPoolBuildError, current_thread_index, global};

/// The most threads that a pool can have. A larger number is lowered to it.
#[must_use]
pub fn max_num_threads() -> usize {
    scheduler::MAX_THREADS
}

/// The settings of a [`ThreadPool`], or of the global pool.
#[must_use = "a builder does nothing until it is built"]
pub struct ThreadPoolBuilder<S = DefaultSpawn> {
    settings: Settings,
    spawn: S,
}

#[derive(Default)]
struct Settings {
    threads: usize,
    uses_current_thread: bool,
    name: Option<Box<dyn FnMut(usize) -> String>>,
    stack_size: Option<usize>,
    on_panic: Option<PanicHandler>,
    on_start: Option<Handler>,
    on_exit: Option<Handler>,
}

/// A pool whose threads have been spawned.
pub(crate) struct Started {
    pub(crate) pool: ThreadPool,
    /// Disconnects when all of them have run the start handler.
    pub(crate) ready: Receiver<Infallible>,
}

impl ThreadPoolBuilder {
    /// The default settings.
    pub fn new() -> Self {
        Self {
            settings: Settings::default(),
            spawn: DefaultSpawn,
        }
    }

    /// Builds a pool of scoped threads, each of which runs `wrapper`, and lends it to `with_pool`.
    /// `wrapper` must call [`ThreadBuilder::run`].
    ///
    /// # Errors
    ///
    /// As for [`Self::build`].
    pub fn build_scoped<W, F, R>(self, wrapper: W, with_pool: F) -> Result<R, ThreadPoolBuildError>
    where
        W: Fn(ThreadBuilder) + Sync,
        F: FnOnce(&ThreadPool) -> R,
    {
        thread::scope(|scope| {
            let spawn = |thread: ThreadBuilder| {
                let spawned = thread.as_std().spawn_scoped(scope, || wrapper(thread));
                spawned.map(drop)
            };
            Ok(with_pool(&self.spawn_handler(spawn).build()?))
        })
    }
}

impl<S> ThreadPoolBuilder<S> {
    /// Leaves the making of each thread to `spawn`. The new thread must call [`ThreadBuilder::run`].
    pub fn spawn_handler<F>(self, spawn: F) -> ThreadPoolBuilder<CustomSpawn<F>>
    where
        F: FnMut(ThreadBuilder) -> io::Result<()>,
    {
        ThreadPoolBuilder {
            settings: self.settings,
            spawn: CustomSpawn(spawn),
        }
    }

    /// Names each thread from its index.
    pub fn thread_name<F>(mut self, closure: F) -> Self
    where
        F: FnMut(usize) -> String + 'static,
    {
        self.settings.name = Some(Box::new(closure));
        self
    }

    /// The number of threads. 0, the default, means `RAYON_NUM_THREADS`, or else one for each core.
    pub fn num_threads(mut self, num_threads: usize) -> Self {
        self.settings.threads = num_threads;
        self
    }

    /// Makes this thread the pool's thread 0, for good. It works only while it waits or yields.
    pub fn use_current_thread(mut self) -> Self {
        self.settings.uses_current_thread = true;
        self
    }

    /// Gets the panics that nobody waits for. Without a handler, or if it panics, the process aborts.
    pub fn panic_handler<H>(mut self, panic_handler: H) -> Self
    where
        H: Fn(Box<dyn Any + Send>) + Send + Sync + 'static,
    {
        self.settings.on_panic = Some(Box::new(panic_handler));
        self
    }

    /// Each thread's stack, in bytes.
    pub fn stack_size(mut self, stack_size: usize) -> Self {
        self.settings.stack_size = Some(stack_size);
        self
    }

    /// A hint that has no effect here.
    #[deprecated(note = "use `scope_fifo` and `spawn_fifo`")]
    pub fn breadth_first(self) -> Self {
        self
    }

    /// Runs on each thread, with its index, before any work. A panic goes to the panic handler.
    pub fn start_handler<H>(mut self, start_handler: H) -> Self
    where
        H: Fn(usize) + Send + Sync + 'static,
    {
        self.settings.on_start = Some(Arc::new(start_handler));
        self
    }

    /// Runs on each thread, with its index, as it ends. A panic goes to the panic handler.
    pub fn exit_handler<H>(mut self, exit_handler: H) -> Self
    where
        H: Fn(usize) + Send + Sync + 'static,
    {
        self.settings.on_exit = Some(Arc::new(exit_handler));
        self
    }
}

impl<S: ThreadSpawn> ThreadPoolBuilder<S> {
    /// Starts a pool with threads of its own.
    ///
    /// # Errors
    ///
    /// If a thread cannot start, or [`Self::use_current_thread`] is asked of a thread that has a pool.
    pub fn build(self) -> Result<ThreadPool, ThreadPoolBuildError> {
        let size = self.chosen_size().or_else(size_in_environment);
        Ok(self.start(size.unwrap_or_else(interop::cores))?.pool)
    }

    /// Sets the global pool up. It is the scheduler's global pool too, unless that has started with
    /// other settings.
    ///
    /// # Errors
    ///
    /// If rayon's global pool has been set up or used. Otherwise as for [`Self::build`].
    pub fn build_global(self) -> Result<(), ThreadPoolBuildError> {
        global::build(self)
    }

    pub(crate) fn chosen_size(&self) -> Option<usize> {
        as_size(self.settings.threads)
    }

    /// Whether nothing is asked of the threads that a caller's own would lack.
    pub(crate) fn lets_any_thread_work(&self) -> bool {
        let settings = &self.settings;
        !(S::IS_CUSTOM || settings.uses_current_thread)
            && settings.name.is_none()
            && settings.stack_size.is_none()
            && settings.on_start.is_none()
    }

    pub(crate) fn take_panic_handler(&mut self) -> Option<PanicHandler> {
        self.settings.on_panic.take()
    }

    pub(crate) fn start(mut self, seats: usize) -> Result<Started, ThreadPoolBuildError> {
        let adopts = self.settings.uses_current_thread;
        if adopts && current_thread_index().is_some() {
            return Err(ThreadPoolBuildError(Cause::ThreadHasPool));
        }
        let registry = interop::new_pool(seats, adopts, self.settings.stack_size);
        Pool::attach(&registry, seats, None, self.take_panic_handler());
        // Its drop closes the pool after an error or a panic, so that the threads which did start end.
        let pool = ThreadPool(registry);
        let (sender, ready) = mpsc::channel();
        for (index, worker) in (usize::from(adopts)..seats).zip(1..) {
            let thread = ThreadBuilder {
                index,
                name: self.settings.name.as_mut().map(|name| name(index)),
                stack_size: self.settings.stack_size,
                worker,
                registry: pool.0.share(),
                on_start: self.settings.on_start.clone(),
                on_exit: self.settings.on_exit.clone(),
                unready: Cell::new(Some(sender.clone())),
            };
            let spawned = self.spawn.spawn(thread);
            spawned.map_err(|error| ThreadPoolBuildError(Cause::Thread(error)))?;
        }
        if adopts {
            ADOPTED_BY.set(Some(Box::leak(Box::new(pool.0.share()))));
        }
        Ok(Started { pool, ready })
    }
}

impl Default for ThreadPoolBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl<S> fmt::Debug for ThreadPoolBuilder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadPoolBuilder")
            .field("num_threads", &self.settings.threads)
            .field("use_current_thread", &self.settings.uses_current_thread)
            .field("stack_size", &self.settings.stack_size)
            .finish_non_exhaustive()
    }
}

fn as_size(threads: usize) -> Option<usize> {
    (threads > 0).then(|| threads.min(max_num_threads()))
}

pub(crate) fn size_in(variable: &str) -> Option<usize> {
    as_size(env::var(variable).ok()?.trim().parse().ok()?)
}

pub(crate) fn size_in_environment() -> Option<usize> {
    size_in("RAYON_NUM_THREADS").or_else(|| size_in("RAYON_RS_NUM_CPUS"))
}

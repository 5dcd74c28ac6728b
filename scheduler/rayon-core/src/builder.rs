//! A pool's settings.

use std::any::Any;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender, TryRecvError};
use std::{fmt, io, thread};

use scheduler::__interop as interop;

use crate::error::{Cause, ThreadPoolBuildError};
use crate::global;
use crate::pool::{PanicHandler, Pool};
use crate::thread::Thread;
use crate::thread_builder::{CustomSpawn, DefaultSpawn, Handler, ThreadBuilder, ThreadSpawn};
use crate::thread_pool::ThreadPool;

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
    is_breadth_first: bool,
    name: Option<Box<dyn FnMut(usize) -> String>>,
    stack_size: Option<usize>,
    on_panic: Option<PanicHandler>,
    on_start: Option<Handler>,
    on_exit: Option<Handler>,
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
                thread
                    .as_std()
                    .spawn_scoped(scope, || wrapper(thread))
                    .map(drop)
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

    /// Makes each thread start its own oldest job first.
    #[deprecated(note = "use `scope_fifo` and `spawn_fifo`")]
    pub fn breadth_first(mut self) -> Self {
        self.settings.is_breadth_first = true;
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
        self.start_dedicated(&mpsc::channel().0)
    }

    /// Sets the global pool up. It is the scheduler's global pool too, unless the program has
    /// set that up with other settings.
    ///
    /// # Errors
    ///
    /// If rayon's global pool has been set up or used. Otherwise as for [`Self::build`].
    pub fn build_global(self) -> Result<(), ThreadPoolBuildError> {
        let (unready, ready) = mpsc::channel();
        global::set(move || self.start_global(&unready))?;
        // Ends once each thread runs, and so has dropped its sender.
        if interop::target::may_block() {
            let _ = ready.recv();
        }
        while ready.try_recv() == Err(TryRecvError::Empty) {
            std::hint::spin_loop();
        }
        Ok(())
    }

    fn chosen_size(&self) -> Option<usize> {
        (self.settings.threads > 0).then(|| self.settings.threads.min(max_num_threads()))
    }

    fn start_global(
        mut self,
        unready: &Sender<Infallible>,
    ) -> Result<&'static Pool, ThreadPoolBuildError> {
        let (size, settings) = (self.chosen_size(), &mut self.settings);
        // The scheduler's workers and callers have none of these.
        let needs_own_threads = S::IS_CUSTOM
            || settings.uses_current_thread
            || settings.name.is_some()
            || settings.stack_size.is_some()
            || settings.on_start.is_some();
        if needs_own_threads {
            settings.threads = size.unwrap_or_else(interop::global_threads);
            let pool = &interop::keep_for_ever(self.start_dedicated(unready)?).0;
            if interop::offer_as_global(&pool.registry) {
                interop::set_host(|work| global::get().install(|_, _| work()));
            }
            return Ok(pool);
        }
        let (is_breadth_first, on_panic) = (settings.is_breadth_first, settings.on_panic.take());
        let registry = interop::shared_pool(size).map_err(no_thread)?;
        Pool::start_shared(registry, is_breadth_first, on_panic).map_err(no_thread)
    }

    /// Each new thread has a clone of `unready` until it runs.
    fn start_dedicated(
        mut self,
        unready: &Sender<Infallible>,
    ) -> Result<ThreadPool, ThreadPoolBuildError> {
        let threads = self.chosen_size().unwrap_or_else(interop::default_threads);
        let settings = &mut self.settings;
        if settings.uses_current_thread && Thread::current(|thread| thread.is_some()) {
            return Err(ThreadPoolBuildError(Cause::ThreadHasPool));
        }
        let registry = interop::dedicated_pool(threads, settings.stack_size);
        let on_panic = settings.on_panic.take();
        let pool = Pool::new(registry, settings.is_breadth_first, None, on_panic);
        pool.attach(None);
        // Its drop closes the pool after an error or a panic, so that the threads which did start end.
        let pool = ThreadPool(Arc::new(pool));
        for index in 0..threads {
            let thread = ThreadBuilder {
                index,
                name: settings.name.as_mut().map(|name| name(index)),
                stack_size: settings.stack_size,
                pool: Arc::clone(&pool.0),
                on_start: settings.on_start.clone(),
                on_exit: settings.on_exit.clone(),
                unready: unready.clone(),
            };
            match index == 0 && settings.uses_current_thread {
                true => interop::keep_for_ever(thread.pool).adopt(),
                false => self.spawn.spawn(thread).map_err(no_thread)?,
            }
        }
        Ok(pool)
    }
}

fn no_thread(error: io::Error) -> ThreadPoolBuildError {
    ThreadPoolBuildError(Cause::Thread(error))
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

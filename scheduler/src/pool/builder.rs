//! A pool's settings.

use std::io::{self, ErrorKind, Write};
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt, thread};

use super::workers::{Hook, Workers};
use super::{GLOBAL, Pool};
use crate::os::Cpus;
use crate::runtime::Settings;
use crate::sync::ThreadBuilder;

/// The most threads that a pool can have.
pub const MAX_THREADS: usize = 1024;

const THREADS_VARIABLE: &str = "SCHEDULER_THREADS";

/// The settings of a [`Pool`]. Workers are numbered from 1, since the caller is thread 0.
///
/// ```
/// use std::time::Duration;
///
/// let pool = scheduler::Pool::builder()
///     .threads(4)
///     .thread_name(|index| format!("physics-{index}"))
///     .stack_size(8 << 20)
///     .spin_time(Duration::ZERO)
///     .on_thread_start(|index| println!("worker {index} could be pinned here"))
///     .build()?;
/// assert_eq!(pool.thread_count(), 4);
/// # Ok::<(), std::io::Error>(())
/// ```
#[must_use = "a builder does nothing until it is built"]
pub struct PoolBuilder {
    threads: Option<usize>,
    name: Box<dyn FnMut(usize) -> String + Send>,
    stack_size: Option<usize>,
    spin_time: Option<Duration>,
    background_threads: Option<usize>,
    on_start: Option<Hook>,
}

impl PoolBuilder {
    /// The default settings.
    pub fn new() -> Self {
        Self {
            threads: None,
            name: Box::new(|index| format!("scheduler-{index}")),
            stack_size: None,
            spin_time: None,
            background_threads: None,
            on_start: None,
        }
    }

    /// The number of threads, the caller included. By default, the cores that the process may use,
    /// even if this thread is pinned to one of them.
    ///
    /// If that default is one core, the pool still has a worker on standby, which takes only work
    /// that has been left standing. So a program that blocks until a task has run still ends. That
    /// worker is not counted, and gets neither a name from this builder nor the start hook.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Names each worker from its number. By default `scheduler-1`, `scheduler-2` and so on.
    pub fn thread_name(mut self, name: impl FnMut(usize) -> String + Send + 'static) -> Self {
        self.name = Box::new(name);
        self
    }

    /// Each worker's stack, in bytes. By default that of [`std::thread::spawn`].
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.stack_size = Some(bytes);
        self
    }

    /// Exactly how long a thread looks for work before it sleeps, outside [`keep_awake`](crate::keep_awake).
    /// Zero is allowed.
    ///
    /// A longer time saves wake-ups between the loops of a frame, and burns that much CPU after it. By
    /// default it follows the gaps between the loops, from 100 µs up to 1 ms.
    pub fn spin_time(mut self, time: Duration) -> Self {
        self.spin_time = Some(time);
        self
    }

    /// How many tasks of [`spawn_background`](crate::spawn_background) may run at once. By default
    /// half as many as there are workers, beside any that are blocked. It is always at least one. A number
    /// that is chosen here counts the blocked ones too.
    ///
    /// Each has a thread beside the workers, which starts when it is first needed. Those threads get
    /// the [stack size](Self::stack_size), but neither a name from this builder nor the start hook.
    pub fn background_threads(mut self, threads: usize) -> Self {
        self.background_threads = Some(threads.clamp(1, MAX_THREADS));
        self
    }

    /// Runs on each new worker, with its number, before the pool is returned: the place to pin the
    /// thread or to register it with a profiler. Workers start one after another, but if a hook
    /// has not returned after half a second, the rest start at once. So hooks may wait for each
    /// other.
    pub fn on_thread_start(mut self, hook: impl Fn(usize) + Send + Sync + 'static) -> Self {
        self.on_start = Some(Arc::new(hook));
        self
    }

    /// Starts the pool.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidInput`] for 0 threads, more than [`MAX_THREADS`], or a name with a NUL.
    /// Otherwise the reason why a thread could not start, such as a panic in its hook. No thread is
    /// left behind.
    ///
    /// Under a limit on address space, though, std may abort the process inside a thread that did start.
    pub fn build(self) -> io::Result<Pool> {
        let threads = self.threads.map(check_threads).transpose()?;
        let (pool, outcome) = self.start(threads);
        outcome.map(|()| pool)
    }

    /// Starts the global pool. Without [`threads`](Self::threads), `SCHEDULER_THREADS` sizes it.
    ///
    /// If a thread cannot start, the pool carries on with those that did, and
    /// [`thread_count`](crate::thread_count) tells how many there are.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::AlreadyExists`] if the global pool has been set up or used.
    /// [`ErrorKind::InvalidInput`] if the size is no number from 1 to [`MAX_THREADS`].
    ///
    /// ```
    /// scheduler::Pool::builder().threads(2).build_global()?;
    /// assert_eq!(scheduler::thread_count(), 2);
    /// assert!(scheduler::Pool::builder().build_global().is_err());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn build_global(self) -> io::Result<()> {
        let threads = match self.threads {
            Some(threads) => Some(check_threads(threads)?),
            None => threads_from_environment()?,
        };
        if GLOBAL.get().is_none() && GLOBAL.set((self.start(threads).0, true)).is_ok() {
            return Ok(());
        }
        Err(io::Error::new(
            ErrorKind::AlreadyExists,
            "the global pool has already started",
        ))
    }

    /// The global pool of a program that did not set one up. It has nobody to return an error to.
    pub(super) fn start_default_global(self) -> Pool {
        let threads = threads_from_environment().unwrap_or_else(|error| {
            let _ = writeln!(io::stderr(), "scheduler: {error}; using every core");
            None
        });
        self.start(threads).0
    }

    /// Starts workers until there are enough or one fails. `None` asks for the default size.
    fn start(mut self, chosen: Option<usize>) -> (Pool, io::Result<()>) {
        let cpus = Cpus::for_new_pool();
        let threads = chosen.unwrap_or_else(|| cores(&cpus));
        let standby = chosen.is_none() && threads == 1;
        let settings = Settings {
            threads: threads + usize::from(standby),
            is_dedicated: false,
            standby,
            spin_time: self.spin_time,
            background_threads: self.background_threads,
            stack_size: self.stack_size,
            cpus,
        };
        let hook = self.on_start.take().filter(|_| !standby);
        if standby {
            self.name = Box::new(|_| "scheduler-standby".to_owned());
        }
        let (workers, outcome) = Workers::start(settings, hook, &mut |index| self.thread(index));
        // A standby worker is a precaution, which a target without threads does without.
        (Pool { workers }, if standby { Ok(()) } else { outcome })
    }

    fn thread(&mut self, index: usize) -> io::Result<ThreadBuilder> {
        let name = (self.name)(index);
        if name.contains('\0') {
            return Err(invalid(format!("the thread name {name:?} contains a NUL")));
        }
        let builder = ThreadBuilder::new().name(name);
        Ok(match self.stack_size {
            Some(bytes) => builder.stack_size(bytes),
            None => builder,
        })
    }
}

impl Default for PoolBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for PoolBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PoolBuilder")
            .field("threads", &self.threads)
            .field("stack_size", &self.stack_size)
            .field("spin_time", &self.spin_time)
            .field("background_threads", &self.background_threads)
            .finish_non_exhaustive()
    }
}

fn cores(cpus: &Cpus) -> usize {
    (cpus.beyond_std()).map_or_else(|| cpus.with(own_cores), |all| all.min(MAX_THREADS))
}

/// The cores that this thread may use. num_cpus rounds a CPU quota up and misses one on a parent cgroup, so
/// std's count caps it.
pub(crate) fn own_cores() -> usize {
    let allowed = thread::available_parallelism().map_or(MAX_THREADS, NonZero::get);
    num_cpus::get().min(allowed).clamp(1, MAX_THREADS)
}

/// The size of a global pool that nobody sets up.
pub(crate) fn default_global_threads() -> usize {
    (threads_from_environment().ok().flatten()).unwrap_or_else(|| cores(&Cpus::for_new_pool()))
}

fn threads_from_environment() -> io::Result<Option<usize>> {
    let Some(value) = env::var_os(THREADS_VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(cfg!(feature = "rayon-variables")
            .then(rayon_threads)
            .flatten());
    };
    let threads = value
        .to_str()
        .and_then(|text| check_threads(text.trim().parse().ok()?).ok());
    threads.map(Some).ok_or_else(|| {
        invalid(format!(
            "{THREADS_VARIABLE} is {value:?}, not a number from 1 to {MAX_THREADS}"
        ))
    })
}

/// The size that rayon's variables ask for. As on rayon, 0 means the default, and text is ignored.
pub(crate) fn rayon_threads() -> Option<usize> {
    let number = |name| env::var(name).ok()?.parse::<usize>().ok();
    let threads = number("RAYON_NUM_THREADS").or_else(|| number("RAYON_RS_NUM_CPUS"))?;
    (threads > 0).then(|| threads.min(MAX_THREADS))
}

fn check_threads(threads: usize) -> io::Result<usize> {
    match threads {
        1..=MAX_THREADS => Ok(threads),
        _ => Err(invalid(format!(
            "a pool has 1 to {MAX_THREADS} threads, not {threads}"
        ))),
    }
}

fn invalid(message: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, message)
}

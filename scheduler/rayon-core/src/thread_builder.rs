//! The threads of a pool that has its own.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::{fmt, io, thread};

use scheduler::__interop as interop;

use crate::pool::Pool;

pub(crate) type Handler = Arc<dyn Fn(usize) + Send + Sync>;

/// One thread of a pool, before it runs. See
/// [`spawn_handler`](crate::ThreadPoolBuilder::spawn_handler).
pub struct ThreadBuilder {
    pub(crate) index: usize,
    pub(crate) name: Option<String>,
    pub(crate) stack_size: Option<usize>,
    pub(crate) pool: Arc<Pool>,
    pub(crate) on_start: Option<Handler>,
    pub(crate) on_exit: Option<Handler>,
    /// Dropped when the thread runs.
    pub(crate) unready: Sender<Infallible>,
}

impl ThreadBuilder {
    /// Its index in the pool.
    #[must_use]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The name that the pool's builder gave it.
    #[must_use]
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The stack size that the pool's builder asked for.
    #[must_use]
    pub fn stack_size(&self) -> Option<usize> {
        self.stack_size
    }

    /// Works in the pool, until that has been dropped and its tasks are done.
    pub fn run(self) {
        drop(self.unready);
        let (pool, index) = (&self.pool, self.index);
        let call = |handler: &Option<Handler>| {
            (handler.iter()).for_each(|it| pool.run_handling_panics(|| it(index)));
        };
        let has_worked = pool.with_index(index, |_| {
            interop::work(&pool.registry, index, &|| call(&self.on_start), &|| {
                call(&self.on_exit)
            });
        });
        assert!(has_worked.is_ok(), "each index has one builder");
    }

    pub(crate) fn as_std(&self) -> thread::Builder {
        let mut thread = thread::Builder::new();
        if let Some(name) = &self.name {
            thread = thread.name(name.clone());
        }
        if let Some(bytes) = self.stack_size {
            thread = thread.stack_size(bytes);
        }
        thread
    }
}

impl fmt::Debug for ThreadBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadBuilder")
            .field("index", &self.index)
            .field("name", &self.name)
            .field("stack_size", &self.stack_size)
            .finish_non_exhaustive()
    }
}

/// A way to start a pool's threads. Users cannot name it.
pub trait ThreadSpawn {
    /// Whether it is the user's.
    const IS_CUSTOM: bool;

    /// Starts one.
    ///
    /// # Errors
    ///
    /// If the thread cannot start.
    fn spawn(&mut self, thread: ThreadBuilder) -> io::Result<()>;
}

/// Starts threads as std does.
#[derive(Debug, Default)]
pub struct DefaultSpawn;

impl ThreadSpawn for DefaultSpawn {
    const IS_CUSTOM: bool = false;

    fn spawn(&mut self, thread: ThreadBuilder) -> io::Result<()> {
        thread.as_std().spawn(|| thread.run()).map(drop)
    }
}

/// Starts threads by the user's closure.
#[derive(Debug)]
pub struct CustomSpawn<F>(pub(crate) F);

impl<F: FnMut(ThreadBuilder) -> io::Result<()>> ThreadSpawn for CustomSpawn<F> {
    const IS_CUSTOM: bool = true;

    fn spawn(&mut self, thread: ThreadBuilder) -> io::Result<()> {
        (self.0)(thread)
    }
}

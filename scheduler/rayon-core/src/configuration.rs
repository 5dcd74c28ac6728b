//! The builder's older spelling, which rayon-core still offers.
#![expect(
    deprecated,
    reason = "this file is the deprecated part of the interface"
)]

use std::any::Any;
use std::error::Error;

use crate::builder::ThreadPoolBuilder;
use crate::thread_pool::ThreadPool;

/// A [`ThreadPoolBuilder`], whose methods of the same names these are.
#[deprecated(note = "use `ThreadPoolBuilder`")]
#[derive(Debug, Default)]
#[must_use = "a builder does nothing until it is built"]
pub struct Configuration(ThreadPoolBuilder);

#[expect(missing_docs, clippy::missing_errors_doc, reason = "see the builder")]
impl Configuration {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn build(self) -> Result<ThreadPool, Box<dyn Error + 'static>> {
        Ok(self.0.build()?)
    }

    pub fn thread_name<F: FnMut(usize) -> String + 'static>(self, closure: F) -> Self {
        Self(self.0.thread_name(closure))
    }

    pub fn num_threads(self, num_threads: usize) -> Self {
        Self(self.0.num_threads(num_threads))
    }

    pub fn panic_handler<H>(self, panic_handler: H) -> Self
    where
        H: Fn(Box<dyn Any + Send>) + Send + Sync + 'static,
    {
        Self(self.0.panic_handler(panic_handler))
    }

    pub fn stack_size(self, stack_size: usize) -> Self {
        Self(self.0.stack_size(stack_size))
    }

    pub fn breadth_first(self) -> Self {
        Self(self.0.breadth_first())
    }

    pub fn start_handler<H: Fn(usize) + Send + Sync + 'static>(self, start_handler: H) -> Self {
        Self(self.0.start_handler(start_handler))
    }

    pub fn exit_handler<H: Fn(usize) + Send + Sync + 'static>(self, exit_handler: H) -> Self {
        Self(self.0.exit_handler(exit_handler))
    }
}

/// Sets the global pool up.
///
/// # Errors
///
/// As for [`ThreadPoolBuilder::build_global`].
#[deprecated(note = "use `ThreadPoolBuilder::build_global`")]
pub fn initialize(config: Configuration) -> Result<(), Box<dyn Error>> {
    Ok(config.0.build_global()?)
}

impl ThreadPool {
    /// Starts a pool.
    ///
    /// # Errors
    ///
    /// As for [`ThreadPoolBuilder::build`].
    #[deprecated(note = "use `ThreadPoolBuilder::build`")]
    pub fn new(configuration: Configuration) -> Result<Self, Box<dyn Error>> {
        configuration.build()
    }
}

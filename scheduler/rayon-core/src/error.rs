//! Why a pool could not be built.

use std::error::Error;
use std::{fmt, io};

/// A pool could not be built.
#[derive(Debug)]
pub struct ThreadPoolBuildError(pub(crate) Cause);

#[derive(Debug)]
pub(crate) enum Cause {
    GlobalPoolExists,
    ThreadHasPool,
    Thread(io::Error),
}

impl fmt::Display for ThreadPoolBuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Programs compare these texts with rayon's.
        match &self.0 {
            Cause::GlobalPoolExists => {
                f.write_str("The global thread pool has already been initialized.")
            }
            Cause::ThreadHasPool => {
                f.write_str("The current thread is already part of another thread pool.")
            }
            Cause::Thread(error) => error.fmt(f),
        }
    }
}

impl Error for ThreadPoolBuildError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.0 {
            Cause::Thread(error) => Some(error),
            Cause::GlobalPoolExists | Cause::ThreadHasPool => None,
        }
    }
}

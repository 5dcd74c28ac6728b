//! Iterators and sorts on threads that another library has set up.
//!
//! Our caller usually works. But a program that gives rayon's builder names, a stack size or a start handler counts on
//! every closure running on such a thread. So its iterators and sorts are handed to one, as rayon's would be.

use std::sync::OnceLock;

use crate::runtime::{Context, as_call, is_in_call};

/// Runs its argument on a thread of the global pool, waits for it, and passes on its panic.
type Host = fn(&mut (dyn FnMut() + Send));

static HOST: OnceLock<Host> = OnceLock::new();

/// From now on, `host` runs the iterators and sorts of threads that are in no pool.
pub fn set_host(host: Host) {
    HOST.get_or_init(|| host);
}

/// Runs `body` as one of our calls: here, unless there is a host.
///
/// A thread that is already in a call or a pool keeps it. That thread may hold a lock which all the others wait for.
#[inline]
pub(crate) fn hosted<R: Send>(body: impl FnOnce() -> R + Send) -> R {
    match HOST.get() {
        Some(host) if !is_in_call() && Context::current(|it| it.is_none()) => {
            hand_over(*host, body)
        }
        _ => as_call(body),
    }
}

#[cold]
fn hand_over<R: Send>(host: Host, body: impl FnOnce() -> R + Send) -> R {
    let (mut body, mut result) = (Some(body), None);
    host(&mut || result = body.take().map(as_call));
    result.expect("the host has run it")
}

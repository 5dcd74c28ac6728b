//! The forks of one loop, which wait as one.
//!
//! A loop forks down a tree, but to its user it is one call. So a thread that waits at any of those
//! forks may help anywhere in the loop: no task of the user's lies between them on its stack.

use super::Context;
use super::call::Call;
use super::join::fork_among;

/// The common ancestor of a loop's forks. It has no jobs of its own.
#[derive(Clone, Copy)]
pub(crate) struct Family<'a>(Option<&'a Call>);

impl Family<'_> {
    /// Runs `body`, which is to fork into `leaves` parts.
    #[inline]
    pub(crate) fn with<R>(leaves: usize, body: impl FnOnce(Family<'_>) -> R) -> R {
        Context::with(|context| {
            // With two threads or two parts, all the work that is left is below the awaited fork.
            if context.threads().min(leaves) <= 2 {
                body(Family(None))
            } else {
                context.under_new_root(|call| body(Family(Some(call))))
            }
        })
    }

    #[inline]
    pub(crate) fn fork<A, B: Send>(
        self,
        a: impl FnOnce() -> A,
        b: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        fork_among(self.0, a, b)
    }
}

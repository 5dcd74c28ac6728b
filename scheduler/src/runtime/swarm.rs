//! Threads that all run one closure, and come when they are called. Allocates nothing.
//!
//! Invariant: a `&Swarm` exists only inside that closure.

use std::ptr;

use super::Context;
use super::group::Group;

pub(crate) struct Swarm<'a> {
    group: Group<'a>,
    work: &'a (dyn Fn(&Swarm<'_>) + Sync),
}

/// Runs `work`, here and on the threads that it recruits, and waits for them all.
pub(crate) fn swarm(work: &(dyn Fn(&Swarm<'_>) + Sync)) {
    Context::with(|context| {
        if context.is_crowded() {
            return Context::enter(context.crew, |_| swarm(work));
        }
        let swarm = Swarm {
            group: Group::new(context),
            work,
        };
        swarm.group.run(context, || work(&swarm));
    });
}

impl Swarm<'_> {
    /// Asks for up to `wanted` more threads. At most two requests stand on a deque: the threads
    /// that answer ask in their turn, so help spreads as a tree.
    pub(crate) fn recruit(&self, wanted: usize) {
        let missing = Context::with(|context| {
            let standing = context.top.get().jobs.min(context.queued());
            wanted
                .min(2)
                .min(context.threads() - 1)
                .saturating_sub(standing)
        });
        for _ in 0..missing {
            // SAFETY: we are inside `work`. The swarm is `Sync` and outlives its group's jobs.
            unsafe {
                self.group
                    .add(Self::answer, ptr::from_ref(self).cast_mut().cast())
            };
        }
    }

    /// # Safety
    ///
    /// `this` must point at a live swarm.
    unsafe fn answer(this: *mut ()) {
        // SAFETY: guaranteed by the caller.
        let this = unsafe { &*this.cast::<Swarm<'_>>() };
        this.group.catch(|| (this.work)(this));
    }
}

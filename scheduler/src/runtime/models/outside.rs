//! Outside work reaches a thread that is about to park, be it a worker or a member that waits.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Events, add_worker, model, park_until_woken, registry, side_by_side};
use crate::runtime::call::CallRef;
use crate::runtime::{Context, Member, OutsideWork, Reach, Registry};
use crate::sync::AtomicBool;

/// A source with one piece of work, which any thread may run.
#[derive(Default)]
struct OnePiece {
    is_queued: AtomicBool,
    runs: Events,
}

impl OnePiece {
    fn attached_to(registry: &Registry) -> Arc<Self> {
        let piece = Arc::<Self>::default();
        registry.attach(Box::new(Arc::clone(&piece)));
        piece
    }

    fn post(&self, registry: &Registry) {
        self.is_queued.store(true, Relaxed);
        registry.announce_outside_work();
    }
}

impl OutsideWork for Arc<OnePiece> {
    fn has_work(&self, _: Option<usize>, reach: Reach) -> bool {
        reach > Reach::Pinned && self.is_queued.load(Relaxed)
    }

    fn run(&self, _: Reach, on_taken: &mut dyn FnMut()) -> bool {
        let has_won = self.is_queued.swap(false, Relaxed);
        if has_won {
            on_taken();
            self.runs.add();
        }
        has_won
    }

    fn wake_spare(&self) -> bool {
        false
    }
}

#[test]
fn outside_work_reaches_a_worker_that_is_parking() {
    model(2, || {
        let registry = registry(2);
        let piece = OnePiece::attached_to(&registry);
        let poster = || {
            piece.post(&registry);
            piece.runs.wait_for(1);
            registry.release();
        };
        side_by_side(
            poster,
            &[&|| registry.work_until(1, &|| registry.is_closed())],
        );
    });
}

#[test]
fn the_last_searcher_passes_outside_work_on() {
    model(2, || {
        let (registry, parked) = (registry(3), Events::default());
        let piece = OnePiece::attached_to(&registry);
        (1..3).for_each(|worker| add_worker(&registry, worker));
        let poster = || {
            parked.wait_for(1);
            side_by_side(|| piece.post(&registry), &[&|| registry.stop_searching(1)]);
        };
        side_by_side(
            poster,
            &[&|| park_until_woken(&registry, 2, || parked.add())],
        );
    });
}

#[test]
fn a_member_that_waits_runs_outside_work_if_no_thread_is_free() {
    model(2, || {
        let registry = registry(1);
        let piece = OnePiece::attached_to(&registry);
        Context::enter(&registry, |context| {
            let call = context.new_call(1);
            let poster = || {
                piece.post(&registry);
                piece.runs.wait_for(1);
                // SAFETY: this thread holds the count, and the registry outlives it.
                unsafe { CallRef::new(&call).report(1) };
            };
            let member = || Member::run_as(&registry, 0, || context.wait(&call, &call));
            side_by_side(member, &[&poster]);
        });
    });
}

/// This is how a source's own latch ends a wait.
#[test]
fn a_worker_is_woken_by_its_index() {
    model(3, || {
        let (registry, is_done) = (registry(2), AtomicBool::new(false));
        let waker = || {
            is_done.store(true, Relaxed);
            registry.wake(1);
        };
        side_by_side(
            || registry.work_until(1, &|| is_done.load(Relaxed)),
            &[&waker],
        );
    });
}

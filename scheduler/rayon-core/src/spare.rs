//! The thread behind index 0 of a shared pool.
//!
//! The scheduler has one worker fewer than threads, since its caller works. rayon's caller does not, so
//! a shared pool has a spare thread. It takes index 0 for one piece of work at a time, which leaves the
//! index free for a loan whenever it is idle.

use std::io;
use std::sync::Arc;

use scheduler::__interop::{self as interop, Reach, Registry};

use crate::pool::{PanicHandler, Pool, Spare};
use crate::sync::lock;

impl Pool {
    /// Starts a pool on the workers of `registry`, which lives for ever.
    pub(crate) fn start_shared(
        registry: &Registry,
        is_breadth_first: bool,
        on_panic: Option<PanicHandler>,
    ) -> io::Result<&'static Self> {
        let spare = Some(Spare::default());
        let pool = Self::new(registry.share(), is_breadth_first, spare, on_panic);
        let pool = Arc::new(pool);
        let served = Arc::clone(&pool);
        interop::start_thread(registry, "scheduler-spare", move || served.serve_as_spare())?;
        let pool = &**interop::keep_for_ever(pool);
        pool.attach(Some(pool));
        Ok(pool)
    }

    fn serve_as_spare(&self) {
        let (registry, spare) = (&self.registry, self.spare.as_ref().expect("it is shared"));
        let has_to_decide = || {
            self.slots[0].is_taken()
                || self.queues.has_work(Some(0), Reach::All)
                || registry.may_have_work()
                || registry.is_closed()
        };
        while !registry.is_closed() {
            if self.needs_spare() {
                self.run_one_as_spare(spare);
            } else {
                let is_needed = || self.needs_spare() || registry.is_closed();
                spare.parker.park_unless(&is_needed);
            }
            registry.idle_as_spare(&has_to_decide);
        }
    }

    fn run_one_as_spare(&self, spare: &Spare) {
        let mut looking = Some(lock(&spare.looking));
        let on_taken = &mut || {
            looking = None;
            // Whoever added more work may have counted on this thread.
            if self.queues.has_work(None, Reach::All) {
                self.registry.announce_outside_work();
            }
        };
        let ended = self.with_index(0, |thread| {
            (thread.run_next_quietly(Reach::Foreground, on_taken))
                .or_else(|| thread.help_scheduler(on_taken).then_some(None))
                .or_else(|| thread.run_next_quietly(Reach::All, on_taken))?
        });
        // The index has gone back first, since the waiter may want to borrow it at once.
        if let Ok(Some(waiter)) = ended {
            waiter.wake(&self.registry);
        }
    }
}

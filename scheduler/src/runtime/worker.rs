//! A worker's life. It takes errands first, then detached tasks and foreground work in turn, so that
//! neither starves the other, and background work last.

use std::mem;
use std::sync::atomic::Ordering::Relaxed;

use super::context::Context;
use super::guest::Doing;
use super::queue::Work;
use super::thief::Thief;
use crate::sync::spin_loop;
use crate::unwind::abort_on_unwind;

struct Worker<'a> {
    context: &'a Context<'a>,
    thief: Thief<'a>,
    just_woken: bool,
}

impl Context<'_> {
    /// Counts this thread as a worker, and gives it the next seat. A standby worker gets none.
    pub(crate) fn count_as_worker(&self) {
        let seat = self.registry.count_workers(1);
        (self.seat).set(Some(seat).filter(|_| !self.registry.settings.standby));
    }

    /// Calls `ready` once this thread is searching, then takes any work until the pool closes.
    pub(crate) fn work(&self, ready: &dyn Fn()) {
        self.registry.idle.start_searching(self.guard.index);
        ready();
        let mut worker = Worker {
            context: self,
            thief: Thief::new(self, self.wants(None)).errands_first(true),
            just_woken: false,
        };
        abort_on_unwind(|| {
            while !self.registry.is_closing() {
                worker.take_one();
            }
        });
    }
}

impl Worker<'_> {
    /// Runs one piece of work, or parks. The worker counts as searching before and after.
    fn take_one(&mut self) {
        let (context, registry) = (self.context, self.context.registry);
        let is_needed = |doing| registry.is_closing() || context.has_errand(doing);
        let is_called_away = || registry.tasks.len() > 0 || is_needed(Doing::Idle);
        if context.has_errand(Doing::Idle) {
            self.busy_with(|| context.run_errand(Doing::Idle));
        } else if let Some(task) = registry.tasks.try_pop() {
            let has_run = self.busy_with(|| task.run());
            if registry.tasks.len() > 0
                && self.get_ready_to_steal(has_run)
                && let Some(work) = self.thief.look_once()
            {
                self.run(work);
            }
        } else if let Some(work) = self.thief.search(&is_called_away) {
            self.run(work);
        } else if !is_called_away() {
            let wanted = context.wants(None);
            // An errand may wait for a task that another worker is about to start, which wakes nobody.
            let stays_up = || is_needed(Doing::Searching);
            self.just_woken = registry.park_worker(context.guard.index, wanted, &stays_up);
            if self.just_woken {
                self.thief.pacing.woke();
            }
        } else {
            spin_loop();
        }
    }

    /// Lets a guest run this seat's own tasks, and tells whether to go on to a steal. Those pass older
    /// tasks, so they run only if work may be on offer. They also leave their entries in the queue, and
    /// such an entry, whose task we have not run, must not earn them another turn.
    fn get_ready_to_steal(&mut self, has_run: bool) -> bool {
        let Some((guest, seat)) = self.context.guest() else {
            return true;
        };
        let is_offered = has_run && self.context.registry.offers(self.context.wants(None));
        if is_offered {
            self.busy_with(|| guest.run_spawned(seat));
        }
        is_offered
    }

    fn stop_searching(&mut self, is_foreground: bool) {
        let just_woken = mem::take(&mut self.just_woken);
        (self.context.registry).found_work(self.context.guard.index, just_woken);
        self.thief.pacing.is_engaged = is_foreground;
    }

    fn busy_with<R>(&mut self, body: impl FnOnce() -> R) -> R {
        self.stop_searching(true);
        let result = body();
        (self.context.registry.idle).start_searching(self.context.guard.index);
        result
    }

    fn run(&mut self, work: Work) {
        let (context, registry) = (self.context, self.context.registry);
        let is_background = work.is_background();
        if is_background {
            registry.in_background.fetch_add(1, Relaxed);
        }
        self.stop_searching(!is_background);
        // Before the report, so that the caller's next call sees the worker as idle.
        context.run_stolen(work, &|| {
            registry.idle.start_searching(context.guard.index);
            if is_background {
                registry.in_background.fetch_sub(1, Relaxed);
            }
        });
    }
}

//! A worker's life. It takes outside work first, then detached tasks and foreground work in turn, so
//! that neither starves the other, and background work last.

use std::mem;
use std::sync::atomic::Ordering::Relaxed;

use super::call::Wanted;
use super::context::Context;
use super::member::{Member, as_call};
use super::outside::Reach;
use super::pacing::Pacing;
use super::queue::Work;
use super::registry::Registry;
use super::thief::Thief;
use crate::sync::spin_loop;
use crate::unwind::abort_on_unwind;

struct Worker<'a> {
    context: &'a Context<'a>,
    index: usize,
    thief: Thief<'a>,
    just_woken: bool,
}

impl Context<'_> {
    /// Calls `ready` once this thread is searching, then takes any work until the pool closes.
    pub(crate) fn work(&self, index: usize, ready: &dyn Fn()) {
        let is_closing = || self.registry.is_closing();
        Member::run_as(self.registry, index, || {
            self.work_until(index, ready, &is_closing);
        });
    }

    fn work_until(&self, index: usize, ready: &dyn Fn(), is_done: &dyn Fn() -> bool) {
        self.registry.idle.start_searching(index);
        ready();
        let mut worker = Worker {
            context: self,
            index,
            thief: Thief::new(self, Wanted::default()),
            just_woken: false,
        };
        while !is_done() {
            as_call(|| worker.take_one(is_done));
        }
        worker.stop_searching(false);
    }
}

impl Registry {
    /// Takes any work, as the worker `index`, until `is_done`. Whoever makes that true must then call
    /// [`Self::wake`]. No other thread may have the index meanwhile.
    pub fn work_until(&self, index: usize, is_done: &dyn Fn() -> bool) {
        // On a queue of its own, the thread can take from its other queues too.
        Context::enter(self, |context| {
            abort_on_unwind(|| context.work_until(index, &|| (), is_done));
        });
    }

    /// Counts this thread as one more idle worker until `is_done`, but takes no work. So `is_done`
    /// must hold while there is some.
    pub fn idle_as_spare(&self, is_done: &dyn Fn() -> bool) {
        let (index, mut pacing) = (self.settings.threads, Pacing::new(self, false));
        let mut just_woken = false;
        self.idle.start_searching(index);
        while !is_done() {
            pacing.start_search();
            while pacing.go_on(is_done) {}
            just_woken = !is_done() && self.park_worker(index, is_done) || just_woken;
        }
        self.found_work(index, just_woken);
    }

    /// Whether a detached task or other work of the pool's own may be waiting for a thread.
    #[must_use]
    pub fn may_have_work(&self) -> bool {
        let has_offer = |index| self.queues.get(index).offer().is_some();
        self.tasks.len() > 0 || self.queues.listed(0).any(has_offer)
    }

    /// About how many pieces of work wait here that are detached tasks, or that this thread has offered.
    #[inline]
    #[must_use]
    pub fn pending_work(&self) -> usize {
        self.tasks.len() + Context::current(|it| it.map_or(0, |it| it.offered(self)))
    }

    /// Takes a piece of the pool's own work, calls `on_taken`, and runs it. Tells whether it did.
    /// It gives up if `has_older` holds after it has seen a piece.
    pub fn help_once(&self, has_older: &dyn Fn() -> bool, on_taken: &mut dyn FnMut()) -> bool {
        Context::enter(self, |context| {
            let mut thief = Thief::new(context, Wanted::default());
            while self.count_work(Wanted::default(), 1) > 0 && !has_older() {
                if let Some(task) = self.tasks.try_pop() {
                    if !task.is_taken() {
                        on_taken();
                        task.run();
                        return true;
                    }
                } else if let Some(work) = thief.look_once(has_older) {
                    on_taken();
                    abort_on_unwind(|| context.run_stolen(work, &|| ()));
                    return true;
                }
                spin_loop();
            }
            false
        })
    }
}

impl Worker<'_> {
    /// Runs one piece of work, or parks. The worker counts as searching before and after.
    fn take_one(&mut self, is_done: &dyn Fn() -> bool) {
        let (registry, index) = (self.context.registry, self.index);
        let has_outside = |reach| registry.has_outside_work(Some(index), reach);
        // After foreground work it keeps out of the background for a while.
        let reach = match self.thief.pacing.is_engaged {
            true => Reach::Foreground,
            false => Reach::All,
        };
        let is_called_away = || is_done() || registry.tasks.len() > 0 || has_outside(reach);
        // Read first, so that outside work which came before a task shows below.
        let has_task = registry.tasks.len() > 0;
        if has_outside(Reach::Foreground) {
            self.run_outside(Reach::Foreground);
        } else if has_task && let Some(task) = registry.tasks.try_pop() {
            self.stop_searching(true);
            task.run();
            registry.idle.start_searching(index);
            if registry.tasks.len() > 0
                && let Some(work) = self.thief.look_once(&|| has_outside(Reach::Foreground))
            {
                self.run(work);
            }
        } else if reach == Reach::All && has_outside(reach) {
            match self.thief.look_once(&|| has_outside(Reach::Foreground)) {
                Some(work) => self.run(work),
                None => self.run_outside(reach),
            }
        } else if let Some(work) = self.thief.search(&is_called_away) {
            self.run(work);
        } else if !is_called_away() {
            self.just_woken = registry.park_worker(index, &|| is_done() || has_outside(Reach::All));
            if self.just_woken {
                self.thief.pacing.woke();
            }
        } else {
            spin_loop();
        }
    }

    fn stop_searching(&mut self, is_foreground: bool) {
        let just_woken = mem::take(&mut self.just_woken);
        (self.context.registry).found_work(self.index, just_woken);
        self.thief.pacing.is_engaged = is_foreground;
    }

    fn run_outside(&mut self, reach: Reach) {
        let (registry, index, mut is_busy) = (self.context.registry, self.index, false);
        let outside = registry.outside().expect("it has work");
        outside.run(reach, &mut || {
            is_busy = true;
            self.stop_searching(reach == Reach::Foreground);
        });
        match is_busy {
            true => registry.idle.start_searching(index),
            false => spin_loop(),
        }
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
            registry.idle.start_searching(self.index);
            if is_background {
                registry.in_background.fetch_sub(1, Relaxed);
            }
        });
    }
}

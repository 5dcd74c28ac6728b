//! A worker's life. It takes outside work first, then detached tasks and foreground work in turn, so
//! that neither starves the other, and background work last.

use std::mem;

use super::call::{FOREGROUND, Wanted};
use super::context::Context;
use super::member::{Member, as_call};
use super::offer::Work;
use super::outside::Reach;
use super::pacing::Spin;
use super::registry::Registry;
use super::thief::Thief;
use crate::sync::spin_loop;
use crate::unwind::abort_on_unwind;

/// How many workers a newly woken one wakes, if work of unknown size is left. So a pool wakes as a tree.
const FAN_OUT: usize = 4;

struct Worker<'a> {
    context: &'a Context<'a>,
    registry: &'a Registry,
    index: usize,
    thief: Thief<'a>,
    just_woken: bool,
}

impl Context<'_> {
    /// Calls `ready` once this thread is searching, then takes any work until the pool closes.
    pub(crate) fn work(&self, ready: &dyn Fn()) {
        let is_closed = || self.registry.is_closed();
        Member::run_as(self.registry, self.index, || {
            self.work_until(self.index, ready, &is_closed)
        });
    }

    fn work_until(&self, index: usize, ready: &dyn Fn(), is_done: &dyn Fn() -> bool) {
        self.registry.start_searching(index);
        ready();
        let mut worker = Worker {
            context: self,
            registry: self.registry,
            index,
            thief: Thief::worker(self, index),
            just_woken: false,
        };
        while !is_done() {
            worker.take_one(is_done);
        }
        self.registry.stop_searching(index);
    }
}

impl<'a> Worker<'a> {
    /// Runs one piece of work, or parks. The worker counts as searching before and after.
    fn take_one(&mut self, is_done: &dyn Fn() -> bool) {
        let (registry, index) = (self.registry, self.index);
        let has_outside = |reach| registry.has_outside_work(Some(index), reach);
        let has_urgent = || has_outside(Reach::Foreground);
        let reach = if self.thief.lingers {
            Reach::Foreground
        } else {
            Reach::All
        };
        let is_called_away = || is_done() || !registry.tasks.is_empty() || has_outside(reach);
        // Read first, so that outside work which came before a task shows below.
        let has_task = !registry.tasks.is_empty();
        if has_urgent() {
            self.run_outside(Reach::Foreground);
        } else if has_task && let Some(task) = registry.tasks.pop() {
            self.found_work(true, false)();
            task.run();
            // While there is nothing else, it need not search between two tasks.
            let has_other_work = || registry.queues.iter().any(|it| it.mark() != 0) || has_urgent();
            while !registry.tasks.is_empty() && !has_other_work() && !is_done() {
                registry.tasks.pop().inspect(|task| task.run());
            }
            self.start_searching();
            if !registry.tasks.is_empty()
                && let Some(work) = self.thief.round(&has_urgent)
            {
                self.run(work);
            }
        } else if reach == Reach::All && has_outside(reach) {
            match self.thief.round(&has_urgent) {
                Some(work) => self.run(work),
                None if registry.has_work(Wanted::ANY.only(FOREGROUND)) => spin_loop(),
                None => self.run_outside(reach),
            }
        } else if let Some(work) = self.thief.search(&is_called_away) {
            self.run(work);
        } else if self.thief.spin.is_over() && !is_called_away() {
            self.just_woken = registry.park_worker(index, &|| is_done() || has_outside(Reach::All));
            registry.help_to_wake();
            registry.idle.set_open(index, true);
            self.thief.spin.note_gap(true);
            self.thief.restart();
        } else {
            spin_loop();
        }
    }

    /// Returns what must be called before the work starts.
    fn found_work(&mut self, is_foreground: bool, is_planned: bool) -> impl Fn() + use<'a> {
        self.thief.spin.note_gap(false);
        self.thief.lingers = is_foreground;
        let (registry, index) = (self.registry, self.index);
        let fans_out = mem::take(&mut self.just_woken) && !is_planned;
        move || {
            registry.stop_searching(index);
            if fans_out && registry.has_work(Wanted::ANY) {
                registry.wake_more(registry.idle.searching.len() + FAN_OUT);
            }
        }
    }

    fn start_searching(&mut self) {
        self.registry.start_searching(self.index);
        self.thief.restart();
    }

    fn run(&mut self, work: Work) {
        let stop_searching =
            self.found_work(!work.call().ancestry.is_background(), work.is_planned());
        // It searches again before it reports, so that the caller's next call sees it as idle.
        let start_searching = || self.registry.start_searching(self.index);
        as_call(|| {
            self.context
                .run_stolen(work, &stop_searching, &start_searching)
        });
        self.registry.help_to_wake();
        self.thief.restart();
    }

    fn run_outside(&mut self, reach: Reach) {
        let (outside, mut is_busy) = (self.registry.outside().expect("it has work"), false);
        outside.run(reach, &mut || {
            is_busy = true;
            self.found_work(reach == Reach::Foreground, true)();
        });
        match is_busy {
            true => self.start_searching(),
            false => spin_loop(),
        }
    }
}

/// What a source of outside work needs, so that its threads can be the pool's workers too.
impl Registry {
    /// Takes any work, as the worker at `index`, until `is_done`. Whoever makes that true must then call
    /// [`Self::wake`]. Wake-ups are lost if another thread has the index meanwhile.
    pub fn work_until(&self, index: usize, is_done: &dyn Fn() -> bool) {
        Context::enter(self, |it| {
            abort_on_unwind(|| it.work_until(index, &|| (), is_done))
        });
    }

    /// Counts this thread as one more idle worker until `is_done`, but takes no work. So `is_done`
    /// must hold while there is some.
    pub fn idle_as_spare(&self, is_done: &dyn Fn() -> bool) {
        let (index, mut spin) = (self.settings.threads, Spin::new(self, true));
        self.idle.searching.insert(index);
        while spin.pause(std::time::Duration::ZERO, is_done) {
            if spin.is_over() {
                self.park_worker(index, is_done);
                spin.restart();
            }
        }
        self.stop_searching(index);
    }

    /// Whether a detached task or other work of the pool's own may be waiting for a thread.
    #[must_use]
    pub fn may_have_work(&self) -> bool {
        !self.tasks.is_empty() || self.queues.iter().any(|queue| queue.mark() != 0)
    }

    /// About how many pieces of work wait here that are detached tasks, or that this thread has offered.
    #[inline]
    #[must_use]
    pub fn pending_work(&self) -> usize {
        let offered = |context: &Context<'_>| match (context.queue.mark(), context.queue.tasks()) {
            (0, _) => 0,
            (_, 0) => self.workers(),
            (_, tasks) => tasks,
        };
        self.tasks.len() + Context::current(|it| it?.within(self).map(offered)).unwrap_or(0)
    }

    /// Takes a piece of the pool's own work, calls `on_taken`, and runs it. Tells whether it did. It gives
    /// up if `has_older` holds after it has seen a piece.
    pub fn help_once(&self, has_older: &dyn Fn() -> bool, on_taken: &mut dyn FnMut()) -> bool {
        let mut help = |context: &Context<'_>| {
            let mut thief = Thief::worker(context, 0);
            while self.has_work(Wanted::ANY) && !has_older() {
                if let Some(task) = self.tasks.pop() {
                    on_taken();
                    task.run();
                    return true;
                } else if let Some(work) = thief.round(has_older) {
                    on_taken();
                    context.run_stolen(work, &|| (), &|| ());
                    return true;
                }
                spin_loop();
            }
            false
        };
        self.may_have_work() && Context::enter(self, |context| abort_on_unwind(|| help(context)))
    }
}

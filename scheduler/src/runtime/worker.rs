//! A worker's life. It takes outside work first, then detached tasks and foreground work in turn, so
//! that neither starves the other, and background work last.

use std::mem;
use std::time::Duration;

use super::call::Wanted;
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
    pool: &'a Registry,
    index: usize,
    thief: Thief<'a>,
}

impl Context<'_> {
    /// Calls `ready` once this thread is searching, then takes any work until the pool closes.
    pub(crate) fn work(&self, ready: &dyn Fn()) {
        let (pool, index) = (self.registry, self.index);
        let is_closed = || pool.is_closed();
        Member::run_as(pool, index, || self.work_until(index, ready, &is_closed));
    }

    fn work_until(&self, index: usize, ready: &dyn Fn(), is_done: &dyn Fn() -> bool) {
        let (pool, thief) = (self.registry, Thief::new(self, Wanted::Any, Some(index)));
        let mut worker = Worker { pool, index, thief };
        pool.start_searching(index);
        ready();
        while !is_done() {
            worker.take_one(is_done);
        }
        pool.stop_searching(index);
    }
}

impl<'a> Worker<'a> {
    /// Runs one piece of work, or parks. The worker counts as searching before and after.
    fn take_one(&mut self, is_done: &dyn Fn() -> bool) {
        let (pool, index, lingers) = (self.pool, self.index, self.thief.memory.lingers);
        let has_outside = |reach| pool.has_outside_work(Some(index), reach);
        let has_urgent = || has_outside(Reach::Foreground);
        let has_background = || !lingers && has_outside(Reach::All);
        let has_other = || is_done() || !pool.tasks.is_empty() || has_urgent();
        let is_called_away = || has_other() || has_background();
        // Read first, so that outside work which came before a task shows below.
        let has_task = !pool.tasks.is_empty();
        if has_urgent() {
            self.run_outside(Reach::Foreground);
        } else if has_task && let Some(task) = pool.tasks.pop() {
            self.found_work(true, false)();
            task.run();
            self.go_on_with_tasks(&|| has_urgent() || is_done());
        } else if has_background() {
            match self.thief.round(&has_urgent) {
                Some(work) => self.run(work),
                None if pool.has_work(Wanted::Foreground) => spin_loop(),
                None => self.run_outside(Reach::All),
            }
        } else if let Some(work) = self.thief.search(&is_called_away) {
            self.run(work);
        } else if self.thief.spin.is_over() && !is_called_away() {
            let is_needed = || is_done() || has_outside(Reach::All);
            self.thief.memory.was_woken = pool.park_worker(index, &is_needed);
            pool.help_to_wake();
            pool.idle.set_open(index, true);
            self.thief.spin.note_gap(true);
            self.thief.restart();
        } else {
            spin_loop();
        }
    }

    /// While there is nothing else, it need not search between two tasks. If there is, that has its turn.
    fn go_on_with_tasks(&mut self, has_other: &dyn Fn() -> bool) {
        let (tasks, queues) = (&self.pool.tasks, &self.pool.queues);
        while !tasks.is_empty() && !queues.have_marks() && !has_other() {
            tasks.pop().inspect(|task| task.run());
        }
        self.start_searching();
        if let Some(Some(work)) = (!tasks.is_empty()).then(|| self.thief.round(has_other)) {
            self.run(work);
        }
    }

    /// Returns what must be called before the work starts.
    fn found_work(&mut self, is_foreground: bool, is_planned: bool) -> impl Fn() + use<'a> {
        let (pool, index, thief) = (self.pool, self.index, &mut self.thief);
        thief.spin.note_gap(false);
        thief.memory.lingers = is_foreground;
        let fans_out = mem::take(&mut thief.memory.was_woken) && !is_planned;
        move || {
            pool.stop_searching(index);
            if fans_out && pool.has_work(Wanted::Any) {
                pool.wake_more(FAN_OUT, true);
            }
        }
    }

    fn start_searching(&mut self) {
        self.pool.start_searching(self.index);
        self.thief.restart();
    }

    fn run(&mut self, work: Work) {
        let call = work.call();
        let stop_searching = self.found_work(!call.ancestry.is_background(), call.is_planned);
        // It searches again before it reports, so that the caller's next call sees it as idle.
        let start_searching = || self.pool.start_searching(self.index);
        as_call(|| (self.thief.context).run_stolen(work, &stop_searching, &start_searching));
        self.pool.help_to_wake();
        self.thief.restart();
    }

    fn run_outside(&mut self, reach: Reach) {
        let outside = self.pool.outside().expect("it has work");
        let mut on_taken = || self.found_work(reach == Reach::Foreground, true)();
        match outside.run(reach, &mut on_taken) {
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
    /// must hold while there is some. It then leaves the searchers, which wakes a real worker for that work.
    pub fn idle_as_spare(&self, is_done: &dyn Fn() -> bool) {
        let (index, mut spin) = (self.settings.threads, Spin::new(self, true));
        self.idle.searching.insert(index);
        while spin.pause(Duration::ZERO, is_done) {
            if spin.is_over() {
                self.park_worker(index, is_done);
                spin.restart();
            }
        }
        self.stop_searching(index);
    }

    /// Whether a detached task or other work of the pool's own may be waiting for a thread.
    pub fn may_have_work(&self) -> bool {
        !self.tasks.is_empty() || self.queues.have_marks()
    }

    /// About how many pieces of work wait here that are detached tasks, or that this thread has offered.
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
            let mut thief = Thief::new(context, Wanted::Any, Some(0));
            while self.has_work(Wanted::Any) && !has_older() {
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

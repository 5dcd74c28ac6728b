//! Starting and joining a pool's threads.

use std::sync::Arc;
use std::time::Duration;
use std::{io, mem};

use crate::runtime::{Context, Registry, Settings};
use crate::sync::{Condvar, JoinHandle, Mutex, ThreadBuilder, unpoisoned};
use crate::unwind::on_panic;

/// A start hook that takes longer may be waiting for the hook of a later worker.
const HOOK_PATIENCE: Duration = Duration::from_millis(500);

pub(super) type Hook = Arc<dyn Fn(usize) + Send + Sync>;

/// Joins its threads when it is dropped.
pub(super) struct Workers {
    pub(super) registry: Arc<Registry>,
    threads: Vec<JoinHandle<()>>,
}

/// What the new threads have told their starter.
#[derive(Default)]
struct Reports {
    /// How many have reported, and the first whose hook panicked.
    tally: Mutex<(usize, Option<usize>)>,
    changed: Condvar,
}

impl Reports {
    fn add(&self, failed: Option<usize>) {
        let mut tally = unpoisoned(self.tally.lock());
        *tally = (tally.0 + 1, tally.1.or(failed));
        self.changed.notify_one();
    }

    /// Waits for `count` reports and tells whether they came. It may give up if `may_time_out`.
    fn wait(&self, count: usize, may_time_out: bool) -> bool {
        let mut tally = unpoisoned(self.tally.lock());
        while tally.0 < count {
            if may_time_out {
                let timeout;
                (tally, timeout) = unpoisoned(self.changed.wait_timeout(tally, HOOK_PATIENCE));
                if timeout.timed_out() {
                    return false;
                }
            } else {
                tally = unpoisoned(self.changed.wait(tally));
            }
        }
        true
    }

    fn outcome(&self) -> io::Result<()> {
        unpoisoned(self.tally.lock()).1.map_or(Ok(()), |index| {
            let message = format!("the start hook of worker {index} panicked");
            Err(io::Error::other(message))
        })
    }
}

impl Workers {
    pub(super) fn none(registry: Arc<Registry>) -> Self {
        Self {
            registry,
            threads: Vec::new(),
        }
    }

    /// Starts workers until there are enough or one fails, and waits until they are ready.
    pub(super) fn start(
        settings: Settings,
        hook: Option<Hook>,
        thread: &mut dyn FnMut(usize) -> io::Result<ThreadBuilder>,
    ) -> (Self, io::Result<()>) {
        let (threads, cpus) = (settings.threads, settings.cpus.clone());
        let mut workers = Self::none(Registry::new(settings));
        let reports = Arc::new(Reports::default());
        let mut in_turn = true;
        let outcome = (1..threads).try_for_each(|index| {
            let registry = Arc::clone(&workers.registry);
            let (mut hook, own_reports) = (hook.clone(), Arc::clone(&reports));
            let has_hook = hook.is_some();
            let main = move || {
                registry.settings.cpus.place_worker(index);
                Context::enter_as_worker(&registry, index, |context| {
                    let run_hook = || hook.take().into_iter().for_each(|hook| hook(index));
                    on_panic(run_hook, || own_reports.add(Some(index)));
                    context.work(&|| {
                        registry.count_workers(1);
                        own_reports.add(None);
                    });
                });
            };
            let thread = thread(index)?;
            workers.threads.push(cpus.with(|| thread.spawn(main))?);
            in_turn = in_turn && reports.wait(index, has_hook);
            reports.outcome()
        });
        reports.wait(workers.threads.len(), false);
        (workers, outcome.and(reports.outcome()))
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if self.registry.is_forked() {
            // The threads are the parent's. This process can neither wake nor join them.
            return mem::forget(mem::take(&mut self.threads));
        }
        self.registry.release();
        if self.registry.awaits_this_thread() {
            return;
        }
        for thread in self.threads.drain(..) {
            // Only a start hook can end a worker by a panic, and `start` reports that.
            let _ = thread.join();
        }
        self.registry.runners.iter().for_each(|it| it.join());
    }
}

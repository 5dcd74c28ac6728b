//! Loom models of the shipped runtime. `.ci/loom` runs them, and checks that they fail when an
//! ordering is weakened or a step is left out.
//!
//! Loom runs a model under each schedule with a few preemptions, and lets each load see the stale
//! values that its ordering allows. A model fails by an assertion, by a data race on a [`Plain`] or
//! a call, or by a deadlock. That is how a lost wake-up shows: the models block until some work has
//! run, which only the thread that should have been woken can do.

#![allow(
    unsafe_code,
    reason = "the models drive the runtime as its own modules do"
)]

mod groups;
mod idle;
mod loops;
mod outside;
mod primitives;
mod tasks;
mod waiters;

use std::mem;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use super::call::{Call, Wanted};
use super::offer::{Kind, Offer};
use super::task_list::TaskList;
use super::thief::Thief;
use super::{Context, Registry, Settings, Task};
use crate::sync::{Condvar, Mutex};

/// Runs `body` under each schedule with up to `preemptions` preemptions.
fn model(preemptions: usize, body: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.max_branches = 5000;
    builder.check(body);
}

/// The registry of a pool whose threads never spin. No worker has started.
fn registry(threads: usize) -> Arc<Registry> {
    Registry::new(Settings {
        threads,
        spin_time: Some(Duration::ZERO),
        ..Settings::default()
    })
}

/// Counts a worker, as searching.
fn add_worker(registry: &Registry, worker: usize) {
    registry.start_searching(worker);
    registry.count_workers(1);
}

/// Parks a searching worker, calls `on_parked` once it counts as parked, and fails unless another thread
/// wakes it.
fn park_until_woken(registry: &Registry, worker: usize, on_parked: impl Fn()) {
    let no_reason = || {
        on_parked();
        false
    };
    assert!(registry.idle.park_unless(worker, no_reason));
}

/// An offer of one task, which must outlive it.
fn offer_of(call: &Call, task: NonNull<Task>) -> Offer {
    let list = TaskList::default();
    // SAFETY: each model keeps its task in place until it has popped the offer.
    unsafe { list.push(task) };
    Offer::new(call, call.ancestry, Kind::Tasks(list))
}

/// Counts a worker that searches for ever and finds nothing. So forks offer their work, but only
/// the threads of the model take it.
fn registry_with_absent_worker() -> Arc<Registry> {
    let registry = registry(2);
    add_worker(&registry, 1);
    registry
}

/// Runs `main` on this thread, and each of `others` on a new one.
fn side_by_side(main: impl FnOnce(), others: &[&dyn Fn()]) {
    let spawn = |other: &&dyn Fn()| {
        // SAFETY: the thread is joined below. After a panic, loom resumes no thread.
        let other = unsafe { mem::transmute::<&dyn Fn(), &'static dyn Fn()>(*other) };
        loom::thread::spawn(other)
    };
    let threads: Vec<_> = others.iter().map(spawn).collect();
    main();
    threads.into_iter().for_each(|it| it.join().unwrap());
}

/// Runs `body` as a caller, beside a thread that looks for work once and runs what it finds.
fn with_thief(body: impl FnOnce(&Context<'_>)) {
    let registry = registry_with_absent_worker();
    let thief = || {
        Context::enter_as_worker(&registry, 1, |context| {
            if let Some(work) = Thief::new(context, Wanted::Any, Some(1)).search(&|| false) {
                context.run_stolen(work, &|| (), &|| ());
            }
        });
    };
    Context::enter(&registry, |context| {
        side_by_side(|| body(context), &[&thief]);
    });
}

/// Runs `body` as a caller, beside a worker's whole life. Then closes the pool.
fn with_worker(body: impl FnOnce(&Context<'_>)) {
    let registry = registry(2);
    registry.count_workers(1);
    let worker = || Context::enter_as_worker(&registry, 1, |context| context.work(&|| ()));
    Context::enter(&registry, |context| {
        let caller = || {
            body(context);
            registry.release();
        };
        side_by_side(caller, &[&worker]);
    });
}

/// A number in plain memory. Loom fails the model if two accesses race.
#[derive(Default)]
struct Plain(loom::cell::Cell<usize>);

// SAFETY: loom runs one thread at a time, and reports the accesses that would race.
unsafe impl Sync for Plain {}

impl Plain {
    fn get(&self) -> usize {
        self.0.get()
    }

    fn increment(&self) {
        self.0.set(self.get() + 1);
    }
}

/// Counts events, and lets threads block until there have been enough.
#[derive(Default)]
struct Events {
    count: Mutex<usize>,
    changed: Condvar,
}

impl Events {
    fn add(&self) {
        *self.count.lock().unwrap() += 1;
        self.changed.notify_all();
    }

    fn wait_for(&self, wanted: usize) {
        let mut count = self.count.lock().unwrap();
        while *count < wanted {
            count = self.changed.wait(count).unwrap();
        }
    }
}

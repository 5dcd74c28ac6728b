//! Checks what rayon promises about the thread that a task runs on.
//!
//! A broken promise is noted and the program goes on, so that it hides no hang.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use rayon_core::{current_num_threads, current_thread_index};

/// Which of the two rayon pools a task belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pool {
    Global,
    Second,
}

thread_local! {
    /// Whether this is one of the program's outside threads.
    pub static IS_CALLER: Cell<bool> = const { Cell::new(false) };
    static IN_SCHEDULER_CALL: Cell<bool> = const { Cell::new(false) };
    static SET_BY_BROADCAST: Cell<Option<(Pool, usize)>> = const { Cell::new(None) };
}

/// What is known of one thread index.
#[derive(Default)]
struct Index {
    /// The thread that is in a task under this index.
    holder: Option<ThreadId>,
    had_broadcast: bool,
}

pub struct Observer {
    threads: usize,
    /// In a program that calls the scheduler, index 0 can move from thread to thread.
    indices_stay_put: bool,
    indices: Mutex<HashMap<(Pool, usize), Index>>,
    broken: Mutex<BTreeSet<&'static str>>,
}

impl Observer {
    pub fn new(threads: usize, indices_stay_put: bool) -> Self {
        Self {
            threads,
            indices_stay_put,
            indices: Mutex::default(),
            broken: Mutex::default(),
        }
    }

    /// Runs the body of one of rayon's tasks.
    pub fn task<R>(&self, pool: Pool, body: impl FnOnce() -> R) -> R {
        let index = current_thread_index().expect("a task's thread has an index");
        self.check(index < self.threads, "an index is below the pool's size");
        self.check(
            current_num_threads() == self.threads,
            "the pool has the size asked for",
        );
        self.check(
            !IS_CALLER.get() || IN_SCHEDULER_CALL.get(),
            "an outside thread runs no task",
        );

        let me = thread::current().id();
        let (before, had_broadcast) =
            self.with_index(pool, index, |it| (it.holder.replace(me), it.had_broadcast));
        self.check(
            before.is_none_or(|it| it == me),
            "no two threads have the same index",
        );
        if had_broadcast && self.indices_stay_put {
            self.check(
                SET_BY_BROADCAST.get() == Some((pool, index)),
                "a task sees the thread-local that a broadcast set",
            );
        }
        let result = body();
        self.check(
            current_thread_index() == Some(index),
            "a task keeps its index",
        );
        self.with_index(pool, index, |it| it.holder = before);
        result
    }

    /// Sets a thread-local, which all later tasks with this index must find.
    pub fn broadcast_part(&self, pool: Pool, index: usize) {
        self.check(
            current_thread_index() == Some(index),
            "a broadcast's part runs under its own index",
        );
        SET_BY_BROADCAST.set(Some((pool, index)));
        self.with_index(pool, index, |it| it.had_broadcast = true);
    }

    pub fn broken_promises(&self) -> BTreeSet<&'static str> {
        self.broken.lock().unwrap().clone()
    }

    fn check(&self, holds: bool, promise: &'static str) {
        if !holds {
            self.broken.lock().unwrap().insert(promise);
        }
    }

    fn with_index<R>(&self, pool: Pool, index: usize, access: impl FnOnce(&mut Index) -> R) -> R {
        access(
            self.indices
                .lock()
                .unwrap()
                .entry((pool, index))
                .or_default(),
        )
    }
}

/// Makes a call of the scheduler's. Only in there may an outside thread run rayon's tasks.
pub fn scheduler_call<R>(call: impl FnOnce() -> R) -> R {
    let before = IN_SCHEDULER_CALL.replace(true);
    let result = call();
    IN_SCHEDULER_CALL.set(before);
    result
}

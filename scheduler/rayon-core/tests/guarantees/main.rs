//! What other people's code counts on in rayon, and how that mixes with the scheduler's own calls.
//!
//! `checks/` and `.ci/rayon` run such code itself.

mod awake;
mod global;
mod indices;
mod mixed;
mod order;
mod pools;
#[expect(dead_code, reason = "it serves the scheduler's tests too")]
#[path = "../../../tests/promises/support.rs"]
mod support;

use rayon_core::{Scope, ThreadPool, ThreadPoolBuilder};

type Work<'a> = &'a (dyn Fn() + Sync);

/// Runs `body` in a process of its own, for each of some sizes of the global pool.
fn in_global_pools(body: impl Fn(usize)) {
    for threads in ["1", "2", "5"] {
        let run = || body(scheduler::thread_count());
        if support::alone(&[("SCHEDULER_THREADS", threads)], run).is_none() {
            return;
        }
    }
}

fn pool(threads: usize) -> ThreadPool {
    let builder = ThreadPoolBuilder::new().num_threads(threads);
    builder.build().unwrap()
}

/// Calls `leaf` that many times, from a tree of joins.
fn join_tree(leaves: usize, leaf: Work<'_>) {
    if leaves == 1 {
        return leaf();
    }
    let half = leaves / 2;
    rayon_core::join(|| join_tree(half, leaf), || join_tree(leaves - half, leaf));
}

fn fill_scope<'a>(scope: &Scope<'a>, tasks: usize, task: Work<'a>) {
    (0..tasks).for_each(|_| scope.spawn(|_| task()));
}

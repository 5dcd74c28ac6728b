//! What other people's code counts on in rayon, and how that mixes with the scheduler's own calls.
//!
//! `checks/` and `.ci/rayon` run such code itself.

mod broadcasts;
mod global;
mod mixed;
mod order;
mod pools;
mod seats;
mod starvation;
#[expect(dead_code, reason = "it serves the scheduler's tests too")]
#[path = "../../../tests/promises/support.rs"]
mod support;

use std::sync::Arc;

use rayon_core::{Scope, ThreadPool, ThreadPoolBuilder, spawn};
use support::{Counter, Event};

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

/// Spawns a task, and returns a closure that blocks until it has run.
fn spawn_awaited() -> impl Fn() + Clone + Send + Sync + 'static {
    let produced = Arc::<Event>::default();
    let own = produced.clone();
    spawn(move || own.set());
    move || produced.wait()
}

/// Spawns the first of `links` tasks. Each spawns the next, and the last adds one to `ends`.
fn spawn_chain(links: usize, ends: Arc<Counter>) {
    match links {
        0 => _ = ends.add(1),
        _ => spawn(move || spawn_chain(links - 1, ends)),
    }
}

/// Runs `meanwhile` while the only thread is in a task, which then spawns `child`.
fn beside_a_parent<'a>(
    child: impl FnOnce() + Send + 'static,
    meanwhile: impl FnOnce(&ThreadPool, &Scope<'a>),
) {
    let (own, is_done) = (pool(1), Arc::<Event>::default());
    let parents = is_done.clone();
    own.spawn(move || _ = (parents.wait(), spawn(child)));
    own.in_place_scope(|scope| {
        meanwhile(&own, scope);
        is_done.set();
    });
}

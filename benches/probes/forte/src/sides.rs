//! The workloads on forte. It has no parallel iterators, so a loop is a tree of `join`s.

use std::{hint::black_box, ops::Range};

use forte::{Scope, ThreadPool, Worker, WorkloadHint};

use crate::{
    Answer, Timer,
    frame::Frame,
    job::{Job, Shape, Sharing},
    work::{LOOPS_PER_CALLER, Loop},
};

static POOL: ThreadPool = ThreadPool::new();

/// The most threads that a forte pool admits, callers included.
const MAX_MEMBERS: usize = 32;

/// A caller joins the pool once, outside the timing, and is one of its `threads`.
pub(crate) fn run(job: Job, threads: usize, timer: &mut Timer) -> Answer {
    let callers = if matches!(job, Job::Loop(Shape::FourCallers, ..)) {
        4
    } else {
        1
    };
    POOL.resize_to(threads.saturating_sub(1).min(MAX_MEMBERS - callers));
    match job {
        Job::Loop(Shape::Flat, sharing, work) => POOL.with_worker(|worker| {
            work.side(timer, |work, items| flat(worker, sharing, work, items))
        }),
        Job::Loop(Shape::Nested(outer), sharing, inner) => POOL.with_worker(|worker| {
            let all = Loop {
                len: outer * inner.len,
                ..inner
            };
            let run = |worker: &Worker, _, part: &mut [u32]| flat(worker, sharing, &inner, part);
            all.side(timer, |_, items| halve(worker, 0, items, inner.len, &run))
        }),
        Job::Loop(Shape::FourCallers, sharing, work) => work.side_of_four(timer, |items| {
            POOL.with_worker(|worker| {
                (0..LOOPS_PER_CALLER).for_each(|_| flat(worker, sharing, &work, items))
            });
        }),
        Job::Paced(sharing, paced) => POOL.with_worker(|worker| {
            paced.side(timer, |work, items| flat(worker, sharing, work, items))
        }),
        Job::Spawns(work) => POOL.with_worker(|worker| {
            work.side(timer, |work, items| spawn_chunks(worker, work, items))
        }),
        Job::Fibonacci(n) => POOL.with_worker(|worker| {
            let mut total = 0;
            timer.time(|| total += fibonacci(worker, black_box(n)));
            Answer::Exact(total)
        }),
        Job::FrameBySpawns(width) => time_frame(width, timer, |worker, frame| {
            worker.scope(|scope| (0..frame.width).for_each(|task| spawn_task(frame, scope, task)));
        }),
        Job::FrameByLayers(width) => time_frame(width, timer, |worker, frame| {
            frame
                .layers()
                .for_each(|layer| join_tasks(worker, frame, layer));
        }),
    }
}

fn flat(worker: &Worker, sharing: Sharing, work: &Loop, items: &mut [u32]) {
    match sharing {
        Sharing::Heartbeat => halve(worker, 0, items, work.piece, &|_, first, piece| {
            work.run(first, piece)
        }),
        Sharing::AtOnce => {
            let hint = WorkloadHint::new();
            halve(worker, 0, items, work.piece, &|worker, first, piece| {
                share_once(worker);
                work.run(first, piece);
                hint.complete_part(worker);
            });
        }
    }
}

/// At the first leaf of a tree, offers the halves that were queued on the way down.
fn share_once(worker: &Worker) {
    if worker.first_in_tree() {
        worker.share_now();
    }
}

/// Calls `leaf` on each `piece` items, with the index of the first.
fn halve(
    worker: &Worker,
    first: usize,
    items: &mut [u32],
    piece: usize,
    leaf: &(impl Fn(&Worker, usize, &mut [u32]) + Sync),
) {
    if items.len() <= piece {
        return leaf(worker, first, items);
    }
    // No loop has 2³² items, and the narrow division is the faster one.
    let middle = (items.len() as u32).div_ceil(piece as u32) as usize / 2 * piece;
    let (front, back) = items.split_at_mut(middle);
    worker.join(
        |worker| halve(worker, first, front, piece, leaf),
        |worker| halve(worker, first + middle, back, piece, leaf),
    );
}

fn spawn_chunks(worker: &Worker, work: &Loop, items: &mut [u32]) {
    worker.scope(|scope| {
        for (index, chunk) in items.chunks_mut(work.grain).enumerate() {
            scope.spawn(move |_: &Worker| work.chunk(index * work.grain, chunk));
        }
    });
}

fn fibonacci(worker: &Worker, n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let (a, b) = worker.join(|it| fibonacci(it, n - 1), |it| fibonacci(it, n - 2));
    a + b
}

fn time_frame(width: usize, timer: &mut Timer, run: impl Fn(&Worker, &Frame)) -> Answer {
    POOL.with_worker(|worker| {
        Frame::side(width, timer, |frame, timer| {
            timer.time(|| run(worker, frame))
        })
    })
}

fn spawn_task<'s>(frame: &'s Frame, scope: &'s Scope<'s, '_>, task: usize) {
    scope.spawn(move |_: &Worker| {
        frame.run_and_release(task, |next| spawn_task(frame, scope, next))
    });
}

fn join_tasks(worker: &Worker, frame: &Frame, tasks: Range<usize>) {
    if tasks.len() == 1 {
        share_once(worker);
        return frame.run(tasks.start);
    }
    let middle = tasks.start.midpoint(tasks.end);
    worker.join(
        |worker| join_tasks(worker, frame, tasks.start..middle),
        |worker| join_tasks(worker, frame, middle..tasks.end),
    );
}

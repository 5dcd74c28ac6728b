//! A short loop in a large pool whose workers all have other work.

use std::{sync::Barrier, thread};

use scheduler::{ParallelRange, Pool, parallel_for};

use super::work::{Cost, Loop};
use crate::{OURS, Row, SERIAL};

const THREADS: usize = 128;

pub(super) fn row(scale: usize) -> Row {
    let work = Loop::new(16_000 * scale, 0, Cost::Light);
    let title = "16,000 light items, grain 0, in a busy pool of 128";
    Row::new("scheduler/busy-pool", title, work.len, 600)
        .side(OURS, "", move |timer| {
            in_busy_pool(|| work.side(timer, Loop::on_ours))
        })
        .side(SERIAL, "", move |timer| work.side(timer, Loop::serially))
        .target(SERIAL, 0.5)
}

/// Blocked workers stand in for busy ones, so that this runs on any machine.
fn in_busy_pool<R>(body: impl FnOnce() -> R) -> R {
    let pool = Pool::new(THREADS).expect("threads for a pool");
    let meeting = Barrier::new(THREADS + 1);
    let block = |_| (0..2).for_each(|_| _ = meeting.wait());
    thread::scope(|threads| {
        threads.spawn(|| pool.install(|| parallel_for(block, ParallelRange::new(0, THREADS, 1))));
        meeting.wait();
        let result = pool.install(body);
        meeting.wait();
        result
    })
}

//! Loom models of the shipped board, latch and sleep code. `.ci/loom` runs them, and checks that
//! they fail when an ordering is weakened.

#![allow(unsafe_code, reason = "the latch is driven as the runtime drives it")]

use std::sync::atomic::Ordering::Relaxed;

use loom::cell::UnsafeCell;
use loom::sync::Arc;
use loom::thread;

use crate::loops::board::{Board, Seat};
use crate::runtime::latch::Latch;
use crate::runtime::sleep::{Bed, Published};
use crate::sync::AtomicUsize;

/// Tries every schedule with up to two preemptions.
fn model(body: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(body);
}

/// Loom has no scoped threads, so shared state is boxed, lent as `'static`, and freed after `body`.
fn lend<T: 'static>(value: T, body: impl FnOnce(&'static T)) {
    let value = Box::into_raw(Box::new(value));
    // SAFETY: each model joins its threads before `body` returns.
    unsafe {
        body(&*value);
        drop(Box::from_raw(value));
    }
}

fn with_board(seats: usize, chunks: usize, body: impl FnOnce(&'static Board<'static>)) {
    let seats: Vec<Seat> = (0..seats).map(|_| Seat::default()).collect();
    lend(seats, |seats| lend(Board::new(seats, chunks), body));
}

/// With three seats, one stays empty, and the two threads race to steal from it.
#[test]
fn board_hands_out_each_chunk_once() {
    for (seats, chunks) in [(2, 6), (3, 6)] {
        model(move || {
            with_board(seats, chunks, |board| {
                let helper = thread::spawn(move || board.claims(1).collect::<Vec<usize>>());
                let mut claimed: Vec<usize> = board.claims(0).collect();
                claimed.extend(helper.join().unwrap());
                claimed.sort_unstable();
                assert!(claimed.into_iter().eq(0..chunks));
            });
        });
    }
}

#[test]
fn board_hides_nothing_behind_a_thief_that_blocks() {
    model(|| {
        with_board(2, 8, |board| {
            // Runs its own four chunks and one more, at which it blocks for good.
            let blocked = thread::spawn(move || board.claims(1).take(5).count());
            let others = board.claims(0).count();
            assert_eq!(others + blocked.join().unwrap(), 8);
        });
    });
}

#[test]
fn latch_wakes_its_waiter_and_hands_over_the_results() {
    model(|| {
        lend(
            (Bed::default(), [UnsafeCell::new(0), UnsafeCell::new(0)]),
            |(bed, results)| {
                lend(Latch::new(2, bed), |latch| {
                    let workers = results.each_ref().map(|result| {
                        // SAFETY: each job writes its own result, and is counted by the latch.
                        thread::spawn(move || unsafe {
                            result.with_mut(|result| *result = 1);
                            Latch::count_down(latch, 1);
                        })
                    });
                    while !latch.is_open() {
                        bed.sleep_unless(|| latch.is_open());
                    }
                    for result in results {
                        // SAFETY: loom checks that the write came before.
                        assert_eq!(result.with(|result| unsafe { *result }), 1);
                    }
                    workers
                        .into_iter()
                        .for_each(|worker| worker.join().unwrap());
                });
            },
        );
    });
}

/// The deque has no loom mode. This stand-in counts jobs, and orders nothing.
#[derive(Default)]
struct Queue(AtomicUsize);

impl Queue {
    fn steal(&self) -> bool {
        self.0.load(Relaxed) > 0
            && self
                .0
                .fetch_update(Relaxed, Relaxed, |jobs| jobs.checked_sub(1))
                .is_ok()
    }
}

/// Each worker blocks for good in its first job, so every job needs a wake-up of its own. Loom
/// reports a lost one as a deadlock.
#[test]
fn sleep_loses_no_wake_up() {
    for workers in [1, 2] {
        model(move || {
            let shared = Arc::new((Bed::default(), Queue::default()));
            let spawn_worker = |_| {
                let shared = Arc::clone(&shared);
                thread::spawn(move || {
                    let (bed, queue) = &*shared;
                    while !queue.steal() {
                        bed.sleep_unless(|| queue.0.load(Relaxed) > 0);
                    }
                })
            };
            let threads: Vec<_> = (0..workers).map(spawn_worker).collect();
            for _ in 0..workers {
                shared.1.0.fetch_add(1, Relaxed);
                shared.0.wake_one(Published::now());
            }
            threads
                .into_iter()
                .for_each(|thread| thread.join().unwrap());
            assert_eq!(shared.1.0.load(Relaxed), 0);
        });
    }
}

//! From a range to the user's closure.
//!
//! **Trusted.** `slice` and `parallel_iter` rely on each chunk being passed on at most once, and on
//! all having run when a loop returns that nothing has stopped.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::ParallelRange;
use super::range::Chunks;
use super::site::Site;
use super::stop::Stop;
use crate::pool::{ask_registry, with_context};
use crate::runtime::{Claims, as_call};
use crate::sync::target::Mutex;
use crate::sync::{AtomicU64, Instant, unpoisoned};
use crate::timeline;

/// Calls `task` once for each chunk of `range`, on this thread and any that are free.
///
/// Returns when all chunks are done. Allocates nothing. Loops nest, and `task` may borrow.
///
/// With grain 0 the chunks follow what the loop has cost before, and one that has been short runs on this
/// thread alone. So only with a grain of your own may a chunk wait for another. If a loop that was short turns long, one run
/// or a few are serial before that is noticed.
///
/// # Panics
///
/// A panic in `task` stops the loop. One panic is passed on, once the running chunks have ended. The loop learns of
/// it when it unwinds, which is after the panic hook, and each thread may start about one more chunk.
///
/// ```
/// use std::sync::atomic::{AtomicUsize, Ordering};
/// use scheduler::{ParallelRange, parallel_for};
///
/// let text = b"work stealing for frames";
/// let spaces = AtomicUsize::new(0);
/// parallel_for(
///     |chunk| {
///         let found = text[chunk].iter().filter(|byte| **byte == b' ').count();
///         spaces.fetch_add(found, Ordering::Relaxed);
///     },
///     ParallelRange::new(0, text.len(), 4),
/// );
/// assert_eq!(spaces.into_inner(), 3);
/// ```
#[inline]
pub fn parallel_for(task: impl Fn(Range<usize>) + Sync, range: impl Into<ParallelRange>) {
    for_each_chunk(task, range.into(), &Stop::default());
}

/// The neighbouring chunks that one thread goes through, front to back, without a steal in between.
pub(crate) struct Run<'a> {
    chunks: Chunks,
    claims: &'a Claims<'a>,
    stop: &'a Stop,
}

impl Run<'_> {
    /// Calls `task` with each chunk.
    #[inline]
    pub(crate) fn for_each(self, mut task: impl FnMut(Range<usize>)) {
        (self.claims).run_while(
            || !self.stop.is_set(),
            |number| task(self.chunks.get(number)),
        );
    }
}

/// A loop that other threads may help with.
pub(crate) struct Shared {
    address: usize,
    range: ParallelRange,
    is_timed: bool,
    overhead: f32,
}

impl Shared {
    /// The loop over `range` whose task's code is at `address`. `None` if it is plain that its caller should run
    /// it, by [`run_alone`].
    #[inline]
    pub(crate) fn new(address: usize, range: ParallelRange) -> Option<Self> {
        if range.len() <= range.grain.max(1) {
            return None;
        }
        let untimed = Site::skip_clock(address, range.len(), || {
            ask_registry(|registry| registry.idle_workers() == 0)
        });
        let is_alone = range.grain == 0 && untimed == Some(true)
            || ask_registry(|registry| registry.is_serial());
        (!is_alone).then_some(Self {
            address,
            range,
            is_timed: untimed.is_none(),
            overhead: 0.0,
        })
    }

    /// Calls `body` once for each [`Run`], which it must go through. It spends about `overhead` nanoseconds on each chunk,
    /// beside the items.
    pub(crate) fn for_each_run(mut self, overhead: f32, body: &(dyn Fn(Run<'_>) + Sync)) {
        self.overhead = overhead;
        let stop = &Stop::default();
        self.run(&|&chunks, claims| {
            stop.on_panic(|| {
                body(Run {
                    chunks,
                    claims,
                    stop,
                })
            })
        });
    }

    /// Runs the loop, and learns how long it takes if it is timed.
    fn run(self, body: RunClaims<'_>) {
        let (mut site, mut range) = (Site::at(self.address), self.range);
        if range.grain == 0 {
            let start = Instant::now();
            let needs_wake_up = || ask_registry(|registry| registry.needs_wake_up());
            if site.is_for_caller(range.len(), start, needs_wake_up) {
                let Some(rest) = as_call(|| run_on_caller(body, site, range, start)) else {
                    return;
                };
                (site, range) = (Site::at(self.address), rest);
            }
        }
        share(body, site, Self { range, ..self });
    }
}

/// Calls `task` with each chunk of `range`, on this thread, for as long as `go_on` holds.
#[inline]
pub(crate) fn run_alone(
    range: ParallelRange,
    go_on: impl Fn() -> bool,
    mut task: impl FnMut(Range<usize>),
) {
    let _span = timeline::loop_span();
    let mut start = range.begin;
    while start < range.end && go_on() {
        let end = match range.grain {
            0 => range.end,
            grain => start + grain.min(range.end - start),
        };
        task(start..end);
        start = end;
    }
}

/// As [`parallel_for`], but an `Err` stops the loop.
///
/// # Errors
///
/// Of the chunks that ran and failed, the error of the lowest. Earlier chunks may not have run.
///
/// ```
/// let lines = ["1", "2", "three", "4"];
/// let checked = scheduler::try_parallel_for(
///     |chunk| lines[chunk].iter().try_for_each(|line| line.parse::<u32>().map(drop)),
///     0..lines.len(),
/// );
/// assert!(checked.is_err());
/// ```
pub fn try_parallel_for<E: Send>(
    task: impl Fn(Range<usize>) -> Result<(), E> + Sync,
    range: impl Into<ParallelRange>,
) -> Result<(), E> {
    let stop = Stop::default();
    let lowest = Mutex::new(None);
    let run = |chunk: Range<usize>| {
        let start = chunk.start;
        if let Err(error) = task(chunk) {
            stop.set();
            let mut lowest = unpoisoned(lowest.lock());
            if lowest.as_ref().is_none_or(|(other, _)| start < *other) {
                *lowest = Some((start, error));
            }
        }
    };
    for_each_chunk(run, range.into(), &stop);
    unpoisoned(lowest.into_inner()).map_or(Ok(()), |(_, error)| Err(error))
}

/// The part of a loop that is compiled for each task.
#[inline]
fn for_each_chunk<T: Fn(Range<usize>) + Sync>(task: T, range: ParallelRange, stop: &Stop) {
    #[inline(never)]
    fn run_claims(task: &impl Fn(Range<usize>), stop: &Stop, chunks: &Chunks, claims: &Claims<'_>) {
        // A copy on this thread's stack, which the compiler can keep in registers.
        let chunks = *chunks;
        stop.on_panic(|| {
            Run {
                chunks,
                claims,
                stop,
            }
            .for_each(task)
        });
    }
    let address = run_claims as fn(&T, &Stop, &Chunks, &Claims<'_>) as usize;
    match Shared::new(address, range) {
        Some(shared) => shared.run(&|chunks, claims| run_claims(&task, stop, chunks, claims)),
        None => as_call(|| run_alone(range, || !stop.is_set(), task)),
    }
}

/// Runs the chunks of a loop that a thread claims. The runtime's units are the chunks.
type RunClaims<'a> = &'a (dyn Fn(&Chunks, &Claims<'_>) + Sync);

/// Runs a loop here, as two chunks. If the first shows that the loop is long this time, returns the rest.
fn run_on_caller(
    body: RunClaims<'_>,
    site: Site,
    range: ParallelRange,
    start: Instant,
) -> Option<ParallelRange> {
    let _span = timeline::loop_span();
    let run_until_now = |indices: Range<usize>| {
        let chunks = ParallelRange::from(indices).chunks(|len| len);
        Claims::private(0..1, &|claims| body(&chunks, claims));
        Instant::now().duration_since(start)
    };
    // A power of two leaves the rest aligned as the whole is.
    let first = 1 << (range.len() / 8).max(1).ilog2();
    let rest = range.begin + first..range.end;
    let time = run_until_now(range.begin..rest.start);
    if Site::is_long_after(time) {
        site.record(first, time);
        return Some(rest.into());
    }
    site.record(range.len(), run_until_now(rest));
    None
}

#[inline(never)]
fn share(body: RunClaims<'_>, site: Site, shared: Shared) {
    let (range, is_timed) = (shared.range, shared.is_timed);
    with_context(|context| {
        let registry = context.registry;
        let threads = match registry.threads() {
            // Other work may wait for the end of a background chunk, so those are cut as for a larger pool.
            all if context.is_background() => 4 * all.max(2),
            ..=2 => 2,
            // Cuts for threads that are busy would only cost.
            _ => 1 + registry.idle_workers().max(1),
        };
        let chunks = range.chunks(|len| site.grain(len, threads, shared.overhead));
        // The nanoseconds of all threads together. The loop's latch orders it.
        let time = AtomicU64::default();
        context.split(chunks.count, site.plan(range.len()), &|claims| {
            let start = is_timed.then(Instant::now);
            body(&chunks, claims);
            if let Some(start) = start {
                let nanos = Instant::now().duration_since(start).as_nanos();
                time.fetch_add(nanos as u64, Relaxed);
            }
        });
        if is_timed {
            let time = Duration::from_nanos(time.load(Relaxed));
            site.record(range.len(), Site::without_claims(time, chunks.count));
        }
    });
}

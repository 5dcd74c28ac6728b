//! From a range to the user's closure.
//!
//! **Trusted.** `slice` and `parallel_iter` rely on each chunk being passed on at most once, and on
//! all having run when a loop returns that nothing has stopped.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::ParallelRange;
use super::range::Chunks;
use super::site::Site;
use super::stop::Stop;
use crate::pool::{ask_registry, with_context};
use crate::runtime::{Claims, as_call};
use crate::sync::{AtomicU64, Instant, unpoisoned};
use crate::timeline;

/// Calls `task` once for each chunk of `range`, on this thread and any that are free.
///
/// Returns when all chunks are done. Allocates nothing. Loops nest, and `task` may borrow.
///
/// With grain 0 the chunks follow what the loop has cost before, and one that has been short runs on this
/// thread alone. So only with a grain of your own may a chunk wait for another.
///
/// # Panics
///
/// A panic in `task` stops the loop. One panic is passed on, once the running chunks have ended.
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

/// As [`parallel_for`], but calls `body` once for each [`Run`], which it must go through.
#[inline]
pub(crate) fn parallel_for_runs(body: impl Fn(Run<'_>) + Sync, range: ParallelRange) {
    let stop = &Stop::default();
    let body = Body { body, stop };
    body.start(range, |chunks| {
        Claims::private(0..chunks.count, &|claims| body.run_claims(&chunks, claims));
    });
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
fn for_each_chunk(task: impl Fn(Range<usize>) + Sync, range: ParallelRange, stop: &Stop) {
    let body = |run: Run<'_>| run.for_each(&task);
    Body { body, stop }.start(range, |chunks| {
        let numbers = (0..chunks.count).take_while(|_| !stop.is_set());
        numbers.for_each(|number| task(chunks.get(number)));
    });
}

#[inline]
fn is_alone() -> bool {
    ask_registry(|registry| registry.is_serial())
}

struct Body<'a, B> {
    body: B,
    stop: &'a Stop,
}

impl<B: Fn(Run<'_>) + Sync> Body<'_, B> {
    /// Runs the loop, by `alone` if it is plain that no other thread could help.
    #[inline]
    fn start(&self, range: ParallelRange, alone: impl FnOnce(Chunks)) {
        // The address stands for the loop's site.
        let address = Self::run_claims as fn(&Self, &Chunks, &Claims<'_>) as usize;
        let is_single = range.len() <= range.grain.max(1);
        let untimed = (!is_single)
            .then(|| Site::skip_clock(address, range.len()))
            .flatten();
        if is_single || range.grain == 0 && untimed == Some(true) || is_alone() {
            let _span = timeline::loop_span();
            return as_call(|| alone(range.chunks(|len| len)));
        }
        let body = |chunks: &Chunks, claims: &Claims<'_>| self.run_claims(chunks, claims);
        run(&body, address, range, untimed.is_none());
    }

    #[inline(never)]
    fn run_claims(&self, chunks: &Chunks, claims: &Claims<'_>) {
        // Copies on this thread's stack, which the compiler can keep in registers.
        let (stop, chunks) = (self.stop, *chunks);
        let run = Run {
            chunks,
            claims,
            stop,
        };
        stop.on_panic(|| (self.body)(run));
    }
}

/// Runs the chunks of a loop that a thread claims. The runtime's units are the chunks.
type RunClaims<'a> = &'a (dyn Fn(&Chunks, &Claims<'_>) + Sync);

/// Runs a loop of two chunks or more, and learns how long it takes if it `is_timed`.
fn run(body: RunClaims<'_>, address: usize, mut range: ParallelRange, is_timed: bool) {
    let mut site = Site::at(address);
    if range.grain == 0 {
        let start = Instant::now();
        let needs_wake_up = || ask_registry(|registry| registry.needs_wake_up());
        if site.is_for_caller(range.len(), start, needs_wake_up) {
            let Some(rest) = as_call(|| run_on_caller(body, site, range, start)) else {
                return;
            };
            (site, range) = (Site::at(address), rest);
        }
    }
    share(body, site, range, is_timed);
}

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
fn share(body: RunClaims<'_>, site: Site, range: ParallelRange, is_timed: bool) {
    with_context(|context| {
        let registry = context.registry;
        let threads = match registry.threads() {
            // Other work may wait for the end of a background chunk, so those are cut as for a larger pool.
            all if context.is_background() => 4 * all.max(2),
            ..=2 => 2,
            // Cuts for threads that are busy would only cost.
            _ => 1 + registry.idle_workers().max(1),
        };
        let chunks = range.chunks(|len| site.grain(len, threads));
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

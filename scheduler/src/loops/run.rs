//! From a range to the user's closure.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::ParallelRange;
use super::board::{Board, MAX_CHUNKS, Seat};
use crate::runtime::Family;
use crate::sync::unpoisoned;
use crate::{MAX_THREADS, thread_count, timeline, unwind};

/// With grain 0: enough chunks to even out a cost that sits in one clump, and few enough that
/// claiming them costs a thread under a microsecond.
const CHUNKS_PER_THREAD: usize = 64;

/// Calls `task` once for each chunk of `range`, on this thread and any that are free.
///
/// Returns when all chunks are done. Allocates nothing. Loops nest, and `task` may borrow.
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

/// Tells the threads of a loop to start no more chunks. Carries no data, so it is relaxed.
#[derive(Default)]
pub(super) struct Stop(AtomicBool);

impl Stop {
    fn set(&self) {
        self.0.store(true, Relaxed);
    }

    #[inline]
    pub(super) fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Runs `body`, and stops the loop if it panics.
    #[inline]
    pub(super) fn on_panic<R>(&self, body: impl FnOnce() -> R) -> R {
        unwind::on_panic(body, || self.set())
    }
}

/// The part of a loop that is compiled for each task.
#[inline]
fn for_each_chunk(task: impl Fn(Range<usize>) + Sync, range: ParallelRange, stop: &Stop) {
    let chunks = range.chunks(|len| match thread_count() {
        1 => len,
        threads => len.div_ceil(threads * CHUNKS_PER_THREAD),
    });
    if chunks.count <= 1 || thread_count() == 1 {
        let _span = timeline::loop_span();
        let numbers = (0..chunks.count).take_while(|_| !stop.is_set());
        return numbers.for_each(|number| task(chunks.get(number)));
    }
    let task = &task;
    let sit = move |board: &Board<'_>, seat: usize, first: usize| {
        // A copy on this thread's stack, which the compiler can keep in registers.
        let (chunks, task, stop) = (chunks, task, stop);
        let mut claims = board.claims(seat);
        while !stop.is_set()
            && let Some(number) = claims.next()
        {
            task(chunks.get(first + number));
        }
    };
    Loop::start(&sit, stop, chunks.count, MAX_CHUNKS);
}

/// Runs the chunks that a seat claims. Its last argument is the number of the board's first chunk.
type Sit<'a> = dyn Fn(&Board<'_>, usize, usize) + Sync + 'a;

#[derive(Clone, Copy)]
struct Loop<'a> {
    sit: &'a Sit<'a>,
    stop: &'a Stop,
    family: Family<'a>,
}

impl Loop<'_> {
    fn start(sit: &Sit<'_>, stop: &Stop, chunks: usize, limit: usize) {
        Family::with(chunks, |family| {
            Loop { sit, stop, family }.run(0..chunks, limit)
        });
    }

    /// Runs the chunks `numbers`, on boards of at most `limit`.
    fn run(self, numbers: Range<usize>, limit: usize) {
        if self.stop.is_set() {
            return;
        }
        if numbers.len() > limit {
            let middle = numbers.start + numbers.len() / 2;
            self.family.fork(
                || self.run(numbers.start..middle, limit),
                || self.run(middle..numbers.end, limit),
            );
            return;
        }
        // The seats live on the stack, in an array not much larger than needed.
        match thread_count().min(numbers.len()) {
            seats @ ..=4 => self.run_board::<4>(seats, numbers),
            seats @ ..=16 => self.run_board::<16>(seats, numbers),
            seats @ ..=64 => self.run_board::<64>(seats, numbers),
            seats @ ..=256 => self.run_board::<256>(seats, numbers),
            seats => self.run_board::<MAX_THREADS>(seats, numbers),
        }
    }

    #[inline(never)]
    fn run_board<const ROOM: usize>(self, seats: usize, numbers: Range<usize>) {
        let room: [Seat; ROOM] = std::array::from_fn(|_| Seat::default());
        self.offer(
            &Board::new(&room[..seats], numbers.len()),
            0..seats,
            numbers.start,
        );
    }

    /// Takes the first of `seats` and offers the others, half by half, so that threads wake as a
    /// tree.
    fn offer(self, board: &Board<'_>, seats: Range<usize>, first: usize) {
        if board.is_exhausted() || self.stop.is_set() {
            return;
        }
        if seats.len() == 1 {
            let _span = timeline::loop_span();
            return self.stop.on_panic(|| (self.sit)(board, seats.start, first));
        }
        let middle = seats.start + seats.len() / 2;
        self.family.fork(
            move || self.offer(board, seats.start..middle, first),
            move || self.offer(board, middle..seats.end, first),
        );
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::sync::atomic::AtomicU8;

    use super::*;

    #[test]
    fn a_loop_over_many_boards_runs_every_chunk_once() {
        let runs: Vec<AtomicU8> = (0..1000).map(|_| AtomicU8::new(0)).collect();
        let sit = |board: &Board<'_>, seat: usize, first: usize| {
            for number in board.claims(seat) {
                assert!(number < 7);
                runs[first + number].fetch_add(1, Relaxed);
            }
        };
        let pool = crate::Pool::new(3).unwrap();
        pool.install(|| Loop::start(&sit, &Stop::default(), 1000, 7));
        assert!(runs.iter().all(|count| count.load(Relaxed) == 1));
    }
}

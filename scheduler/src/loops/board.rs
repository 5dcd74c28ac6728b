//! The unstarted chunks of one loop, shared out among its threads.
//!
//! Each thread has a seat, which is one atomic word holding a span of chunk numbers. It claims them
//! from the front, one by one. When it runs out, it moves the back half of another seat's span to
//! its own. A chunk changes hands only by an atomic update of the word that holds it, so it is
//! claimed exactly once; and it can be taken until the moment it starts.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use crate::sync::{AtomicBool, AtomicU64, yield_now};

/// The most chunks on one board. A span's front overshoots its end by one, and must fit 32 bits.
pub(crate) const MAX_CHUNKS: usize = 1 << 31;

/// The word of a seat: the next chunk in the low half, the end in the high half.
#[derive(Default)]
pub(crate) struct Seat(CachePadded<AtomicU64>);

#[inline]
fn pack(span: Range<u32>) -> u64 {
    u64::from(span.end) << 32 | u64::from(span.start)
}

#[inline]
fn unpack(word: u64) -> Range<u32> {
    word as u32..(word >> 32) as u32
}

/// One finished move in [`Board::moves`].
const MOVED: u64 = 1 << 32;

pub(crate) struct Board<'a> {
    seats: &'a [Seat],
    /// Moves under way in the low half, finished ones in the high half. During a move, chunks are
    /// in no seat, so finding every seat empty proves nothing unless this stood still at none under
    /// way.
    moves: AtomicU64,
    /// Set once every chunk is claimed. Only saves latecomers the search.
    exhausted: AtomicBool,
}

impl<'a> Board<'a> {
    /// Deals the chunks `0..chunks` evenly to `seats`.
    pub(crate) fn new(seats: &'a [Seat], chunks: usize) -> Self {
        assert!(chunks <= MAX_CHUNKS);
        let (share, extra) = (
            chunks as u32 / seats.len() as u32,
            chunks as u32 % seats.len() as u32,
        );
        let start = |seat: u32| seat * share + seat.min(extra);
        for (seat, number) in seats.iter().zip(0..) {
            // Reaches other threads with the job that offers them the seat.
            seat.0
                .store(pack(start(number)..start(number + 1)), Relaxed);
        }
        Self {
            seats,
            moves: AtomicU64::new(0),
            exhausted: AtomicBool::new(false),
        }
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.exhausted.load(Relaxed)
    }

    /// The chunks that the thread in `seat` is to run, each claimed as it is asked for. Ends only
    /// when no chunk is left anywhere. A seat is taken once.
    #[inline]
    pub(crate) fn claims(&self, seat: usize) -> impl Iterator<Item = usize> {
        let word = &self.seats[seat].0;
        let mut victim = seat;
        std::iter::from_fn(move || {
            // Carries no data. Being an update, it passes on the `Release` of a thief before it.
            let span = unpack(word.fetch_add(1, Relaxed));
            let chunk = if span.is_empty() {
                self.steal(seat, &mut victim)?
            } else {
                span.start
            };
            Some(chunk as usize)
        })
    }

    /// Refills `seat` and claims the first chunk. The search starts where the last one ended.
    fn steal(&self, seat: usize, victim: &mut usize) -> Option<u32> {
        while !self.is_exhausted() {
            let before = self.moves.load(Acquire); // Pairs with the `Release` that ends a move.
            for other in (*victim..self.seats.len()).chain(0..*victim) {
                if let Some(chunk) = self.move_half(other, seat) {
                    *victim = other;
                    return Some(chunk);
                }
            }
            if before.is_multiple_of(MOVED) && self.moves.load(Relaxed) == before {
                self.exhausted.store(true, Relaxed);
            } else {
                yield_now();
            }
        }
        None
    }

    fn move_half(&self, from: usize, to: usize) -> Option<u32> {
        let victim = &self.seats[from].0;
        // Pairs with the `Release` writes to seats below: who sees a move's effect sees it counted.
        if unpack(victim.load(Acquire)).is_empty() {
            return None;
        }
        self.moves.fetch_add(1, Relaxed);
        let middle = |span: &Range<u32>| span.start + (span.end - span.start) / 2;
        let keep_front = |word: u64| {
            let span = unpack(word);
            (!span.is_empty()).then(|| pack(span.start..middle(&span)))
        };
        let first = victim
            .fetch_update(Release, Acquire, keep_front)
            .ok()
            .map(|word| {
                let span = unpack(word);
                // Our seat is empty, so no other thread writes to it.
                self.seats[to]
                    .0
                    .store(pack(middle(&span) + 1..span.end), Release);
                middle(&span)
            });
        self.moves.fetch_add(MOVED - 1, Release); // Pairs with the `Acquire` in `steal`.
        first
    }
}

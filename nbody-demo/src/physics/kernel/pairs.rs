//! The direct sum with each pair used once: one distance serves both of its bodies.
//!
//! The bodies are cut into fixed segments. A tile is the work between two segments, and writes
//! partial sums of its own, so tiles run in any order on any thread. Round k pairs every segment
//! with the one k further on, round the end. Each segment adds up its partial sums by round, so
//! the result depends on neither the threads nor how many rounds are held in memory at once.

use scheduler::thread_count;

use super::{
    InstructionSet, Kernel, Sources, Vectorized,
    sources::{GROUP_LEN, Group},
    sum::{Block, GroupSums},
};
use crate::physics::{Parallel, Position3D, Real};

/// The groups in a segment. A tile's bodies and sums fit the first-level cache.
const SEGMENT_GROUPS: usize = 16;
const SEGMENT_LEN: usize = SEGMENT_GROUPS * GROUP_LEN;
/// Fewer bodies make too few tiles to share out.
const MIN_BODIES: usize = 4 * SEGMENT_LEN;
/// How many tiles each thread gets, at least, between two waits for all of them.
const TILES_PER_THREAD: usize = 32;

/// What a tile adds to its two segments.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Partial<R> {
    rows: [GroupSums<R>; SEGMENT_GROUPS],
    columns: [GroupSums<R>; SEGMENT_GROUPS],
}

impl<R: Real> Partial<R> {
    #[inline(always)]
    fn zero() -> Self {
        let zeros = [[[R::default(); GROUP_LEN]; 3]; SEGMENT_GROUPS];
        Self {
            rows: zeros,
            columns: zeros,
        }
    }
}

/// The pull of the sources on each other.
#[derive(Debug)]
pub(crate) struct Pairs<R> {
    /// For a whole number of rounds.
    partials: Vec<Partial<R>>,
    /// For each segment.
    totals: Vec<[GroupSums<f64>; SEGMENT_GROUPS]>,
    len: usize,
}

impl<R: Real> Pairs<R> {
    /// Room for `len` sources. `None` if they are too few to gain.
    pub(crate) fn new(len: usize) -> Option<Self> {
        (len >= MIN_BODIES).then(|| {
            let segments = len.div_ceil(SEGMENT_LEN);
            let rounds = (TILES_PER_THREAD * thread_count()).div_ceil(segments);
            Self {
                partials: vec![Partial::zero(); rounds.min(segments / 2 + 1) * segments],
                totals: vec![Default::default(); segments],
                len,
            }
        })
    }

    pub(crate) fn sum<P: Parallel>(&mut self, kernel: Kernel, sources: &Sources<R>) {
        let segments = self.totals.len();
        // With an even number of segments this ends halfway through the last round, whose second
        // half would repeat its first.
        let tiles = segments * (segments + 1) / 2;
        let held = self.partials.len();
        for first_tile in (0..tiles).step_by(held) {
            let partials = &mut self.partials[..held.min(tiles - first_tile)];
            P::for_chunks(partials, 1, |first, chunk| {
                for (tile, partial) in (first_tile + first..).zip(chunk) {
                    let (round, rows) = (tile / segments, tile % segments);
                    kernel.dispatch(Tile {
                        sources,
                        rows,
                        columns: (rows + round) % segments,
                        partial,
                    });
                }
            });
            P::for_chunks(&mut self.totals, 1, |first, chunk| {
                for (segment, total) in (first..).zip(chunk) {
                    if first_tile == 0 {
                        *total = Default::default();
                    }
                    for (round, tiles) in (first_tile / segments..).zip(partials.chunks(segments)) {
                        let partner = (segment + segments - round) % segments;
                        let as_rows = tiles.get(segment).map(|it| &it.rows);
                        let as_columns = tiles.get(partner).map(|it| &it.columns);
                        for sums in as_rows.into_iter().chain(as_columns) {
                            let total = total.as_flattened_mut().as_flattened_mut();
                            let sums = sums.as_flattened().as_flattened();
                            for (total, sum) in total.iter_mut().zip(sums) {
                                *total += sum.to_f64();
                            }
                        }
                    }
                }
            });
        }
    }

    /// Writes the accelerations from row `first` on, as far as the sources go. Returns how many.
    pub(crate) fn read(&self, first: usize, out: &mut [[R; 3]]) -> usize {
        let groups = self.totals.as_flattened();
        let rows = (first..self.len).zip(out);
        let count = rows.len();
        for (row, out) in rows {
            for (out, lanes) in out.iter_mut().zip(&groups[row / GROUP_LEN]) {
                *out = R::from_f64(lanes[row % GROUP_LEN] * R::GAIN);
            }
        }
        count
    }
}

/// The pairs between two segments, or within one.
struct Tile<'a, R> {
    sources: &'a Sources<R>,
    rows: usize,
    columns: usize,
    partial: &'a mut Partial<R>,
}

impl<R: Real> Vectorized for Tile<'_, R> {
    type Output = ();

    #[inline(always)]
    fn run<S: InstructionSet, const BLOCK: usize>(self, simd: S) {
        let segment = |index: usize| -> &[Group<R>] {
            let rest = &self.sources.groups[index * SEGMENT_GROUPS..];
            &rest[..rest.len().min(SEGMENT_GROUPS)]
        };
        let (rows, columns) = (segment(self.rows), segment(self.columns));
        let is_diagonal = self.rows == self.columns;
        *self.partial = Partial::zero();
        for (index, group) in rows.iter().enumerate() {
            // Within one segment, a group meets itself one way, and the later groups both ways.
            let start = if is_diagonal { index + 1 } else { 0 };
            for lane in (0..GROUP_LEN).step_by(BLOCK) {
                let mut targets = [Position3D([R::default(); 3]); BLOCK];
                let mut masses = [R::default(); BLOCK];
                for row in 0..BLOCK {
                    masses[row] = group.mass[lane + row];
                    for axis in 0..3 {
                        targets[row].0[axis] = group.position[axis][lane + row];
                    }
                }
                let mut block = Block::new(simd, &targets, self.sources.softening_squared);
                if is_diagonal {
                    block.add(&rows[index..=index], Some(lane as isize));
                }
                let reactions = &mut self.partial.columns[start..];
                block.add_mutual(masses, &columns[start..], reactions);
                for (row, sum) in block.totals().into_iter().enumerate() {
                    for (lanes, sum) in self.partial.rows[index].iter_mut().zip(sum) {
                        lanes[lane + row] = sum;
                    }
                }
            }
        }
    }
}

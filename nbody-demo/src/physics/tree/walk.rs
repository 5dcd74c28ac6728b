//! Walks down the sinks' tree, and settles each source cell as high up as it can.
//!
//! A sink cell gets a list of source cells from its parent. Those that are far from it, for both
//! their size and its own, go into its [`Grid`]. The others go on to its halves, opened if they are
//! the larger. A cell that fits [`Sinks`] is a group: it sums what is left at its own bodies.

use std::ptr;

use super::{
    Tree,
    cells::{Cell, Point},
    grid::Grid,
    sinks::{MAX_SINKS, Sinks},
};
use crate::physics::{
    Kernel, Parallel, Real,
    kernel::{InstructionSet, Vectorized},
};

/// A sink cell with no more bodies is one task, and gains nothing from a grid of its own.
const TASK_LEN: usize = 192;
/// A list is summed once it is so long. That keeps it in the cache, and bounds the rounding error.
const LIST_LEN: usize = 256;
/// So few bodies take less time one by one than as a quadrupole.
const FEW: usize = 2;
/// A source goes into a grid beyond so many of the grid's longest side, over `theta`. The cubic's
/// error is then below the quadrupoles'.
const GRID_REACH: f64 = 0.72;
/// A cell with more of the whole mass goes into no grid, so that a sun's pull is not interpolated.
const DOMINANT_SHARE: f64 = 0.25;

/// The field of `sources` at the bodies of `sinks`, which may be the same tree.
pub(super) struct Walk<'a, R> {
    pub(super) kernel: Kernel,
    pub(super) sources: &'a Tree<R>,
    pub(super) sinks: &'a Tree<R>,
    pub(super) softening_squared: R,
    pub(super) theta: f64,
    pub(super) cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// All the sources, as a sink cell sees them.
struct Field<R, const K: usize> {
    far: Option<Grid<R, K>>,
    /// The indices of the source cells that are not in `far`.
    near: Vec<u32>,
}

impl<R: Real> Walk<'_, R> {
    /// Fills `out`, in the order of the sinks, with what [`Sinks`] sums for `K`. False if cancelled.
    pub(super) fn run<P: Parallel, const K: usize>(&self, out: &mut [[R; K]]) -> bool {
        let near = self.sources.cells.first().map(|_| 0).into_iter().collect();
        out.is_empty() || self.descend::<P, K>(0, &Field { far: None, near }, out)
    }

    /// `out` belongs to the bodies of the sinks' cell `sink`, and `field` to its parent.
    fn descend<P: Parallel, const K: usize>(
        &self,
        sink: usize,
        field: &Field<R, K>,
        out: &mut [[R; K]],
    ) -> bool {
        if (self.cancelled)() {
            return false;
        }
        let visit = Visit {
            walk: self,
            sink,
            field,
        };
        if out.len() <= TASK_LEN {
            visit.finish(out);
            return true;
        }
        let field = visit.narrow();
        let left = &self.sinks.cells[sink + 1];
        let (left_out, right_out) = out.split_at_mut(left.bodies().len());
        let (left_done, right_done) = P::join(
            || self.descend::<P, K>(sink + 1, &field, left_out),
            || self.descend::<P, K>(sink + 1 + left.subtree as usize, &field, right_out),
        );
        left_done && right_done
    }

    /// The index of the sinks' cell `sink` among the sources, or one that no source has.
    #[inline(always)]
    fn as_source(&self, sink: usize) -> usize {
        if ptr::eq(self.sources, self.sinks) {
            sink
        } else {
            usize::MAX
        }
    }

    /// The square of the softened distance from a box to a source's centre.
    #[inline(always)]
    fn gap_squared(&self, [low, high]: &[[R; 3]; 2], source: &Cell<R>) -> R {
        let mut sum = self.softening_squared;
        for (axis, x) in source.centre.position.into_iter().enumerate() {
            let above_low = if x < low[axis] { low[axis] } else { x };
            let nearest = if above_low > high[axis] {
                high[axis]
            } else {
                above_low
            };
            sum += (x - nearest) * (x - nearest);
        }
        sum
    }
}

/// A sink cell, with its parent's field.
struct Visit<'a, R, const K: usize> {
    walk: &'a Walk<'a, R>,
    sink: usize,
    field: &'a Field<R, K>,
}

// Not inlined, so that their large frames are no part of the recursion.
impl<R: Real, const K: usize> Visit<'_, R, K> {
    #[inline(never)]
    fn narrow(self) -> Field<R, K> {
        self.walk.kernel.dispatch(Narrow(self))
    }

    #[inline(never)]
    fn finish(self, out: &mut [[R; K]]) {
        self.walk.kernel.dispatch(Finish(self, out));
    }
}

/// Makes a sink cell's own field.
struct Narrow<'a, R, const K: usize>(Visit<'a, R, K>);

impl<R: Real, const K: usize> Vectorized for Narrow<'_, R, K> {
    type Output = Field<R, K>;

    #[inline(always)]
    fn run<S: InstructionSet, const BLOCK: usize>(self, simd: S) -> Field<R, K> {
        let Visit { walk, sink, field } = self.0;
        let (cells, own) = (&walk.sources.cells, walk.as_source(sink));
        let bounds @ [low, high] = walk.sinks.cells[sink].bounds;
        let side = |axis: usize| (high[axis] - low[axis]).to_f64();
        let longest = side(0).max(side(1)).max(side(2));
        let own_reach = R::from_f64(GRID_REACH * longest / walk.theta);
        let own_reach_squared = own_reach * own_reach;
        let whole_mass = cells.first().map_or(0.0, |it| it.centre.mass.to_f64());
        let dominant = R::from_f64(DOMINANT_SHARE * whole_mass);

        let mut near = Vec::with_capacity(2 * field.near.len());
        let mut far = Vec::with_capacity(field.near.len());
        for &root in &field.near {
            let mut index = root as usize;
            let end = index + cells[index].subtree as usize;
            while index < end {
                let cell = &cells[index];
                let after = index + cell.subtree as usize;
                let gap_squared = walk.gap_squared(&bounds, cell);
                let is_whole = gap_squared > cell.reach_squared;
                let is_larger = cell.subtree > 1 && cell.reach_squared > own_reach_squared;
                if index < own && own < after || index != own && !is_whole && is_larger {
                    index += 1;
                    continue;
                }
                let is_smooth = gap_squared > own_reach_squared && cell.centre.mass <= dominant;
                if index != own && is_whole && is_smooth {
                    far.push(cell);
                } else {
                    near.push(index as u32);
                }
                index = after;
            }
        }
        if far.is_empty() && field.far.is_none() {
            return Field { far: None, near };
        }
        let mut nodes = Sinks::new(Grid::<R, K>::nodes(bounds), walk.softening_squared);
        if let Some(grid) = &field.far {
            grid.add_to(simd, &mut nodes);
        }
        for cells in far.chunks(LIST_LEN) {
            nodes.add(simd, cells, &[]);
        }
        let far = Some(Grid::new(bounds, &nodes));
        Field { far, near }
    }
}

/// Sums the field at the bodies of a sink cell, group by group.
struct Finish<'a, R, const K: usize>(Visit<'a, R, K>, &'a mut [[R; K]]);

impl<R: Real, const K: usize> Vectorized for Finish<'_, R, K> {
    type Output = ();

    #[inline(always)]
    fn run<S: InstructionSet, const BLOCK: usize>(self, simd: S) {
        let Self(mut visit, mut out) = self;
        let mut lists = Lists {
            cells: Vec::with_capacity(LIST_LEN),
            points: Vec::with_capacity(2 * LIST_LEN),
        };
        while !out.is_empty() {
            let cell = &visit.walk.sinks.cells[visit.sink];
            if cell.bodies().len() > MAX_SINKS {
                visit.sink += 1;
                continue;
            }
            let (done, rest) = out.split_at_mut(cell.bodies().len());
            lists.pull_on(simd, &visit).write(done);
            visit.sink += cell.subtree as usize;
            out = rest;
        }
    }
}

/// What pulls on a group, and is not yet summed.
struct Lists<'a, R> {
    cells: Vec<&'a Cell<R>>,
    points: Vec<Point<R>>,
}

impl<'a, R: Real> Lists<'a, R> {
    #[inline(always)]
    fn pull_on<S: InstructionSet, const K: usize>(
        &mut self,
        simd: S,
        &Visit { walk, sink, field }: &Visit<'a, R, K>,
    ) -> Sinks<R, K> {
        let Tree { cells, points, .. } = walk.sources;
        let (group, own) = (&walk.sinks.cells[sink], walk.as_source(sink));
        let own_points = &walk.sinks.points[group.bodies()];
        let positions = own_points.iter().map(|it| it.position);
        let mut sinks = Sinks::new(positions, walk.softening_squared);
        if let Some(grid) = &field.far {
            grid.add_to(simd, &mut sinks);
        }
        for &root in &field.near {
            let mut index = root as usize;
            let end = index + cells[index].subtree as usize;
            while index < end {
                let cell = &cells[index];
                let after = index + cell.subtree as usize;
                if index == own {
                    sinks.add_each_other(simd, own_points);
                    index = after;
                } else if index < own && own < after {
                    // However soft the force, no body may be part of a cell that pulls on it.
                    index += 1;
                } else if walk.gap_squared(&group.bounds, cell) > cell.reach_squared
                    && cell.bodies().len() > FEW
                {
                    self.cells.push(cell);
                    index = after;
                } else {
                    if cell.subtree == 1 {
                        self.points.extend_from_slice(&points[cell.bodies()]);
                    }
                    index += 1;
                }
                if self.cells.len().max(self.points.len()) >= LIST_LEN {
                    self.drain_into(simd, &mut sinks);
                }
            }
        }
        self.drain_into(simd, &mut sinks);
        sinks
    }

    #[inline(always)]
    fn drain_into<S: InstructionSet, const K: usize>(&mut self, simd: S, sinks: &mut Sinks<R, K>) {
        sinks.add(simd, &self.cells, &self.points);
        self.cells.clear();
        self.points.clear();
    }
}

//! Walks down the sinks' tree, and settles each source cell as high up as it can.
//!
//! A sink cell gets a list of source cells from its parent. Those that are far from it, for both
//! their size and its own, go into its [`Grid`]. The others go on to its halves, opened if they are
//! the larger. A cell that fits [`Sinks`] is a group: it sums what is left at its own bodies.
//!
//! What is far enough depends on the sink. An error matters in proportion to the pull that the
//! sink's bodies feel, so each sink cell first estimates that pull. A source that makes up much of
//! it, as a star does for its planets, is then summed with more care than one that adds little,
//! whatever their shares of the whole system's mass.

use std::ptr;

use super::{
    Tree,
    cells::{Cell, Point, Tolerance},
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
const GRID_REACH: f64 = 0.6;
/// If a source is too near, the larger of it and the sink is split. The source counts as the larger
/// once the distance that its radius needs is this share of the distance that the sink's grid needs.
const SPLIT: f64 = 0.9;
/// A source with more of a sink's pull goes into no grid, so that a star's pull on its planets is
/// not interpolated.
const DOMINANT_SHARE: f64 = 0.04;
/// The share of a sink's pull that one source's estimated error may be, over `theta`⁵.
const TOLERANCE: f64 = 0.003;
/// The potential gets this share of the tolerance. Distant cells add more to it than to the pull, and
/// its error hides any smaller drift of the energy.
const FOR_POTENTIAL: f64 = 0.05;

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
    /// The pull of the sources in `far`: see [`Walk::pull`].
    far_pull: f64,
    /// The indices of the source cells that are not in `far`.
    near: Vec<u32>,
}

impl<R: Real> Walk<'_, R> {
    /// Fills `out`, in the order of the sinks, with what [`Sinks`] sums for `K`. False if cancelled.
    pub(super) fn run<P: Parallel, const K: usize>(&self, out: &mut [[R; K]]) -> bool {
        let near = self.sources.cells.first().map(|_| 0).into_iter().collect();
        let field = Field {
            far: None,
            far_pull: 0.0,
            near,
        };
        out.is_empty() || self.descend::<P, K>(0, &field, out)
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

    /// About how hard `sources` pull on a body of the cell `sink`. The sizes of their pulls are added,
    /// whatever the directions, and each is softened by the sizes of the source and of the sink. That
    /// errs on the weak side, which is the safe one. A source that holds the sink does not count, as
    /// most of its mass may be the body itself: a star feels nothing of the pull that its planets feel.
    #[inline(always)]
    fn pull(&self, sink: usize, sources: &[u32]) -> f64 {
        let (own, [low, high]) = (self.as_source(sink), self.sinks.cells[sink].bounds);
        let (mut middle, mut blur, mut sum) = (low, self.softening_squared, R::default());
        for axis in 0..3 {
            let half_side = (high[axis] - low[axis]) * R::from_f64(0.5);
            middle[axis] += half_side;
            blur += half_side * half_side;
        }
        for index in sources.iter().map(|&it| it as usize) {
            let source = &self.sources.cells[index];
            if (index..index + source.subtree as usize).contains(&own) {
                continue;
            }
            let mut apart = R::default();
            for (x, middle) in source.centre.position.into_iter().zip(middle) {
                apart += (x - middle) * (x - middle);
            }
            let squared = apart + blur + source.half_trace * R::from_f64(2.0 / 3.0);
            let per_squared = R::from_f64(1.0) / squared;
            let softened = R::from_f64((apart * per_squared).to_f64().sqrt());
            sum += source.centre.mass * per_squared * softened;
        }
        sum.to_f64()
    }

    /// The whole pull of `field` on a body of the cell `sink`, and the error that follows from it.
    #[inline(always)]
    fn pull_and_tolerance<const K: usize>(
        &self,
        sink: usize,
        field: &Field<R, K>,
    ) -> (f64, Tolerance<R>) {
        let pull = field.far_pull + self.pull(sink, &field.near);
        let theta_squared = self.theta * self.theta;
        let share =
            if K == 1 { FOR_POTENTIAL } else { 1.0 } * theta_squared * theta_squared * self.theta;
        (pull, Tolerance::new(TOLERANCE * share * pull))
    }

    /// Softening smooths a cell's field as distance does, but counts for only half its length: within
    /// it, the errors of all cells have one sign, and add up where they would otherwise cancel.
    #[inline(always)]
    fn least_gap_squared(&self) -> R {
        self.softening_squared * R::from_f64(0.25)
    }

    /// The square of the softened distance from a box to a source's centre.
    #[inline(always)]
    fn gap_squared(&self, [low, high]: &[[R; 3]; 2], source: &Cell<R>) -> R {
        let mut sum = self.least_gap_squared();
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
        let split_squared = own_reach * own_reach * R::from_f64(SPLIT * SPLIT);
        // Softening does not count as distance here. Near a source it makes the pull weak in one
        // part of the box, which the error of the whole box's cubic would then swamp.
        let own_reach_squared = own_reach * own_reach + walk.least_gap_squared();
        let (pull, tolerance) = walk.pull_and_tolerance(sink, field);
        let dominant_pull = R::from_f64(DOMINANT_SHARE * pull);

        let mut near = Vec::with_capacity(2 * field.near.len());
        let mut far = Vec::with_capacity(field.near.len());
        for &root in &field.near {
            let mut index = root as usize;
            let end = index + cells[index].subtree as usize;
            while index < end {
                let cell = &cells[index];
                let after = index + cell.subtree as usize;
                let gap_squared = walk.gap_squared(&bounds, cell);
                let is_whole = gap_squared > cell.reach_squared(tolerance);
                let is_larger = cell.subtree > 1 && cell.min_reach_squared > split_squared;
                if index < own && own < after || index != own && !is_whole && is_larger {
                    index += 1;
                    continue;
                }
                let is_smooth = gap_squared > own_reach_squared
                    && cell.centre.mass <= dominant_pull * gap_squared;
                if index != own && is_whole && is_smooth {
                    far.push(index as u32);
                } else {
                    near.push(index as u32);
                }
                index = after;
            }
        }
        let far_pull = field.far_pull + walk.pull(sink, &far);
        if far.is_empty() && field.far.is_none() {
            return Field {
                far: None,
                far_pull,
                near,
            };
        }
        let mut nodes = Sinks::new(Grid::<R, K>::nodes(bounds), walk.softening_squared);
        if let Some(grid) = &field.far {
            grid.add_to(simd, &mut nodes);
        }
        let far = Vec::from_iter(far.into_iter().map(|it| &cells[it as usize]));
        for cells in far.chunks(LIST_LEN) {
            nodes.add(simd, cells, &[]);
        }
        let far = Some(Grid::new(bounds, &nodes));
        Field {
            far,
            far_pull,
            near,
        }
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
        let (_, tolerance) = walk.pull_and_tolerance(sink, field);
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
                } else if walk.gap_squared(&group.bounds, cell) > cell.reach_squared(tolerance)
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

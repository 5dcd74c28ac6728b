//! The sum of every source's pull on a few targets.
//!
//! The sources lie in the lanes, and a block of targets stays in registers while they stream by.
//! Each target has sums of its own, and meets the sources in the same lanes and the same order
//! whatever its block. So its result depends on neither the grain nor the threads.
//!
//! The vector code uses plain loops: a closure that is not inlined loses the instruction set.

use fearless_simd::prelude::*;

use super::{
    InstructionSet, Sources, Vectorized,
    sources::{GROUP_LEN, Group},
};
use crate::physics::{Position3D, Real};

/// How many terms a lane adds up before its sum moves into an `f64`. This bounds the rounding
/// error at any number of bodies.
const TERMS_PER_TILE: usize = 128;

/// A vector for each body of a [`Group`], by axis.
pub(super) type GroupSums<R> = [[R; GROUP_LEN]; 3];

pub(super) struct Pull<'a, R> {
    pub(super) sources: &'a Sources<R>,
    pub(super) first: usize,
    pub(super) targets: &'a [Position3D<R>],
    pub(super) accelerations: &'a mut [[R; 3]],
}

impl<R: Real> Vectorized for Pull<'_, R> {
    type Output = ();

    #[inline(always)]
    fn run<S: InstructionSet, const BLOCK: usize>(self, simd: S) {
        let (blocks, singles) = self.targets.as_chunks::<BLOCK>();
        let (block_results, single_results) = self.accelerations.as_chunks_mut::<BLOCK>();
        let mut row = self.first;
        for (block, result) in blocks.iter().zip(block_results) {
            *result = pull_on(simd, self.sources, row, block);
            row += BLOCK;
        }
        for (single, result) in singles.iter().zip(single_results) {
            [*result] = pull_on(simd, self.sources, row, &[*single]);
            row += 1;
        }
    }
}

/// The accelerations of the `N` bodies from row `first` on.
#[inline(always)]
fn pull_on<R: Real, S: InstructionSet, const N: usize>(
    simd: S,
    sources: &Sources<R>,
    first: usize,
    targets: &[Position3D<R>; N],
) -> [[R; 3]; N] {
    let groups_per_tile = TERMS_PER_TILE * R::Native::<S>::LEN / GROUP_LEN;
    let own_groups = first / GROUP_LEN..(first + N).div_ceil(GROUP_LEN);
    let mut totals = [[0.0; 3]; N];
    for (index, tile) in sources.groups.chunks(groups_per_tile).enumerate() {
        let mut block = Block::new(simd, targets, sources.softening_squared);
        if sources.must_skip_self {
            let start = index * groups_per_tile;
            let own_begin = own_groups.start.saturating_sub(start).min(tile.len());
            let own_end = own_groups.end.saturating_sub(start).min(tile.len());
            block.add(&tile[..own_begin], None);
            for own in own_begin..own_end {
                let place = first as isize - ((start + own) * GROUP_LEN) as isize;
                block.add(&tile[own..=own], Some(place));
            }
            block.add(&tile[own_end..], None);
        } else {
            block.add(tile, None);
        }
        for (total, sum) in totals.iter_mut().zip(block.totals()) {
            for axis in 0..3 {
                total[axis] += sum[axis].to_f64();
            }
        }
    }
    let mut accelerations = [[R::default(); 3]; N];
    for (acceleration, total) in accelerations.iter_mut().zip(totals) {
        for axis in 0..3 {
            acceleration[axis] = R::from_f64(total[axis] * R::GAIN);
        }
    }
    accelerations
}

/// `N` targets and their running sums.
pub(super) struct Block<R: Real, S: InstructionSet, const N: usize> {
    simd: S,
    targets: [[R::Native<S>; 3]; N],
    sums: [[R::Native<S>; 3]; N],
    softening_squared: R::Native<S>,
}

impl<R: Real, S: InstructionSet, const N: usize> Block<R, S, N> {
    #[inline(always)]
    pub(super) fn new(simd: S, positions: &[Position3D<R>; N], softening_squared: R) -> Self {
        let zeros = [[R::Native::<S>::splat(simd, R::default()); 3]; N];
        let mut targets = zeros;
        for (target, position) in targets.iter_mut().zip(positions) {
            for (lanes, coordinate) in target.iter_mut().zip(position.0) {
                *lanes = SimdBase::splat(simd, coordinate);
            }
        }
        Self {
            simd,
            targets,
            sums: zeros,
            softening_squared: SimdBase::splat(simd, softening_squared),
        }
    }

    /// Adds the pull of `groups`. If that is one group which holds some of the targets themselves,
    /// `own_place` is the first target's place in it (negative if it is in the group before).
    #[inline(always)]
    pub(super) fn add(&mut self, groups: &[Group<R>], own_place: Option<isize>) {
        let (simd, len) = (self.simd, R::Native::<S>::LEN);
        for group in groups {
            for part in 0..GROUP_LEN / len {
                let lanes = part * len..(part + 1) * len;
                let x = R::Native::<S>::from_slice(simd, &group.position[0][lanes.clone()]);
                let y = R::Native::<S>::from_slice(simd, &group.position[1][lanes.clone()]);
                let z = R::Native::<S>::from_slice(simd, &group.position[2][lanes.clone()]);
                let mass = R::Native::<S>::from_slice(simd, &group.mass[lanes]);
                for index in 0..N {
                    let (target, sum) = (&self.targets[index], &mut self.sums[index]);
                    let (dx, dy, dz) = (x - target[0], y - target[1], z - target[2]);
                    let r2 = dx.mul_add(dx, dy.mul_add(dy, dz.mul_add(dz, self.softening_squared)));
                    let mut weight = R::weight::<S>(mass, r2);
                    if let Some(place) = own_place {
                        let own_lane = place + index as isize - (part * len) as isize;
                        weight = without_lane::<R, S>(weight, own_lane as i8);
                    }
                    sum[0] = weight.mul_add(dx, sum[0]);
                    sum[1] = weight.mul_add(dy, sum[1]);
                    sum[2] = weight.mul_add(dz, sum[2]);
                }
            }
        }
    }

    /// Adds the pull of `groups`, which hold none of the targets. Also adds the pull of the targets,
    /// which have `masses`, to `reactions`.
    #[inline(always)]
    pub(super) fn add_mutual(
        &mut self,
        masses: [R; N],
        groups: &[Group<R>],
        reactions: &mut [GroupSums<R>],
    ) {
        let (simd, len) = (self.simd, R::Native::<S>::LEN);
        let one = R::Native::<S>::splat(simd, R::from_f64(1.0));
        for (group, reaction) in groups.iter().zip(reactions) {
            for part in 0..GROUP_LEN / len {
                let lanes = part * len..(part + 1) * len;
                let mass = R::Native::<S>::from_slice(simd, &group.mass[lanes.clone()]);
                let (mut d, mut r2) = (self.targets, [self.softening_squared; N]);
                for (axis, position) in group.position.iter().enumerate() {
                    let x = R::Native::<S>::from_slice(simd, &position[lanes.clone()]);
                    for index in 0..N {
                        d[index][axis] = x - d[index][axis];
                        r2[index] = d[index][axis].mul_add(d[index][axis], r2[index]);
                    }
                }
                let (mut on_target, mut on_group) = (r2, r2);
                for index in 0..N {
                    let weight = R::weight::<S>(one, r2[index]);
                    (on_target[index], on_group[index]) = (weight * mass, weight * -masses[index]);
                }
                for (axis, reaction) in reaction.iter_mut().enumerate() {
                    let reaction = &mut reaction[lanes.clone()];
                    let mut back = R::Native::<S>::from_slice(simd, reaction);
                    for index in 0..N {
                        let sum = &mut self.sums[index][axis];
                        *sum = on_target[index].mul_add(d[index][axis], *sum);
                        back = on_group[index].mul_add(d[index][axis], back);
                    }
                    back.store_slice(reaction);
                }
            }
        }
    }

    /// Each target's sum over the lanes.
    #[inline(always)]
    pub(super) fn totals(&self) -> [[R; 3]; N] {
        let mut totals = [[R::default(); 3]; N];
        for (total, sum) in totals.iter_mut().zip(&self.sums) {
            for axis in 0..3 {
                total[axis] = sum[axis].reduce_sum();
            }
        }
        totals
    }
}

/// `values` with 0 in `lane`, if there is such a lane.
#[inline(always)]
pub(crate) fn without_lane<R: Real, S: InstructionSet>(
    values: R::Native<S>,
    lane: i8,
) -> R::Native<S> {
    let simd = values.token();
    let numbers = R::Native::<S>::from_fn(simd, |number| R::from(number as u8));
    let zero = R::Native::<S>::splat(simd, R::default());
    numbers.simd_eq(R::from(lane)).select(zero, values)
}

//! The wide glow round a crowd of bodies: their light, blurred on a coarse grid.

use std::array;

use scheduler::parallel_for_mut;

use super::{
    Size,
    band::{ROWS, between},
    glows::Glows,
    look::Light,
};

/// How far the blur carries light, in units of a `Position2D`.
const REACH: f32 = 0.035;

/// Light at grid points that are [`ROWS`] pixels apart, so that a band lies between two rows.
#[derive(Debug)]
pub(super) struct Haze {
    points: Vec<Light>,
    columns: usize,
    /// The share of its light that the blur passes from one point to the next.
    carry: f32,
}

impl Haze {
    pub(super) fn new(size: Size) -> Self {
        let [columns, rows] =
            [size.width, size.height].map(|it| usize::from(it).div_ceil(ROWS) + 1);
        Self {
            points: vec![[0.0; 3]; columns * rows],
            columns,
            carry: (-(ROWS as f32) / (REACH * size.unit())).exp(),
        }
    }

    pub(super) fn gather(&mut self, glows: &Glows) {
        // Too little to see, but it keeps the blur's tails clear of the slow subnormal numbers.
        const FLOOR: Light = [1e-12; 3];
        self.points.fill(FLOOR);
        let (columns, rows) = (self.columns, self.points.len() / self.columns);
        // A glow shares its light among the four points round its centre. So a row of points gets
        // light from the band above it and the band below it.
        let gather_row = |start: usize, points: &mut [Light]| {
            let row = start / columns;
            for band in row.saturating_sub(1)..(row + 1).min(rows - 1) {
                glows.of(band * ROWS).for_each(|glow| {
                    let [x, y] = glow.centre.map(|it| it / ROWS as f32);
                    let column = x as usize;
                    if x < 0.0 || y < 0.0 || column + 1 >= columns || y as usize != band {
                        return;
                    }
                    let (right, row_share) = (x - column as f32, 1.0 - (y - row as f32).abs());
                    for (column, share) in [(column, 1.0 - right), (column + 1, right)] {
                        let share = glow.haze * row_share * share / (ROWS * ROWS) as f32;
                        let point = &mut points[column];
                        *point =
                            array::from_fn(|channel| point[channel] + share * glow.light[channel]);
                    }
                });
            }
        };
        parallel_for_mut(gather_row, &mut self.points, columns);
        // One pass would spread a point into a cross. Two make it nearly round.
        for _ in 0..2 {
            for row in self.points.chunks_mut(columns) {
                smear(row.iter_mut(), self.carry);
                smear(row.iter_mut().rev(), self.carry);
            }
            for column in 0..columns {
                let points = &mut self.points[column..];
                smear(points.iter_mut().step_by(columns), self.carry);
                smear(points.iter_mut().step_by(columns).rev(), self.carry);
            }
        }
    }

    /// The haze along the upper and the lower edge of the band that starts at row `top`, each laid
    /// out like one of its rows.
    pub(super) fn edges(&self, top: usize, width: usize) -> [Vec<f32>; 2] {
        [top / ROWS, top / ROWS + 1].map(|row| {
            let points = &self.points[row * self.columns..][..self.columns];
            let mut edge = Vec::with_capacity(3 * width + ROWS);
            for channel in 0..3 {
                for pair in points.windows(2) {
                    let (left, right) = (pair[0][channel], pair[1][channel]);
                    edge.extend(array::from_fn::<_, ROWS, _>(|it| between(left, right, it)));
                }
                edge.truncate((channel + 1) * width);
            }
            edge
        })
    }
}

/// Blurs a line of points in one direction.
fn smear<'a>(points: impl Iterator<Item = &'a mut Light>, carry: f32) {
    let mut before = [0.0; 3];
    for point in points {
        before = array::from_fn(|channel| point[channel] * (1.0 - carry) + before[channel] * carry);
        *point = before;
    }
}

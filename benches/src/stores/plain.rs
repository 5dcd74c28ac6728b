//! The components in plain `Vec`s, on one thread: what a store is at best.

use std::hint::black_box;

use super::components::*;
use crate::{Answer, Row, Timer};

pub(super) struct Columns {
    pub(super) positions: Vec<Position>,
    pub(super) velocities: Vec<Velocity>,
    masses: Vec<Mass>,
    healths: Vec<Health>,
}

impl Columns {
    pub(super) fn new(count: usize) -> Self {
        let (positions, velocities, masses, healths) = (0..count).map(full).collect();
        Self {
            positions,
            velocities,
            masses,
            healths,
        }
    }

    fn side(timer: &mut Timer, count: usize, run: impl Fn(&mut Self)) -> Answer {
        let mut columns = Self::new(count);
        timer.time(|| run(black_box(&mut columns)));
        columns.answer()
    }

    fn answer(&self) -> Answer {
        let entity = |i: usize| {
            (
                self.positions[i],
                self.velocities[i],
                self.masses[i],
                self.healths[i],
            )
        };
        Answer::exact((0..self.positions.len()).map(entity).map(bits))
    }
}

/// Adds `advance` on every entity, under `name`.
pub(super) fn add_advance(row: Row, name: &str, count: usize) -> Row {
    row.side(name, "", move |timer| {
        Columns::side(timer, count, |it| {
            advance_all(&mut it.positions, &it.velocities)
        })
    })
}

/// Adds the work of the schedule's three systems, under `name`.
pub(super) fn add_systems(row: Row, name: &str, count: usize) -> Row {
    row.side(name, "three loops over Vecs", move |timer| {
        Columns::side(timer, count, |it| {
            accelerate_all(&mut it.velocities, &it.masses);
            advance_all(&mut it.positions, &it.velocities);
            it.healths.iter_mut().for_each(heal);
        })
    })
    .side(name, "two loops over Vecs", move |timer| {
        Columns::side(timer, count, |it| {
            for ((p, v), mass) in it
                .positions
                .iter_mut()
                .zip(&mut it.velocities)
                .zip(&it.masses)
            {
                accelerate(v, mass);
                advance(p, v);
            }
            it.healths.iter_mut().for_each(heal);
        })
    })
}

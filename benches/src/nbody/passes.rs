//! The demo's passes, on its store and its kernel, with the loops on either scheduler or
//! on none.

use std::hash::Hash;

use ecs::{Next, World};
use nbody_demo::{
    Body, Camera, Kernel, Position2D, Settings,
    passes::{self, Forces, Integrate, LIGHT_GRAIN, Mass, Ours, Parallel, Projection},
};
use rayon::prelude::*;

use super::{
    bodies,
    schedulers::{Rayon, Serial},
    settings,
};
use crate::{Answer, Timer};

type Position = passes::Position3D<f32>;
type Velocity = passes::Velocity<f32>;
type Moving<'a> = (&'a Position, &'a mut Velocity, &'a mut Next<Position>);

pub(super) struct Frame {
    world: World,
    forces: Forces<f32>,
    pass: Integrate<f32>,
    projection: Projection,
}

impl Frame {
    pub(super) fn side(count: usize, timer: &mut Timer, run: impl Fn(&mut Self)) -> Answer {
        Self::new(&bodies(count), &settings()).sample(timer, run)
    }

    pub(super) fn sample(mut self, timer: &mut Timer, run: impl Fn(&mut Self)) -> Answer {
        timer.time(|| run(&mut self));
        let results = self.world.read::<(&Velocity, &Position2D)>().into_iter();
        Answer::exact(results.map(|(velocity, &at)| result_bits(velocity.0.map(f64::from), at)))
    }

    pub(super) fn new(bodies: &[Body], settings: &Settings) -> Self {
        let masses: Vec<Mass> = bodies.iter().map(|it| Mass(it.mass)).collect();
        let mut world = World::new();
        for (body, &mass) in bodies.iter().zip(&masses) {
            let position = passes::Position3D(body.position.map(|x| x as f32));
            let velocity = passes::Velocity(body.velocity.map(|v| v as f32));
            world.spawn((
                position,
                Next(position),
                velocity,
                mass,
                Position2D::default(),
            ));
        }
        let mut passes = Integrate::step(settings, false);
        Self {
            world,
            forces: Forces::new(Kernel::fastest(), &masses, settings),
            pass: passes.next().expect("an Euler step is one pass"),
            projection: Camera::fitted(bodies).projection(1.0),
        }
    }

    pub(super) fn step_on_rayon(&mut self, grain: usize) {
        self.integrate_on_rayon(grain);
        self.world.flip::<Position>();
        self.project_on_rayon(LIGHT_GRAIN);
    }

    pub(super) fn step_serially(&mut self) {
        self.integrate_serially();
        self.world.flip::<Position>();
        self.project_serially();
    }

    fn prepare<P: Parallel>(&mut self) {
        let mut all = self.world.query::<(&Position, &Mass)>();
        for (_, (positions, masses)) in all.chunks() {
            self.forces.prepare::<P>(positions, masses);
        }
    }

    pub(super) fn integrate(&mut self, grain: usize) {
        self.prepare::<Ours>();
        let mut moving = self.world.query::<Moving>();
        moving.par_chunks(grain, |row, (positions, velocities, next)| {
            let fault = self
                .pass
                .run(&self.forces, row, positions, velocities, next);
            assert_eq!(fault, None);
        });
    }

    pub(super) fn integrate_on_rayon(&mut self, grain: usize) {
        self.prepare::<Rayon>();
        for (_, (positions, velocities, next)) in self.world.query::<Moving>().chunks() {
            let own = (velocities.par_chunks_mut(grain)).zip(next.par_chunks_mut(grain));
            let chunks = positions.par_chunks(grain).zip(own).enumerate();
            chunks.for_each(|(index, (positions, (velocities, next)))| {
                let row = index * grain;
                let fault = self
                    .pass
                    .run(&self.forces, row, positions, velocities, next);
                assert_eq!(fault, None);
            });
        }
    }

    pub(super) fn integrate_serially(&mut self) {
        self.prepare::<Serial>();
        for (row, (positions, velocities, next)) in self.world.query::<Moving>().chunks() {
            let fault = self
                .pass
                .run(&self.forces, row, positions, velocities, next);
            assert_eq!(fault, None);
        }
    }

    pub(super) fn project_serially(&mut self) {
        let mut all = self.world.query::<(&Position, &mut Position2D)>();
        for (_, (positions, seen)) in all.chunks() {
            project_chunk(&self.projection, positions, seen);
        }
    }

    pub(super) fn project(&mut self, grain: usize) {
        let mut all = self.world.query::<(&Position, &mut Position2D)>();
        all.par_chunks(grain, |_, (positions, seen)| {
            project_chunk(&self.projection, positions, seen);
        });
    }

    pub(super) fn project_on_rayon(&mut self, grain: usize) {
        let mut all = self.world.query::<(&Position, &mut Position2D)>();
        for (_, (positions, seen)) in all.chunks() {
            let chunks = (positions.par_chunks(grain)).zip(seen.par_chunks_mut(grain));
            chunks.for_each(|(positions, seen)| project_chunk(&self.projection, positions, seen));
        }
    }
}

#[inline(never)]
fn project_chunk(projection: &Projection, positions: &[Position], seen: &mut [Position2D]) {
    for (position, seen) in positions.iter().zip(seen) {
        *seen = projection.apply(position.0.map(f64::from));
    }
}

/// What is compared of a body.
pub(super) fn result_bits(velocity: [f64; 3], at: Position2D) -> impl Hash {
    let at = [at.x, at.y, at.depth];
    (velocity.map(f64::to_bits), at.map(f32::to_bits))
}

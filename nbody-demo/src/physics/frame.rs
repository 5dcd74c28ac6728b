//! The bodies in the entity store, and the three passes of a step.

use std::sync::{Mutex, PoisonError};

use ecs::{Next, World};
use scheduler::label;

use super::{
    Body, Camera, Fault, Forces, Integrate, Kernel, Mass, Ours, Position2D, Position3D, Projection,
    Real, Scales, Settings, SetupError, Sprite, Velocity,
    check::check,
    pace::Zones,
    units::{Units, scale_down, scale_up},
};

/// The grain of the loops that spend a few nanoseconds on a body: packing and projecting.
pub const LIGHT_GRAIN: usize = 1024;

/// A body's place in the user's list.
#[derive(Clone, Copy, Debug)]
struct Index(usize);

#[derive(Debug)]
pub(super) struct Frame<R> {
    /// All bodies have the same components, so each component is one column. Those that pull come
    /// first, and only they are packed.
    world: World,
    forces: Forces<R>,
    grain: usize,
    units: Units,
    /// In `units`.
    settings: Settings,
    projection: Projection,
    zones: Zones,
    /// Whether the velocities still lack the last step's closing kick.
    open: bool,
}

impl<R: Real> Frame<R> {
    pub(super) fn new(
        bodies: &[Body],
        settings: &Settings,
        camera: &Camera,
        grain: usize,
        kernel: Kernel,
    ) -> Result<Self, SetupError> {
        let units = Units::fitted(bodies, settings);
        check::<R>(bodies, settings, units)?;
        let (pulling, passive): (Vec<usize>, Vec<usize>) =
            (0..bodies.len()).partition(|&index| bodies[index].pulls(settings));
        let mut world = World::new();
        world.spawn_batch(pulling.iter().chain(&passive).map(|&index| {
            let body = &bodies[index];
            let position = Position3D::<R>(scale_down(body.position, units.length));
            (
                position,
                Next(position),
                Velocity::<R>(scale_down(body.velocity, units.speed())),
                Mass(body.mass),
                Position2D::default(),
                Index(index),
            )
        }));
        let masses: Vec<Mass> = pulling.iter().map(|&it| Mass(bodies[it].mass)).collect();
        let settings = units.convert(settings);
        let mut frame = Self {
            world,
            forces: Forces::new(kernel, &masses, &settings),
            grain,
            units,
            settings,
            projection: camera.projection(units.length),
            zones: Zones::new(&masses, bodies.len(), &settings),
            open: false,
        };
        frame.project();
        Ok(frame)
    }

    pub(super) fn step(&mut self) -> Result<(), Fault> {
        let passes = Integrate::step(&self.settings, self.open);
        self.open = true;
        for (stage, pass) in passes.enumerate() {
            label("Integrate", || self.integrate(&pass)).map_err(|fault| match fault {
                // Only the first pass closes the step before.
                Fault::Closing(row) if stage > 0 => Fault::Advancing(row),
                _ => fault,
            })?;
            label("Commit", || self.world.flip::<Position3D<R>>());
        }
        label("Project", || self.project());
        Ok(())
    }

    pub(super) fn settle(&mut self) -> Result<(), Fault> {
        let pass = Integrate::closing(&self.settings).filter(|_| self.open);
        self.open = false;
        pass.map_or(Ok(()), |pass| label("Settle", || self.integrate(&pass)))
    }

    /// Every body reads all the old positions, and writes its own velocity and next position.
    fn integrate(&mut self, pass: &Integrate<R>) -> Result<(), Fault> {
        type Own<'a, R> = (&'a mut Velocity<R>, &'a mut Next<Position3D<R>>);
        let (mut all, mut each) = self
            .world
            .split::<((&Position3D<R>, &Mass), (&Position3D<R>, Own<R>))>();
        if let Some((_, (positions, masses))) = all.chunks().next() {
            self.forces.prepare::<Ours>(positions, masses);
        }
        let first_fault = Mutex::new(None);
        each.par_chunks(self.grain, |row, (positions, (velocities, next))| {
            if let Some(fault) = pass.run(&self.forces, row, positions, velocities, next) {
                let mut first = first_fault.lock().unwrap_or_else(PoisonError::into_inner);
                *first = Some(fault.min(first.unwrap_or(fault)));
            }
        });
        let first_fault = first_fault.into_inner();
        first_fault
            .unwrap_or_else(PoisonError::into_inner)
            .map_or(Ok(()), Err)
    }

    fn project(&mut self) {
        let projection = &self.projection;
        let mut bodies = self.world.query::<(&Position3D<R>, &mut Position2D)>();
        bodies.par_for_each(LIGHT_GRAIN, |(position, seen)| {
            *seen = projection.apply(position.0.map(R::to_f64));
        });
    }

    pub(super) fn look_through(&mut self, camera: &Camera) {
        self.projection = camera.projection(self.units.length);
        self.project();
    }

    pub(super) fn close_pass(&mut self) -> Option<(usize, usize)> {
        if self.zones.is_empty() {
            return None;
        }
        let mut all = self.world.query::<(&Position3D<R>, &Mass, &Index)>();
        let (_, (positions, masses, indices)) = all.chunks().next()?;
        let (light, heavy) = self.zones.intruder(positions, masses)?;
        Some((indices[light].0, indices[heavy].0))
    }

    /// The place in the user's list of the body in `row`.
    pub(super) fn index_of(&self, row: usize) -> usize {
        let index = self.world.read::<&Index>().into_iter().nth(row);
        index.expect("faults name rows that exist").0
    }

    pub(super) fn bodies(&self) -> Vec<Body> {
        let mut bodies = vec![Body::default(); self.world.len()];
        let stored = self
            .world
            .read::<(&Index, &Mass, &Position3D<R>, &Velocity<R>)>();
        for (index, mass, position, velocity) in stored {
            bodies[index.0] = Body {
                mass: mass.0,
                position: scale_up(position.0, self.units.length),
                velocity: scale_up(velocity.0, self.units.speed()),
            };
        }
        bodies
    }

    pub(super) fn positions(&self, out: &mut Vec<[f64; 3]>) {
        let stored = self.world.read::<&Position3D<R>>().into_iter();
        out.clear();
        out.extend(stored.map(|it| scale_up(it.0, self.units.length)));
    }

    pub(super) fn sprites(&self, typical: &Scales, out: &mut Vec<Sprite>) {
        let per = |typical: f64| if typical > 0.0 { 1.0 / typical } else { 0.0 };
        let (per_speed, per_mass) = (self.units.speed() * per(typical.speed), per(typical.mass));
        let stored = self.world.read::<(&Position2D, &Velocity<R>, &Mass)>();
        out.clear();
        out.extend(stored.into_iter().map(|(&at, velocity, mass)| {
            let [x, y, z] = scale_up(velocity.0, per_speed);
            Sprite {
                at,
                speed: (x * x + y * y + z * z).sqrt() as f32,
                mass: (mass.0 * per_mass) as f32,
            }
        }));
    }
}

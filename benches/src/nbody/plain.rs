//! The step as one would first write it, without the vector kernel.

use std::{array, hint::black_box};

use ecs::World;
use nbody_demo::{Body, Camera, Position2D};
use scheduler::parallel_for_mut;

use super::{GRAIN, bodies, settings};
use crate::{Answer, Timer};

type Vector = [f32; 3];

#[derive(Clone, Copy)]
struct Position(Vector);
#[derive(Clone, Copy)]
struct Velocity(Vector);
struct Mass(f32);
/// Where a body's temporary state is.
struct Slot(usize);

/// A body's state after one step, under the pull of `all` (position and mass).
fn advance(
    (Position(position), Velocity(velocity)): (Position, Velocity),
    all: impl Iterator<Item = (Vector, f32)>,
    (dt, softening): (f32, f32),
) -> (Position, Velocity) {
    let mut pull = [0.0; 3];
    for (other, mass) in all {
        let [x, y, z]: Vector = array::from_fn(|axis| other[axis] - position[axis]);
        let squared = x * x + y * y + z * z + softening * softening;
        pull = add_scaled(pull, [x, y, z], mass / (squared * squared.sqrt()));
    }
    let velocity = add_scaled(velocity, pull, dt);
    (
        Position(add_scaled(position, velocity, dt)),
        Velocity(velocity),
    )
}

fn add_scaled(a: Vector, b: Vector, factor: f32) -> Vector {
    array::from_fn(|axis| a[axis] + b[axis] * factor)
}

fn constants() -> (f32, f32) {
    (settings().dt as f32, settings().softening as f32)
}

fn state_of(body: &Body) -> (Position, Velocity) {
    let [position, velocity] = [body.position, body.velocity].map(|it| it.map(|x| x as f32));
    (Position(position), Velocity(velocity))
}

fn answer(states: &[(Position, Velocity)]) -> Answer {
    let velocities = states.iter().flat_map(|(_, velocity)| velocity.0);
    Answer::Near(velocities.map(f64::from).collect())
}

/// Plain arrays, on one thread.
pub(super) fn scalar(count: usize, timer: &mut Timer) -> Answer {
    let (bodies, constants) = (bodies(count), constants());
    let projection = Camera::fitted(&bodies).projection(1.0);
    let masses: Vec<f32> = bodies.iter().map(|it| it.mass as f32).collect();
    let mut states: Vec<_> = bodies.iter().map(state_of).collect();
    let mut next = states.clone();
    let mut picture = vec![Position2D::default(); count];
    timer.time(|| {
        for (next, &state) in next.iter_mut().zip(&states) {
            let all = states.iter().zip(&masses).map(|(it, &mass)| (it.0.0, mass));
            *next = advance(state, all, constants);
        }
        std::mem::swap(&mut states, &mut next);
        for (seen, (position, _)) in black_box(&mut picture).iter_mut().zip(&states) {
            *seen = projection.apply(position.0.map(f64::from));
        }
    });
    answer(&states)
}

/// Three parallel loops, of which the first reaches every body through its entity.
pub(super) fn by_get_as(count: usize, timer: &mut Timer) -> Answer {
    let (bodies, constants) = (bodies(count), constants());
    let projection = Camera::fitted(&bodies).projection(1.0);
    let mut next: Vec<_> = bodies.iter().map(state_of).collect();
    let mut world = World::new();
    for (slot, (body, &(position, velocity))) in bodies.iter().zip(&next).enumerate() {
        let mass = Mass(body.mass as f32);
        world.spawn((position, velocity, mass, Position2D::default(), Slot(slot)));
    }
    timer.time(|| {
        let entities = world.entities_with::<Position>();
        let integrate = |first: usize, chunk: &mut [(Position, Velocity)]| {
            for (next, &entity) in chunk.iter_mut().zip(&entities[first..]) {
                let own = world.entity(entity).unwrap();
                let all = entities.iter().map(|&other| {
                    let other = world.entity(other).unwrap();
                    let position = other.get_as::<Position>().unwrap();
                    (position.0, other.get_as::<Mass>().unwrap().0)
                });
                let state = (*own.get_as().unwrap(), *own.get_as().unwrap());
                *next = advance(state, all, constants);
            }
        };
        parallel_for_mut(integrate, &mut next, GRAIN);
        world
            .query::<(&Slot, &mut Position, &mut Velocity)>()
            .par_for_each(GRAIN, |(slot, p, v)| (*p, *v) = next[slot.0]);
        world
            .query::<(&Position, &mut Position2D)>()
            .par_for_each(GRAIN, |(p, seen)| {
                *seen = projection.apply(p.0.map(f64::from))
            });
    });
    answer(&next)
}

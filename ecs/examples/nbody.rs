//! The plain n-body frame: a kept list, `get_as`, a temporary position, and three parallel loops.

use std::array::from_fn;

use ecs::{Entity, World};
use scheduler::{ParallelRange, parallel_map};

const GRAIN: usize = 20;
const DT: f32 = 0.01;
const SOFTENING: f32 = 0.05;

struct Position3D([f32; 3]);
struct Velocity([f32; 3]);
struct Mass(f32);
struct Position2D([f32; 2]);

/// The next position and velocity of `body`, from the old position of every body.
fn integrate(world: &World, body: Entity) -> Option<([f32; 3], [f32; 3])> {
    let here = world.get::<Position3D>(body)?.0;
    let mut velocity = world.get::<Velocity>(body)?.0;
    for &other in world.entities_with::<Mass>() {
        let other = world.entity(other)?;
        let (there, mass) = (other.get_as::<Position3D>()?.0, other.get_as::<Mass>()?.0);
        let d: [f32; 3] = from_fn(|i| there[i] - here[i]);
        let r2 = d.iter().map(|x| x * x).sum::<f32>() + SOFTENING * SOFTENING;
        velocity = from_fn(|i| velocity[i] + d[i] * mass / (r2 * r2.sqrt()) * DT);
    }
    Some((from_fn(|i| here[i] + velocity[i] * DT), velocity))
}

fn frame(world: &mut World) {
    let bodies = world.read::<(Entity, &Position3D, &Velocity)>();
    let bodies: Vec<Entity> = bodies.into_iter().map(|(body, ..)| body).collect();
    let range = ParallelRange::new(0, bodies.len(), GRAIN);
    let temporary = parallel_map(|i| integrate(world, bodies[i]).expect("a body"), range);

    // Commit. This view matches the same entities as the one above, so it has the same order.
    let mut moving = world.query::<(&mut Position3D, &mut Velocity)>();
    moving.par_chunks(GRAIN, |first, (positions, velocities)| {
        for i in 0..positions.len() {
            (positions[i].0, velocities[i].0) = temporary[first + i];
        }
    });

    let mut visible = world.query::<(&Position3D, &mut Position2D)>();
    visible.par_for_each(GRAIN, |(&Position3D([x, y, z]), screen)| {
        screen.0 = [x / (z + 4.0), y / (z + 4.0)];
    });
}

fn main() {
    let mut world = World::new();
    for n in 0..500_u16 {
        let start = Position3D([12.9, 78.2, 37.7].map(|rate| (f32::from(n) * rate).sin()));
        world.spawn((start, Velocity([0.0; 3]), Mass(0.002), Position2D([0.0; 2])));
    }
    for time in 1..=5 {
        (0..25).for_each(|_| frame(&mut world));
        let radii = world.read::<&Position2D>().into_iter();
        let radius = radii.map(|p| p.0[0].hypot(p.0[1])).fold(0.0, f32::max);
        println!("frame {}: radius on screen {radius:.4}", time * 25);
    }
}

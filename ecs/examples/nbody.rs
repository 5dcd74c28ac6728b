//! The plain n-body frame: a kept list, `get_as`, a temporary position, and three parallel loops.

use std::array::from_fn;

use ecs::{Entity, World};

const BODIES: usize = 500;
const GRAIN: usize = 20;
const DT: f32 = 0.01;
const SOFTENING: f32 = 0.05;

struct Position3D([f32; 3]);
struct Velocity([f32; 3]);
struct Mass(f32);
struct Position2D([f32; 2]);

/// The temporary position and velocity of a body, until every body has read the old ones.
#[derive(Clone, Copy, Default)]
struct Moved {
    position: [f32; 3],
    velocity: [f32; 3],
}

fn integrate(world: &World, body: Entity) -> Option<Moved> {
    let body = world.entity(body)?;
    let (here, mut velocity) = (body.get_as::<Position3D>()?.0, body.get_as::<Velocity>()?.0);
    for &other in world.entities_with::<Mass>() {
        let other = world.entity(other)?;
        let (there, mass) = (other.get_as::<Position3D>()?.0, other.get_as::<Mass>()?.0);
        let d: [f32; 3] = from_fn(|i| there[i] - here[i]);
        let r2 = d.iter().map(|x| x * x).sum::<f32>() + SOFTENING * SOFTENING;
        velocity = from_fn(|i| velocity[i] + d[i] * mass / (r2 * r2.sqrt()) * DT);
    }
    Some(Moved {
        position: from_fn(|i| here[i] + velocity[i] * DT),
        velocity,
    })
}

fn frame(world: &mut World, moved: &mut [Moved]) {
    let bodies = world.entities_with::<Mass>();
    let integrate_chunk = |first: usize, chunk: &mut [Moved]| {
        for (moved, &body) in chunk.iter_mut().zip(&bodies[first..]) {
            *moved = integrate(world, body).expect("a body has all four components");
        }
    };
    scheduler::parallel_for_mut(integrate_chunk, moved, GRAIN);

    // No body has changed its table, so the list's order is still that of iteration.
    world
        .query::<(&mut Position3D, &mut Velocity)>()
        .par_chunks(GRAIN, |first, (ps, vs)| {
            for ((position, velocity), moved) in ps.iter_mut().zip(vs).zip(&moved[first..]) {
                (position.0, velocity.0) = (moved.position, moved.velocity);
            }
        });

    world
        .query::<(&Position3D, &mut Position2D)>()
        .par_for_each(GRAIN, |(position, screen)| {
            let [x, y, z] = position.0;
            screen.0 = [x / (z + 4.0), y / (z + 4.0)];
        });
}

fn main() {
    let mut world = World::new();
    world.spawn_batch((0..BODIES).map(|n| {
        let position = [12.9, 78.2, 37.7].map(|rate: f32| (n as f32 * rate).sin());
        (
            Position3D(position),
            Velocity([0.0; 3]),
            Mass(1.0 / BODIES as f32),
            Position2D([0.0; 2]),
        )
    }));
    let mut moved = vec![Moved::default(); BODIES];
    for step in 1..=5 {
        (0..20).for_each(|_| frame(&mut world, &mut moved));
        let radii: f32 = world
            .read::<&Position2D>()
            .iter()
            .map(|p| p.0[0].hypot(p.0[1]))
            .sum();
        println!(
            "frame {}: mean radius on screen {:.4}",
            step * 20,
            radii / BODIES as f32
        );
    }
}

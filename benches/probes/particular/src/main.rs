//! Times whole n-body steps on particular's parallel SIMD kernel, or on its parallel Barnes-Hut.
//!
//! Reads numbers from standard input: 1 to run inside rayon's pool or 0, the vector lanes (4 or
//! 8), Barnes-Hut's theta or 0 for all pairs, the warm-up steps, the timed steps, dt and the
//! softening; then `m x y z` for each body, at rest. Prints the seconds of the timed steps, then
//! every body's velocity.

use std::{error::Error, fmt::Write, hint::black_box, io, time::Instant};

use particular::{compute_method::math::Vec3, prelude::*};

struct Frame {
    bodies: Vec<PointMass<Vec3, f32>>,
    velocities: Vec<Vec3>,
    picture: Vec<Vec3>,
    /// The rows of a perspective camera's matrix.
    camera: [Vec3; 3],
    dt: f32,
    softening: f32,
    /// 4 or 8, which is the widest that particular has.
    lanes: usize,
    /// Above 0 for Barnes-Hut, which has no vector form.
    theta: f32,
}

impl Frame {
    fn step(&mut self) {
        let (softening, theta) = (self.softening, self.theta);
        let system = ParticleSliceSystem::with(&self.bodies, &self.bodies);
        let pulls = match self.lanes {
            _ if theta > 0.0 => parallel::BarnesHutSoftened { theta, softening }.compute(system),
            4 => parallel::BruteForceSoftenedSIMD::<4, f32> { softening }.compute(system),
            _ => parallel::BruteForceSoftenedSIMD::<8, f32> { softening }.compute(system),
        };
        let own = self.bodies.iter_mut().zip(&mut self.velocities);
        for ((body, velocity), pull) in own.zip(pulls) {
            *velocity += pull * self.dt;
            body.position += *velocity * self.dt;
        }
        for (seen, body) in black_box(&mut self.picture).iter_mut().zip(&self.bodies) {
            let [right, up, ahead] = self.camera.map(|row| row.dot(body.position));
            let depth = 1.0 + ahead;
            *seen = Vec3::new(right / depth, up / depth, depth);
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let input = io::read_to_string(io::stdin())?;
    let numbers = input.split_whitespace().map(str::parse);
    let numbers: Vec<f64> = numbers.collect::<Result<_, _>>()?;
    let (&[inside, lanes, theta, warm_up, runs, dt, softening], rest) = numbers
        .split_first_chunk()
        .ok_or("the settings are missing")?;
    let bodies = rest.as_chunks().0.iter().map(|body| {
        let [mass, x, y, z] = body.map(|it| it as f32);
        PointMass::new(Vec3::new(x, y, z), mass)
    });
    let mut frame = Frame {
        velocities: vec![Vec3::zero(); bodies.len()],
        picture: vec![Vec3::zero(); bodies.len()],
        bodies: bodies.collect(),
        camera: black_box([Vec3::unit_x(), Vec3::unit_z(), Vec3::unit_y() * 0.2]),
        dt: dt as f32,
        softening: softening as f32,
        lanes: lanes as usize,
        theta: theta as f32,
    };

    let mut time = || {
        (0..warm_up as u64).for_each(|_| frame.step());
        let start = Instant::now();
        (0..runs as u64).for_each(|_| frame.step());
        start.elapsed()
    };
    let elapsed = if inside == 1.0 {
        rayon::scope(|_| time())
    } else {
        time()
    };

    let mut output = elapsed.as_secs_f64().to_string();
    for &component in frame.velocities.iter().flat_map(Vec3::as_array) {
        write!(output, " {}", f64::from(component))?;
    }
    println!("{output}");
    Ok(())
}

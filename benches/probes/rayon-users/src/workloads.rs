//! What the program does. Only `by_turns` knows of our scheduler.

use std::hint::black_box;

use image::{RgbImage, imageops};
use rapier3d::prelude::*;
use rayon::prelude::*;

use crate::{Answer, Timer};

pub(crate) fn run(name: &str, is_serial: bool, size: usize, timer: &mut Timer) -> Option<Answer> {
    let input: Vec<u32> = (0..size as u32).map(scramble).collect();
    let mut output = input.clone();
    let (double, is_odd) = (|it: &u32| it.wrapping_mul(2), |it: &&u32| *it % 2 == 1);
    let (step, widen) = (
        |it: &mut u32| *it = scramble(*it),
        |it: &u32| u64::from(*it),
    );
    match (name, is_serial) {
        ("rapier", false) => return Some(stack_of_boxes(size, timer)),
        ("resize", false) => return Some(resize(size as u32, timer)),
        ("turns", false) => return Some(by_turns(size, timer)),
        ("for-each", false) => timer.time(|| output.par_iter_mut().for_each(step)),
        ("for-each", true) => timer.time(|| output.iter_mut().for_each(step)),
        ("sum", false) => {
            timer.time(|| output[0] = output.par_iter().map(widen).sum::<u64>() as u32)
        }
        ("sum", true) => timer.time(|| output[0] = output.iter().map(widen).sum::<u64>() as u32),
        ("collect", false) => timer.time(|| output = input.par_iter().map(double).collect()),
        ("collect", true) => timer.time(|| output = input.iter().map(double).collect()),
        ("filter", false) => {
            timer.time(|| output = input.par_iter().filter(is_odd).copied().collect())
        }
        ("filter", true) => timer.time(|| output = input.iter().filter(is_odd).copied().collect()),
        ("sort", _) => timer.time_each(
            &mut output,
            |output| output.copy_from_slice(&input),
            |output| match is_serial {
                true => output.sort_unstable(),
                false => output.par_sort_unstable(),
            },
        ),
        _ => return None,
    }
    Some(Answer::exact([output]))
}

fn scramble(number: u32) -> u32 {
    let product = number.wrapping_mul(0x9e37_79b9);
    product ^ product >> 15
}

/// A frame of 20 loops of the scheduler's and 20 of rayon's, each of about 60 µs on one thread.
fn by_turns(len: usize, timer: &mut Timer) -> Answer {
    let mut items: Vec<u32> = (0..len as u32).collect();
    let step = |item: &mut u32| *item = (0..black_box(40)).fold(*item, |it, _| scramble(it));
    timer.time(|| {
        for _ in 0..20 {
            scheduler::parallel_for_mut(|_, chunk| chunk.iter_mut().for_each(step), &mut items, 0);
            items.par_iter_mut().for_each(step);
        }
    });
    Answer::exact([items])
}

/// Leaning columns of ten, which topple into each other.
fn stack_of_boxes(boxes: usize, timer: &mut Timer) -> Answer {
    let mut world = PhysicsWorld::new();
    world.insert(
        RigidBodyBuilder::fixed(),
        ColliderBuilder::cuboid(200.0, 0.1, 200.0),
    );
    let side = (boxes / 10).isqrt().max(1);
    for number in 0..boxes {
        let [x, y, z] = [number / 10 % side, number % 10, number / 10 / side].map(|it| it as f32);
        let place = Vector::new(1.1 * x + 0.2 * y, 0.6 + y, 1.1 * z + 0.1 * y);
        let body = RigidBodyBuilder::dynamic()
            .translation(place)
            .can_sleep(false);
        world.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5));
    }
    (0..10).for_each(|_| world.step());
    timer.time(|| world.step());
    let places = world.bodies.iter().map(|(_, body)| body.translation());
    Answer::exact(places.map(|it| [it.x, it.y, it.z].map(f32::to_bits)))
}

fn resize(height: u32, timer: &mut Timer) -> Answer {
    let pixel = |x: u32, y: u32| image::Rgb([x as u8, y as u8, scramble(x * y) as u8]);
    let (source, mut small) = (RgbImage::from_fn(1600, 900, pixel), RgbImage::new(0, 0));
    timer.time(|| {
        small = RgbImage::from_par_fn(640, height, |x, y| {
            let (u, v) = ((x as f32 + 0.5) / 640.0, (y as f32 + 0.5) / height as f32);
            imageops::sample_bilinear(&source, u, v).expect("the point is inside")
        });
    });
    Answer::exact([small.into_raw()])
}

use std::ops::Range;

use scheduler::Pool;

use super::{accelerations, assert_near, energy, variants};
use crate::{
    Body, Energy, Kernel, Precision, Scene, Settings,
    passes::{Mass, Ours, Position3D, Real},
    physics::{distance, kernel::Sources},
};

/// A cube of unequal masses, at positions that `f32` holds exactly.
fn cloud(count: usize) -> Vec<Body> {
    let mut bodies = Scene::Cube.bodies(count, 7);
    for (index, body) in bodies.iter_mut().enumerate() {
        body.mass *= 0.1 + (index % 7) as f64;
        body.position = body.position.map(|x| f64::from(x as f32));
    }
    bodies
}

fn scalar_sum(bodies: &[Body], target: usize, softening: f64) -> [f64; 3] {
    let mut sum = [0.0; 3];
    for (_, source) in bodies.iter().enumerate().filter(|it| it.0 != target) {
        let d = [0, 1, 2].map(|axis| source.position[axis] - bodies[target].position[axis]);
        let r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening * softening;
        for axis in 0..3 {
            sum[axis] += source.mass * d[axis] / (r2 * r2.sqrt());
        }
    }
    sum
}

fn vector_sums<R: Real>(
    kernel: Kernel,
    bodies: &[Body],
    targets: Range<usize>,
    softening: f64,
) -> Vec<[f64; 3]> {
    let masses: Vec<_> = bodies.iter().map(|it| Mass(it.mass)).collect();
    let position = |it: &Body| Position3D(it.position.map(R::from_f64));
    let positions: Vec<_> = bodies.iter().map(position).collect();
    let mut sources = Sources::new(&masses, 1.0, softening);
    sources.pack::<Ours>(&positions, &masses);
    let mut sums = vec![[R::default(); 3]; targets.len()];
    kernel.accelerate(&sources, targets.start, &positions[targets], &mut sums);
    sums.iter().map(|sum| sum.map(R::to_f64)).collect()
}

/// Each error is relative to the body's own acceleration, or to the RMS if that is larger.
fn assert_accurate(bodies: &[Body], targets: Range<usize>, softening: f64) {
    let exact = |target| scalar_sum(bodies, target, softening);
    let expected: Vec<_> = targets.clone().map(exact).collect();
    let squares = expected.iter().flatten().map(|x| x * x);
    let rms = (squares.sum::<f64>() / targets.len() as f64).sqrt();
    for kernel in Kernel::supported() {
        let single = vector_sums::<f32>(kernel, bodies, targets.clone(), softening);
        let double = vector_sums::<f64>(kernel, bodies, targets.clone(), softening);
        for (sums, tolerance) in [(single, 1e-5), (double, 1e-13)] {
            for (&actual, &expected) in sums.iter().zip(&expected) {
                assert!(
                    distance(actual, expected) <= tolerance * distance(expected, [0.0; 3]).max(rms),
                    "{}, {} bodies, softening {softening}: {actual:?} is not {expected:?}",
                    kernel.name(),
                    bodies.len()
                );
            }
        }
    }
}

#[test]
fn accurate_at_counts_that_fit_no_lane_or_block() {
    for count in [1, 2, 3, 5, 15, 16, 17, 33, 131] {
        for softening in [0.0, 1e-30, 0.05] {
            assert_accurate(&cloud(count), 0..count, softening);
        }
    }
}

#[test]
fn accurate_for_targets_that_straddle_two_tiles() {
    assert_accurate(&cloud(4099), 2041..2054, 0.0);
}

#[test]
fn light_bodies_are_not_lost_in_the_rounding_of_a_heavy_one() {
    // Each light pull is below half a unit in the last place of the heavy one.
    let light = super::body(0.5_f64.powi(26), [1.0, 0.0, 0.0], [0.0; 3]);
    let mut bodies = vec![light; 40_000];
    bodies[0].mass = 1.0;
    bodies[1].position = [0.0; 3];
    assert_accurate(&bodies, 1..2, 0.0);
}

#[test]
fn a_body_has_the_same_bits_in_any_block() {
    let bodies = cloud(37);
    for kernel in Kernel::supported() {
        for sums in [vector_sums::<f32>, vector_sums::<f64>] {
            let all = sums(kernel, &bodies, 0..37, 0.0);
            for targets in [1..37, 14..19, 15..16, 31..36] {
                assert_eq!(sums(kernel, &bodies, targets.clone(), 0.0), all[targets]);
            }
        }
    }
}

#[test]
fn using_each_pair_once_is_as_accurate() {
    // An even and an odd number of segments, with the last one full, nearly empty and ragged.
    for (count, softening) in [(1024, 0.0), (1025, 0.05), (1300, 0.0)] {
        let mut bodies = cloud(count + 3);
        bodies[..3].iter_mut().for_each(|it| it.mass = 0.0);
        let exact = |target| scalar_sum(&bodies, target, softening);
        let expected: Vec<_> = (0..bodies.len()).map(exact).collect();
        let squares = expected.iter().flatten().map(|x| x * x);
        let rms = (squares.sum::<f64>() / count as f64).sqrt();
        let settings = Settings {
            softening,
            ..Settings::default()
        };
        for (kernel, settings) in variants(settings) {
            let tolerance = match settings.precision {
                Precision::F32 => 1e-5,
                Precision::F64 => 1e-13,
            };
            let sums = accelerations(&bodies, &settings, kernel);
            for (&actual, &expected) in sums.iter().zip(&expected) {
                let error = distance(actual, expected) / distance(expected, [0.0; 3]).max(rms);
                assert!(error <= tolerance, "{}, {count}: {error:e}", kernel.name());
            }
        }
    }
}

#[test]
fn pairs_have_the_same_bits_on_any_number_of_threads() {
    // One thread holds 3 of the 7 rounds at a time, two hold 6, and three hold them all.
    let bodies = cloud(3000);
    let settings = Scene::Cube.settings();
    let [alone, others @ ..] = [1, 2, 3, 8].map(|threads| {
        let pool = Pool::new(threads).unwrap();
        pool.install(|| accelerations(&bodies, &settings, Kernel::fastest()))
    });
    assert!(others.iter().all(|it| *it == alone));
}

#[test]
fn the_fastest_kernel_uses_what_the_processor_has() {
    assert_eq!(Kernel::supported().next().unwrap().name(), "portable");
    #[cfg(target_arch = "aarch64")]
    assert_eq!(Kernel::fastest().name(), "neon");
    #[cfg(target_arch = "x86_64")]
    assert_eq!(Kernel::supported().nth(1).unwrap().name(), "sse2");
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        assert!(Kernel::fastest().lanes::<f32>() >= 8);
    }
}

#[test]
fn energy_matches_a_scalar_sum_with_the_same_softening() {
    let bodies = Scene::Disc.bodies(77, 3);
    let settings = Settings {
        g: 2.5,
        softening: 0.3,
        ..Settings::default()
    };
    let mut expected = 0.0;
    for (index, a) in bodies.iter().enumerate() {
        expected += 0.5 * a.mass * distance(a.velocity, [0.0; 3]).powi(2);
        for b in &bodies[..index] {
            expected -= 2.5 * a.mass * b.mass / distance(a.position, b.position).hypot(0.3);
        }
    }
    assert_near(energy(&bodies, &settings).total(), expected, 1e-13);
    assert_eq!(Energy::of(&bodies, &settings, || true), None);
}

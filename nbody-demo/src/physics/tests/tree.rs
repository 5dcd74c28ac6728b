use std::f64::consts::TAU;

use scheduler::Pool;

use super::{INTEGRATORS, accelerations, advance, bits, body, energy, run, variants};
use crate::{
    Body, Energy, Kernel, Method, Precision, Scene, Settings, Simulation,
    physics::{distance, quantile, tree::INTERACTIONS},
};

fn tree() -> Settings {
    Settings {
        method: Method::Tree,
        ..Scene::Plummer.settings()
    }
}

/// A Plummer sphere, at positions that `f32` holds exactly.
fn sphere(count: usize) -> Vec<Body> {
    let mut bodies = Scene::Plummer.bodies(count, 1);
    for body in &mut bodies {
        body.position = body.position.map(|x| f64::from(x as f32));
    }
    bodies
}

fn direct(settings: &Settings) -> Settings {
    Settings {
        method: Method::Direct,
        precision: Precision::F64,
        ..*settings
    }
}

fn exact(bodies: &[Body], settings: &Settings) -> Vec<[f64; 3]> {
    accelerations(bodies, &direct(settings), Kernel::fastest())
}

/// The median and the 99th percentile of the errors, each relative to its own acceleration.
fn errors(actual: &[[f64; 3]], exact: &[[f64; 3]]) -> [f64; 2] {
    let error = |(&actual, &exact)| distance(actual, exact) / distance(exact, [0.0; 3]);
    [0.5, 0.99].map(|share| quantile(actual.iter().zip(exact).map(error), share).unwrap())
}

#[track_caller]
fn assert_accurate(actual: &[[f64; 3]], exact: &[[f64; 3]]) {
    let [median, high] = errors(actual, exact);
    assert!(median <= 1e-3 && high <= 5e-3, "{median:e} and {high:e}");
}

/// What `work` returns, and how many interactions it sums for each of `bodies`.
fn counted<T: Send>(bodies: &[Body], work: impl FnOnce() -> T + Send) -> (T, usize) {
    Pool::new(1).unwrap().install(|| {
        INTERACTIONS.set(0);
        (work(), INTERACTIONS.get() / bodies.len())
    })
}

/// Checks the forces, and that they took no more work than those of a plain sphere.
#[track_caller]
fn assert_accurate_and_cheap(bodies: &[Body], settings: &Settings) {
    let work = |bodies| {
        counted(bodies, || {
            accelerations(bodies, settings, Kernel::fastest())
        })
    };
    let plain = sphere(bodies.len());
    let ((actual, cost), (_, usual)) = (work(bodies), work(&plain));
    assert_accurate(&actual, &exact(bodies, settings));
    assert!(cost <= usual * 5 / 4, "{cost} interactions, not {usual}");
}

#[test]
fn the_default_meets_its_error_bounds_at_any_size_and_softening() {
    for count in [300, 1000, 10_000] {
        for softening in [0.0, 0.01] {
            let (bodies, mut settings) = (sphere(count), tree());
            settings.softening = softening;
            let actual = accelerations(&bodies, &settings, Kernel::fastest());
            assert_accurate(&actual, &exact(&bodies, &settings));
        }
    }
}

/// A sphere of `count` bodies and radius `size` in the place of each of `centres`.
fn clustered(centres: &[Body], count: usize, size: f64) -> Vec<Body> {
    let cluster = |(centre, seed): (&Body, u64)| {
        let (mass, at) = (centre.mass, centre.position);
        Scene::Plummer
            .bodies(count, seed)
            .into_iter()
            .map(move |it| {
                let position = [0, 1, 2].map(|axis| at[axis] + size * it.position[axis]);
                body(mass * it.mass, position, [0.0; 3])
            })
    };
    centres.iter().zip(2..).flat_map(cluster).collect()
}

#[test]
fn clustered_and_uneven_systems_meet_them_at_any_softening() {
    let mut uneven = sphere(4000);
    for (body, rank) in uneven.iter_mut().zip(1..) {
        body.mass = f64::from(rank).powi(-2);
    }
    let systems = [
        ("sphere", sphere(4000)),
        ("clusters", clustered(&sphere(10), 400, 0.01)),
        (
            "clusters of clusters",
            clustered(&clustered(&sphere(10), 10, 0.05), 40, 0.002),
        ),
        ("uneven masses", uneven),
        ("cube", Scene::Cube.bodies(4000, 1)),
        ("discs", Scene::Collision.bodies(4000, 1)),
    ];
    for (name, bodies) in systems {
        for softening in [0.0, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0] {
            let settings = Settings {
                softening,
                precision: Precision::F64,
                ..tree()
            };
            let actual = accelerations(&bodies, &settings, Kernel::fastest());
            let [median, high] = errors(&actual, &exact(&bodies, &settings));
            assert!(
                median <= 1e-3 && high <= 5e-3,
                "{name}, {softening}: {median:e} and {high:e}"
            );
        }
    }
}

#[test]
fn a_star_dominates_its_planets_however_many_other_stars_there_are() {
    const PLANETS: u32 = 1600;
    for stars in [3, 5, 9] {
        let mut bodies = Vec::new();
        for star in sphere(stars) {
            let [x, y, z] = star.position.map(|it| 3000.0 * it);
            bodies.push(body(1.0, [x, y, z], [0.0; 3]));
            bodies.extend((0..PLANETS).map(|planet| {
                let (sin, cos) = (TAU * f64::from(planet) / f64::from(PLANETS)).sin_cos();
                body(1e-12, [x + cos, y + sin, z], [0.0; 3])
            }));
        }
        let settings = Settings {
            method: Method::Tree,
            ..Settings::default()
        };
        let actual = accelerations(&bodies, &settings, Kernel::fastest());
        let [_, high] = errors(&actual, &exact(&bodies, &settings));
        assert!(high < 1e-6, "{stars} stars: {high:e}");
    }
}

#[test]
fn every_kernel_meets_them_in_both_precisions() {
    let bodies = sphere(2000);
    let exact = exact(&bodies, &tree());
    for (kernel, settings) in variants(tree()) {
        assert_accurate(&accelerations(&bodies, &settings, kernel), &exact);
    }
}

#[test]
fn halving_theta_cuts_the_error_as_quadrupoles_should() {
    let bodies = sphere(5000);
    let exact = exact(&bodies, &tree());
    let [wide, narrow, shut] = [1.0, 0.5, 1e-9].map(|theta| {
        let settings = Settings { theta, ..tree() };
        errors(
            &accelerations(&bodies, &settings, Kernel::fastest()),
            &exact,
        )
    });
    // Their error is cubic in the angle. Monopoles alone would gain a factor of 4.
    assert!(narrow[0] < wide[0] / 6.0, "{narrow:?} after {wide:?}");
    assert!(shut[1] < 1e-5, "{shut:?}");
}

#[test]
fn a_group_or_less_is_summed_exactly() {
    for count in [0, 1, 2, 17, 64] {
        let bodies = sphere(count);
        let mut settings = tree();
        settings.softening = 0.0;
        let exact = exact(&bodies, &settings);
        for (kernel, settings) in variants(settings) {
            let actual = accelerations(&bodies, &settings, kernel);
            assert_eq!(actual.len(), count);
            for (&actual, &exact) in actual.iter().zip(&exact) {
                assert!(distance(actual, exact) <= 1e-5 * distance(exact, [0.0; 3]));
            }
        }
    }
}

#[test]
fn massless_bodies_feel_the_tree_and_leave_it_unchanged() {
    let dust = Scene::Plummer.bodies(2000, 2).into_iter();
    let dust = dust.map(|it| body(0.0, it.position, it.velocity));
    let bodies: Vec<Body> = dust.chain(sphere(2000)).collect();
    let mixed = accelerations(&bodies, &tree(), Kernel::fastest());
    assert_accurate(&mixed[..2000], &exact(&bodies, &tree())[..2000]);
    let alone = accelerations(&bodies[2000..], &tree(), Kernel::fastest());
    assert_eq!(mixed[2000..], alone);
    let dust = accelerations(&bodies[..2000], &tree(), Kernel::fastest());
    assert_eq!(dust, [[0.0; 3]; 2000]);
}

#[test]
fn a_dominant_mass_is_not_approximated() {
    let mut bodies = sphere(3000);
    bodies[0] = body(1e9, [0.25, 0.0, 0.0], [0.0; 3]);
    let actual = accelerations(&bodies, &tree(), Kernel::fastest());
    let [_, high] = errors(&actual, &exact(&bodies, &tree()));
    assert!(high < 1e-5, "{high:e}");
}

#[test]
fn heaps_of_coincident_bodies_are_accurate_and_cheap() {
    let two = vec![[0.5, 0.25, 0.0], [-1.0, 0.0, 0.125]];
    let twenty = sphere(20).iter().map(|it| it.position).collect();
    for heaps in [two, twenty] {
        let mut bodies = sphere(8000);
        for (index, body) in bodies[..6000].iter_mut().enumerate() {
            body.position = heaps[index % heaps.len()];
        }
        assert_accurate_and_cheap(&bodies, &tree());
    }

    let heap = vec![body(1.0, [0.1, 0.2, 0.3], [0.0; 3]); 8000];
    let (actual, cost) = counted(&heap, || accelerations(&heap, &tree(), Kernel::fastest()));
    assert!(actual.iter().all(|&it| it == [0.0; 3]));
    assert!(cost < 100, "{cost}");
}

#[test]
fn a_far_outlier_costs_neither_accuracy_nor_time() {
    for (precision, far) in [(Precision::F32, 1e15), (Precision::F64, 1e90)] {
        let mut bodies = sphere(8000);
        bodies[77].position = [far, -far, 0.5 * far];
        bodies[78].position = [0.0, 0.0, -1e6];
        assert_accurate_and_cheap(
            &bodies,
            &Settings {
                precision,
                ..tree()
            },
        );
    }
}

#[test]
fn outliers_at_every_scale_exhaust_neither_the_stack_nor_the_tree() {
    let mut bodies = sphere(8000);
    for (index, body) in bodies[..290].iter_mut().enumerate() {
        body.position[index % 3] = 2.0_f64.powi(index as i32 + 8);
    }
    let mut settings = tree();
    settings.precision = Precision::F64;
    let (actual, cost) = counted(&bodies, || {
        accelerations(&bodies, &settings, Kernel::fastest())
    });
    assert_accurate(&actual, &exact(&bodies, &settings));
    assert!(cost < bodies.len() / 2, "{cost}");
}

#[test]
fn bodies_in_a_plane_or_on_a_line_stay_there() {
    for axes in [1, 2] {
        let mut bodies = sphere(3000);
        for body in &mut bodies {
            body.position[axes..].fill(0.5);
        }
        let actual = accelerations(&bodies, &tree(), Kernel::fastest());
        assert!(actual.iter().flat_map(|it| &it[axes..]).all(|&a| a == 0.0));
        let [median, _] = errors(&actual, &exact(&bodies, &tree()));
        assert!(median < 1e-2, "{median:e}");
    }
}

#[test]
fn neither_the_forces_nor_the_energy_take_quadratic_work() {
    let [few, many] = [8000, 32_000].map(|count| {
        let bodies = sphere(count);
        let forces = || accelerations(&bodies, &tree(), Kernel::fastest());
        let energy = || energy(&bodies, &tree());
        [counted(&bodies, forces).1, counted(&bodies, energy).1]
    });
    for (few, many) in few.into_iter().zip(many) {
        assert!(0 < many && many < few * 3 / 2, "{few} and then {many}");
    }
}

#[test]
fn the_energy_is_near_the_direct_sum_and_can_be_cancelled() {
    for scene in [Scene::Plummer, Scene::Collision] {
        let (bodies, mut settings) = (scene.bodies(4000, 2), scene.settings());
        (settings.method, settings.g) = (Method::Tree, 2.5);
        let (actual, exact) = (
            energy(&bodies, &settings),
            energy(&bodies, &direct(&settings)),
        );
        assert_eq!(actual.kinetic, exact.kinetic);
        let error = (actual.potential / exact.potential - 1.0).abs();
        assert!(error < 1e-4, "{scene}: {error:e}");
        assert_eq!(Energy::of(&bodies, &settings, || true), None);
    }
}

#[test]
fn results_have_the_same_bits_for_every_thread_count_and_grain() {
    // Enough for the sort, the build and the walk to fork.
    let mut bodies = sphere(9000);
    bodies[..500].iter_mut().for_each(|it| it.mass = 0.0);
    bodies[500..900].fill(body(1e-4, [0.5; 3], [0.0; 3]));
    bodies[900].position[0] = 1e9;
    let outcome = |threads, grain| {
        Pool::new(threads).unwrap().install(|| {
            let simulation = Simulation::new(&bodies, &tree(), grain, Kernel::fastest());
            let end = advance(simulation.unwrap(), 1);
            (bits(&end), energy(&end, &tree()))
        })
    };
    let expected = outcome(1, 20);
    for (threads, grain) in [(2, 7), (3, 0), (8, 1000)] {
        assert!(outcome(threads, grain) == expected, "{threads} {grain}");
    }
}

#[test]
fn n_steps_and_then_m_equal_n_plus_m() {
    // The escaping body makes the resumed run choose other units.
    let mut bodies = sphere(1000);
    bodies[3].velocity[0] = 1e9;
    for (precision, integrator) in super::PRECISIONS.into_iter().cycle().zip(INTEGRATORS) {
        let (kernel, mut settings) = (Kernel::fastest(), tree());
        (settings.precision, settings.integrator) = (precision, integrator);
        let saved = run(&bodies, &settings, kernel, 2);
        let resumed = bits(&run(&saved, &settings, kernel, 2));
        assert!(resumed == bits(&run(&bodies, &settings, kernel, 4)));
    }
}

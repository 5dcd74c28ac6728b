use std::f64::consts::TAU;

use super::Folder;

/// The Benchmarks Game's giant planets: the position in AU, the velocity in AU a day, and the mass
/// in Suns.
#[rustfmt::skip]
const GIANTS: [[f64; 7]; 4] = [
    [4.841431442464721, -1.1603200440274284, -0.10362204447112311,
     0.001660076642744037, 0.007699011184197404, -6.90460016972063e-05, 0.0009547919384243266],
    [8.34336671824458, 4.124798564124305, -0.4035234171143214,
     -0.002767425107268624, 0.004998528012349172, 2.3041729757376393e-05, 0.0002858859806661308],
    [12.894369562139131, -15.111151401698631, -0.22330757889265573,
     0.002964601375647616, 0.0023784717395948095, -2.9658956854023756e-05, 4.366244043351563e-05],
    [15.379697114850917, -25.919314609987964, 0.17925877295037118,
     0.0026806777249038932, 0.001628241700382423, -9.515922545197159e-05, 5.1513890204661145e-05],
];

/// The same in years with G = 1, and a Sun that cancels their momentum.
fn outer_planets() -> Folder {
    let mut table = "mass,x,y,z,vx,vy,vz\n".to_owned();
    let mut recoil = [0.0; 3];
    for [x, y, z, vx, vy, vz, suns] in GIANTS {
        let velocity @ [vx, vy, vz] = [vx, vy, vz].map(|v| v * 365.24);
        table += &format!("{},{x},{y},{z},{vx},{vy},{vz}\n", suns * TAU * TAU);
        recoil = [0, 1, 2].map(|axis| recoil[axis] - suns * velocity[axis]);
    }
    let [vx, vy, vz] = recoil;
    Folder::with_input(&format!("{table}{},0,0,0,{vx},{vy},{vz}\n", TAU * TAU))
}

#[test]
fn the_outer_planets_reach_their_published_energy() {
    let folder = outer_planets();
    for (integrator, end) in [("euler", "-0.169087605"), ("leapfrog", "-0.169075065")] {
        let outcome = folder.run(&format!(
            "--input in.csv --g 1 --dt 0.01 --integrator {integrator}"
        ));
        let energies = format!("-0.169075164 to {end}");
        assert!(outcome.stdout.contains(&energies), "{outcome:?}");
        assert_eq!(outcome.stderr, "");
    }
}

#[test]
fn the_summary_has_every_field_and_the_defaults() {
    let summary = Folder::new().summary("--steps 0");
    assert_eq!(summary["bodies"], 2000);
    assert_eq!(summary["dt"], 0.001);
    assert_eq!(summary["precision"], "f32");
    assert_eq!(summary["energy_end"], summary["energy_start"]);
    assert_eq!(summary["seconds"], 0.0);
    assert_eq!(summary["interactions_per_second"], 0.0);

    let summary = outer_planets().summary("--input in.csv --threads 3");
    assert_eq!(summary["steps"], 1000);
    assert_eq!(summary["threads"], 3);
    assert_eq!(summary["softening"], 0.0);
    assert_eq!(summary["precision"], "f64");
    assert_eq!(summary["integrator"], "leapfrog");
    assert_eq!(summary["kernel"], nbody_demo::Kernel::fastest().name());
    let number = |field: &str| summary[field].as_f64().unwrap();
    let interactions = number("interactions_per_second") * number("seconds");
    assert_eq!(interactions.round(), 25_000.0);
}

#[test]
fn no_steps_on_very_many_bodies_skip_the_quadratic_sum() {
    let outcome = Folder::new().run("--bodies 100001 --steps 0 --json");
    outcome.assert(0, &["the energy is left out", "--method tree"]);
    assert!(outcome.summary()["energy_start"].is_null());
}

use super::Folder;

const SUN_AND_EARTH: &str =
    "name,m,x,y,vx,vy\nSun,1.989e30,0,0,0,0\nEarth,5.972e24,1.496e11,0,0,29780\n";

#[test]
fn coinciding_bodies_are_named_at_load() {
    let folder = Folder::with_input("name,m,x,y\nCastor,1,2,3\nMars,1,0,0\nPollux,1,2,3\n");
    let named = ["body 1 (\"Castor\", line 2)", "body 3 (\"Pollux\", line 4)"];
    folder.run("--input in.csv --steps 0").assert(1, &named);
    folder.run("--input in.csv --softening 1").assert(0, &[]);
}

#[test]
fn a_value_that_is_not_finite_stops_the_run_and_spares_the_output() {
    let table = "m,x,y,vx,vy\n1e-30,0,0,0,0\n0,-1,0,1,0\n";
    let folder = Folder::with_input(table);
    let outcome = folder.run("--input in.csv --dt 0.25 --output in.csv --json");
    outcome.assert(1, &["step 4", "body 2 (line 3)"]);
    assert_eq!(outcome.stdout, "");
    assert_eq!(folder.read("in.csv"), table);
}

#[test]
fn burraus_close_passes_get_the_drift_warning() {
    let folder = Folder::with_input("m,x,y\n3,1,3\n4,-2,-1\n5,1,-1\n");
    let outcome = folder.run("--input in.csv --dt 0.01 --json");
    outcome.assert(0, &["energy drifted", "--dt", "--softening"]);
    let energy = outcome.summary()["energy_start"].as_f64().unwrap();
    assert!((energy + 769.0 / 60.0).abs() < 1e-12);

    let softened = folder.run("--input in.csv --dt 0.01 --softening 1");
    assert!(!softened.stderr.contains("warning"), "{softened:?}");
}

#[test]
fn a_parabolic_orbit_is_no_drift() {
    let folder = Folder::with_input("m,x,y,vx,vy\n2,-1,0,0,-1\n2,1,0,0,1\n");
    let outcome = folder.run("--input in.csv --json");
    assert_eq!(outcome.summary()["energy_start"], 0.0);
    assert!(!outcome.stderr.contains("warning"), "{outcome:?}");
}

#[test]
fn si_masses_get_a_hint_only_while_g_is_left_alone() {
    let folder = Folder::with_input(SUN_AND_EARTH);
    let hinted = folder.run("--input in.csv --steps 0");
    hinted.assert(0, &["--g 6.674e-11", "GM already"]);
    let chosen = folder.run("--input in.csv --steps 0 --g 1");
    assert!(!chosen.stderr.contains("warning"), "{chosen:?}");
}

#[test]
fn si_units_in_f32_are_right_or_say_why_not() {
    let folder = Folder::with_input(SUN_AND_EARTH);
    let flags = "--input in.csv --g 6.674e-11 --precision f32 --json";
    let hourly = folder.run(&format!("{flags} --dt 3600"));
    assert!(hourly.summary()["energy_drift"].as_f64().unwrap() < 1e-4);
    assert!(!hourly.stderr.contains("warning"), "{hourly:?}");
    // In a millisecond, the Earth moves less than f32 can add to its position.
    folder.run(flags).assert(0, &["--precision f64"]);
}

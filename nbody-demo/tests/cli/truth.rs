use super::{Folder, Outcome};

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
    hinted.assert(0, &["G is 1", "name the units", "GM already"]);
    assert!(!hinted.stderr.contains("6.67"), "{hinted:?}");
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
    let brief = folder.run(&format!("{flags} --dt 0.001"));
    brief.assert(0, &["--precision f64"]);
}

#[test]
fn a_header_with_units_gives_a_real_orbit_without_flags() {
    let rows = "Sun,1.989e30,0,0,0,0\nEarth,5.97e24,1.496e8,0,0,29.78";
    let folder = Folder::with_input(&format!("name,mass_kg,x_km,y_km,vx_km_s,vy_km_s\n{rows}\n"));
    let year = folder.run("--input in.csv --until 3.15e7 --output a.csv --json");
    year.assert(0, &["G is 6.6743e-20", "time is 1 s", "dt is 50000"]);
    assert!(!year.stderr.contains("warning"), "{year:?}");
    assert_eq!(year.summary()["g"], 6.6743e-20);
    let state = folder.read("a.csv");
    let earth: Vec<&str> = state.lines().last().unwrap().split(',').collect();
    let [x, y] = [1, 2].map(|it| earth[it].parse::<f64>().unwrap() / 1.496e8);
    assert!((x - 1.0).hypot(y) < 0.02, "{x} {y}");

    assert_eq!(folder.summary("--input in.csv --steps 0 --g 2")["g"], 2.0);
    folder.summary("--input in.csv --steps 0 --g 1 --dt 0.001 --output a.csv");
    let resumed = folder.run("--input a.csv --steps 0 --json");
    assert_eq!(
        [&resumed.summary()["g"], &resumed.summary()["dt"]],
        [1.0, 0.001]
    );
    assert_eq!(resumed.stderr, "");

    let folder = Folder::with_input(&format!("name,mass_kg,x_km,y_km,vx,vy\n{rows}\n"));
    folder
        .run("--input in.csv")
        .assert(1, &["unit of speed", "--g"]);
    folder.run("--input in.csv --g 6.674e-20").assert(0, &[]);
}

/// The number after `words` in a run's warnings.
fn advice<'a>(outcome: &'a Outcome, words: &str) -> &'a str {
    outcome.assert(0, &[words]);
    let (_, rest) = outcome.stderr.split_once(words).unwrap();
    rest.split([',', '\n']).next().unwrap()
}

#[test]
fn a_table_gets_a_dt_that_suits_its_bodies() {
    let comet = "m,x,y,vx,vy\n1,0,0,0,0\n1e-3,1,0,0,0.2\n";
    let tight = "m,x,y,vx,vy\n1,0,0,0,0\n1e-3,1e-4,0,0,100\n";
    for (table, g, period) in [
        (SUN_AND_EARTH, 6.674e-11, 3.156e7),
        (comet, 1.0, 2.29),
        (tight, 1.0, 6.28e-6),
    ] {
        let flags = format!("--input in.csv --g {g} --until {period} --json");
        let outcome = Folder::with_input(table).run(&flags);
        outcome.assert(0, &["dt is"]);
        let number = |field: &str| outcome.summary()[field].as_f64().unwrap();
        assert!((500.0..20_000.0).contains(&number("steps")), "{outcome:?}");
        assert!(number("energy_drift") < 1e-4, "{outcome:?}");
    }
    let fall = Folder::with_input("m,x,y\n1,0,0\n1,1,0\n");
    assert_eq!(fall.summary("--input in.csv --steps 0")["dt"], 0.007);
    assert_eq!(fall.summary("--input in.csv --steps 0 --g 0")["dt"], 0.001);
}

#[test]
fn a_light_body_that_is_flung_away_is_named_with_a_dt_that_holds_it() {
    for (mass, method) in [("0", "direct"), ("1e-12", "direct"), ("0", "tree")] {
        let rows = format!("comet,{mass},1,0,0,0.2\nSun,1,0,0,0,0\nJupiter,1e-3,0,9,0.33,0");
        let folder = Folder::with_input(&format!("name,m,x,y,vx,vy\n{rows}\n"));
        let run = |dt: &str| {
            let flags = format!("--input in.csv --until 2 --output a.csv --method {method}");
            let outcome = folder.run(&format!("{flags} --dt {dt} --threads 1"));
            let state = folder.read("a.csv");
            let comet = state.lines().find(|it| it.ends_with("comet")).unwrap();
            let at = |index| comet.split(',').nth(index).unwrap().parse::<f64>().unwrap();
            let energy = 0.5 * at(4).hypot(at(5)).powi(2) - 1.0 / at(1).hypot(at(2));
            (outcome, (energy + 0.98).abs())
        };
        let (flung, error) = run("0.01");
        assert!(error > 0.5, "{error}");
        flung.assert(0, &["(\"comet\", line 2) came too close to body 2"]);
        assert_eq!(flung.stderr.matches("warning").count(), 1);
        let (held, error) = run(advice(&flung, "smaller --dt, such as "));
        assert!(error < 0.01 && !held.stderr.contains("warning"), "{held:?}");
    }
}

#[test]
fn a_close_pass_that_is_softened_gets_no_warning() {
    let folder = Folder::with_input("m,x,y,z\n1,0,0,0\n0,0.1,0,0\n");
    let flags = "--input in.csv --dt 0.003";
    folder.run(flags).assert(0, &["head-on", "--softening"]);
    let softened = folder.run(&format!("{flags} --softening 0.1"));
    assert!(!softened.stderr.contains("warning"), "{softened:?}");
}

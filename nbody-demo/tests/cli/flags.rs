use super::Folder;

#[test]
fn bad_values_are_refused_with_what_is_expected() {
    let cases: [(&str, &[&str], &str); 16] = [
        ("--bodies", &["0", "-5", "1.5", "10000001"], "1 to 10000000"),
        ("--steps", &["-1", "many"], "a whole number"),
        ("--threads", &["0", "-2", "1000000"], "from 1 to"),
        ("--grain", &["-20"], "a whole number"),
        ("--dt", &["0", "-1e-3", "-.5", "nan", "1e999"], "above 0"),
        ("--g", &["-1", "inf", "-inf", "1e-400"], "0 or more"),
        ("--softening", &["-0.1", "NaN"], "0 or more"),
        ("--scene", &["ring"], "figure-eight"),
        ("--integrator", &["rk4"], "leapfrog, euler"),
        (
            "--steps",
            &["1.55e1", "1e-1", "e3", "1e30"],
            "a whole number",
        ),
        ("--method", &["fmm"], "direct, tree"),
        ("--theta", &["0", "-1", "nan", "9"], "above 0"),
        ("--until", &["-1", "inf"], "0 or more"),
        ("--every", &["0"], "from 1 to"),
        ("--checkpoint", &["-1", "soon"], "0 or more"),
        ("--precision", &["f16"], "f32, f64"),
    ];
    let folder = Folder::new();
    for (flag, values, expected) in cases {
        for value in values {
            let outcome = folder.run(&format!("{flag} {value}"));
            outcome.assert(2, &[flag, value, expected]);
        }
    }
}

#[test]
fn flags_that_contradict_each_other_are_refused() {
    let folder = Folder::with_input("m,x,y\n1,0,0\n");
    for (flags, named) in [
        ("--input in.csv --bodies 5", "--bodies"),
        ("--input in.csv --scene disc", "--scene"),
        ("--columns m,x,y,z", "--input"),
        ("--output same --trace ./same", "--output and --trace"),
        ("--input in.csv --image in.csv", "--input and --image"),
        ("--until 1 --steps 5", "--until"),
        ("--until 1e300", "counted"),
        ("--every 5", "--trajectory"),
        (
            "--input in.csv --trajectory in.csv",
            "--input and --trajectory",
        ),
        ("--checkpoint 5", "--output"),
        ("--checkpoint 5 --output -", "a file"),
        ("--output - --json", "standard output"),
    ] {
        folder.run(flags).assert(2, &[named]);
    }
    assert_eq!(folder.read("in.csv"), "m,x,y\n1,0,0\n");
}

#[test]
fn whole_numbers_may_have_an_exponent() {
    let summary = Folder::new().summary("--bodies 1.20E+1 --steps 1e2");
    assert_eq!([&summary["bodies"], &summary["steps"]], [12, 100]);
}

#[test]
fn theta_without_the_tree_says_that_it_is_ignored() {
    let outcome = Folder::new().run("--bodies 2 --theta 0.5 --json");
    outcome.assert(0, &["--method tree"]);
    assert_eq!(outcome.summary()["method"], "direct");
}

#[test]
fn a_scene_with_its_own_count_says_so() {
    let outcome = Folder::new().run("--scene solar --bodies 50 --steps 1 --json");
    outcome.assert(0, &["always has 9 bodies"]);
    assert_eq!(outcome.summary()["bodies"], 9);
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let folder = Folder::with_input("m,x,y\n1,0,0\n1,oops,0\n");
    folder.run("--input no.csv").assert(1, &["no.csv"]);
    folder
        .run("--input in.csv")
        .assert(1, &["in.csv", "line 3"]);
    folder.run("--input -").assert(1, &["standard input"]);
}

#[cfg(unix)]
#[test]
fn two_outputs_cannot_meet_through_a_link() {
    let folder = Folder::new();
    for (link, target) in [("to-new", "new"), ("to-stdout", "/dev/stdout")] {
        std::os::unix::fs::symlink(target, folder.0.path().join(link)).unwrap();
    }
    for flags in ["--output new --trace to-new", "--output to-stdout --json"] {
        let outcome = folder.run(&format!("--bodies 2 --steps 0 {flags}"));
        outcome.assert(2, &["both use"]);
    }
}

#[test]
fn a_picture_under_another_formats_name_gets_a_warning() {
    let run = |flags| Folder::new().run(&format!("--bodies 2 --steps 0 {flags}"));
    run("--image a.jpg --record a.mp4").assert(0, &["ends in .jpg", "ends in .mp4"]);
    assert_eq!(run("--image a.PNG --record a").stderr, "");
}

//! `--image` and `--record`, as a user meets them. `.ci/window-smoke` tests the window.

use std::{collections::HashSet, fs, io::Cursor};

/// Runs the demo with no display. Returns the file that `flag` writes, and standard error.
fn run(arguments: &str, flag: &str) -> (Vec<u8>, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("picture");
    let output = crate::program()
        .args(arguments.split(' '))
        .arg(flag)
        .arg(&path)
        .env_remove("DISPLAY")
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    (fs::read(path).unwrap(), stderr)
}

/// The red, green and blue of each pixel of `--image`.
fn image(arguments: &str) -> Vec<[u8; 3]> {
    pixels(run(&format!("--headless {arguments}"), "--image").0)
}

fn pixels(file: Vec<u8>) -> Vec<[u8; 3]> {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    assert_eq!(reader.info().size(), (1024, 720));
    let mut pixels = vec![[0; 3]; 1024 * 720];
    reader.next_frame(pixels.as_flattened_mut()).unwrap();
    pixels
}

/// The palette indices of each frame of `--record`.
fn frames(arguments: &str) -> Vec<Vec<u8>> {
    let (file, _) = run(&format!("--headless {arguments}"), "--record");
    let decoder = gif::Decoder::new(Cursor::new(file)).unwrap();
    assert_eq!((decoder.width(), decoder.height()), (640, 450));
    let frames = decoder.into_iter();
    frames.map(|it| it.unwrap().buffer.into_owned()).collect()
}

fn lit(pixels: &[[u8; 3]]) -> usize {
    let is_lit = |pixel: &&[u8; 3]| pixel.iter().any(|&it| it > 100);
    pixels.iter().filter(is_lit).count()
}

#[test]
fn a_headless_image_shows_trails() {
    let start = lit(&image("--scene figure-eight --steps 0"));
    let later = lit(&image("--scene figure-eight --steps 2109"));
    // After a third of the period the bodies have only changed places.
    assert!(start > 100 && later > start + 1000, "{start} {later}");
}

#[test]
fn an_image_is_the_same_on_any_number_of_threads() {
    let on = |threads| {
        image(&format!(
            "--scene disc --bodies 60 --steps 30 --threads {threads}"
        ))
    };
    let alone = on(1);
    assert!(lit(&alone) > 100);
    assert!(on(5) == alone);
}

#[test]
fn the_picture_follows_a_pair_that_flies_away() {
    let lit_at_speed = |speed: f64| {
        let table = format!("m,x,y,vx,vy\n2,-1,0,{speed},-0.7\n2,1,0,{speed},0.7\n");
        let folder = crate::Folder::with_input(&table);
        let mut flags = folder.command("--input in.csv --dt 0.01 --steps 200 --image a.png");
        assert!(flags.output().unwrap().status.success());
        lit(&pixels(fs::read(folder.0.path().join("a.png")).unwrap()))
    };
    // The colours differ with the speed, but both have their bodies and their trails.
    let (resting, flying) = (lit_at_speed(0.0), lit_at_speed(50.0));
    assert!(
        resting > 1000 && flying > resting * 2 / 3,
        "{resting} {flying}"
    );
}

#[test]
fn a_short_recording_has_the_start_and_every_step() {
    let recorded = frames("--scene figure-eight --dt 0.02 --steps 3");
    assert_eq!(recorded.len(), 4);
    assert_eq!(recorded.iter().collect::<HashSet<_>>().len(), 4);
    assert!(frames("--scene figure-eight --steps 0") == recorded[..1]);
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_one_line_says_so_and_the_run_goes_on() {
    let (state, stderr) = run("--scene figure-eight", "--output");
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert!(stderr.contains("headless"), "{stderr}");
    assert_eq!(state, run("--scene figure-eight --headless", "--output").0);
}

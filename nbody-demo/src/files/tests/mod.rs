//! Tests of the reader and the writers, and the helpers that they share.

mod counts;
mod doubts;
mod layouts;
mod properties;
mod refusals;
mod state;
mod units;

use nbody_demo::{Body, Settings};

use super::{BodyFile, SavedRun, read, write_state};

/// `m x y z vx vy vz`.
type Row = [f64; 7];

const RUN: SavedRun = SavedRun {
    settings: Settings {
        g: 6.674e-11,
        dt: 0.1,
        softening: 0.025,
        integrator: nbody_demo::Integrator::Euler,
        precision: nbody_demo::Precision::F32,
        method: nbody_demo::Method::Direct,
        theta: Settings::DEFAULT_THETA,
    },
    steps: 3,
    time: 0.1 + 0.2,
    sample: None,
};

#[track_caller]
fn accepted(bytes: impl AsRef<[u8]>) -> BodyFile {
    let bytes = bytes.as_ref();
    read(bytes, None).unwrap_or_else(|it| panic!("{it}\n{}", String::from_utf8_lossy(bytes)))
}

#[track_caller]
fn accepted_as(columns: &str, text: &str) -> BodyFile {
    read(text.as_bytes(), Some(&columns.parse().unwrap())).unwrap()
}

/// Asserts that the file is refused with a message that has all the `parts`.
#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, parts: &[&str]) {
    let text = String::from_utf8_lossy(bytes.as_ref());
    let message = read(bytes.as_ref(), None).expect_err(&text);
    let has_all = parts.iter().all(|part| message.contains(part));
    assert!(has_all, "{parts:?} not in: {message}\n{text}");
}

#[track_caller]
fn assert_noted(file: &BodyFile, part: &str) {
    let notes = &file.notes;
    assert!(
        notes.iter().any(|it| it.contains(part)),
        "{part:?} not in {notes:?}"
    );
}

fn rows(file: &BodyFile) -> Vec<Row> {
    let row = |body: &Body| {
        let ([x, y, z], [vx, vy, vz]) = (body.position, body.velocity);
        [body.mass, x, y, z, vx, vy, vz]
    };
    file.bodies.iter().map(row).collect()
}

fn state_file(rows: &[Row], names: Option<&[String]>) -> String {
    let body = |&[mass, x, y, z, vx, vy, vz]: &Row| Body {
        mass,
        position: [x, y, z],
        velocity: [vx, vy, vz],
    };
    let bodies: Vec<Body> = rows.iter().map(body).collect();
    let mut bytes = Vec::new();
    write_state(&mut bytes, &RUN, &bodies, names.unwrap_or_default()).unwrap();
    String::from_utf8(bytes).unwrap()
}

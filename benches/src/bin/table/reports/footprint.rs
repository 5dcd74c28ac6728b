//! What a scheduler adds to a small program.

use std::{fs, process::Command, time::Instant};

use benches::probes::{Probe, output_of};

use crate::markdown::{figure, header, row, time};

/// The most that we aim to add, as a share of what rayon adds. Only the terminal shows it.
const TARGET: f64 = 0.5;

struct Build {
    bytes: f64,
    seconds: f64,
    output: String,
}

pub(super) fn report() -> Result<String, String> {
    let (plain, ours, rayon) = (build("")?, build("scheduler")?, build("rayon")?);
    if ours.output != plain.output || rayon.output != plain.output {
        return Err("the footprint programs computed different results".into());
    }
    let line = |title, of: fn(&Build) -> f64, show: fn(f64) -> String| {
        let (ours, rayon) = (of(&ours) - of(&plain), of(&rayon) - of(&plain));
        let verdict = if ours <= TARGET * rayon {
            "met"
        } else {
            "missed"
        };
        eprintln!("{title}: the target of {TARGET} of rayon's is {verdict}");
        row(&[title, &show(ours), &show(rayon), &figure(ours / rayon)])
    };
    let kibibytes = |bytes| format!("{:.0} KiB", bytes / 1024.0);
    Ok([
        "What each adds to a program of one loop and one `join`.\n\n".to_owned(),
        header(&["", "ours", "rayon", "ours over rayon's"]),
        line("stripped release binary", |it| it.bytes, kibibytes),
        line("clean release build", |it| it.seconds, time),
    ]
    .concat())
}

/// Keeps the faster of two clean builds, since the first may have to download.
fn build(feature: &str) -> Result<Build, String> {
    let probe = Probe::new("footprint");
    let failed = |error| format!("{}: {error}", probe.target_dir.display());
    let from_clean = || {
        if probe.target_dir.exists() {
            fs::remove_dir_all(&probe.target_dir).map_err(failed)?;
        }
        let start = Instant::now();
        Ok::<_, String>((probe.build(&["--features", feature], ""), start.elapsed()))
    };
    let ((_, first), (program, second)) = (from_clean()?, from_clean()?);
    Ok(Build {
        bytes: fs::metadata(&program).map_err(failed)?.len() as f64,
        seconds: first.min(second).as_secs_f64(),
        output: output_of(&mut Command::new(program)),
    })
}

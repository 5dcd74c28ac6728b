//! Runs the scheduler on simulated cores, and prints tables in Markdown.

mod calibrate;
mod real;
mod simulated;

use std::process::ExitCode;
use std::{env, thread};

use virtual_cores::Costs;

const USAGE: &str = "\
simulator check                            compare with this machine's cores, two or more
simulator scaling [TRANSFER]               speed-ups on 2 to 128 simulated cores; fails if more cores cost
simulator profile TITLE CORES [TRANSFER]   where a workload waits for cache lines

TITLE is part of a workload's title. TRANSFER is a cache line's way between cores, in nanoseconds.";

const MICROSECOND: f64 = 1e3;
const MILLISECOND: f64 = 1e6;
const CORES: [usize; 7] = [2, 4, 8, 16, 32, 64, 128];
const TOLERANCE: f64 = 0.3;
const LARGEST_FALL: f64 = 0.1;

#[derive(Clone, Copy)]
enum Shape {
    Even {
        items: usize,
        grain: usize,
    },
    /// At grain 0, with 99% of the cost in `heavy` neighbouring items.
    Clumped {
        items: usize,
        heavy: usize,
    },
    Nested {
        outer: usize,
        inner: usize,
    },
    JoinTree {
        leaves: usize,
    },
    Scope {
        tasks: usize,
    },
    /// Uneven tasks, each of which needs two of the layer before.
    Graph {
        layers: usize,
        width: usize,
    },
    /// The loops of `FRAME`, at grain 0. The serial stretches between them are not timed.
    Frame,
}

#[derive(Clone, Copy)]
struct Workload {
    title: &'static str,
    shape: Shape,
    /// The time on one thread, in nanoseconds.
    total: f64,
    /// An untimed rest before each run, in nanoseconds.
    pause: f64,
    /// Whether the run is inside `keep_awake`, after `HEAD_START` of untimed serial work there.
    is_kept_awake: bool,
}

const HEAD_START: f64 = 200.0 * MICROSECOND;

/// The microseconds of each loop of a frame, and of the serial work after it.
#[rustfmt::skip]
const FRAME: [(f64, f64); 8] = [
    (0.6, 0.0), (60.0, 200.0), (6.0, 0.0), (24.0, 5.0), (240.0, 300.0), (1.2, 0.0), (60.0, 200.0), (12.0, 0.0),
];

#[rustfmt::skip]
fn workloads() -> [Workload; 15] {
    use Shape::{Clumped, Even, Frame, Graph, JoinTree, Nested, Scope};
    let warm = |title, total, shape| Workload { title, shape, total, pause: 0.0, is_kept_awake: false };
    let cold = |workload| Workload { pause: 2.0 * MILLISECOND, ..workload };
    let kept_awake = |workload| Workload { is_kept_awake: true, ..cold(workload) };
    let frame = FRAME.iter().map(|it| it.0 * MICROSECOND).sum();
    [
        warm("a 1 µs loop of 20 chunks", MICROSECOND, Even { items: 20, grain: 1 }),
        warm("a 3 µs loop of 20 chunks", 3.0 * MICROSECOND, Even { items: 20, grain: 1 }),
        warm("a 10 µs loop of 100 chunks", 10.0 * MICROSECOND, Even { items: 100, grain: 1 }),
        warm("a 100 µs loop, grain 0", 100.0 * MICROSECOND, Even { items: 10_000, grain: 0 }),
        warm("a 1 ms loop, grain 0", MILLISECOND, Even { items: 100_000, grain: 0 }),
        cold(warm("the same after a pause", MILLISECOND, Even { items: 100_000, grain: 0 })),
        kept_awake(warm("the same after a pause, in `keep_awake`", MILLISECOND, Even { items: 100_000, grain: 0 })),
        cold(warm("a frame's loops, of 0.6 to 240 µs", frame, Frame)),
        kept_awake(warm("the same frame in `keep_awake`", frame, Frame)),
        warm("a 5 ms clump in 1/64 of a loop", 5.0 * MILLISECOND, Clumped { items: 65_536, heavy: 1024 }),
        warm("nested loops of 2 ms, 16 by 256", 2.0 * MILLISECOND, Nested { outer: 16, inner: 256 }),
        warm("nested loops of 2 ms, 256 by 64", 2.0 * MILLISECOND, Nested { outer: 256, inner: 64 }),
        warm("a 20 ms `join` tree of 16,384 leaves", 20.0 * MILLISECOND, JoinTree { leaves: 16_384 }),
        warm("a scope of 1000 tasks of 5 µs", 5.0 * MILLISECOND, Scope { tasks: 1000 }),
        warm("a frame graph, 8 layers of 128 tasks of 10 µs", 10.24 * MILLISECOND, Graph { layers: 8, width: 128 }),
    ]
}

fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Tells whether each prediction is within the tolerance.
fn check(cores: usize) -> bool {
    let costs = calibrate::costs();
    println!("Measured, in nanoseconds: {costs:.1?}\n");
    println!("| workload | transfer | {cores} real cores | {cores} simulated cores | error |");
    println!("|---|---|---|---|---|");
    let mut all_close = true;
    for workload in workloads() {
        let runs = (5.0 * MILLISECOND / (workload.total + workload.pause)).ceil() as u32;
        // A virtual machine's cores move about, so the transfer is measured beside each sample.
        let sample = |_| {
            let transfer = calibrate::transfer();
            let real = real::time(workload, cores, runs.max(3), &mut || ());
            // What the tasks cost is an input, and a real core's speed drifts.
            let total = real::time(
                Workload {
                    pause: 0.0,
                    ..workload
                },
                1,
                runs,
                &mut || (),
            );
            let workload = Workload { total, ..workload };
            [
                transfer,
                real,
                simulated::time(workload, cores, Costs { transfer, ..costs }),
            ]
        };
        let mut samples: Vec<[f64; 3]> = (0..15).map(sample).collect();
        let error = |[_, real, simulated]: [f64; 3]| simulated / real - 1.0;
        samples.sort_by(|a, b| error(*a).total_cmp(&error(*b)));
        let middle @ [transfer, real, simulated] = samples[samples.len() / 2];
        all_close &= error(middle).abs() <= TOLERANCE;
        let [real, simulated] = [real, simulated].map(|time| time / MICROSECOND);
        let (title, error) = (workload.title, 100.0 * error(middle));
        println!(
            "| {title} | {transfer:.0} ns | {real:.1} µs | {simulated:.1} µs | {error:+.0}% |"
        );
    }
    all_close
}

/// Tells whether each row stays within `LARGEST_FALL` of its best on fewer cores.
fn scaling(costs: Costs) -> bool {
    let heads = CORES.map(|cores| cores.to_string()).join(" | ");
    println!(
        "\nSimulated speed-up, with transfers of {:.0} ns:\n",
        costs.transfer
    );
    println!(
        "| simulated cores | {heads} |\n|---|{}",
        "---|".repeat(CORES.len())
    );
    let mut all_hold = true;
    for workload in workloads() {
        let speed_ups = CORES.map(|cores| workload.total / simulated::time(workload, cores, costs));
        let cells = speed_ups.map(|it| format!("{it:.1}"));
        println!("| {} | {} |", workload.title, cells.join(" | "));
        let mut best = 0.0_f64;
        for (cores, speed_up) in CORES.into_iter().zip(speed_ups) {
            best = best.max(speed_up);
            if speed_up < (1.0 - LARGEST_FALL) * best {
                eprintln!(
                    "{}: falls from {best:.2} to {speed_up:.2} on {cores}",
                    workload.title
                );
                all_hold = false;
            }
        }
    }
    all_hold
}

/// Returns `None` if the arguments make no sense.
fn run(arguments: &[&str]) -> Option<ExitCode> {
    let costs = |transfer: Option<&&str>| match transfer {
        None => Some(Costs::TYPICAL),
        Some(text) => Some(Costs {
            transfer: text.parse::<u16>().ok()?.into(),
            ..Costs::TYPICAL
        }),
    };
    match arguments {
        ["check"] => {
            let cores = thread::available_parallelism().ok()?.get();
            return (cores > 1).then(|| u8::from(!check(cores)).into());
        }
        ["scaling", rest @ ..] if rest.len() <= 1 => {
            return Some(u8::from(!scaling(costs(rest.first())?)).into());
        }
        ["profile", title, cores, rest @ ..] if rest.len() <= 1 => {
            let workload = workloads()
                .into_iter()
                .find(|it| it.title.contains(title))?;
            let cores = cores.parse().ok().filter(|it| (1..=1024).contains(it))?;
            simulated::profile(workload, cores, costs(rest.first())?);
        }
        _ => return None,
    }
    Some(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    run(&arguments).unwrap_or_else(|| {
        eprintln!("{USAGE}");
        ExitCode::from(2)
    })
}

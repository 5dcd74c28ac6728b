//! Detached tasks, and a frame beside background work.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use super::work::{Cost, GRAIN, Loop};
use crate::{
    Answer, OURS, Row, SERIAL, Timer,
    harness::{Caller, RAYON},
};

const ALONE: &str = "the frame alone";
const LOOPS_PER_FRAME: usize = 20;
/// Between two frames, as for a display. The background work has the pool to itself then.
const PAUSE: Duration = Duration::from_millis(2);

pub(super) fn rows(scale: usize) -> Vec<Row> {
    let median = |times: &[Duration]| times[times.len() / 2];
    let worst = |times: &[Duration]| times[times.len() - 1];
    vec![
        spawn_and_join(
            "scheduler/task",
            "a detached task of 0.5 µs, joined",
            1,
            1000,
        ),
        spawn_and_join(
            "scheduler/tasks",
            "1000 such tasks, then joined",
            1000 * scale,
            10,
        ),
        frame(
            "scheduler/frame-median",
            "a frame beside a background loop, median",
            median,
            scale,
        ),
        frame(
            "scheduler/frame-worst",
            "the same, the worst of 12 frames",
            worst,
            scale,
        ),
        undisturbed(scale),
    ]
}

fn task(number: usize) -> u32 {
    let mut items = [number as u32; GRAIN];
    Loop::new(GRAIN, GRAIN, Cost::Even(10)).serially(&mut items);
    items[GRAIN - 1]
}

/// rayon's tasks have no handles, so their results come back through a channel.
fn spawn_and_join(id: &str, title: &str, tasks: usize, runs: u64) -> Row {
    let side = move |timer: &mut Timer, run: &mut dyn FnMut() -> u64| {
        let mut total = 0;
        timer.time(|| total += run());
        Answer::Exact(total)
    };
    Row::new(id, title, tasks, runs)
        .side(OURS, "", move |timer| {
            let mut handles = Vec::new();
            side(timer, &mut || {
                handles.extend((0..tasks).map(|number| scheduler::spawn(move || task(number))));
                // Workers take the oldest, so a joiner does best to start with the newest.
                handles.drain(..).rev().map(|it| u64::from(it.join())).sum()
            })
        })
        .side(SERIAL, "", move |timer| {
            side(timer, &mut || (0..tasks).map(task).map(u64::from).sum())
        })
        .each(
            [("blocking", false), ("yield_now", true)],
            |row, (form, yields)| {
                row.rayon(form, move |timer| {
                    let (sender, results) = mpsc::channel();
                    let receive = |_| loop {
                        // Inside a pool of one thread, to block would be to hang.
                        let may_block = rayon::current_thread_index().is_none()
                            || rayon::current_num_threads() > 1;
                        if !yields && may_block {
                            break results.recv().expect("each task sends");
                        } else if let Ok(result) = results.try_recv() {
                            break result;
                        }
                        rayon::yield_now();
                    };
                    side(timer, &mut || {
                        for (number, sender) in (0..tasks).map(|it| (it, sender.clone())) {
                            rayon::spawn(move || _ = sender.send(task(number)));
                        }
                        (0..tasks).map(receive).map(u64::from).sum()
                    })
                })
            },
        )
        .target(RAYON, 1.0)
}

/// About 20 ms in chunks of 100 µs.
fn background_loop(scale: usize) -> Loop {
    Loop::new(200 * GRAIN * scale, GRAIN, Cost::Even(2000))
}

type Endless = Box<dyn FnOnce() + Send>;

/// A frame is 20 loops of about 1 ms. `pick` chooses among a sample's frame times, which are sorted.
fn frame(id: &str, title: &str, pick: fn(&[Duration]) -> Duration, scale: usize) -> Row {
    let work = Loop::new(100 * GRAIN * scale, GRAIN, Cost::Even(200));
    let frames = move |timer: &mut Timer, frame: &(dyn Fn(&mut [u32]) + Sync)| {
        let mut items = work.items();
        timer.delegate(|plan| {
            let mut time = |_| {
                thread::sleep(PAUSE);
                let start = Instant::now();
                frame(&mut items);
                start.elapsed()
            };
            (0..plan.warm_up).for_each(|run| _ = time(run));
            let mut times: Vec<Duration> = (0..plan.runs).map(time).collect();
            times.sort_unstable();
            pick(&times) * plan.runs as u32
        });
        Answer::exact([items])
    };
    let on_ours = move |items: &mut [u32]| (0..LOOPS_PER_FRAME).for_each(|_| work.on_ours(items));
    let mut row = Row::new(id, title, LOOPS_PER_FRAME * work.len, 12)
        .side(OURS, "", move |timer| {
            let start = |endless| drop(scheduler::spawn_background(endless));
            beside(start, Loop::on_ours, || frames(timer, &on_ours))
        })
        .side(ALONE, "", move |timer| frames(timer, &on_ours))
        .side("ours beside `background` on a thread", "", move |timer| {
            let start = |endless| drop(thread::spawn(|| scheduler::background(endless)));
            beside(start, Loop::on_ours, || frames(timer, &on_ours))
        })
        .side(RAYON, "each frame inside its pool", move |timer| {
            let on_rayon = |items: &mut [u32]| {
                Caller::Inside.run(|| (0..LOOPS_PER_FRAME).for_each(|_| work.on_rayon(items)));
            };
            // In a pool of one thread, an endless task would never let the frame in.
            let start = |endless: Endless| drop(thread::spawn(|| Caller::Ordinary.run(endless)));
            beside(start, Loop::on_rayon, || frames(timer, &on_rayon))
        });
    row.plan.warm_up = 1;
    row.target(ALONE, 1.0 / 1.25)
}

/// Runs `body` while an endless series of loops goes on, which `start` sets off and `run` runs.
fn beside<R>(start: fn(Endless), run: fn(&Loop, &mut [u32]), body: impl FnOnce() -> R) -> R {
    let (stop, (sender, events)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let (work, is_stopped) = (background_loop(1), Arc::clone(&stop));
    start(Box::new(move || {
        let mut items = work.items();
        let _ = sender.send(());
        while !is_stopped.load(Relaxed) {
            run(&work, &mut items);
        }
    }));
    events.recv().expect("the loops start");
    let result = body();
    stop.store(true, Relaxed);
    events.recv().expect_err("the loops end");
    result
}

fn undisturbed(scale: usize) -> Row {
    let work = background_loop(scale);
    let in_background =
        |work: &Loop, items: &mut [u32]| scheduler::background(|| work.on_ours(items));
    Row::new(
        "scheduler/background",
        "that background loop by itself",
        work.len,
        2,
    )
    .side(OURS, "", move |timer| work.side(timer, in_background))
    .side(SERIAL, "", move |timer| work.side(timer, Loop::serially))
    .side("ours in the foreground", "", move |timer| {
        work.side(timer, Loop::on_ours)
    })
}

//! A frame graph with a trace. Open `frame-trace.json` at <https://ui.perfetto.dev>.
//!
//! Particles move and are then sorted by depth, while the sound is mixed beside both.

use std::error::Error;
use std::fs::File;
use std::sync::Mutex;

use scheduler::{GraphBuilder, Recorder, label, parallel_for_mut, parallel_sort_by};

/// What changes from one run of the graph to the next.
struct Frame {
    time: f32,
}

fn main() -> Result<(), Box<dyn Error>> {
    // The dependencies keep these locks from ever being contended.
    let depths = Mutex::new((0..50_000).map(|index| index as f32).collect::<Vec<f32>>());
    let samples = Mutex::new(vec![0.0_f32; 48_000]);

    let mut builder = GraphBuilder::<Frame>::new();
    let particles = builder.add_task("move particles", |frame| {
        let swirl = |_, chunk: &mut [f32]| {
            chunk
                .iter_mut()
                .for_each(|depth| *depth += 100.0 * (*depth + frame.time).sin());
        };
        parallel_for_mut(swirl, &mut depths.lock().unwrap(), 1000);
    });
    let sort = builder.add_task("sort by depth", |_| {
        parallel_sort_by(&mut depths.lock().unwrap(), f32::total_cmp);
    });
    let sound = builder.add_task("mix sound", |frame| {
        for (index, sample) in samples.lock().unwrap().iter_mut().enumerate() {
            *sample = (frame.time + index as f32 / 20.0).sin();
        }
    });
    let present = builder.add_task("present", |frame| {
        let (nearest, level) = (depths.lock().unwrap()[0], samples.lock().unwrap()[0]);
        println!(
            "{:.3} s: nearest particle at {nearest:.1}, sound at {level:.2}",
            frame.time
        );
    });
    builder.add_dependency(sort, particles);
    builder.add_dependency(present, sort);
    builder.add_dependency(present, sound);
    let mut graph = builder.build()?;

    let recorder = Recorder::start(100_000)?;
    for number in 0..10_u8 {
        label("frame", || {
            graph.run(&Frame {
                time: f32::from(number) / 60.0,
            })
        });
    }
    recorder
        .finish()
        .write_chrome_trace(File::create("frame-trace.json")?)?;
    println!("wrote frame-trace.json");
    Ok(())
}

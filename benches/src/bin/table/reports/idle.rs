//! What a pool costs while it has nothing, or next to nothing, to do.

use std::{
    thread,
    time::{Duration, Instant},
};

use benches::with_each_short_loop;
use cpu_time::ProcessTime;

use crate::markdown::{header, row};

const FRAME: Duration = Duration::from_millis(16);
const FRAMES: u32 = 90;

pub(super) fn report() -> String {
    let mut text = "CPU time of the whole process, as a share of one core.\n\n".to_owned();
    text += &header(&["", "idle", "a 10 µs loop every 16 ms"]);
    with_each_short_loop(|name, run| {
        run();
        thread::sleep(FRAME);
        let idle = share(|| thread::sleep(FRAME * FRAMES / 2));
        let busy = share(|| {
            for _ in 0..FRAMES {
                run();
                thread::sleep(FRAME);
            }
        });
        text += &row(&[name, &idle, &busy]);
    });
    text
}

fn share(body: impl FnOnce()) -> String {
    let (cpu, wall) = (ProcessTime::now(), Instant::now());
    body();
    format!(
        "{:.3}%",
        100.0 * cpu.elapsed().div_duration_f64(wall.elapsed())
    )
}

//! An image by rows of uneven cost: the Mandelbrot set, written to `mandelbrot.pgm`.
//!
//! A row through the middle of the set costs many times what one at its edge does. Threads that run
//! out of rows take some from the others, so the loop needs no tuning for that.

use std::{fs, io, time::Instant};

const WIDTH: usize = 1200;
const HEIGHT: usize = 900;

fn shade(column: usize, row: usize) -> u8 {
    let x = 3.2 * column as f64 / WIDTH as f64 - 2.3;
    let y = 2.4 * row as f64 / HEIGHT as f64 - 1.2;
    let (mut re, mut im) = (0.0, 0.0);
    let escapes = |_: &u32| {
        (re, im) = (re * re - im * im + x, 2.0 * re * im + y);
        re * re + im * im > 4.0
    };
    (0..1000)
        .find(escapes)
        .map_or(0, |steps| (f64::from(steps).sqrt() * 24.0) as u8)
}

fn main() -> io::Result<()> {
    let mut pixels = vec![0; WIDTH * HEIGHT];
    let start = Instant::now();
    // With the width as the grain, each chunk is one row.
    scheduler::parallel_for_mut(
        |first, row| {
            for (column, pixel) in row.iter_mut().enumerate() {
                *pixel = shade(column, first / WIDTH);
            }
        },
        &mut pixels,
        WIDTH,
    );
    println!(
        "mandelbrot.pgm: {:.1?} on {} threads",
        start.elapsed(),
        scheduler::thread_count()
    );
    fs::write(
        "mandelbrot.pgm",
        [format!("P5 {WIDTH} {HEIGHT} 255\n").into_bytes(), pixels].concat(),
    )
}

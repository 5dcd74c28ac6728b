//! Divide and conquer: `join`, and sorting.

use std::{hint::black_box, iter};

use rayon::slice::ParallelSliceMut;

use crate::{Answer, OURS, Row, SERIAL, Timer, harness::RAYON};

/// Defines Fibonacci's function, with no cut-off, over the given `join`.
macro_rules! fibonacci_by {
    ($name:ident, $join:path) => {
        fn $name(n: u32) -> u64 {
            if n < 2 {
                return n.into();
            }
            let (a, b) = $join(|| $name(n - 1), || $name(n - 2));
            a + b
        }
    };
}

fibonacci_by!(on_ours, scheduler::join);
fibonacci_by!(on_rayon, rayon::join);
fibonacci_by!(serially, in_turn);

fn in_turn(a: impl FnOnce() -> u64, b: impl FnOnce() -> u64) -> (u64, u64) {
    (a(), b())
}

/// chili looks for a heartbeat once in so many joins. Its plain `join` takes 64.
#[cfg(feature = "peers")]
fn on_chili<const CHECK_EVERY: u8>(scope: &mut chili::Scope<'_>, n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let (a, b) = scope.join_with_heartbeat_every::<CHECK_EVERY, _, _, _, _>(
        |it| on_chili::<CHECK_EVERY>(it, n - 1),
        |it| on_chili::<CHECK_EVERY>(it, n - 2),
    );
    a + b
}

pub(super) fn fibonacci(scale: usize) -> Row {
    // The work grows by the golden ratio with each step of n.
    let n = 30 + (scale as f64).log(1.618).round() as u32;
    let joins = (0..n).fold((0, 1), |(a, b), _| (b, a + b)).1 - 1;
    let side = move |timer: &mut Timer, fibonacci: &mut dyn FnMut(u32) -> u64| {
        let mut total = 0;
        timer.time(|| total += fibonacci(black_box(n)));
        Answer::Exact(total)
    };
    let title = "Fibonacci(30) by `join`, no cut-off";
    let row = Row::new("scheduler/fibonacci", title, joins, 3)
        .side(OURS, "", move |timer| side(timer, &mut on_ours))
        .side(SERIAL, "", move |timer| side(timer, &mut serially))
        .rayon("", move |timer| side(timer, &mut on_rayon));
    #[cfg(feature = "peers")]
    let row = super::forte::add_fibonacci(row, n).each(
        [
            (
                "join",
                on_chili::<64> as fn(&mut chili::Scope<'_>, u32) -> u64,
            ),
            ("a heartbeat check every 255 joins", on_chili::<255>),
        ],
        |row, (form, fibonacci)| {
            row.side("chili", form, move |timer| {
                // The pool has a heartbeat, so it lives for this sample only.
                let pool = chili::ThreadPool::with_config(chili::Config {
                    thread_count: std::num::NonZero::new(scheduler::thread_count()),
                    ..chili::Config::default()
                });
                let mut scope = pool.scope();
                side(timer, &mut |n| fibonacci(&mut scope, n))
            })
        },
    );
    row.target(RAYON, 2.5)
}

/// A side that sorts `len` random numbers.
pub(super) fn sorting(len: usize, sort: fn(&mut [u64])) -> impl Fn(&mut Timer) -> Answer + Copy {
    move |timer| {
        let mut random = fastrand::Rng::with_seed(1);
        let input: Vec<u64> = iter::repeat_with(|| random.u64(..)).take(len).collect();
        let mut items = Vec::new();
        timer.time_each(&mut items, |it| it.clone_from(&input), |it| sort(it));
        Answer::exact([items])
    }
}

pub(super) fn sort(scale: usize) -> Row {
    let len = 1_000_000 * scale;
    let by = move |sort: fn(&mut [u64])| sorting(len, sort);
    let title = "stable sort of a million random `u64`";
    Row::new("scheduler/sort", title, len, 2)
        .side(OURS, "", by(scheduler::parallel_sort))
        .side(SERIAL, "", by(<[u64]>::sort))
        .rayon("", by(|items| items.par_sort()))
        .target(RAYON, 1.5)
}

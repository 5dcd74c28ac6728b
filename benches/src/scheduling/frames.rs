//! Frames of several shapes, each after a pause. Only their loops are timed.

use scheduler::{keep_awake, parallel_for_mut, thread_count};

use super::{
    paced::{Paced, Pattern},
    work::Loop,
};
use crate::{Answer, OURS, Plan, Row, SERIAL, Timer, harness::RAYON_INSIDE};

/// Few frames, since each has its pause and a row has up to 16 sides.
const PLAN: Plan = Plan {
    warm_up: 3,
    runs: 9,
};

pub(crate) fn rows(scale: usize) -> Vec<Row> {
    let paced = |pattern| Paced {
        pattern,
        scale,
        pieces: 0,
    };
    let pair = |id: &str, title, pattern| {
        let (awake_id, awake_title) = (format!("{id}-awake"), "the same, inside `keep_awake`");
        [
            row(id, title, paced(pattern), ours),
            row(&awake_id, awake_title, paced(pattern), ours_kept_awake),
        ]
    };
    let title = "8 loops of 1 to 250 µs, with gaps of up to 300 µs";
    let [mixed, mixed_awake] = pair("mixed", title, Pattern::Mixed);
    let mut rows = vec![
        mixed
            .target(SERIAL, 1.4)
            .target(RAYON_INSIDE, 1.25)
            .cpu_target(2.5),
        mixed_awake.target(SERIAL, 1.7),
    ];
    let title = "50 loops of 10 µs, with gaps of 10 µs";
    rows.extend(pair("short", title, Pattern::ManyShort));
    let title = "3 loops of 400 µs, with gaps of 900 µs";
    rows.extend(pair("long", title, Pattern::FewLong));
    let tiny = row("tiny", "one loop of 1 µs", paced(Pattern::OneTiny), ours);
    rows.push(tiny.target(SERIAL, 0.5));
    rows
}

/// We run at grain 0, and the peers in their fastest cut.
fn row(id: &str, title: &str, paced: Paced, ours: fn(Paced, &mut Timer) -> Answer) -> Row {
    let items = paced.loops().map(|work| work.len).sum();
    let mut row = Row::new(format!("frames/{id}"), title, items, PLAN.runs);
    row.plan = PLAN;
    let row = row
        .side(OURS, "", move |timer| ours(paced, timer))
        .side(SERIAL, "", move |timer| paced.side(timer, Loop::serially))
        .each(paced.cuts(), |row, (cut, paced)| {
            row.rayon(cut, move |timer| paced.side(timer, Loop::on_rayon))
        });
    #[cfg(feature = "peers")]
    let row = super::spinning::add_paced(super::forte::add_paced(row, paced), paced);
    row
}

fn ours(paced: Paced, timer: &mut Timer) -> Answer {
    paced.side(timer, at_grain_0)
}

/// `keep_awake` wraps each frame, and not the pause. Like the serial stretches, the call itself
/// counts only towards the CPU time.
fn ours_kept_awake(paced: Paced, timer: &mut Timer) -> Answer {
    paced.side_with(timer, |timer, loops| {
        Paced::time(timer, || {
            keep_awake(|| paced.frame(loops, |(work, items)| at_grain_0(work, items)))
        });
    })
}

/// Not [`Loop::on_ours`], whose task the scheduler remembers with the costs of other rows' items.
/// These items do not depend on their index, and leaving it out makes this task's code its own.
fn at_grain_0(work: &Loop, items: &mut [u32]) {
    parallel_for_mut(|_, chunk| work.chunk(0, chunk), items, 0);
}

impl Paced {
    /// The cuts that [`Loop::cuts`] gives an even loop, for all loops of the frame at once.
    pub(super) fn cuts(self) -> [(&'static str, Self); 2] {
        [("8 pieces a thread", 8), ("1 piece a thread", 1)].map(|(name, each)| {
            let pieces = each * thread_count();
            (name, Self { pieces, ..self })
        })
    }
}

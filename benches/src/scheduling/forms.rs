//! The ways to cut a [`Loop`] into pieces, and to run those on our scheduler and on rayon.

use rayon::prelude::*;
use scheduler::thread_count;

use super::work::{Cost, Loop, light};
use crate::{OURS, Row, SERIAL};

/// The items in a cache line.
const LINE: usize = 16;

impl Loop {
    pub(super) fn is_even(&self) -> bool {
        !matches!(
            self.cost,
            Cost::MiddleClump(_) | Cost::Triangular(_) | Cost::FrontClump(_)
        )
    }

    /// The piece sizes that somebody who knows this loop would try, each with its name.
    pub(super) fn cuts(self) -> Vec<(&'static str, Self)> {
        let chunks = ("chunk by chunk", self);
        let shares = ("1 piece a thread", self.with_pieces_per_thread(1));
        let eighths = ("8 pieces a thread", self.with_pieces_per_thread(8));
        let slivers = ("64 pieces a thread", self.with_pieces_per_thread(64));
        let mut cuts = match (self.grain, self.is_even()) {
            (0, true) => vec![eighths, shares],
            (0, false) => vec![("item by item", Self { piece: 1, ..self }), slivers],
            (_, true) => vec![chunks, eighths, shares],
            (_, false) => vec![chunks, slivers],
        };
        cuts.dedup_by_key(|(_, work)| work.piece);
        cuts
    }

    fn with_pieces_per_thread(self, pieces: usize) -> Self {
        let unit = match (self.grain, self.cost) {
            (0, Cost::Light) => LINE,
            (0, _) => 1,
            (grain, _) => grain,
        };
        let piece = self
            .len
            .div_ceil(pieces * thread_count())
            .next_multiple_of(unit);
        Self { piece, ..self }
    }

    pub(super) fn on_ours(&self, items: &mut [u32]) {
        if self.piece == self.grain {
            scheduler::parallel_for_mut(|first, chunk| self.chunk(first, chunk), items, self.grain);
        } else {
            scheduler::parallel_for_mut(|first, piece| self.run(first, piece), items, self.piece);
        }
    }

    pub(super) fn on_rayon(&self, items: &mut [u32]) {
        let pieces = items.par_chunks_mut(self.piece).enumerate();
        pieces.for_each(|(index, piece)| self.run(index * self.piece, piece));
    }

    /// Left to itself, rayon keeps runs of pieces together, and no thief can get into a run.
    fn on_rayon_split_fully(&self, items: &mut [u32]) {
        let pieces = items.par_chunks_mut(self.piece).enumerate().with_max_len(1);
        pieces.for_each(|(index, piece)| self.run(index * self.piece, piece));
    }
}

/// Adds our side at the loop's own grain, and at no other.
pub(super) fn add_ours_as_given(row: Row, work: Loop) -> Row {
    row.side(OURS, "", move |timer| work.side(timer, Loop::on_ours))
}

/// Adds our side under `name`, in every cut that the peers get.
pub(super) fn add_ours_tuned(row: Row, name: &str, work: Loop) -> Row {
    row.each(work.cuts(), |row, (form, work)| {
        row.side(name, form, move |timer| work.side(timer, Loop::on_ours))
    })
}

/// Adds one plain loop, unless the result depends on the chunks.
pub(super) fn add_serial(row: Row, work: Loop) -> Row {
    let work = match work.cost {
        Cost::Light | Cost::Compute(_) => Loop { grain: 0, ..work },
        _ => work,
    };
    row.side(SERIAL, "", move |timer| work.side(timer, Loop::serially))
}

pub(super) fn add_rayon(row: Row, work: Loop) -> Row {
    let row = row.each(work.cuts(), |row, (form, work)| {
        let row = row.rayon(form, move |timer| work.side(timer, Loop::on_rayon));
        if work.is_even() {
            return row;
        }
        row.rayon(&format!("{form}, with_max_len(1)"), move |timer| {
            work.side(timer, Loop::on_rayon_split_fully)
        })
    });
    if (work.grain, work.cost) != (0, Cost::Light) {
        return row;
    }
    let share = work.len / thread_count();
    row.each(
        [("par_iter_mut", 1), ("par_iter_mut, with_min_len", share)],
        |row, (form, least)| {
            row.rayon(form, move |timer| {
                work.side(timer, |_, items| {
                    items.par_iter_mut().with_min_len(least).for_each(light)
                })
            })
        },
    )
}

//! Keeps a guest's work from being stolen before the errands that came before it, since it may block on them.

use std::collections::VecDeque;

/// The number of the last errand that must start before some work is stolen. Later errands do not hold
/// that work up, however many there are. The default holds nothing up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gate(pub u64);

/// The gates of one queue. Whoever adds work first sets its gate, and a thief reads a gate and steals,
/// both under the queue's lock. So no thief takes new work on the word of an old gate.
///
/// Work without a gate may find one that earlier work has left behind. That can only delay a thief.
#[derive(Default)]
pub(super) struct Gates {
    /// Those of the deque's jobs, oldest first. A job beyond the end has none.
    jobs: VecDeque<Gate>,
    /// The latest of the injector's tasks.
    pub(super) injector: Gate,
}

impl Gates {
    /// For the job that is about to go on top of `below` others.
    pub(super) fn set_next_job(&mut self, below: usize, gate: Gate) {
        self.jobs.resize(below, Gate::default());
        self.jobs.push_back(gate);
    }

    /// That of the oldest job if a thief `takes_job`, and else the injector's.
    pub(super) fn of_next(&self, takes_job: bool) -> Gate {
        match takes_job {
            true => self.jobs.front().copied().unwrap_or_default(),
            false => self.injector,
        }
    }

    pub(super) fn note_stolen_job(&mut self) {
        self.jobs.pop_front();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_job_keeps_its_gate_as_others_come_and_go() {
        let mut gates = Gates::default();
        gates.set_next_job(1, Gate(5));
        gates.set_next_job(2, Gate(6));
        // The owner has popped the last one.
        gates.set_next_job(2, Gate(7));
        let stolen = [(); 4].map(|()| (gates.of_next(true), gates.note_stolen_job()).0);
        assert_eq!(stolen, [0, 5, 7, 0].map(Gate));
    }
}

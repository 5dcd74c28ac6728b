//! Keeps a guest's work from being stolen before the tasks that came before it, since it may block on them.
//!
//! Whoever adds work first sets its gate, and a thief reads a gate and steals, both under the queue's lock.
//! So no thief takes new work on the word of an old gate.

use std::collections::VecDeque;

/// The number of the last detached task that must start before some work is stolen. Later tasks do not
/// hold that work up, however many there are. The default holds nothing up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gate(pub u64);

/// The gates of a deque's jobs, oldest first. A job beyond the end has none.
///
/// The owner's pops leave gates behind, which a later job without one may find. That can only delay a thief.
#[derive(Default)]
pub(super) struct JobGates(VecDeque<Gate>);

impl JobGates {
    /// For the job that is about to go on top of `below` others.
    pub(super) fn set_next(&mut self, below: usize, gate: Gate) {
        self.0.resize(below, Gate::default());
        self.0.push_back(gate);
    }

    pub(super) fn oldest(&self) -> Gate {
        self.0.front().copied().unwrap_or_default()
    }

    pub(super) fn note_steal(&mut self) {
        self.0.pop_front();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_job_keeps_its_gate_as_others_come_and_go() {
        let mut gates = JobGates::default();
        gates.set_next(1, Gate(5));
        gates.set_next(2, Gate(6));
        // The owner has popped the last one.
        gates.set_next(2, Gate(7));
        for expected in [0, 5, 7, 0] {
            assert_eq!(gates.oldest(), Gate(expected));
            gates.note_steal();
        }
    }
}

//! What an access to shared memory costs.
//!
//! A core needs a copy of a cache line to read it, and the only copy to write it. Getting either
//! is a transfer, and the transfers of one line queue up, those for readers too. A plain store does
//! not wait for its transfer, but the core's next update or fence does.

use std::panic::Location;

use crate::machine::{take_turn, with};

/// An access to a line that the core holds, with the instructions around it, in nanoseconds.
const HIT: f64 = 1.0;
const LINE_BYTES: usize = 64;

#[derive(Default)]
pub(crate) struct Line {
    /// Changes with each write that takes the line from another core.
    version: u32,
    /// For each core, one more than the version of its copy.
    copies: Vec<u32>,
    /// How many of those are current.
    holders: usize,
    /// When its last transfer ends.
    busy_until: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Load,
    Store,
    Update,
}

/// Pays for an access to the start of `place`, and returns at the moment when it takes effect.
#[track_caller]
pub(crate) fn touch<T>(place: &T, access: Access) {
    let site = Location::caller();
    // A load may see its line as it was a moment ago, which saves most switches between coroutines.
    let slack = if access == Access::Load {
        16.0 * HIT
    } else {
        0.0
    };
    take_turn(slack);
    with(|machine| {
        let (costs, me) = (machine.costs, machine.running);
        let core = &mut machine.cores[me];
        let address = std::ptr::from_ref(place).addr();
        let line = machine.lines.entry(address / LINE_BYTES).or_default();
        line.copies.resize(line.copies.len().max(me + 1), 0);
        let is_held = line.copies[me] == line.version + 1;
        let is_held_elsewhere = line.holders > usize::from(is_held);
        line.holders += usize::from(!is_held);
        let mut done = core.clock + HIT;
        if is_held_elsewhere && (access != Access::Load || !is_held) {
            line.busy_until = line.busy_until.max(core.clock) + costs.transfer;
            done = line.busy_until;
            *machine.stalls.entry(site).or_default() += done - core.clock;
            if access != Access::Load {
                (line.version, line.holders) = (line.version + 1, 1);
            }
        }
        line.copies[me] = line.version + 1;
        match access {
            Access::Load => core.clock = done,
            Access::Store => {
                (core.clock, core.drained) = (core.clock + HIT, core.drained.max(done))
            }
            Access::Update => core.clock = done.max(core.drained) + costs.update,
        }
        core.accesses += 1;
    });
    take_turn(slack);
}

/// Pays for a full fence.
pub(crate) fn drain() {
    with(|machine| {
        let update = machine.costs.update;
        let core = machine.core();
        core.clock = core.clock.max(core.drained) + update;
    });
}

//! What a world knows of one system: whether its parameters have been prepared, and when it last ran.

use super::param::{Call, Owner};
use crate::World;
use crate::cursors::{CountedParams, Reader, Signature};
use crate::storage::Tick;
use crate::world::{Gate, Timeline};

/// One system's side of that. The ticks themselves are the world's, so that they go back with a restore.
pub(super) struct History {
    /// Only a system that asks what has changed has one.
    reader: Option<Reader>,
    /// See [`Signature::params`].
    params: CountedParams,
    prepared_for: Option<Timeline>,
    gate: Gate,
}

impl History {
    pub(super) fn new(reads_changes: bool, params: &'static str) -> Self {
        Self {
            reader: reads_changes.then(Reader::default),
            params: CountedParams::new(params),
            prepared_for: None,
            gate: Gate::default(),
        }
    }

    /// From now on the system is shown only the events that are sent while `gate` is open too.
    pub(super) fn add_gate(&mut self, gate: &Gate) {
        self.gate = self.gate.and(gate);
        self.prepared_for = None;
    }

    /// Calls `prepare`, unless that was last done for this world, and it has not been restored since. Returns
    /// whether it did, and so whether [`World::end_reader_group`] is due.
    #[inline]
    pub(super) fn prepare(
        &mut self,
        world: &mut World,
        name: &str,
        prepare: impl FnOnce(&mut World, Owner<'_>),
    ) -> bool {
        let is_due = self.prepared_for != Some(world.timeline());
        if is_due {
            let (params, reader, gate) = (self.params.name(), self.reader.as_ref(), &self.gate);
            let signature = Signature {
                name,
                params,
                is_saved: true,
            };
            if let Some(reader) = reader {
                world.change_cursors.register(reader, signature);
            }
            prepare(
                world,
                Owner {
                    signature,
                    gate,
                    reader,
                },
            );
            self.prepared_for = Some(world.timeline());
        }
        is_due
    }

    /// Runs `body` as a call of the system at `now`, which counts only if it returns.
    #[inline]
    pub(super) fn call<'w, R>(
        &self,
        world: &'w World,
        now: Tick,
        system: &'w str,
        body: impl FnOnce(Call<'w>) -> R,
    ) -> R {
        let cursor = self.reader.as_ref().map(|it| world.change_cursors.of(it));
        let last_run = cursor.and_then(|it| it.get()).unwrap_or(0);
        let result = body(Call {
            world,
            now,
            last_run,
            system,
        });
        cursor.inspect(|it| it.set(now));
        result
    }
}

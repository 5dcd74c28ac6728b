//! The logs that `Removed` reads.

use std::mem;

use super::inspect::LogUsage;
use crate::Entity;
use crate::cursors::{Cursors, CursorsImage};
use crate::entity::Locator;
use crate::log::{Log, LogImage};
use crate::panics::FirstPanic;
use crate::retention::bytes_of;
use crate::storage::ComponentId;

/// The entities that have lost one type, for as long as a reader has yet to see them.
#[derive(Default)]
pub(crate) struct Removals {
    /// `None` where the entity has lost the type again since.
    pub(crate) log: Log<Option<Entity>>,
    pub(crate) cursors: Cursors,
    /// By entity index, the position of the latest entry.
    latest: Vec<u64>,
}

impl Removals {
    /// Returns the position that was the latest.
    fn note_latest(latest: &mut Vec<u64>, index: usize, position: u64) -> u64 {
        if latest.len() <= index {
            latest.resize(index + 1, 0);
        }
        mem::replace(&mut latest[index], position)
    }

    fn restore(&mut self, (log, cursors): &RemovalsOfType, locator: Locator<'_>) {
        self.log.stage(log);
        self.log.commit(log, &mut FirstPanic::default());
        self.cursors.restore(cursors);
        self.find_latest(locator);
    }

    /// To be called when the log has been replaced.
    pub(crate) fn find_latest(&mut self, locator: Locator<'_>) {
        // Only the living can lose the type again.
        for (entry, position) in self.log.items.iter().rev().zip((0..self.log.end()).rev()) {
            if let Some(index) = entry.and_then(|entity| locator.index_of(entity)) {
                Self::note_latest(&mut self.latest, index as usize, position);
            }
        }
    }

    pub(super) fn usage(&self, name: &'static str) -> LogUsage<'_> {
        let (kept, end, cursors) = (self.log.items.len(), self.log.end(), &self.cursors);
        let bytes = self.log.bytes() + bytes_of(&self.latest);
        LogUsage {
            name,
            bytes,
            kept,
            end,
            cursors,
        }
    }

    fn push(&mut self, entity: Entity, index: usize) {
        // A reader that has yet to see the earlier entry will see this one too.
        let earlier = Self::note_latest(&mut self.latest, index, self.log.end());
        if let Some(entry) = self.log.get_mut(earlier) {
            entry.take_if(|logged| *logged == entity);
        }
        self.log.items.push_back(Some(entity));
    }
}

type RemovalsOfType = (LogImage<Option<Entity>>, CursorsImage);

/// A copy of the removals, by component id.
#[derive(Default)]
pub(crate) struct RemovalsImage(Vec<RemovalsOfType>);

impl RemovalsImage {
    pub(crate) fn take(&mut self, logs: &RemovalLogs) {
        (self.0).resize_with(logs.0.len(), Default::default);
        for ((log, cursors), removals) in self.0.iter_mut().zip(&logs.0) {
            log.take(&removals.log);
            cursors.take(&removals.cursors);
        }
    }
}

/// By component id. Empty in a world whose removals nobody reads.
#[derive(Default)]
pub(crate) struct RemovalLogs(pub(crate) Vec<Removals>);

impl RemovalLogs {
    pub(crate) fn open(&mut self, id: ComponentId) -> &mut Removals {
        if self.0.len() <= id.0 {
            self.0.resize_with(id.0 + 1, Default::default);
        }
        &mut self.0[id.0]
    }

    pub(super) fn is_read(&self, id: ComponentId) -> bool {
        self.0.get(id.0).is_some_and(|it| !it.cursors.is_empty())
    }

    pub(super) fn push(&mut self, id: ComponentId, entity: Entity, locator: Locator<'_>) {
        if let Some(index) = locator.index_of(entity).filter(|_| self.is_read(id)) {
            self.0[id.0].push(entity, index as usize);
        }
    }

    /// Forgets the removals that every reader has seen.
    pub(super) fn trim(&mut self, run_ended: bool) {
        for removals in &mut self.0 {
            let seen = removals.cursors.slowest().unwrap_or(removals.log.end());
            removals.log.end_round(seen, &mut FirstPanic::default());
            if run_ended {
                removals.cursors.end_run();
            }
        }
    }

    /// Puts the removals back, once the entities are.
    pub(crate) fn restore(&mut self, image: &RemovalsImage, locator: Locator<'_>) {
        let none = RemovalsOfType::default();
        for (id, removals) in self.0.iter_mut().enumerate() {
            removals.restore(image.0.get(id).unwrap_or(&none), locator);
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.0.iter_mut().for_each(|it| it.log.shrink_to_fit());
    }
}

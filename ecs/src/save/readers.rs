//! The readers of events, removals or changes, as a save has them. `cursors/awaited` says how they are found again.

use serde::{Deserialize, Serialize};

use crate::cursors::{Cursors, NamedReader, Place};

#[derive(Serialize, Deserialize)]
pub(super) struct SavedReader {
    system: Box<str>,
    params: u32,
    /// The number of its group, from 0.
    schedule: u32,
    /// In a log, how many entries it has yet to read. Among changes, the mark of its last run. `None` if it has not run.
    pub(super) at: Option<u32>,
}

/// `at` says what to save for a reader's position.
pub(super) fn save(readers: &[NamedReader], at: impl Fn(u64) -> usize) -> Vec<SavedReader> {
    let groups = readers.chunk_by(|a, b| a.place.group == b.place.group);
    let numbered = (groups.zip(0..)).flat_map(|(group, n)| group.iter().map(move |it| (it, n)));
    Vec::from_iter(numbered.map(|(reader, schedule)| SavedReader {
        system: reader.system.clone(),
        params: reader.params,
        schedule,
        at: reader.position.map(|it| at(it) as u32),
    }))
}

impl SavedReader {
    /// The reader that comes at that turn in its list.
    pub(super) fn load(self, order: u64, position: Option<u64>) -> NamedReader {
        NamedReader {
            system: self.system,
            params: self.params,
            place: Place {
                order,
                group: self.schedule.into(),
            },
            position,
            subjects: Vec::new(),
        }
    }
}

/// Makes `cursors` wait for the readers of a log that has `len` entries.
pub(super) fn load_for_log(
    readers: Vec<SavedReader>,
    len: usize,
    cursors: &mut Cursors,
) -> Result<(), &'static str> {
    let load = |(reader, order): (SavedReader, u64)| {
        let position = |unread: u32| (len as u64).checked_sub(unread.into());
        let position = (reader.at).map(|it| position(it).ok_or("unread events are missing"));
        Ok(reader.load(order, position.transpose()?))
    };
    let readers = readers.into_iter().zip(0..).map(load);
    cursors.await_readers(readers.collect::<Result<_, _>>()?);
    Ok(())
}

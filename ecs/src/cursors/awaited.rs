//! The readers of a save, and how each finds its place again in the loaded world.
//!
//! A save knows a reader by its system's name and parameters, and by the *group* that it met the world with: the
//! systems of one outermost schedule. The game may have changed since, so a reader takes the first saved one that
//!
//! 1. has its name and its parameters, or else
//! 2. has its name, unless that is a closure's, which all closures of a function share, or else
//! 3. has its parameters, and is of the same schedule. Its system has then been renamed.
//!
//! Any other reader is new. Since the third rule stays within a schedule, a schedule that had never run does not take
//! the places of one that has yet to run on the loaded world.
//!
//! Until then a saved reader holds its events back, as it did in the saved world. But it may be gone from the game, and
//! must not hold them for ever. It counts as gone once its schedule has come without it, or if the process has no system
//! with its parameters that could still come.

use std::sync::Arc;

use super::census::count_systems;
use super::{Cursor, Place, Subject};

/// A reader, apart from its identity in this process.
#[derive(Clone)]
pub(crate) struct NamedReader {
    pub(crate) system: Box<str>,
    /// See [`hash_params`].
    pub(crate) params: u32,
    pub(crate) place: Place,
    /// `None` if it has not run.
    pub(crate) position: Option<u64>,
    /// Empty for the reader of a log.
    pub(crate) subjects: Vec<Subject>,
}

/// The readers from a save that have yet to meet the loaded world.
#[derive(Clone, Default)]
pub(super) struct Awaited {
    /// In order. Shared with snapshots, so that taking one allocates nothing.
    pub(super) readers: Arc<[NamedReader]>,
    /// The runs of schedules since the load, or since the last look for readers that are gone.
    runs: u32,
}

/// A log looks for readers that are gone after every so many runs of schedules. Not at once, since a game may build a
/// schedule some frames after the load.
const RUNS_BETWEEN_LOOKS: u32 = 256;

/// An FNV-1a hash of the words in a type's name. It leaves out paths and lifetimes, which differ between compilers.
pub(super) fn hash_params(name: &str) -> u32 {
    let paths = name.split(|it: char| !(it.is_alphanumeric() || "_:'".contains(it)));
    let words = paths.filter_map(|path| path.rsplit(':').next());
    let words = words.filter(|word| !word.is_empty() && !word.starts_with('\''));
    let bytes = words.flat_map(|word| word.bytes().chain([b' ']));
    bytes.fold(0x811C_9DC5, |sum, byte| {
        (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

impl Awaited {
    /// Takes out the saved reader, if any, that each of a group of `arrivals` goes on from.
    pub(super) fn claim(&mut self, arrivals: &[NamedReader]) -> Vec<Option<NamedReader>> {
        let mut left = self.readers.to_vec();
        let mut claimed = vec![None; arrivals.len()];
        let mut apply = |rule: &dyn Fn(&NamedReader, &NamedReader) -> bool| {
            for (new, claim) in arrivals.iter().zip(&mut claimed) {
                if claim.is_none() {
                    let found = left.iter().position(|saved| rule(new, saved));
                    *claim = found.map(|it| left.remove(it));
                }
            }
            Vec::from_iter(claimed.iter().flatten().map(|it| it.place.group))
        };
        apply(&|new, saved| new.system == saved.system && new.params == saved.params);
        let mut groups =
            apply(&|new, saved| new.system == saved.system && !new.system.contains("{closure"));
        if groups.is_empty() {
            groups.extend(self.group_like(arrivals));
        }
        apply(&|new, saved| new.params == saved.params && groups.contains(&saved.place.group));
        self.readers = left.into();
        claimed
    }

    /// For a schedule in which no name is known: the first group that has the same parameters, in the same order.
    fn group_like(&self, arrivals: &[NamedReader]) -> Option<u64> {
        let mut groups = self.readers.chunk_by(|a, b| a.place.group == b.place.group);
        let alike = groups.find(|group| {
            // A save lacks the systems that ask only about types that are left out.
            let is_related = |new: &&NamedReader| {
                group.iter().any(|saved| {
                    saved.subjects.is_empty()
                        || saved.subjects.iter().any(|it| new.subjects.contains(it))
                })
            };
            let params = arrivals.iter().filter(is_related).map(|it| it.params);
            params.eq(group.iter().map(|it| it.params))
        });
        Some(alike?[0].place.group)
    }

    /// `present` are the cursors of the same log.
    pub(super) fn end_run<'a>(&mut self, present: impl Iterator<Item = &'a Cursor> + Clone) {
        if self.readers.is_empty() {
            return;
        }
        self.runs = (self.runs + 1) % RUNS_BETWEEN_LOOKS;
        let may_come = |saved: &NamedReader| {
            let is_alike = |params: &str| hash_params(params) == saved.params;
            let mut places = present.clone().filter_map(|it| it.place);
            let come = (present.clone()).filter(|it| it.place.is_some() && is_alike(it.params));
            places.all(|it| it.group != saved.place.group) && come.count() < count_systems(is_alike)
        };
        if self.runs == 0 && !self.readers.iter().all(may_come) {
            let left = self.readers.iter().filter(|it| may_come(it));
            self.readers = left.cloned().collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::hash_params;

    #[test]
    fn parameters_hash_alike_however_a_compiler_spells_them() {
        let hash = hash_params("(ecs::Added<'_, game::Gold, &game::Gold>, &mut ecs::Commands)");
        assert_eq!(
            hash,
            hash_params("(Added<web::Gold, &web::Gold>, &mut Commands)")
        );
        assert_ne!(hash, hash_params("(Added<Lead, &Lead>, &mut Commands)"));
    }
}

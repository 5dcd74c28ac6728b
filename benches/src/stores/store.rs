//! What the rows ask of a store. Each file in `sides` answers in its library's own idioms.

use super::components::{Full, bits, full};
use crate::{Answer, Timer};

/// The ways in which a library can do one thing, each with its name.
pub(super) type Forms<F> = Vec<(&'static str, F)>;

/// Spawns `full(0)` to `full(count - 1)`, and appends their handles.
pub(super) type Spawn<S> = fn(&mut S, usize, &mut Vec<<S as Store>::Id>);

/// Adds tag 0 to each entity, with its place in the list as the value. Or removes that tag.
pub(super) type Retag<S> = fn(&mut S, &[<S as Store>::Id]);

/// For each `(place, number)`, despawns the entity at that place and puts `full(number)` there.
pub(super) type Replace<S> = fn(&mut S, &mut [<S as Store>::Id], &[(usize, usize)]);

/// Sums a reading of each entity in the list.
pub(super) type Read<S> = fn(&mut S, &[<S as Store>::Id]) -> u64;

pub(super) trait Store: Default + 'static {
    const NAME: &'static str;
    /// Appended to the name of each form, if the library is timed in several configurations.
    const VARIANT: &'static str = "";
    type Id: Copy;

    fn spawn(&mut self, components: Full) -> Self::Id;
    fn despawn(&mut self, id: Self::Id);
    fn add_tag<const N: usize>(&mut self, id: Self::Id, value: u32);
    fn remove_tag(&mut self, id: Self::Id);
    fn count(&mut self) -> usize;

    /// Copies the components out, for checking.
    fn components(&self, id: Self::Id) -> Full;

    /// The value of tag 0, for checking.
    fn tag(&self, id: Self::Id) -> Option<u32>;

    /// One call for each entity.
    fn ways_to_spawn() -> Forms<Spawn<Self>>;

    fn ways_to_spawn_batch() -> Forms<Spawn<Self>>;

    fn ways_to_add_and_remove() -> Forms<[Retag<Self>; 2]> {
        vec![("", [Self::add_tags, Self::remove_tags])]
    }

    fn ways_to_replace() -> Forms<Replace<Self>> {
        vec![("", Self::replace_each)]
    }

    /// `read_four`, with nothing borrowed from one entity to the next.
    fn ways_to_look_up() -> Forms<Read<Self>>;

    /// `read_four`, through one view.
    fn ways_to_read_four() -> Forms<Read<Self>>;

    /// `read_two`, through one view.
    fn ways_to_read_two() -> Forms<Read<Self>>;

    /// `advance` on every entity, on this thread.
    fn ways_to_advance() -> Forms<fn(&mut Self)>;

    fn spawn_each(&mut self, count: usize, ids: &mut Vec<Self::Id>) {
        ids.extend((0..count).map(|number| self.spawn(full(number))));
    }

    fn add_tags(&mut self, ids: &[Self::Id]) {
        for (&id, value) in ids.iter().zip(0..) {
            self.add_tag::<0>(id, value);
        }
    }

    fn remove_tags(&mut self, ids: &[Self::Id]) {
        ids.iter().for_each(|&id| self.remove_tag(id));
    }

    fn replace_each(&mut self, ids: &mut [Self::Id], changes: &[(usize, usize)]) {
        for &(place, number) in changes {
            self.despawn(ids[place]);
            ids[place] = self.spawn(full(number));
        }
    }

    fn populated(count: usize) -> (Self, Vec<Self::Id>) {
        let (mut store, mut ids) = (Self::default(), Vec::new());
        store.spawn_each(count, &mut ids);
        (store, ids)
    }

    /// A whole side, which times `run` on a fresh store of `count` entities.
    fn side(timer: &mut Timer, count: usize, mut run: impl FnMut(&mut Self)) -> Answer {
        let (mut store, ids) = Self::populated(count);
        timer.time(|| run(&mut store));
        store.answer(&ids)
    }

    /// Covers every value of `ids`, and that there are no other entities.
    fn answer(&mut self, ids: &[Self::Id]) -> Answer {
        assert_eq!(self.count(), ids.len(), "{} miscounts", Self::NAME);
        Answer::exact(ids.iter().map(|&id| bits(self.components(id))))
    }
}

/// Work that is written once for all stores.
pub(super) trait Workload: Copy + 'static {
    /// What differs between a store's forms.
    type Form<S: Store>: Copy + 'static;

    fn forms<S: Store>(self) -> Forms<Self::Form<S>>;

    fn run<S: Store>(self, form: Self::Form<S>, timer: &mut Timer) -> Answer;

    /// Whether it matters how a store keeps tags.
    #[cfg_attr(
        not(feature = "peers"),
        expect(dead_code, reason = "only bevy has a choice")
    )]
    fn uses_tags(self) -> bool {
        false
    }
}

/// Sums `read` over `ids`, all of which it must find.
#[inline]
pub(super) fn sum<Id: Copy>(ids: &[Id], mut read: impl FnMut(Id) -> Option<u64>) -> u64 {
    ids.iter().map(|&id| read(id).expect("a live entity")).sum()
}

/// `0..count` in a fixed random order.
pub(super) fn shuffled(count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    order
}

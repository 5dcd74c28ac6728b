//! What the rows ask of a store. Each file in `sides` answers in its library's own idiom.

use super::components::{Full, bits, full};
use crate::Answer;

pub(super) trait Store: Default + 'static {
    const NAME: &'static str;
    type Id: Copy;

    fn spawn(&mut self, components: Full) -> Self::Id;
    fn spawn_batch(&mut self, count: usize, ids: &mut Vec<Self::Id>);
    fn despawn(&mut self, id: Self::Id);
    fn add_tag<const N: usize>(&mut self, id: Self::Id, value: u32);
    fn remove_tag(&mut self, id: Self::Id) -> u32;
    fn count(&mut self) -> usize;

    /// Copies the components out, for checking.
    fn components(&self, id: Self::Id) -> Full;

    /// Sums `read_two` over `ids`, through one view.
    fn read_by_view(&mut self, ids: &[Self::Id]) -> u64;

    /// Calls `advance` on every entity, in a `for` loop.
    fn advance_by_loop(&mut self);

    /// The same through `for_each`.
    fn advance_by_for_each(&mut self);

    fn populated(count: usize) -> (Self, Vec<Self::Id>) {
        let mut store = Self::default();
        let ids = (0..count).map(|number| store.spawn(full(number))).collect();
        (store, ids)
    }

    /// Covers every value of `ids`, and that there are no other entities.
    fn answer(&mut self, ids: &[Self::Id]) -> Answer {
        assert_eq!(self.count(), ids.len(), "{} miscounts", Self::NAME);
        Answer::exact(ids.iter().map(|&id| bits(self.components(id))))
    }
}

/// Work that is written once for all stores.
pub(super) trait Workload: Copy + 'static {
    /// The forms to try each store in.
    const FORMS: &[&str] = &[""];

    fn run<S: Store>(self, form: &str, timer: &mut crate::Timer) -> Answer;
}

/// `0..count` in a fixed random order.
pub(super) fn shuffled(count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    order
}

//! Awkward items, and the pools that the tests run in.

use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::SeqCst;

use scheduler::Pool;

use crate::support::{Counter, fail, watchdog};

/// Runs `body` on one thread, on two, and on a number that divides nothing evenly.
pub(crate) fn in_each_pool(body: impl Fn()) {
    for threads in [1, 2, 5] {
        in_pool(threads, &body);
    }
}

pub(crate) fn in_pool<R>(threads: usize, body: impl FnOnce() -> R) -> R {
    watchdog(|| Pool::new(threads).unwrap().install(body))
}

/// Counts the drops of each of a number of items.
pub(crate) struct Census(Vec<Counter>);

impl Census {
    pub(crate) fn new(len: usize) -> Self {
        Self((0..len).map(|_| Counter::default()).collect())
    }

    pub(crate) fn item(&self, id: usize) -> Counted<'_> {
        Counted {
            id: Box::new(id),
            drops: &self.0[id],
            panics: false,
        }
    }

    pub(crate) fn items(&self) -> Vec<Counted<'_>> {
        (0..self.0.len()).map(|id| self.item(id)).collect()
    }

    pub(crate) fn drops(&self) -> Vec<usize> {
        self.0.iter().map(Counter::get).collect()
    }

    #[track_caller]
    pub(crate) fn assert_each_dropped_once(&self) {
        let wrong = self
            .drops()
            .into_iter()
            .enumerate()
            .find(|(_, drops)| *drops != 1);
        assert_eq!(wrong, None, "(item, drops)");
    }
}

pub(crate) struct Counted<'a> {
    /// On the heap, so that a sanitizer sees a leak or a use after the drop.
    id: Box<usize>,
    drops: &'a Counter,
    /// Whether the drop panics, with the id.
    pub(crate) panics: bool,
}

impl Counted<'_> {
    pub(crate) fn id(&self) -> usize {
        *self.id
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.drops.add(1);
        if self.panics {
            fail(self.id());
        }
    }
}

static LIVE_UNITS: AtomicIsize = AtomicIsize::new(0);

/// A zero-sized item with a destructor. Its count is global, so only one test may use it.
pub(crate) struct Unit(());

impl Unit {
    pub(crate) fn new() -> Self {
        LIVE_UNITS.fetch_add(1, SeqCst);
        Self(())
    }

    pub(crate) fn live() -> isize {
        LIVE_UNITS.load(SeqCst)
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        LIVE_UNITS.fetch_sub(1, SeqCst);
    }
}

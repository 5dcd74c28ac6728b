//! Counts the systems of the process by their parameters.
//!
//! A world meets a system only when it runs. So this is how a loaded world tells a saved reader whose schedule runs
//! seldom from one that is gone from the game.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use crate::locks::Mutex;

type Counts = BTreeMap<&'static str, usize>;

fn with_counts<R>(body: impl FnOnce(&mut Counts) -> R) -> R {
    static COUNTS: Mutex<Counts> = Mutex::new(Counts::new());
    body(&mut COUNTS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The name of the type of a system's parameters. The system is counted for as long as it has this.
pub(crate) struct CountedParams(&'static str);

impl CountedParams {
    pub(crate) fn new(name: &'static str) -> Self {
        with_counts(|counts| *counts.entry(name).or_default() += 1);
        Self(name)
    }

    pub(crate) fn name(&self) -> &'static str {
        self.0
    }
}

impl Drop for CountedParams {
    fn drop(&mut self) {
        with_counts(|counts| *counts.get_mut(self.0).expect("it was counted") -= 1);
    }
}

/// How many systems have parameters that `are_wanted`.
pub(super) fn count_systems(are_wanted: impl Fn(&str) -> bool) -> usize {
    with_counts(|counts| {
        let wanted = counts.iter().filter(|(name, _)| are_wanted(name));
        wanted.map(|(_, count)| count).sum()
    })
}

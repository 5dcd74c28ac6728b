//! The entity store's rows.

mod baselines;
mod changes;
mod classic;
mod components;
mod parallel;
mod reads;
mod sides;
mod store;

use std::any::Any;

use store::{Store, Workload};

use crate::Row;

const HECS: &str = "hecs";
const BEVY: &str = "bevy_ecs";
const PLAIN: &str = "a plain Vec";

/// The bytes of an entity's own values in [`populators`].
pub const COMPONENT_BYTES: usize = size_of::<components::Full>();

/// Makes a store, and spawns so many entities into it one by one.
pub type Populate = fn(usize) -> Box<dyn Any>;

pub(crate) fn rows(scale: usize) -> Vec<Row> {
    let mut rows = vec![classic::row(scale)];
    rows.extend(reads::rows(scale));
    rows.extend(changes::rows(scale));
    rows.extend(parallel::rows(scale));
    rows
}

/// An array of `$function::<S>` for each store `S`.
macro_rules! for_each_store {
    ($function:ident $(, $other:ty)?) => {
        [
            $function::<sides::Ours $(, $other)?>,
            #[cfg(feature = "peers")]
            $function::<hecs::World $(, $other)?>,
            #[cfg(feature = "peers")]
            $function::<sides::Bevy $(, $other)?>,
            #[cfg(feature = "peers")]
            $function::<shipyard::World $(, $other)?>,
        ]
    };
}

/// Each store's name, and a way to fill it.
#[must_use]
pub fn populators() -> Vec<(&'static str, Populate)> {
    fn populator<S: Store>() -> (&'static str, Populate) {
        (S::NAME, |count| Box::new(S::populated(count).0))
    }
    for_each_store!(populator).map(|make| make()).into()
}

fn on_every_store<W: Workload>(row: Row, work: W) -> Row {
    fn add_sides<S: Store, W: Workload>(row: Row, work: W) -> Row {
        W::FORMS.iter().fold(row, |row, form| {
            row.side(S::NAME, form, move |timer| work.run::<S>(form, timer))
        })
    }
    let stores = for_each_store!(add_sides, W);
    stores.into_iter().fold(row, |row, add| add(row, work))
}

//! The entity store's rows.

mod baselines;
mod changes;
mod commands;
mod components;
mod events;
mod game_frame;
mod hierarchy;
mod iteration;
mod lookups;
mod observers;
mod parallel;
mod plain;
mod rollback;
mod saves;
mod schedule;
mod sides;
mod sparse;
mod store;
mod tracking;

use std::any::Any;

use store::{Store, Workload};

use crate::Row;

const HECS: &str = "hecs";
const BEVY: &str = "bevy_ecs";
const SHIPYARD: &str = "shipyard";
const PLAIN: &str = "a plain Vec";

/// The bytes of an entity's own values in [`populators`].
pub const COMPONENT_BYTES: usize = size_of::<components::Full>();

/// Makes a store, and spawns so many entities into it one by one.
pub type Populate = fn(usize) -> Box<dyn Any>;

pub(crate) fn rows(scale: usize) -> Vec<Row> {
    let mut rows = lookups::rows(scale);
    rows.extend(iteration::rows(scale));
    rows.extend(changes::rows(scale));
    rows.push(sparse::row(scale));
    rows.extend(commands::rows(scale));
    rows.extend(tracking::rows(scale));
    rows.extend([events::row(scale), observers::row(scale)]);
    rows.extend([hierarchy::row(scale), hierarchy::changed_row(scale)]);
    rows.extend(parallel::rows(scale));
    rows.extend(schedule::rows(scale));
    rows.push(game_frame::row(scale));
    rows.extend(rollback::rows(scale));
    rows.extend(saves::rows(scale));
    rows
}

/// An array of `$function::<S>` for each store `S`.
macro_rules! for_each_store {
    ($function:ident $(, $other:ty)?) => {
        [
            $function::<sides::Ours $(, $other)?>,
            #[cfg(feature = "peers")]
            $function::<sides::Hecs $(, $other)?>,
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

/// Adds a side for each form of each store.
fn on_every_store<W: Workload>(row: Row, work: W) -> Row {
    let row = row.each(for_each_store!(add_forms, W), |row, add| add(row, work));
    #[cfg(feature = "peers")]
    if work.uses_tags() {
        return add_forms::<sides::Bevy<true>, W>(row, work);
    }
    row
}

fn add_forms<S: Store, W: Workload>(row: Row, work: W) -> Row {
    row.each(work.forms::<S>(), |row, (name, form)| {
        let name = format!("{name}{}", S::VARIANT);
        row.side(S::NAME, name, move |timer| work.run::<S>(form, timer))
    })
}

//! Where components live. The entities of one *archetype*, which is a set of component types, share
//! a [`Table`] with a column for each type. A [`Store`] keeps its [`Tables`] in step with the
//! entities' records.

mod column;
mod column_index;
mod components;
mod edges;
mod image;
mod stamps;
mod store;
mod table;
mod table_log;
mod tables;

pub(crate) use column::{ComponentId, ComponentType};
pub(crate) use components::Components;
pub(crate) use edges::EdgeId;
pub(crate) use image::{Cloners, StoreImage};
pub(crate) use stamps::{BLOCK_ROWS, Since, Stamps, Tick};
pub(crate) use store::{Row, Store, Values};
pub(crate) use table::Table;
pub(crate) use tables::Tables;

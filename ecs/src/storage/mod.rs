//! Where components live: a [`Store`] has [`Tables`], and a [`Table`] has a column per type.

mod changes;
mod column;
mod directory;
mod store;
mod table;
mod tables;

pub(crate) use column::ComponentType;
pub(crate) use store::{Row, Store};
pub(crate) use table::Table;
pub(crate) use tables::Tables;

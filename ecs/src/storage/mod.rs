//! Where components live. The entities of one *archetype*, which is a set of component types, share
//! a [`Table`] with a column for each type. A [`Store`] keeps its [`Tables`] in step with the
//! entities' records.

#[cfg(feature = "serde")]
mod assemble;
mod column;
mod column_index;
mod components;
mod edges;
mod image;
mod spawn_run;
mod stamps;
mod store;
mod table;
mod table_log;
mod tables;
mod ticks;
mod vacated;
mod values;

#[cfg(feature = "serde")]
pub(crate) use assemble::{Assembly, LooseColumn, LooseTable, Newcomers};
pub(crate) use column::ComponentId;
use components::Components;
pub(crate) use edges::EdgeId;
pub(crate) use image::{Cloners, StoreImage};
pub(crate) use stamps::{Since, StampedRows, Stamps};
pub(crate) use store::{Row, Store};
pub(crate) use table::Table;
pub(crate) use tables::Tables;
pub(crate) use ticks::{FAN_OUT, FIRST, Tick, Ticks, raise};
pub(crate) use values::Values;

pub(crate) use crate::component_type::ComponentType;

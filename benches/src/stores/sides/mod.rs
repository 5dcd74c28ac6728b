//! [`Store`](super::store::Store), for each library.

#[cfg(feature = "peers")]
mod bevy;
#[cfg(feature = "peers")]
mod bevy_pool;
#[cfg(feature = "peers")]
mod hecs;
mod ours;
#[cfg(feature = "peers")]
mod shipyard;

#[cfg(feature = "peers")]
pub(super) use self::{
    bevy::{Bevy, SparseTag},
    bevy_pool::inside_bevy_pool,
    hecs::Hecs,
    shipyard::MovingViews,
};
pub(super) use ecs::World as Ours;

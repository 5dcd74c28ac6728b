//! [`Store`](super::store::Store), for each library.

#[cfg(feature = "peers")]
mod bevy;
#[cfg(feature = "peers")]
mod hecs;
mod ours;
#[cfg(feature = "peers")]
mod shipyard;

#[cfg(feature = "peers")]
pub(super) use bevy::Bevy;
pub(super) use ecs::World as Ours;

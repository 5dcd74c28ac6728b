//! The errors for absence. Misuse, such as a query that aliases, panics instead.

use std::error::Error;
use std::fmt;

use crate::Entity;

/// The entity was despawned, or belongs to another world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NoSuchEntity;

impl fmt::Display for NoSuchEntity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no such entity: it was despawned, or belongs to another world")
    }
}

impl Error for NoSuchEntity {}

/// Why a `get_disjoint_mut` was refused, with the first entity at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DisjointError {
    /// The entity was despawned, or belongs to another world.
    NoSuchEntity(Entity),
    /// The entity is alive, but its components do not match the request.
    NoMatch(Entity),
    /// The entity was asked for twice.
    Repeated(Entity),
}

impl fmt::Display for DisjointError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchEntity(entity) => write!(f, "{entity:?}: {NoSuchEntity}"),
            Self::NoMatch(entity) => write!(f, "{entity:?} does not have the requested components"),
            Self::Repeated(entity) => write!(f, "{entity:?} was asked for twice"),
        }
    }
}

impl Error for DisjointError {}

/// Why a [`link`](crate::World::link) was refused. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LinkError {
    /// This end of the link was despawned, or belongs to another world.
    NoSuchEntity(Entity),
    /// The relation cascades, and the target is the source or one of its descendants.
    Cycle,
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchEntity(entity) => write!(f, "{entity:?}: {NoSuchEntity}"),
            Self::Cycle => f.write_str("the link would close a cycle in a relation that cascades"),
        }
    }
}

impl Error for LinkError {}

/// The world uses types that a [`Rollback`](crate::Rollback) or a schema neither lists nor leaves out. The message
/// names each, with the call to add.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UnlistedTypes(pub(crate) Vec<String>);

impl fmt::Display for UnlistedTypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the world uses types that are not listed: {}",
            self.0.join("; ")
        )
    }
}

impl Error for UnlistedTypes {}

/// Why a [`restore`](crate::World::restore) was refused. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RestoreError {
    /// The snapshot was taken of another world.
    OtherWorld,
    /// The snapshot was never taken, or a `Clone` panicked as it was retaken.
    NoWorld,
}

impl fmt::Display for RestoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtherWorld => "the snapshot was taken of another world",
            Self::NoWorld => "the snapshot holds no world: it was never taken, or that panicked",
        })
    }
}

impl Error for RestoreError {}

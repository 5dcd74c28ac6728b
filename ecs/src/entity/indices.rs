//! The numbers of entities, for a system.

use std::fmt;

use super::{Entity, Records};

/// A system's parameter that numbers the living, as the world does. Entities come and go only at barriers, so it
/// conflicts with nothing.
///
/// ```
/// use ecs::{Indices, SystemState, World};
///
/// let mut world = World::new();
/// let entity = world.spawn(());
/// SystemState::<Indices>::new().run(&mut world, |indices| {
///     assert_eq!((indices.index_of(entity), indices.entity_at(0)), (Some(0), Some(entity)));
/// });
/// ```
#[derive(Clone, Copy)]
pub struct Indices<'w>(pub(crate) &'w Records);

impl Indices<'_> {
    /// As [`World::index_of`](crate::World::index_of).
    #[inline]
    #[must_use]
    pub fn index_of(&self, entity: Entity) -> Option<u32> {
        self.0.locator().index_of(entity)
    }

    /// As [`World::entity_at`](crate::World::entity_at).
    #[inline]
    #[must_use]
    pub fn entity_at(&self, index: u32) -> Option<Entity> {
        self.0.entity_at(index)
    }
}

impl fmt::Debug for Indices<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Indices").finish_non_exhaustive()
    }
}

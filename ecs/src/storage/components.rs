//! The component types that a world has met.
//!
//! **Trusted.** A column takes its layout and its destructor from the entry of its type.

use std::any::TypeId;

use super::{ComponentId, ComponentType, Tick};
use crate::component::is_next;
use crate::type_map::TypeMap;

pub(crate) struct ComponentInfo {
    pub(crate) component: ComponentType,
    /// Whether a table has a column of it.
    pub(super) stored: bool,
    /// Whether its columns have stamps.
    pub(super) tracked: bool,
    /// For a `Next<T>`, when it was last flipped.
    pub(super) last_flip: Tick,
    /// Rises whenever an entity gains or loses such a component.
    pub(super) membership: u64,
}

#[derive(Default)]
pub(crate) struct Components {
    ids: TypeMap<TypeId, ComponentId>,
    /// By id.
    pub(super) infos: Vec<ComponentInfo>,
}

impl Components {
    #[inline]
    pub(crate) fn id(&self, id: TypeId) -> Option<ComponentId> {
        self.ids.get(&id).copied()
    }

    /// Whether a table has a column of that type, if the world has met it.
    pub(crate) fn is_stored(&self, id: TypeId) -> Option<bool> {
        Some(self.infos[self.id(id)?.0].stored)
    }

    pub(crate) fn all(&self) -> &[ComponentInfo] {
        &self.infos
    }

    pub(super) fn register(&mut self, component: ComponentType) -> ComponentId {
        *self.ids.entry(component.id).or_insert_with(|| {
            self.infos.push(ComponentInfo {
                component,
                stored: false,
                // A flip needs to know of every write, from the first on.
                tracked: is_next(component.name),
                last_flip: 0,
                membership: 0,
            });
            ComponentId(self.infos.len() - 1)
        })
    }
}

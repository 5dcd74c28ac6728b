//! The component types that a world has met.
//!
//! **Trusted.** A column takes its layout and its destructor from the entry of its type.

use std::any::TypeId;

use super::{ComponentId, ComponentType};
use crate::type_map::TypeMap;

pub(crate) struct ComponentInfo {
    pub(crate) component: ComponentType,
    /// Whether a table has a column of it.
    pub(crate) stored: bool,
    /// Whether its columns have stamps.
    pub(super) tracked: bool,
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

    pub(crate) fn all(&self) -> &[ComponentInfo] {
        &self.infos
    }

    pub(super) fn register(&mut self, component: ComponentType) -> ComponentId {
        *self.ids.entry(component.id).or_insert_with(|| {
            self.infos.push(ComponentInfo {
                component,
                stored: false,
                tracked: false,
                membership: 0,
            });
            ComponentId(self.infos.len() - 1)
        })
    }
}

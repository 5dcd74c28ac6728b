//! The check that a snapshot or a save forgets nothing.

use std::any::TypeId;
use std::fmt;

use crate::{UnlistedTypes, World};

/// What a world uses a type as. One type can have several roles, and is listed for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Component,
    Relation,
    Resource,
    Event,
    Sparse,
    Local,
}

/// As the name of the call that lists such a type.
impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Component => "component",
            Self::Relation => "relation",
            Self::Resource => "resource",
            Self::Event => "event",
            Self::Sparse => "sparse",
            Self::Local => "`Local`",
        })
    }
}

impl World {
    /// Fails unless every type in use `is_known`. `remedy` says what to do about a type of that name.
    pub(crate) fn check_listed(
        &self,
        is_known: impl Fn(Role, TypeId) -> bool,
        remedy: impl Fn(Role, &str) -> String,
    ) -> Result<(), UnlistedTypes> {
        let mut unlisted = Vec::new();
        let mut check = |role, (id, name)| {
            if !is_known(role, id) {
                unlisted.push(format!("for the {role} `{name}`, {}", remedy(role, name)));
            }
        };
        let tables = self.store.tables().occupied();
        let components = tables.flat_map(|(_, table)| table.component_types());
        components.for_each(|it| check(Role::Component, (it.id, it.name)));
        (self.relations.types()).for_each(|it| check(Role::Relation, it));
        (self.resources.types()).for_each(|it| check(Role::Resource, it));
        (self.events.types()).for_each(|it| check(Role::Event, it));
        (self.sparse.all.iter()).for_each(|it| check(Role::Sparse, it.value_type()));
        (self.locals.iter()).for_each(|(&id, &name)| check(Role::Local, (id, name)));
        unlisted.sort_unstable();
        unlisted.dedup();
        match unlisted.is_empty() {
            true => Ok(()),
            false => Err(UnlistedTypes(unlisted)),
        }
    }
}

//! A system with a name, conditions, an order, or a thread that it must run on.

use std::any::{Any, TypeId, type_name_of_val};
use std::fmt;

use super::Erased;
use super::function::System;
use crate::Condition;
use crate::access::Access;

/// How a system is called, which seals [`System`]. Keep its name: to the check of the released interface,
/// another name is a new supertrait.
pub trait Call<Params> {
    /// Panics if the parameters alias.
    #[doc(hidden)]
    #[track_caller]
    fn into_configured(self) -> ConfiguredSystem;
}

/// A [`System`] with the settings of [`ConfigureSystem`].
#[must_use = "a system does nothing until it is added to a schedule"]
pub struct ConfiguredSystem {
    /// That of its function.
    pub(crate) id: TypeId,
    pub(crate) body: Erased<()>,
    pub(crate) constraints: Vec<Constraint>,
    pub(crate) conditions: Vec<Erased<bool>>,
    pub(crate) on_caller: bool,
}

/// That a system runs before or after the function of that type.
pub(crate) struct Constraint {
    pub(crate) is_before: bool,
    pub(crate) id: TypeId,
    pub(crate) name: String,
}

impl ConfiguredSystem {
    /// Its own, and those of its conditions.
    pub(crate) fn accesses(&self) -> impl Iterator<Item = Access> {
        let of_conditions = self.conditions.iter().flat_map(|it| &it.accesses);
        of_conditions.chain(&self.body.accesses).copied()
    }

    fn constrained(mut self, is_before: bool, other: impl Any) -> Self {
        let (id, name) = match (&other as &dyn Any).downcast_ref::<Self>() {
            Some(system) => (system.id, system.body.name.to_string()),
            None => (other.type_id(), type_name_of_val(&other).to_owned()),
        };
        self.constraints.push(Constraint {
            is_before,
            id,
            name,
        });
        self
    }

    pub(super) fn new(id: TypeId, body: Erased<()>) -> Self {
        Self {
            id,
            constraints: Vec::new(),
            body,
            conditions: Vec::new(),
            on_caller: false,
        }
    }
}

impl fmt::Debug for ConfiguredSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConfiguredSystem")
            .field("name", &self.body.name)
            .finish_non_exhaustive()
    }
}

impl System<ConfiguredSystem> for ConfiguredSystem {}

impl Call<ConfiguredSystem> for ConfiguredSystem {
    fn into_configured(self) -> Self {
        self
    }
}

/// Settings for any [`System`], each optional and in any order. They come with
/// [the prelude](crate::prelude).
///
/// Each method panics where [`Schedule::add_system`](crate::Schedule::add_system) would.
///
/// ```
/// use ecs::prelude::*;
///
/// struct Visible(bool);
///
/// fn draw(_: Res<String>) {}
///
/// let mut world = World::new();
/// world.add_resource(Visible(false));
/// let mut frame = Schedule::new();
/// frame.add_system(draw.named("hud").run_if(|it: Res<Visible>| it.0).on_caller());
/// frame.run(&mut world); // It is skipped, so it does not need its `String`.
/// assert_eq!(format!("{frame:?}"), r#"Schedule ["hud"]"#);
/// ```
pub trait ConfigureSystem<Params>: System<Params> + Sized {
    /// Gives the system its name on the timeline and in messages, in place of its type's.
    #[track_caller]
    fn named(self, name: impl Into<String>) -> ConfiguredSystem {
        let mut system = self.into_configured();
        system.body.name = name.into().into_boxed_str();
        system
    }

    /// Skips the system in each run in which `condition` is false.
    ///
    /// The condition is tested when the system's turn comes, so it sees what the systems before it
    /// have written. Several conditions are tested in order, until one is false. A system that is
    /// skipped needs none of its resources. It misses no event, and once it has run no change.
    #[track_caller]
    fn run_if<ConditionParams>(
        self,
        condition: impl Condition<ConditionParams>,
    ) -> ConfiguredSystem {
        let mut system = self.into_configured();
        system.conditions.push(condition.erase());
        system
    }

    /// Runs the system before `other`, which is a system or an exclusive function of the same schedule. If need be the
    /// system moves forward for that, past barriers too, while the others keep the order added.
    ///
    /// This adds no barrier, so `other` does not see the system's commands. [`Schedule::run`](crate::Schedule::run)
    /// panics with the names if `other` is not there, or if such constraints form a cycle.
    ///
    /// ```
    /// use ecs::prelude::*;
    ///
    /// fn draw(mut log: ResMut<String>) { log.push_str("draw ") }
    /// fn steer(mut log: ResMut<String>) { log.push_str("steer ") }
    ///
    /// let mut world = World::new();
    /// world.add_resource(String::new());
    /// Schedule::new().add_system(draw).add_system(steer.before(draw)).run(&mut world);
    /// assert_eq!(world.resource::<String>().unwrap(), "steer draw ");
    /// ```
    #[track_caller]
    fn before(self, other: impl Any) -> ConfiguredSystem {
        self.into_configured().constrained(true, other)
    }

    /// As [`before`](Self::before), the other way round. If need be the system moves back.
    #[track_caller]
    fn after(self, other: impl Any) -> ConfiguredSystem {
        self.into_configured().constrained(false, other)
    }

    /// Runs the system and its conditions on the thread that calls
    /// [`Schedule::run`](crate::Schedule::run), as a window or a graphics context may need. Other
    /// systems still run beside it.
    #[track_caller]
    fn on_caller(self) -> ConfiguredSystem {
        ConfiguredSystem {
            on_caller: true,
            ..self.into_configured()
        }
    }
}

impl<Params, S: System<Params>> ConfigureSystem<Params> for S {}

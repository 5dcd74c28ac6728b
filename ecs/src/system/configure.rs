//! A system with a name, conditions, or a thread that it must run on.

use std::fmt;

use super::Erased;
use super::function::System;
use crate::Condition;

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
    pub(crate) body: Erased<()>,
    pub(crate) conditions: Vec<Erased<bool>>,
    pub(crate) on_caller: bool,
}

impl ConfiguredSystem {
    pub(super) fn new(body: Erased<()>) -> Self {
        Self {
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
        system.body.name = name.into();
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

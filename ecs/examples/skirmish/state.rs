//! All that a game in progress consists of, and the two lists of it: for rollback and for saves.

use std::collections::BTreeMap;

use crate::routes::Routes;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Point {
    pub(crate) x: f32,
    pub(crate) y: f32,
}

impl Point {
    pub(crate) fn distance(self, to: Self) -> f32 {
        // Unlike `hypot`, `sqrt` has the same bits on every machine.
        ((to.x - self.x) * (to.x - self.x) + (to.y - self.y) * (to.y - self.y)).sqrt()
    }

    /// Moves at most `reach` toward `to`.
    pub(crate) fn approach(&mut self, to: Self, reach: f32) {
        let share = reach / self.distance(to).max(reach);
        self.x += (to.x - self.x) * share;
        self.y += (to.y - self.y) * share;
    }
}

/// Where an entity is: on its parent, or else on the map.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Offset(pub(crate) Point);

/// Where it is on the map, as worked out from the offsets.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Position(pub(crate) Point);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Tank {
    pub(crate) team: usize,
    pub(crate) number: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Health(pub(crate) u32);

#[derive(Bundle)]
pub(crate) struct Placed {
    pub(crate) offset: Offset,
    pub(crate) position: Position,
}

/// A child of its tank.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Turret {
    /// The steps until it can fire.
    pub(crate) reload: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shell {
    /// It may be dead by now.
    pub(crate) target: Entity,
    pub(crate) aim: Point,
}

/// An event.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub(crate) tank: Entity,
    pub(crate) amount: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Battle {
    /// The tanks drive, and hold their fire.
    Deploying,
    Fighting,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Clock {
    pub(crate) step: u32,
    /// The milliseconds that have passed and are not simulated yet.
    pub(crate) lag: u32,
}

/// Each team's tanks by their numbers. Observers keep it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Roster(pub(crate) [BTreeMap<u32, Entity>; 2]);

/// A square of the map.
pub(crate) type Square = (u8, u8);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Army {
    pub(crate) goal: Square,
    /// The next goal, and the step from which it holds.
    pub(crate) order: Option<(Square, u32)>,
    pub(crate) tanks_built: u32,
    pub(crate) tanks_wanted: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Armies(pub(crate) [Army; 2]);

pub(crate) fn rollback() -> Rollback {
    Rollback::new()
        .component::<Offset>()
        .component::<Position>()
        .component::<Tank>()
        .component::<Health>()
        .component::<Turret>()
        .component::<Shell>()
        .resource::<State<Battle>>()
        .resource::<Clock>()
        .resource::<Roster>()
        .resource::<Armies>()
        .event::<Damage>()
        .leave_out::<Routes>()
}

pub(crate) fn schema() -> Schema {
    Schema::new()
        .component::<Offset>("offset")
        .component::<Position>("position")
        .component::<Tank>("tank")
        .component::<Health>("health")
        .component::<Turret>("turret")
        .component::<Shell>("shell")
        .resource::<State<Battle>>("battle")
        .resource::<Clock>("clock")
        .resource::<Roster>("roster")
        .resource::<Armies>("armies")
        .event::<Damage>("damage")
        .relation::<ChildOf>("child_of")
        .leave_out::<Routes>()
}

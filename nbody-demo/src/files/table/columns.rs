//! What a column can hold, and the names that it goes by.

use std::{fmt, str::FromStr};

use crate::files::quote;

/// What a column holds. Axes are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Mass,
    Position(usize),
    Velocity(usize),
    Name,
    /// Tells the rows of one moment from those of another.
    Date,
    Skip,
}

/// Each role's names, in lower case and without punctuation. The first is the one shown. Where a
/// header has two of them, the earlier wins: beside `x`, `px` is a momentum.
#[rustfmt::skip]
const NAMES: [(Role, &str); 9] = [
    (Role::Mass, "mass m masses bodymass particlemass masse masa massa gm mu"),
    (Role::Position(0), "x posx xpos positionx xposition xcoord coordx rx x0 pos0 qx px"),
    (Role::Position(1), "y posy ypos positiony yposition ycoord coordy ry y0 pos1 qy py"),
    (Role::Position(2), "z posz zpos positionz zposition zcoord coordz rz z0 pos2 qz pz"),
    (Role::Velocity(0), "vx velx xvel velocityx xvelocity speedx xspeed xv vx0 v0x vel0 xdot dxdt ux u"),
    (Role::Velocity(1), "vy vely yvel velocityy yvelocity speedy yspeed yv vy0 v0y vel1 ydot dydt uy v"),
    (Role::Velocity(2), "vz velz zvel velocityz zvelocity speedz zspeed zv vz0 v0z vel2 zdot dzdt uz w"),
    (Role::Name, "name names bodyname objectname planetname targetname body object planet star label"),
    (Role::Date, "date time t datetime timestamp epoch jd jdtdb datetimejd mjd step timestep frame snapshot day year"),
];

impl Role {
    /// The role that `word` names, and its rank: the lower, the surer.
    pub(crate) fn named(word: &str) -> Option<(Self, usize)> {
        let word = bare(word);
        let rank = |names: &str| names.split(' ').position(|name| name == word);
        NAMES.iter().find_map(|it| Some((it.0, rank(it.1)?)))
    }

    /// The place of this role among `m x y z vx vy vz`.
    pub(crate) fn slot(self) -> Option<usize> {
        match self {
            Self::Mass => Some(0),
            Self::Position(axis) => Some(1 + axis),
            Self::Velocity(axis) => Some(4 + axis),
            Self::Name | Self::Date | Self::Skip => None,
        }
    }
}

/// The letters and digits of `text`, in lower case.
pub(super) fn bare(text: &str) -> String {
    let kept = text.chars().filter(|c| c.is_alphanumeric());
    kept.flat_map(char::to_lowercase).collect()
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = NAMES.iter().find(|(role, _)| role == self);
        let name = names.and_then(|(_, names)| names.split(' ').next());
        f.write_str(name.unwrap_or("_"))
    }
}

/// The columns of a table in order, written as `m,x,y,z,vx,vy,vz`. `_` skips one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Columns(pub(crate) Vec<Role>);

/// The first role that `roles` lack, of the mass, x, y and the `others`.
pub(super) fn missing(roles: &[Role], others: &[Role]) -> Option<Role> {
    let basics = [Role::Mass, Role::Position(0), Role::Position(1)];
    let mut needed = basics.iter().chain(others).copied();
    needed.find(|role| !roles.contains(role))
}

impl FromStr for Columns {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut roles = Vec::new();
        // An empty entry stays, to be refused: dropping it would shift the columns after it.
        let entries = list.split(',').map(str::trim);
        for word in entries.flat_map(|it| it.split_whitespace().chain(it.is_empty().then_some(it)))
        {
            let skip = (word == "_" || bare(word) == "id").then_some((Role::Skip, 0));
            let Some((role, _)) = Role::named(word).or(skip) else {
                let names = "m, x, y, z, vx, vy, vz, name, date, or _ to skip one";
                return Err(format!("{} is no column; use {names}", quote(word)));
            };
            if role != Role::Skip && roles.contains(&role) {
                return Err(format!("{role} is named twice; use _ to skip a column"));
            }
            roles.push(role);
        }
        match missing(&roles, &[]) {
            Some(name) => Err(format!("{name} is missing; m, x and y are needed")),
            None => Ok(Self(roles)),
        }
    }
}

//! Units in a header. Bodies stay in the file's units: the axes are brought to one unit, and the
//! user is told the G that goes with them.

use super::Role;
use crate::files::{error::quote, text::number};

/// The gravitational constant in SI units (CODATA 2018).
const G: f64 = 6.6743e-11;

// Each unit's spellings, in lower case and without punctuation, and its size in SI units. The
// masses of the Sun, the Earth and Jupiter follow from the IAU's nominal values of GM.
#[rustfmt::skip]
const MASSES: &[(&str, f64)] = &[
    ("kg kilogram", 1.0),
    ("g gram", 1e-3),
    ("msun msol msolar mo m☉ m⊙ modot sun solar solmass solarmass solarmasses", 1.327_124_4e20 / G),
    ("mearth me m⊕ earth earthmass earthmasses", 3.986_004e14 / G),
    ("mjup mj mjupiter jupitermass jupitermasses", 1.266_865_3e17 / G),
];
const LENGTHS: &[(&str, f64)] = &[
    ("m meter metre", 1.0),
    ("cm", 1e-2),
    ("km kilometer kilometre", 1e3),
    ("au", 1.495_978_707e11),
    ("ly lyr lightyear", 9.460_730_472_580_8e15),
    ("pc parsec", 3.085_677_581_491_367e16),
    ("kpc", 3.085_677_581_491_367e19),
    ("mpc", 3.085_677_581_491_367e22),
];
const TIMES: &[(&str, f64)] = &[
    ("s sec second", 1.0),
    ("h hr hour", 3600.0),
    ("d day", 86_400.0),
    ("yr y a year", 3.155_76e7),
    ("myr", 3.155_76e13),
    ("gyr", 3.155_76e16),
];

/// The size in SI units of `unit`, as in `km/s` or `10^24 kg`, if it is known and suits `role`.
pub(super) fn size(role: Role, unit: &str) -> Option<f64> {
    let (factor, unit) = split_factor(unit);
    let letters = unit
        .chars()
        .filter(|c| c.is_alphabetic() || "☉⊙⊕".contains(*c));
    let unit = letters.collect::<String>().to_lowercase();
    let size = match role {
        Role::Mass => look_up(MASSES, &unit),
        Role::Position(_) => look_up(LENGTHS, &unit),
        Role::Velocity(_) => unit.char_indices().find_map(|(cut, _)| {
            let (length, time) = unit.split_at(cut);
            let time = time.strip_prefix("per").unwrap_or(time);
            Some(look_up(LENGTHS, length)? / look_up(TIMES, time)?)
        }),
        Role::Name | Role::Date | Role::Skip => None,
    };
    Some(factor? * size?).filter(|size| size.is_normal() && *size > 0.0)
}

fn look_up(units: &[(&str, f64)], word: &str) -> Option<f64> {
    let singular = word.strip_suffix('s').filter(|it| it.len() > 2);
    let is_it = |name| name == word || Some(name) == singular;
    let unit = units.iter().find(|(names, _)| names.split(' ').any(is_it));
    unit.map(|&(_, size)| size)
}

/// The `10^6` or `1e6` before a unit, `None` if it cannot be read, and the rest.
fn split_factor(unit: &str) -> (Option<f64>, &str) {
    let unit = unit.trim_start_matches(['x', '×', ' ']);
    let end = unit.find(|c: char| !c.is_numeric() && !".^eE+-".contains(c));
    let (factor, rest) = unit.split_at(end.unwrap_or(unit.len()));
    match factor.strip_prefix("10^") {
        Some(exponent) => (number::parse(&format!("1e{exponent}")), rest),
        None if factor.starts_with(char::is_numeric) => (number::parse(factor), rest),
        None => (Some(1.0), unit),
    }
}

/// The factors for `m x y z vx vy vz` that bring each column to the unit of the first of its kind.
pub(super) fn reconcile(
    units: &[(Role, &str)],
    notes: &mut Vec<String>,
) -> Result<[f64; 7], String> {
    let first_of = |kind: Role| {
        let is_kind = |role: &Role| std::mem::discriminant(role) == std::mem::discriminant(&kind);
        let of_kind = units.iter().filter(|(role, _)| is_kind(role));
        of_kind.min_by_key(|(role, _)| role.slot()).copied()
    };
    let mut scales = [1.0; 7];
    for &(role, unit) in units {
        let (Some(slot), Some((first, common))) = (role.slot(), first_of(role)) else {
            continue;
        };
        let (shown, goal) = (quote(unit), quote(common));
        match (size(role, unit), size(role, common)) {
            (Some(from), Some(to)) if from != to => {
                scales[slot] = from / to;
                notes.push(format!("{role} was converted from {shown} to {goal}"));
            }
            (Some(_), Some(_)) => {}
            _ if unit.eq_ignore_ascii_case(common) => {}
            _ => {
                return Err(format!(
                    "{first} is in {goal} but {role} is in {shown}, and these cannot be \
                     converted; use one unit, or pass --columns to take the numbers as they stand"
                ));
            }
        }
    }
    let kinds = [Role::Mass, Role::Position(0), Role::Velocity(0)].map(first_of);
    notes.extend(describe(kinds));
    Ok(scales)
}

/// What the units of mass, length and speed mean for G and for time.
fn describe(kinds: [Option<(Role, &str)>; 3]) -> Option<String> {
    let named = kinds.iter().flatten().map(|(_, unit)| quote(unit));
    let named = named.reduce(|list, unit| format!("{list}, {unit}"))?;
    let sizes = kinds.map(|kind| kind.and_then(|(role, unit)| size(role, unit)));
    let advice = match sizes {
        [Some(mass), Some(length), Some(speed)] => {
            let (g, time) = (G * mass / (length * speed * speed), length / speed);
            format!(
                "in them, real gravity is --g {g:.6e}, and --dt counts in units of {time:.6e} s"
            )
        }
        _ => "--g and --dt must suit them".to_owned(),
    };
    Some(format!(
        "the header's units ({named}) are kept, and do not set G: {advice}"
    ))
}

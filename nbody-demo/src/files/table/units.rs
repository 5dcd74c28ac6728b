//! Units in a header. Bodies stay in the file's units, and the run gets the G that goes with them.

use super::{Columns, Header, Role};
use crate::files::{Result, quote, text::number};

/// What a file's units say about the gravitational constant.
#[derive(Debug, Default, PartialEq)]
pub(crate) enum Gravity {
    /// It names no unit that we know.
    #[default]
    Unstated,
    /// It names real units, so G is hardly 1, but for this reason they do not give it.
    Unsettled(&'static str),
    /// G, and how many seconds the unit of time is.
    Known(f64, f64),
}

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
    let is_letter = |c: &char| c.is_alphabetic() || "☉⊙⊕\u{fffd}".contains(*c);
    let word = String::from_iter(unit.to_lowercase().chars().filter(is_letter));
    let powers: String = unit.chars().filter(|c| c.is_numeric()).collect();
    let length_and_time = word.char_indices().find_map(|(cut, _)| {
        let time = word[cut..].trim_start_matches("per");
        look_up(LENGTHS, &word[..cut]).zip(look_up(TIMES, time))
    });
    let size = match (role, &*powers) {
        (Role::Mass, "") => look_up(MASSES, &word),
        // A GM, as in km^3/s^2.
        (Role::Mass, "32" | "³²") => length_and_time.map(|(l, t)| l * l * l / (t * t) / G),
        (Role::Position(_), "") => look_up(LENGTHS, &word),
        (Role::Velocity(_), "" | "1" | "¹") => length_and_time.map(|(l, t)| l / t),
        _ => None,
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

/// The gravity in the units that `header` has above the `roles`. All axes must have one unit.
pub(super) fn gravity(header: &Header, Columns(roles): &Columns) -> Result<Gravity> {
    // A column that the header lacks is a row number, and comes first.
    let skipped = roles.len().saturating_sub(header.headings.len());
    let cells = || roles[skipped..].iter().copied().zip(&header.headings);
    // The first unit of mass, of length and of speed, with its size if it is known.
    let mut firsts = [None; 3];
    for (role, heading) in cells().filter(|(_, it)| !it.unit.is_empty()) {
        let Some(slot) = role.slot() else { continue };
        let own = (&heading.unit, size(role, &heading.unit));
        let first = *firsts[slot.div_ceil(3)].get_or_insert(own);
        if own.1 != first.1 || (own.1.is_none() && !own.0.eq_ignore_ascii_case(first.0)) {
            let units = format!("{} beside {}", quote(own.0), quote(first.0));
            let problem = format!("has {role} in {units}; convert the axes to one unit");
            return Err(header.line.error(problem));
        }
    }
    let [mass, length, speed] = firsts.map(|it| it?.1);
    // Bodies at rest leave the unit of time open, and metres imply it: it is the second.
    let is_per_second = !roles.contains(&Role::Velocity(0)) || length == Some(1.0);
    let speed = speed.or(length.filter(|_| is_per_second && firsts[2].is_none()));
    let is_gm = cells().any(|(role, it)| role == Role::Mass && ["gm", "mu"].contains(&&*it.name()));
    Ok(match (mass, length, speed) {
        (None, None, None) => Gravity::Unstated,
        (Some(m), Some(l), Some(v)) => Gravity::Known(G * m / (l * v * v), l / v),
        (None, Some(l), Some(v)) if is_gm && firsts[0].is_none() => Gravity::Known(1.0, l / v),
        (None, ..) => Gravity::Unsettled("the unit of mass is missing or unknown"),
        (_, None, _) => Gravity::Unsettled("the unit of length is missing or unknown"),
        (.., None) => Gravity::Unsettled("the unit of speed is missing or unknown"),
    })
}

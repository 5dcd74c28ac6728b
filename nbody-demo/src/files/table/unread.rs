//! Headings of quantities that the reader cannot use, and must not pass over.

use super::{Role, bare, units};

/// How words for a velocity or a momentum start.
const MOTION: &str = "vel vx vy vz vrad vlos vphi speed momentum momx mvx pmra geschw vitesse";

/// Whether a heading plainly names a motion: `velocity`, `v1`, `px`, `initial vx`, `drift (km/s)`.
pub(super) fn is_motion(heading: &str, unit: &str) -> bool {
    let is_word = |word: String| match word.as_bytes() {
        [b'v', b'0'..=b'3' | b'r' | b't'] | [b'p' | b'd', b'x'..=b'z'] => true,
        [_, .., b'd', b'o', b't'] => true,
        _ => MOTION.split(' ').any(|start| word.starts_with(start)),
    };
    let words = heading.split(|c: char| !c.is_alphanumeric());
    // Without a sign of division, `Myr` would pass for metres a year.
    let is_speed = unit.contains(['/', '-']) && units::size(Role::Velocity(0), unit).is_some();
    is_speed || words.chain([heading]).map(bare).any(is_word)
}

/// Whether `headings` give an orbit's size and its eccentricity, and are not just `a b c d e`.
pub(super) fn are_elements<'a>(headings: impl Iterator<Item = &'a str>) -> bool {
    let names = headings.flat_map(|it| it.split(['(', '[']).next());
    let names: Vec<String> = names.map(bare).collect();
    let has = |words: &str| words.split(' ').any(|it| names.contains(&it.to_owned()));
    has("a aau sma semimajoraxis q qr period") && has("e ec ecc eccentricity") && !has("b")
}

//! A line that names the columns.

use super::{Columns, Layout, Role, bare, units};
use crate::files::{
    error::quote,
    text::{Line, Separator, Splitter, filled_width, is_number},
};

/// Parts of words for a velocity or a momentum, and for vectors that are known to be neither.
const MOTION: &str = "veloc vx vz ẋ vrad vlos vphi speed momentum pmra geschw vitesse";
const NO_MOTION: &str = "acc force err sigma size scale spin pos";

/// One cell of a header, such as `x (AU)`.
#[derive(Debug)]
struct Heading {
    text: String,
    /// The role that it names, and how surely: see [`Role::named`].
    claim: Option<(Role, usize)>,
    unit: String,
}

impl Heading {
    fn new(text: &str) -> Self {
        let (name, bracketed) = text.split_once(['(', '[']).unwrap_or((text, ""));
        // The longest start that is a name, where the rest is nothing or a unit: `vx_km_s`.
        let cuts = name.match_indices(|c: char| !c.is_alphanumeric());
        let mut cuts: Vec<usize> = cuts.map(|(cut, _)| cut).take(4).collect();
        cuts.push(name.len());
        let claim = cuts.into_iter().rev().find_map(|cut| {
            let claim = Role::named(&name[..cut])?;
            let rest = name[cut..].trim_matches(|c: char| c.is_whitespace() || "_/,".contains(c));
            let rest = rest.strip_prefix("in ").unwrap_or(rest);
            let is_unit = bare(rest).is_empty() || units::size(claim.0, rest).is_some();
            is_unit.then_some((claim, rest))
        });
        // The brackets may also hold the axis: `position (x)`, `pos[0]`.
        let whole = Role::named(text);
        let unit = claim.map(|it| it.1).filter(|it| !bare(it).is_empty());
        let unit = whole.map_or(unit.unwrap_or(bracketed), |_| "");
        Self {
            text: text.to_owned(),
            claim: whole.or(claim.map(|(claim, _)| claim)),
            unit: unbracket(unit).to_owned(),
        }
    }

    fn role(&self) -> Role {
        self.claim.map_or(Role::Skip, |(role, _)| role)
    }

    /// Whether it may name a motion: `v1`, `orbitalSpeed`, `drift (km/s)`, or the x of a vector of
    /// unknown meaning, whose y is among the `others`.
    fn is_motion(&self, others: &[&Self]) -> bool {
        let name = bare(&self.text);
        let is_word = |word: String| match word.as_bytes() {
            [b'v', b'0'..=b'3' | b'r' | b't'] | [b'p' | b'd', b'x'..=b'z'] => true,
            [b'v', b'e', b'l', ..] | [_, .., b'd', b'o', b't'] => true,
            _ => MOTION.split(' ').any(|part| word.contains(part)),
        };
        let has_y = |(at, _)| {
            let y = format!("{}y{}", &name[..at], &name[at + 1..]);
            others.iter().any(|it| bare(&it.text) == y)
        };
        let is_still = name.len() == 2 && name.starts_with(['a', 'f'])
            || NO_MOTION.split(' ').any(|part| name.contains(part));
        // Without a sign of division, `Myr` would pass for metres a year.
        (self.unit.contains(['/', '-']) && units::size(Role::Velocity(0), &self.unit).is_some())
            || (!is_still && name.match_indices('x').any(has_y))
            || (self.text.split(|c: char| !c.is_alphanumeric()).map(bare)).any(is_word)
            || is_word(name.clone())
    }
}

fn unbracket(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "()[]-,".contains(c))
}

/// A line read as the names of columns.
#[derive(Debug)]
pub(super) struct Header {
    pub(super) line: usize,
    pub(super) separator: Separator,
    headings: Vec<Heading>,
}

impl Header {
    pub(super) fn new(line: &Line, separator: Separator, splitter: &mut Splitter) -> Self {
        let fields = splitter.split(&line.text, separator);
        let mut cells: Vec<String> = Vec::new();
        let mut in_brackets = false;
        for field in &fields[..filled_width(&fields)] {
            // Spaces also stand before a unit and inside it: `mass (10^24 kg)`.
            let is_unit = in_brackets || field.starts_with(['(', '[']);
            match cells.last_mut() {
                Some(cell) if is_unit && separator == Separator::Spaces => {
                    cell.extend([" ", field])
                }
                _ => cells.push((*field).to_owned()),
            }
            in_brackets = (is_unit || field.contains(['(', '['])) && !field.contains([')', ']']);
        }
        Self {
            line: line.number,
            separator,
            headings: cells.iter().map(|cell| Heading::new(cell)).collect(),
        }
    }

    pub(super) fn width(&self) -> usize {
        self.headings.len()
    }

    /// How many columns have a known name.
    pub(super) fn known(&self) -> usize {
        self.headings.iter().filter(|it| it.claim.is_some()).count()
    }

    pub(super) fn names(&self, role: Role) -> bool {
        self.headings.iter().any(|it| it.role() == role)
    }

    /// Whether it has an orbit's size and eccentricity in place of x, and is not just `a b c d e`.
    pub(super) fn has_elements(&self) -> bool {
        let name = |it: &Heading| it.text.split(['(', '[']).next().map(bare);
        let names: Vec<String> = self.headings.iter().filter_map(name).collect();
        let has = |words: &str| words.split(' ').any(|it| names.contains(&it.to_owned()));
        let has_shape = has("a aau sma semimajoraxis q qr period") && has("e ec ecc eccentricity");
        has_shape && !has("b") && !self.names(Role::Position(0))
    }

    /// Whether it says where the bodies are: by x and y, or by orbital elements.
    pub(super) fn has_places(&self) -> bool {
        (self.names(Role::Position(0)) && self.names(Role::Position(1))) || self.has_elements()
    }

    /// Whether this is more likely a sentence that mentions x and y.
    pub(super) fn is_prose(&self) -> bool {
        !self.names(Role::Velocity(0)) && 3 * self.known() < 2 * self.width()
    }

    /// Takes the units from `fields`, if they are a row of units and no bad row of bodies.
    pub(super) fn take_units(&mut self, fields: &[&str]) -> bool {
        let is_unit = |(heading, field): (&Heading, &&str)| {
            heading.role().slot().is_none()
                || field.starts_with(['(', '['])
                || unbracket(field).is_empty()
                || units::size(heading.role(), field).is_some()
        };
        let cells = || self.headings.iter().zip(fields);
        let is_units = filled_width(fields) <= self.width()
            && !fields.iter().any(|field| is_number(field))
            && cells().any(|(it, field)| it.role().slot().is_some() && !field.is_empty())
            && cells().all(is_unit);
        for (heading, field) in self.headings.iter_mut().zip(fields) {
            if is_units && heading.unit.is_empty() {
                heading.unit = unbracket(field).to_owned();
            }
        }
        is_units
    }

    /// The layout of the rows below, of which `first_row` is one.
    pub(super) fn layout(
        &self,
        first_row: &[&str],
        notes: &mut Vec<String>,
    ) -> Result<Layout, String> {
        let mut columns = self.columns()?;
        let cells = || self.headings.iter().enumerate();

        // An `id` column, or one without a heading, holds names if it holds text.
        let holds_names = |&(index, heading): &(usize, &Heading)| {
            let value = first_row.get(index).filter(|it| !it.is_empty());
            ["", "id"].contains(&&*bare(&heading.text)) && value.is_some_and(|it| !is_number(it))
        };
        if let (false, Some((index, _))) = (columns.has(Role::Name), cells().find(holds_names)) {
            columns.0[index] = Role::Name;
        }

        let ignored = cells().filter(|(i, it)| columns.0[*i] == Role::Skip && !it.text.is_empty());
        let ignored: Vec<&Heading> = ignored.map(|(_, it)| it).collect();
        if !ignored.is_empty() {
            let shown: Vec<_> = ignored.iter().map(|it| quote(&it.text)).take(20).collect();
            notes.push(format!("columns that are not used: {}", shown.join(", ")));
        }
        if !columns.has(Role::Velocity(0)) {
            if let Some(motion) = ignored.iter().find(|it| it.is_motion(&ignored)) {
                return Err(format!(
                    "the column {} may hold motion, but there is no vx and vy; give the \
                     velocities along the axes these names (a momentum must be divided by the \
                     mass), or name the columns with --columns, where _ skips one",
                    quote(&motion.text)
                ));
            }
            notes.push("the header has no vx and vy, so the bodies start at rest".to_owned());
        }
        if !columns.has(Role::Position(2)) {
            notes.push("the header has no z, so the bodies start in the plane z = 0".to_owned());
        }

        let units = cells().map(|(index, it)| (columns.0[index], it.unit.as_str()));
        let units: Vec<_> = units.filter(|(_, unit)| !unit.is_empty()).collect();
        let is_other =
            |it: &(Role, _)| it.0.slot().is_some() && units::size(it.0, it.1) != Some(1.0);
        let origin = format!("the header on line {}", self.line);
        Ok(Layout {
            scales: units::reconcile(&units, notes)?,
            has_other_units: units.iter().any(is_other),
            ..Layout::new(self.separator, columns, origin)
        })
    }

    /// Gives each role to the heading with the best claim to it.
    fn columns(&self) -> Result<Columns, String> {
        if self.has_elements() {
            let fix = "give each body's position and velocity instead, as x, y, z, vx, vy, vz";
            return Err(format!("orbital elements are not read; {fix}"));
        }
        let mut columns = Columns(vec![Role::Skip; self.width()]);
        let claims = self.headings.iter().zip(0..);
        let mut claims: Vec<_> = claims.filter_map(|(it, i)| Some((it.claim?, i))).collect();
        claims.sort_by_key(|&((_, rank), _)| rank);
        for ((role, rank), index) in claims {
            let Some(first) = columns.0.iter().position(|&it| it == role) else {
                columns.0[index] = role;
                continue;
            };
            if role.slot().is_some() && self.headings[first].claim == Some((role, rank)) {
                let (name, a, b) = (quote(&self.headings[index].text), first + 1, index + 1);
                return Err(format!(
                    "columns {a} and {b} would both be {role}, the second as {name}; \
                     rename one, or name the columns with --columns"
                ));
            }
        }

        // Some velocities without the others point to a misspelt heading.
        let [vx, vy, vz] = [0, 1, 2].map(Role::Velocity);
        let all = [vx, vy, vz, Role::Position(2)];
        let needed = match all.map(|role| columns.has(role)) {
            [false, false, false, _] => 0,
            [_, _, false, false] => 2,
            _ => 4,
        };
        let Some(missing) = columns.missing(&all[..needed]) else {
            return Ok(columns);
        };
        let found: Vec<&str> = self.headings.iter().map(|it| it.text.as_str()).collect();
        Err(format!(
            "the header {} has no column {missing}; add or rename it, \
             or name the columns with --columns, such as m,x,y,z,vx,vy,vz",
            quote(&found.join(","))
        ))
    }
}

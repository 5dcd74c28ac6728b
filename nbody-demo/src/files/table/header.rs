//! A line that names the columns.

use super::columns::{bare, missing};
use super::{Columns, Role, units};
use crate::files::text::{Fields, Line, SPACES, Separator, Source, is_number};
use crate::files::{Result, quote};

/// One cell of a header, such as `x (AU)`.
pub(super) struct Heading {
    text: String,
    /// The role that it names, and how surely: see [`Role::named`].
    claim: Option<(Role, usize)>,
    pub(super) unit: String,
}

impl Heading {
    fn new(text: &str) -> Self {
        // Columns may be numbered: `1:x`.
        let numbered = text.split_once(':').filter(|it| is_number(it.0));
        let text = numbered.map_or(text, |it| it.1);
        let (name, bracketed) = text.split_once(['(', '[']).unwrap_or((text, ""));
        // The longest start that is a name, where the rest is nothing or a unit: `vx_km_s`.
        let cuts = name.match_indices(|c: char| !c.is_alphanumeric());
        let cuts: Vec<usize> = cuts.map(|it| it.0).take(4).chain([name.len()]).collect();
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

    /// The letters and digits before any brackets.
    pub(super) fn name(&self) -> String {
        bare(self.text.split(['(', '[']).next().unwrap_or_default())
    }

    fn role(&self) -> Role {
        self.claim.map_or(Role::Skip, |(role, _)| role)
    }
}

fn unbracket(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "()[]-,".contains(c))
}

/// A line read as the names of columns.
pub(super) struct Header {
    pub(super) line: Line,
    pub(super) separator: Separator,
    pub(super) headings: Vec<Heading>,
}

impl Header {
    pub(super) fn new(line: &Line, separator: Separator) -> Self {
        let (fields, mut cells) = (Fields::of(&line.text, separator), Vec::<String>::new());
        let mut in_brackets = false;
        for field in &fields.cells[..fields.width()] {
            // Spaces also stand before a unit and inside it: `mass (10^24 kg)`.
            let is_unit = in_brackets || field.starts_with(['(', '[']);
            match cells.last_mut() {
                Some(cell) if is_unit && separator == SPACES => cell.extend([" ", field]),
                _ => cells.push(field.to_string()),
            }
            in_brackets = (is_unit || field.contains(['(', '['])) && !field.contains([')', ']']);
        }
        Self {
            line: line.clone(),
            separator,
            headings: cells.iter().map(|cell| Heading::new(cell)).collect(),
        }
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
        let names: Vec<String> = self.headings.iter().map(Heading::name).collect();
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
        !self.names(Role::Velocity(0)) && 3 * self.known() < 2 * self.headings.len()
    }

    /// Takes the units from the next line, if it is a row of units and no bad row of bodies.
    pub(super) fn with_units_from(mut self, source: &mut Source<'_>) -> Self {
        let text = source.peek(1).pop().map(|it| it.text).unwrap_or_default();
        let fields = Fields::of(&text, self.separator);
        let cells = || self.headings.iter().map(Heading::role).zip(&fields.cells);
        let filled = || cells().filter(|(role, it)| role.slot().is_some() && !it.is_empty());
        let is_unit = |it: &str| it.starts_with(['(', '[']) || unbracket(it).is_empty();
        let are_units = filled().all(|(role, it)| is_unit(it) || units::size(role, it).is_some());
        let has_shape = fields.width() <= self.headings.len() && fields.numbers() == 0;
        if has_shape && are_units && filled().count() > 0 && source.next().is_ok() {
            let cells = self.headings.iter_mut().zip(&fields.cells);
            for (heading, unit) in cells.filter(|(it, _)| it.unit.is_empty()) {
                heading.unit = unbracket(unit).to_owned();
            }
        }
        self
    }

    /// The columns of the rows, which come next in `source`.
    pub(super) fn columns(&self, source: &mut Source<'_>) -> Result<Columns> {
        let mut roles = self.roles().map_err(|problem| self.line.error(problem))?;
        let row = source.peek(1).pop().map(|it| it.text).unwrap_or_default();
        let (row, mut unused) = (Fields::of(&row, self.separator).cells, Vec::new());
        for (index, heading) in self.headings.iter().enumerate() {
            // An `id` column, or one without a heading, holds names if it holds text.
            let is_id = ["", "id"].contains(&&*bare(&heading.text));
            let is_text = (row.get(index)).is_some_and(|it| !it.is_empty() && !is_number(it));
            if is_id && is_text && !roles.contains(&Role::Name) {
                roles[index] = Role::Name;
            } else if !is_id && roles[index] == Role::Skip {
                unused.push(quote(&heading.text));
            }
        }
        let (notes, shown) = (&mut source.notes, unused[..unused.len().min(20)].join(", "));
        if !unused.is_empty() {
            notes.push(format!("columns that are not used: {shown}"));
        }
        if !roles.contains(&Role::Velocity(0)) {
            // Velocities and momenta go by too many names to be told from other columns.
            if !unused.is_empty() {
                let list = Vec::from_iter(roles.iter().map(Role::to_string)).join(",");
                return Err(self.line.error(format!(
                    "has no vx and vy, but {shown} could hold motion; rename the velocities, or \
                     to start at rest, pass --columns {list}"
                )));
            }
            notes.push("the header has no vx and vy, so the bodies start at rest".to_owned());
        }
        if !roles.contains(&Role::Position(2)) {
            notes.push("the header has no z, so the bodies start in the plane z = 0".to_owned());
        }
        Ok(Columns(roles))
    }

    /// Gives each role to the heading with the best claim to it.
    fn roles(&self) -> Result<Vec<Role>, String> {
        if self.has_elements() {
            return Err("has orbital elements; give positions and velocities instead".into());
        }
        let mut roles = vec![Role::Skip; self.headings.len()];
        let claims = self.headings.iter().zip(0..);
        let mut claims: Vec<_> = claims.filter_map(|(it, i)| Some((it.claim?, i))).collect();
        claims.sort_by_key(|&((_, rank), _)| rank);
        for (claim @ (role, _), index) in claims {
            let Some(first) = roles.iter().position(|&it| it == role) else {
                roles[index] = role;
                continue;
            };
            if role.slot().is_some() && self.headings[first].claim == Some(claim) {
                let both = format!("{role} in columns {} and {}", first + 1, index + 1);
                return Err(format!("has {both}; rename one, or pass --columns"));
            }
        }
        // Some velocities without the others point to a misspelt heading.
        let [vx, vy, vz] = [0, 1, 2].map(Role::Velocity);
        let all = [vx, vy, vz, Role::Position(2)];
        let needed = match all.map(|role| roles.contains(&role)) {
            [false, false, false, _] => 0,
            [_, _, false, false] => 2,
            _ => 4,
        };
        match (missing(&roles, &all[..needed]), roles.contains(&Role::Skip)) {
            (None, _) => Ok(roles),
            (Some(it), true) => Err(format!("has no column {it}; name it so, or pass --columns")),
            (Some(it), false) => Err(format!("has no column {it}; add one")),
        }
    }
}

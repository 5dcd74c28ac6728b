//! A line that names the columns.

use super::{Columns, Layout, Role, units};
use crate::files::{
    error::{ReadError, quote},
    text::{Line, Separator, Splitter, filled_width, is_number},
};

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
            let claim = Role::named(&bare(&name[..cut]))?;
            let rest = name[cut..].trim_matches(|c: char| c.is_whitespace() || "_/,".contains(c));
            let rest = rest.strip_prefix("in ").unwrap_or(rest);
            let is_unit = bare(rest).is_empty() || units::size(claim.0, rest).is_some();
            is_unit.then_some((claim, rest))
        });
        // The brackets may also hold the axis: `position (x)`, `pos[0]`.
        let whole = Role::named(&bare(text));
        let unit = claim
            .map(|(_, rest)| rest)
            .filter(|rest| !bare(rest).is_empty());
        Self {
            text: text.to_owned(),
            claim: whole.or(claim.map(|(claim, _)| claim)),
            unit: match whole {
                Some(_) => String::new(),
                None => unbracket(unit.unwrap_or(bracketed)).to_owned(),
            },
        }
    }

    fn role(&self) -> Role {
        self.claim.map_or(Role::Skip, |(role, _)| role)
    }
}

/// The letters and digits of `text`, in lower case.
fn bare(text: &str) -> String {
    let kept = text.chars().filter(|c| c.is_alphanumeric());
    kept.flat_map(char::to_lowercase).collect()
}

fn unbracket(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "()[]-,".contains(c))
}

/// A line read as the names of columns.
#[derive(Debug)]
pub(super) struct Header {
    pub(super) line: usize,
    pub(super) separator: Separator,
    /// Whether the names were picked out from among other words.
    pub(super) is_from_sentence: bool,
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
            is_from_sentence: false,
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
        let is_units = filled_width(fields) <= self.width()
            && !fields.iter().any(|field| is_number(field))
            && fields.iter().filter(|it| !it.is_empty()).count() > 1
            && self.headings.iter().zip(fields).all(is_unit);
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
    ) -> Result<Layout, ReadError> {
        let at_header = |problem| ReadError::at(self.line, problem);
        let mut columns = self.columns().map_err(at_header)?;
        let cells = || self.headings.iter().enumerate();

        // An `id` column, or one without a heading, holds names if it holds text.
        let holds_names = |&(index, heading): &(usize, &Heading)| {
            let value = first_row.get(index).filter(|it| !it.is_empty());
            ["", "id"].contains(&&*bare(&heading.text)) && value.is_some_and(|it| !is_number(it))
        };
        if let (None, Some((index, _))) = (columns.find(Role::Name), cells().find(holds_names)) {
            columns.0[index] = Role::Name;
        }

        let ignored = cells().filter(|(i, it)| columns.0[*i] == Role::Skip && !it.text.is_empty());
        let ignored: Vec<String> = ignored.map(|(_, it)| quote(&it.text)).take(20).collect();
        if !ignored.is_empty() {
            notes.push(format!("columns that are not used: {}", ignored.join(", ")));
        }
        if columns.find(Role::Velocity(0)).is_none() {
            notes.push("the header has no vx and vy, so the bodies start at rest".to_owned());
        }
        if columns.find(Role::Position(2)).is_none() {
            notes.push("the header has no z, so the bodies start in the plane z = 0".to_owned());
        }

        let units = cells().map(|(index, it)| (columns.0[index], it.unit.as_str()));
        let units: Vec<_> = units.filter(|(_, unit)| !unit.is_empty()).collect();
        let origin = format!("the header on line {}", self.line);
        Ok(Layout {
            scales: units::reconcile(&units, notes).map_err(at_header)?,
            ..Layout::new(self.separator, columns, origin)
        })
    }

    /// Gives each role to the heading with the best claim to it.
    fn columns(&self) -> Result<Columns, String> {
        let mut columns = Columns(vec![Role::Skip; self.width()]);
        let mut claims: Vec<_> = (self.headings.iter().enumerate())
            .filter_map(|(index, heading)| Some((heading.claim?, index)))
            .collect();
        claims.sort_by_key(|&((_, rank), _)| rank);
        let mut winners: Vec<(Role, usize)> = Vec::new();
        for ((role, rank), index) in claims {
            match winners.iter().find(|(taken, _)| *taken == role) {
                None => {
                    winners.push((role, index));
                    columns.0[index] = role;
                }
                Some(&(_, first))
                    if role.slot().is_some()
                        && self.headings[first].claim == Some((role, rank)) =>
                {
                    return Err(format!(
                        "columns {} and {} are both called {}; \
                         rename one, or name the columns with --columns",
                        first + 1,
                        index + 1,
                        quote(&self.headings[index].text)
                    ));
                }
                Some(_) => {}
            }
        }

        // Some velocities without the others point to a misspelt heading.
        let has = |role| columns.find(role).is_some();
        let axes = if has(Role::Position(2)) { 3 } else { 2 };
        let moves = (0..3).any(|axis| has(Role::Velocity(axis)));
        let lost_speed = (0..axes).find(|&axis| moves && !has(Role::Velocity(axis)));
        let lost_z = (axes == 2 && has(Role::Velocity(2))).then_some("z");
        let missing = (columns.missing().or(lost_z)).or(lost_speed.map(|i| ["vx", "vy", "vz"][i]));
        let Some(missing) = missing else {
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

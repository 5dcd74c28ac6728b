//! The third stage: rows become bodies, and every value is checked.

mod dates;

use nbody_demo::Body;

use self::dates::Dates;
use super::{
    BodyFile,
    error::{ReadError, quote},
    names::{self, MAX_NAME},
    table::{Layout, Role},
    text::{DecimalMarks, Line, Separator, Splitter, filled_width, fits, number},
};

/// The rows read so far.
#[derive(Default)]
pub(super) struct Rows {
    file: BodyFile,
    /// One for each row, if there is a column of names.
    names: Vec<String>,
    dates: Dates,
    marks: DecimalMarks,
    /// The latest row, if it is labelled as a sum of the others.
    totals: Option<ReadError>,
}

impl Rows {
    pub(super) fn len(&self) -> usize {
        self.file.bodies.len()
    }

    pub(super) fn push(
        &mut self,
        line: &Line,
        layout: &Layout,
        splitter: &mut Splitter,
    ) -> Result<(), ReadError> {
        let (separator, width) = (layout.separator, layout.columns.0.len());
        let mut fields = splitter.split(&line.text, separator);
        if separator == Separator::Tab && !fits(&fields, width) {
            // Rows typed by hand mix tabs and spaces.
            fields = splitter.split(&line.text, Separator::Spaces);
        }
        self.push_fields(line, layout, &fields)
            .map_err(|problem| (self.totals.take()).unwrap_or(ReadError::at(line.number, problem)))
    }

    fn push_fields(&mut self, line: &Line, layout: &Layout, fields: &[&str]) -> Result<(), String> {
        self.totals = None;
        if !fits(fields, layout.columns.0.len()) {
            return Err(misfit(line, layout, fields));
        }
        let mut values = [0.0; 7];
        for (&role, &field) in layout.columns.0.iter().zip(fields) {
            if let Some(slot) = role.slot() {
                values[slot] = value(role, field, layout.scales[slot])?;
                self.marks.see(line.number, field);
                continue;
            }
            if field.contains('\n') && splits_into_numbers(field) {
                let fix = "take in a row; remove the stray one";
                return Err(format!("the quotes around {} {fix}", quote(field)));
            }
            if TOTALS.split(',').any(|it| field.eq_ignore_ascii_case(it)) {
                let fix = "delete it, or give the body another name";
                let problem = format!("{} looks like a row of totals; {fix}", quote(field));
                self.totals = Some(ReadError::at(line.number, problem));
            }
            match role {
                Role::Name if field.len() > MAX_NAME => {
                    let problem = format!("is over {MAX_NAME} bytes; shorten it");
                    return Err(format!("the name {} {problem}", quote(field)));
                }
                Role::Name => self.names.push(names::from_cell(field).to_owned()),
                Role::Date => self.dates.see(field),
                _ => {}
            }
        }
        let [mass, x, y, z, vx, vy, vz] = values;
        self.file.lines.push(line.number);
        self.file.bodies.push(Body {
            mass,
            position: [x, y, z],
            velocity: [vx, vy, vz],
        });
        Ok(())
    }

    /// The bodies. A state file is spared the doubts: its checksum tells whether it was misread.
    pub(super) fn finish(mut self, layout: &Layout, is_state: bool) -> Result<BodyFile, ReadError> {
        if self.file.bodies.is_empty() && !is_state {
            let problem = format!("no bodies: no row follows {}", layout.origin);
            return Err(ReadError::new(problem));
        }
        self.dates.keep_first(&mut self.file, &mut self.names)?;
        if !is_state {
            self.marks.check(layout.separator)?;
            self.totals.map_or(Ok(()), Err)?;
            if let Some(index) = names::first_repeat(&self.names) {
                self.file.notes.push(format!(
                    "line {} repeats the name {}, and was read as another body; if the rows \
                     are for several dates, head that column `date`, or call it so in --columns",
                    self.file.lines[index],
                    quote(&self.names[index])
                ));
            }
        }
        let has_names = self.names.iter().any(|name| !name.is_empty());
        self.file.names = has_names.then_some(self.names);
        self.file.has_other_units = layout.has_other_units;
        Ok(self.file)
    }
}

/// Why `fields` are no row of this table.
fn misfit(line: &Line, layout: &Layout, fields: &[&str]) -> String {
    let (found, width) = (filled_width(fields), layout.columns.0.len());
    let fix = match layout.separator {
        _ if !splits_into_numbers(&line.text) => "if it is a note, start it with #",
        _ if found < width => "give it a value for each",
        Separator::Comma => "remove the extra ones, or put quotes around a value with a comma",
        Separator::Spaces => "remove the extra ones, or put quotes around a name with a space",
        _ => "remove the extra ones",
    };
    let values = if found == 1 { "value" } else { "values" };
    let (text, origin) = (quote(&line.text), &layout.origin);
    format!("{text} has {found} {values}, but {origin} has {width} columns; {fix}")
}

/// What spreadsheets call a row that sums up the others.
const TOTALS: &str = "total,totals,grand total,sum,summe,gesamt,average,mean";

/// The number in `field`, times `scale`.
fn value(role: Role, field: &str, scale: f64) -> Result<f64, String> {
    let problem = match number::parse(field).map(|value| value * scale) {
        None if field.is_empty() => "is empty; fill it in, with 0 if that is meant",
        None => "is not a number; write one such as -1500.5 or 2e30, with no unit or grouping",
        Some(value) if value.is_nan() => "is a missing value; fill it in, or delete the row",
        Some(value) if !value.is_finite() => "is not finite; write a number below 1.7e308",
        Some(value) if role == Role::Mass && value < 0.0 => {
            "is negative; correct it, or use --columns if the mass is in another column"
        }
        Some(value) => return Ok(value),
    };
    let article = if role == Role::Mass { "the " } else { "" };
    Err(format!("{article}{role} {} {problem}", quote(field)))
}

/// Whether `text` holds enough numbers to be a row.
fn splits_into_numbers(text: &str) -> bool {
    let pieces = text.split(|c: char| c.is_whitespace() || ",;|\"".contains(c));
    pieces.filter(|piece| number::is_number(piece)).count() >= 3
}

//! The third stage: rows become bodies, and every value is checked.

mod dates;

use std::collections::HashSet;

use nbody_demo::Body;

use super::table::{Layout, Role};
use super::text::{Line, Source, number};
use super::{BodyFile, Result, names, quote};

/// What spreadsheets call a row that sums up the others.
const TOTALS: &str = "total,totals,grand total,sum,summe,gesamt,average,mean";

/// Reads up to `limit` rows. A state file is spared the doubts: its checksum tells whether it was
/// misread.
pub(super) fn read(source: &mut Source<'_>, layout: Layout, limit: usize) -> Result<BodyFile> {
    let (mut rows, counted) = (Rows::default(), layout.count.map(|it| it.bodies));
    while Some(rows.file.bodies.len()) != counted
        && let Some(line) = source.next()?
    {
        if rows.file.bodies.len() == limit {
            let problem = format!("more than {limit} bodies, which is the limit");
            return Err(format!("line {}: {problem}", line.number));
        }
        (rows.push(&line, &layout)).map_err(|error| rows.totals.take().unwrap_or(error))?;
    }
    let mut file = rows.file;
    if let Some(count) = layout.count {
        count.check(file.bodies.len(), source)?;
    }
    if file.names.iter().all(String::is_empty) {
        file.names.clear();
    }
    (source.notes).extend(dates::keep_first(&rows.dates, &mut file)?);
    if source.state.format.is_none() {
        (file.bodies.first()).ok_or("no bodies: the count is 0, or no row follows the header")?;
        rows.marks.check(layout.separator)?;
        rows.totals.map_or(Ok(()), Err)?;
        let (mut seen, mut named) = (HashSet::new(), file.names.iter().zip(&file.lines));
        if let Some((_, line)) = named.find(|(it, _)| !it.is_empty() && !seen.insert(*it)) {
            source.notes.push(format!(
                "line {line} repeats the name of an earlier row, and was read as another body; if \
                 the rows are for several dates, head that column `date`"
            ));
        }
    }
    file.gravity = layout.gravity;
    Ok(file)
}

/// The rows read so far.
#[derive(Default)]
struct Rows {
    file: BodyFile,
    dates: dates::Dates,
    marks: number::DecimalMarks,
    /// The latest row, if it is labelled as a sum of the others.
    totals: Option<String>,
}

impl Rows {
    fn push(&mut self, line: &Line, layout: &Layout) -> Result<()> {
        self.totals = None;
        let roles = &layout.columns.0;
        let fields = line.fields(layout.separator, roles.len());
        if !fields.fit(roles.len()) {
            let (found, width) = (fields.width(), roles.len());
            return Err(line.error(format!(
                "has {found} values for {width} columns; give it one for each, with quotes around \
                 a value that holds a separator, or if it is no body, start it with #"
            )));
        }
        let (row, mut values) = (self.file.bodies.len(), [0.0; 7]);
        for (&role, field) in roles.iter().zip(&fields.cells) {
            let error = |it: &str| format!("line {}: {role} {} {it}", line.number, quote(field));
            if let Some(slot) = role.slot() {
                values[slot] = value(role, field).map_err(error)?;
                self.marks.see(line.number, field);
            } else if field.contains('\n') && holds_a_row(field) {
                return Err(line.error("has quotes that take in a row; remove the stray one"));
            } else if TOTALS.split(',').any(|it| field.eq_ignore_ascii_case(it)) {
                self.totals = Some(line.error("looks like a row of totals; delete or rename it"));
            }
            match role {
                Role::Name if field.len() > names::MAX_NAME => {
                    return Err(error(&format!("is over {} bytes", names::MAX_NAME)));
                }
                Role::Name => self.file.names.push(names::from_cell(field).to_owned()),
                Role::Date => self.dates.entry(field.to_string()).or_default().push(row),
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
}

/// The number in `field`.
fn value(role: Role, field: &str) -> Result<f64, &'static str> {
    Err(match number::parse(field) {
        None if field.is_empty() => "is empty; fill it in, with 0 if that is meant",
        None => "is not a number; write one such as -1500.5 or 2e30, with no unit or grouping",
        Some(value) if value.is_nan() => "is a missing value; fill it in, or delete the row",
        Some(value) if !value.is_finite() => "is not finite; write a number below 1.7e308",
        Some(..0.0) if role == Role::Mass => "is negative; correct it, if this column is the mass",
        Some(value) => return Ok(value),
    })
}

/// Whether `text` holds enough numbers to be a row.
fn holds_a_row(text: &str) -> bool {
    let pieces = text.split(|c: char| c.is_whitespace() || ",;|\"".contains(c));
    pieces.filter(|piece| number::is_number(piece)).count() >= 3
}

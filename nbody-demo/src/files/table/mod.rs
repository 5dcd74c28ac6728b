//! The second stage: where the table starts, and what its columns hold.
//!
//! Above the first row may stand titles, a count of the bodies, a header and its units.

mod blocks;
mod columns;
mod count;
mod find_header;
mod guess;
mod header;
mod units;

pub(super) use self::columns::Role;
pub(crate) use self::{columns::Columns, units::Gravity};
use self::{count::Count, header::Header};
use super::text::{Fields, Line, SEPARATORS, Separator, Source, is_number};
use super::{Result, quote};

/// How many lines of text may stand above the first row.
const MAX_TITLES: usize = 1000;

/// The fix for rows that no list of columns could read.
const ONE_LINE_EACH: &str = "give each body one line with the same columns, not several lines; if \
                             a line is no body, start it with #";

/// How to read the rows of one table.
pub(super) struct Layout {
    pub(super) separator: Separator,
    pub(super) columns: Columns,
    pub(super) gravity: Gravity,
    pub(super) count: Option<Count>,
}

/// The row that starts a table, with the separator and the width that it sets.
type FirstRow = (Line, Separator, usize);

/// Reads up to the first row, and leaves that as the next line of `source`.
pub(super) fn layout(source: &mut Source<'_>, columns: Option<&Columns>) -> Result<Layout> {
    blocks::join(source)?;
    let (mut titles, first) = find_first_row(source, columns)?;
    let header = find_header::take(&mut titles, first.as_ref(), columns.is_some(), source);
    // A lone number above three more is a mass above a position sooner than a count.
    let below_number = titles.last().is_some_and(|it| is_number(it.text.trim()));
    let count = titles.iter().find_map(Count::new);
    titles.retain(|line| count.is_none_or(|count| count.line != line.number));
    let (separator, columns) = match (&header, first, columns) {
        (Some(header), _, Some(columns)) => {
            let line = header.line.number;
            (source.notes).push(format!("--columns overrides the header on line {line}"));
            (header.separator, columns.clone())
        }
        (Some(header), _, None) => (header.separator, header.columns(source)?),
        (None, Some((_, separator, _)), Some(columns)) => (separator, columns.clone()),
        (None, Some((line, _, 3)), None) if below_number => {
            return Err(line.error(format!("seems to be a part of a body; {ONE_LINE_EACH}")));
        }
        (None, Some(first), None) => (first.1, guess::columns(source, &first, count)?),
        (None, None, _) => return Err(no_table(&titles, source)),
    };
    let gravity = header.map(|it| units::gravity(&it, &columns)).transpose()?;
    if let Some(Line { number, text }) = titles.first() {
        let note = format!("line {number}, {}, was skipped as a title", quote(text));
        (source.notes).push(format!("{note} ({} in all)", titles.len()));
    }
    Ok(Layout {
        separator,
        columns,
        gravity: gravity.unwrap_or_default(),
        count,
    })
}

/// The lines above the first row, and that row, which stays unread.
fn find_first_row(
    source: &mut Source<'_>,
    columns: Option<&Columns>,
) -> Result<(Vec<Line>, Option<FirstRow>)> {
    let mut titles: Vec<Line> = Vec::new();
    while titles.len() <= MAX_TITLES
        && let Some(line) = source.next()?
    {
        let shape = columns.and_then(|it| shape_with(&it.0, &line));
        let Some((separator, width)) = shape.or_else(|| line.shape()) else {
            titles.push(line);
            continue;
        };
        source.put_back(line.clone());
        // Titles that look more like spoilt rows go back too, to be refused.
        let is_spoilt_row = |title: &mut Line| {
            let fields = Fields::of(&title.text, separator);
            let (numbers, own) = (fields.numbers(), fields.width());
            let is_row = (own == width && 3 * numbers >= own) || (own > 2 && 2 * numbers > own);
            is_row && Count::new(title).is_none()
        };
        while let Some(row) = titles.pop_if(is_spoilt_row) {
            source.put_back(row);
        }
        return Ok((titles, Some((line, separator, width))));
    }
    Ok((titles, None))
}

/// The shape of `line`, if it has numbers where `roles` want them, whatever text stands beside them.
fn shape_with(roles: &[Role], line: &Line) -> Option<(Separator, usize)> {
    SEPARATORS.into_iter().find_map(|separator| {
        let fields = Fields::of(&line.text, separator);
        let mut cells = roles.iter().zip(&fields.cells);
        let has_numbers = cells.all(|(role, it)| role.slot().is_none() || is_number(it));
        (has_numbers && fields.fit(roles.len())).then(|| (separator, fields.width()))
    })
}

fn no_table(titles: &[Line], source: &Source<'_>) -> String {
    let problem = match titles.first() {
        _ if source.state.format.is_some() => return "the state file is cut short".into(),
        Some(_) if titles.len() > MAX_TITLES => {
            format!("no bodies in {MAX_TITLES} lines of text, which is the limit")
        }
        Some(title) => title.error("is followed by no bodies"),
        None => "there are no bodies".into(),
    };
    problem + "; give each body one line, such as `m x y z vx vy vz`"
}

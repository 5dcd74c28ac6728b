//! The second stage: where the table starts, and what its columns hold.
//!
//! Above the first row may stand titles, a count of the bodies, a header and its units.

mod blocks;
mod columns;
mod count;
mod find_header;
mod first_row;
mod guess;
mod header;
mod units;

pub(crate) use self::columns::Columns;
use self::{
    columns::bare,
    find_header::{header_in_comments, take_header},
    first_row::FirstRow,
    header::Header,
};
pub(super) use self::{
    columns::{Layout, Role},
    count::Count,
};
use super::{
    error::{ReadError, and_the_rest, quote},
    text::{Line, Source, filled_width, is_number},
};

/// How many lines of text may stand above the first row.
const MAX_TITLES: usize = 1000;

/// All that is needed to read the rows.
pub(super) struct Table {
    pub(super) layout: Layout,
    pub(super) count: Option<Count>,
}

impl Table {
    /// Reads up to the first row, and leaves that as the next line of `source`.
    pub(super) fn read(
        source: &mut Source<'_>,
        columns: Option<&Columns>,
    ) -> Result<Self, ReadError> {
        if let Some(table) = blocks::join(source)? {
            return Ok(table);
        }
        let (mut titles, first) = find_first_row(source, columns)?;
        if let Some(first) = &first {
            put_back_bad_rows(&mut titles, first, source);
        }
        let mut header = take_header(&mut titles, first.as_ref(), source);
        if let (None, Some(first), None) = (&header, &first, columns) {
            header = header_in_comments(first, source)?;
        }
        if let Some(header) = &mut header
            && let Some(line) = source.next()?
            && !header.take_units(&source.splitter.split(&line.text, header.separator))
        {
            source.put_back(line);
        }
        let count = (titles.iter()).find_map(|line| Count::new(line, &mut source.splitter));
        titles.retain(|line| count.is_none_or(|count| count.line != line.number));

        let below_number = titles.last().is_some_and(|it| is_number(it.text.trim()));
        let named = |separator, it| Layout::new(separator, Columns::clone(it), "--columns".into());
        let layout = match (header, &first, columns) {
            (Some(header), _, Some(columns)) => {
                let note = format!("--columns overrides the header on line {}", header.line);
                source.notes.push(note);
                named(header.separator, columns)
            }
            (Some(header), _, None) => {
                let row = first.as_ref().map_or("", |first| &first.line.text);
                let row = source.splitter.split(row, header.separator);
                let layout = header.layout(&row, &mut source.notes);
                layout.map_err(|problem| ReadError::at(header.line, problem))?
            }
            (None, Some(first), Some(columns)) => named(first.separator, columns),
            (None, Some(first), None) if first.width == 3 && below_number => {
                let problem = "a body seems to take several lines; give each one: m x y z vx vy vz";
                return Err(ReadError::at(first.line.number, problem));
            }
            (None, Some(first), None) => guess::layout(source, first, count)?,
            (None, None, _) => return Err(no_table(&titles, count, source)),
        };
        if let Some(Count { line, .. }) = count.filter(|count| count.width >= 3) {
            let note = format!("line {line} was read as a count; its other numbers are not used");
            source.notes.push(note);
        }
        if let Some(Line { number, text }) = titles.first() {
            let note = format!("line {number}, {}, was skipped as a title", quote(text));
            source.notes.push(note + &and_the_rest(titles.len()));
        }
        Ok(Self { layout, count })
    }
}

/// The lines above the first row, and that row, which stays unread.
fn find_first_row(
    source: &mut Source<'_>,
    columns: Option<&Columns>,
) -> Result<(Vec<Line>, Option<FirstRow>), ReadError> {
    let (mut titles, mut has_count) = (Vec::new(), false);
    while titles.len() <= MAX_TITLES {
        let Some(line) = source.next()? else { break };
        let named = columns.and_then(|it| FirstRow::with_columns(it, &line, &mut source.splitter));
        let count = Count::new(&line, &mut source.splitter);
        if let Some(row) = named.or_else(|| FirstRow::new(&line, &mut source.splitter)) {
            let is_header = |it| Header::new(it, row.separator, &mut source.splitter).has_places();
            // A count may come with the parameters of a run, but not below a count or a header.
            let may_be_count = !has_count && !titles.iter().any(is_header);
            if !(may_be_count && count.is_some_and(|count| count.stands_apart(source))) {
                source.put_back(line);
                return Ok((titles, Some(row)));
            }
        }
        has_count |= count.is_some();
        titles.push(line);
    }
    Ok((titles, None))
}

/// Gives back the last `titles` if they look more like spoilt rows, so that they are refused.
fn put_back_bad_rows(titles: &mut Vec<Line>, first: &FirstRow, source: &mut Source<'_>) {
    while let Some(line) = titles.last() {
        let fields = source.splitter.split(&line.text, first.separator);
        let numbers = fields.iter().filter(|field| is_number(field)).count();
        let width = filled_width(&fields);
        let has_shape = width == first.width && 3 * numbers >= width;
        let is_stump = width > 2 && 2 * numbers > width;
        if !(has_shape || is_stump) || Count::new(line, &mut source.splitter).is_some() {
            return;
        }
        source.put_back(line.clone());
        titles.pop();
    }
}

fn no_table(titles: &[Line], count: Option<Count>, source: &Source<'_>) -> ReadError {
    const EXPECTED: &str = "expected a row such as `m x y z vx vy vz` for each body";
    if source.state.is_state_file() {
        let problem = "the state file is cut short, before its first body; use a whole copy";
        return ReadError::new(problem);
    }
    let is_full = titles.len() > MAX_TITLES;
    let limit = is_full.then(|| format!(" after {MAX_TITLES} lines of text, which is the limit"));
    let limit = limit.unwrap_or_default();
    match (titles.first(), count) {
        (Some(Line { number, text }), _) => {
            let problem = format!("found {} and no bodies{limit}; {EXPECTED}", quote(text));
            ReadError::at(*number, problem)
        }
        (_, Some(it)) => ReadError::at(it.line, format!("no bodies follow this count; {EXPECTED}")),
        _ => ReadError::new(format!("no bodies: empty, or all comments; {EXPECTED}")),
    }
}

//! The second stage: where the table starts, and what its columns hold.
//!
//! Above the first row may stand titles, a count of the bodies, a header and its units.

mod columns;
mod count;
mod find_header;
mod first_row;
mod guess;
mod header;
mod units;

pub(crate) use self::columns::Columns;
pub(super) use self::{
    columns::{Layout, Role},
    count::Count,
};
use self::{
    find_header::{check_is_list, take_header},
    first_row::FirstRow,
    header::Header,
};
use super::{
    error::{ReadError, and_the_rest, quote},
    text::{Line, Source, Splitter, filled_width, is_number},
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
        notes: &mut Vec<String>,
    ) -> Result<Self, ReadError> {
        let (mut titles, first) = find_first_row(source, columns)?;
        if let Some(first) = &first {
            put_back_bad_rows(&mut titles, first, source);
        }
        let mut header = take_header(&mut titles, first.as_ref(), source, notes);
        if let Some(header) = &mut header {
            take_units(header, source)?;
        }
        let count = take_count(&mut titles, &mut source.splitter);

        let layout = match (header, &first, columns) {
            (Some(header), _, Some(columns)) => {
                notes.push(format!(
                    "--columns overrides the header on line {}",
                    header.line
                ));
                Layout::new(header.separator, columns.clone(), "--columns".to_owned())
            }
            (Some(header), _, None) => {
                check_is_list(&header, source)?;
                let row = first.as_ref().map_or("", |first| &first.line.text);
                header.layout(&source.splitter.split(row, header.separator), notes)?
            }
            (None, Some(first), Some(columns)) => {
                Layout::new(first.separator, columns.clone(), "--columns".to_owned())
            }
            (None, Some(first), None) => guess::layout(source, first, count, notes)?,
            (None, None, _) => return Err(no_table(&titles, count, source)),
        };
        if let Some(title) = titles.first() {
            let more = and_the_rest(titles.len());
            let (line, text) = (title.number, quote(&title.text));
            notes.push(format!("line {line}, {text}, was skipped as a title{more}"));
        }
        Ok(Self { layout, count })
    }
}

/// The lines above the first row, and that row, which stays unread.
fn find_first_row(
    source: &mut Source<'_>,
    columns: Option<&Columns>,
) -> Result<(Vec<Line>, Option<FirstRow>), ReadError> {
    let mut titles = Vec::new();
    while titles.len() <= MAX_TITLES {
        let Some(line) = source.next()? else { break };
        let named = columns.and_then(|it| FirstRow::with_columns(it, &line, &mut source.splitter));
        let Some(row) = named.or_else(|| FirstRow::new(&line, &mut source.splitter)) else {
            titles.push(line);
            continue;
        };
        // A count may come with a few more numbers, such as the time and the dimension.
        if titles.is_empty() && row.width < 5 && Count::new(&line, &mut source.splitter).is_some() {
            let next = source.peek(1)?.pop();
            let next = next.and_then(|next| FirstRow::new(&next, &mut source.splitter));
            if next.is_some_and(|next| next.width >= 7) {
                titles.push(line);
                continue;
            }
        }
        source.put_back(line);
        return Ok((titles, Some(row)));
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

/// Reads a row of units below the header, if there is one.
fn take_units(header: &mut Header, source: &mut Source<'_>) -> Result<(), ReadError> {
    if let Some(line) = source.next()?
        && !header.take_units(&source.splitter.split(&line.text, header.separator))
    {
        source.put_back(line);
    }
    Ok(())
}

fn take_count(titles: &mut Vec<Line>, splitter: &mut Splitter) -> Option<Count> {
    let count = titles.iter().find_map(|line| Count::new(line, splitter))?;
    titles.retain(|line| line.number != count.line);
    Some(count)
}

fn no_table(titles: &[Line], count: Option<Count>, source: &Source<'_>) -> ReadError {
    const EXPECTED: &str = "expected a row such as `m x y z vx vy vz` for each body";
    match (titles.first(), count) {
        _ if source.state.is_state_file() => {
            ReadError::new("the state file is cut short, before its first body; use a whole copy")
        }
        (None, Some(count)) => ReadError::at(
            count.line,
            format!("no bodies follow this count; {EXPECTED}"),
        ),
        (Some(line), _) if titles.len() > MAX_TITLES => ReadError::at(
            line.number,
            format!(
                "found {} and no bodies after {MAX_TITLES} lines of text, which is the limit; \
                 {EXPECTED}",
                quote(&line.text)
            ),
        ),
        (Some(line), _) => ReadError::at(
            line.number,
            format!("found {} and no bodies; {EXPECTED}", quote(&line.text)),
        ),
        (None, None) => ReadError::new(format!(
            "no bodies: the file is empty, or all comments; {EXPECTED}"
        )),
    }
}

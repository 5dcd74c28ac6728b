//! What stands above the first row: titles, a count of the bodies, a header and its units.

use super::{
    Columns, ReadError,
    columns::{Layout, Role},
    error::quote,
    fields::{Separator, Splitter, filled_width, fits},
    guess,
    header::Header,
    lines::Line,
    number::is_number,
    source::Source,
};

/// How many lines of text may stand above the first row.
const MAX_TITLES: usize = 1000;
/// How many rows are looked at to tell the columns of a table that has no header.
const SAMPLE: usize = 200;

/// All that is needed to read the rows.
pub(super) struct Preamble {
    pub(super) layout: Layout,
    pub(super) count: Option<Count>,
}

/// The first line that is mostly numbers.
struct FirstRow {
    line: Line,
    separator: Separator,
    width: usize,
}

impl Preamble {
    /// Reads up to the first row, and leaves that as the next line of `source`.
    pub(super) fn read(
        source: &mut Source<'_>,
        columns: Option<&Columns>,
        notes: &mut Vec<String>,
    ) -> Result<Self, ReadError> {
        let (mut titles, first) = find_first_row(source)?;
        let mut header = take_header(&mut titles, first.as_ref(), source);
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
                let row = first.as_ref().map_or("", |first| &first.line.text);
                header.layout(&source.splitter.split(row, header.separator), notes)?
            }
            (None, Some(first), Some(columns)) => {
                Layout::new(first.separator, columns.clone(), "--columns".to_owned())
            }
            (None, Some(first), None) => guess_layout(source, first, count, notes)?,
            (None, None, _) => return Err(no_table(&titles, source)),
        };
        if let Some(title) = titles.first() {
            let more = match titles.len() - 1 {
                0 => String::new(),
                more => format!(", and so were {more} more"),
            };
            let (line, text) = (title.number, quote(&title.text));
            notes.push(format!("line {line}, {text}, was skipped as a title{more}"));
        }
        Ok(Self { layout, count })
    }
}

/// The lines above the first row, and that row, which stays unread.
fn find_first_row(source: &mut Source<'_>) -> Result<(Vec<Line>, Option<FirstRow>), ReadError> {
    let mut titles = Vec::new();
    while titles.len() < MAX_TITLES {
        let Some(line) = source.next()? else { break };
        let Some(row) = FirstRow::new(&line, &mut source.splitter) else {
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

impl FirstRow {
    fn new(line: &Line, splitter: &mut Splitter) -> Option<Self> {
        let separator = splitter.row_separator(&line.text)?;
        Some(Self {
            line: line.clone(),
            separator,
            width: filled_width(&splitter.split(&line.text, separator)),
        })
    }

    /// `header`, with the separator of the rows, if this row has a field for each of its columns.
    fn under(&self, mut header: Header, splitter: &mut Splitter) -> Option<Header> {
        header.separator = [header.separator, self.separator]
            .into_iter()
            .find(|&it| fits(&splitter.split(&self.line.text, it), header.width()))?;
        Some(header)
    }
}

/// The ways to read `line` as a header that names at least x and y.
fn headers_in(line: &Line, splitter: &mut Splitter) -> Vec<Header> {
    let headers = Separator::ALL.map(|separator| Header::new(line, separator, splitter));
    let has_axes = |it: &Header| it.names(Role::Position(0)) && it.names(Role::Position(1));
    headers.into_iter().filter(has_axes).collect()
}

/// Takes the header out of `titles`, and gives the lines below it back to `source` as rows.
fn take_header(
    titles: &mut Vec<Line>,
    first: Option<&FirstRow>,
    source: &mut Source<'_>,
) -> Option<Header> {
    let splitter = &mut source.splitter;
    let mut find = |accept: &mut dyn FnMut(Header, &mut Splitter) -> Option<Header>| {
        let mut lines = titles.iter().rev();
        lines.find_map(|line| {
            let mut headers = headers_in(line, splitter).into_iter();
            headers.find_map(|header| accept(header, splitter))
        })
    };
    // A header that does not fit the first row is still the header: that row is bad.
    let header = find(&mut |header, splitter| first?.under(header, splitter))
        .or_else(|| find(&mut |header, _| header.names(Role::Mass).then_some(header)))
        .or_else(|| unknown_header(titles.last()?, first?, splitter));
    let Some(header) = header else {
        return header_in_comments(first?, source);
    };
    while let Some(line) = titles.pop_if(|line| line.number >= header.line) {
        if line.number > header.line {
            source.put_back(line);
        }
    }
    Some(header)
}

/// `line` as a header, if it has the shape of one although it lacks x or y.
fn unknown_header(line: &Line, first: &FirstRow, splitter: &mut Splitter) -> Option<Header> {
    let header = Header::new(line, first.separator, splitter);
    let fields = splitter.split(&line.text, first.separator);
    let numbers = fields.iter().filter(|field| is_number(field)).count();
    // Between spaces, it could be a title that happens to have as many words.
    let is_prose =
        first.separator == Separator::Spaces && 3 * (header.known() + numbers) < first.width;
    (header.width() == first.width && !is_prose).then_some(header)
}

/// The last comment above the table that names its columns, as in `# m x y z vx vy vz`.
fn header_in_comments(first: &FirstRow, source: &mut Source<'_>) -> Option<Header> {
    let splitter = &mut source.splitter;
    let comments = source.comments.iter().rev();
    let mut comments = comments.filter(|comment| comment.number < first.line.number);
    comments.find_map(|comment| {
        let names = comment
            .text
            .split_once(':')
            .map_or(&*comment.text, |it| it.1);
        let line = Line {
            number: comment.number,
            text: names.trim_start_matches('#').to_owned(),
        };
        let whole = headers_in(&line, splitter).into_iter();
        let bare = headers_in(&line, splitter).into_iter();
        let mut headers = whole.chain(bare.map(Header::without_prose));
        headers.find_map(|header| first.under(header, splitter))
    })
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

fn guess_layout(
    source: &mut Source<'_>,
    first: &FirstRow,
    count: Option<Count>,
    notes: &mut Vec<String>,
) -> Result<Layout, ReadError> {
    let lines = source.peek(count.map_or(SAMPLE, |count| count.bodies.clamp(1, SAMPLE)))?;
    let number = first.line.number;
    let mut sample: Vec<Vec<String>> = Vec::new();
    for line in &lines {
        let fields = source.splitter.split(&line.text, first.separator);
        if fits(&fields, first.width) {
            sample.push(
                fields[..first.width]
                    .iter()
                    .map(|&it| it.to_owned())
                    .collect(),
            );
        }
    }
    // Where the first row is the odd one out, it is the one to blame.
    if let ([_], [_, second, _, ..]) = (&sample[..], &lines[..]) {
        let width = filled_width(&source.splitter.split(&second.text, first.separator));
        let problem = format!(
            "{} has {} values, but line {} has {width}; give every row the same columns",
            quote(&first.line.text),
            first.width,
            second.number
        );
        return Err(ReadError::at(number, problem));
    }
    // A data frame whose columns have no names is saved with their numbers for a header.
    let mut cells = sample[0].iter().skip_while(|it| it.is_empty()).enumerate();
    if first.separator == Separator::Comma
        && lines.len() > 1
        && cells.all(|(i, it)| *it == i.to_string())
    {
        let problem = format!(
            "{} may be a body, or the numbers of the columns; \
             delete the line, or keep it as a body by passing --columns",
            quote(&first.line.text)
        );
        return Err(ReadError::at(number, problem));
    }

    let columns = guess::columns(&sample).map_err(|problem| ReadError::at(number, problem))?;
    let spelt = columns.to_string().replace(',', " ").replace('_', "id");
    notes.push(format!(
        "there is no header, so the columns are assumed to be {spelt}; --columns overrides this"
    ));
    Ok(Layout::new(
        first.separator,
        columns,
        format!("line {number}"),
    ))
}

fn no_table(titles: &[Line], source: &Source<'_>) -> ReadError {
    const EXPECTED: &str = "expected a row such as `m x y z vx vy vz` for each body";
    match titles.first() {
        _ if source.state.is_state_file() => {
            ReadError::new("the state file is cut short, before its first body; use a whole copy")
        }
        Some(line) => ReadError::at(
            line.number,
            format!("found {} and no bodies; {EXPECTED}", quote(&line.text)),
        ),
        None => ReadError::new(format!("no bodies: the file is empty; {EXPECTED}")),
    }
}

/// A line that says how many bodies follow.
#[derive(Clone, Copy, Debug)]
pub(super) struct Count {
    pub(super) line: usize,
    pub(super) bodies: usize,
}

impl Count {
    /// Reads a line of a few numbers, of which the first is whole.
    fn new(line: &Line, splitter: &mut Splitter) -> Option<Self> {
        Separator::ALL.into_iter().find_map(|separator| {
            let fields = splitter.split(&line.text, separator);
            let (count, others) = fields[..filled_width(&fields)].split_first()?;
            let is_whole = !count.is_empty() && count.bytes().all(|it| it.is_ascii_digit());
            (is_whole && others.iter().all(|it| is_number(it))).then(|| Self {
                line: line.number,
                bodies: count.parse().unwrap_or(usize::MAX),
            })
        })
    }

    /// Checks that the table ends where the count says. What follows it is free text.
    pub(super) fn check(
        self,
        rows: usize,
        source: &mut Source<'_>,
        layout: &Layout,
        notes: &mut Vec<String>,
    ) -> Result<(), ReadError> {
        let Self { line, bodies } = self;
        if rows < bodies {
            let problem = format!(
                "the count is {bodies} bodies, but the file ends after {rows}; \
                 it is cut short, or the count must be corrected"
            );
            return Err(ReadError::at(line, problem));
        }
        // Free text need not be well formed: it may have an open quote.
        let Ok(Some(next)) = source.next() else {
            return Ok(());
        };
        let row = FirstRow::new(&next, &mut source.splitter);
        if row.is_some_and(|row| row.width + 1 >= layout.columns.0.len()) {
            let problem = format!(
                "{} is one more row than the count of {bodies} on line {line}; \
                 correct the count or delete it",
                quote(&next.text)
            );
            return Err(ReadError::at(next.number, problem));
        }
        notes.push(format!(
            "line {} and all after it were skipped: they follow the {bodies} counted bodies",
            next.number
        ));
        Ok(())
    }
}

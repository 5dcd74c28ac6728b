//! A count of the bodies above the table, which allows free text below it.

use super::FirstRow;
use crate::files::{
    error::ReadError,
    text::{Line, Separator, Source, Splitter, filled_width, is_number},
};

/// Words that may stand beside the count: `N = 3`, `3 bodies`.
const LABELS: [&str; 5] = ["n", "n:", "=", "bodies", "particles"];

/// A line that says how many bodies follow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Count {
    pub(crate) line: usize,
    pub(crate) bodies: usize,
    /// How many numbers the line has. Three or more could also be a spoilt row, so they are
    /// believed only if exactly that many rows follow.
    pub(super) width: usize,
}

impl Count {
    /// Reads a line of numbers, of which the first is whole.
    pub(super) fn new(line: &Line, splitter: &mut Splitter) -> Option<Self> {
        Separator::ALL.into_iter().find_map(|separator| {
            let mut fields = splitter.split(&line.text, separator);
            fields.retain(|field| !LABELS.iter().any(|it| field.eq_ignore_ascii_case(it)));
            let (count, others) = fields[..filled_width(&fields)].split_first()?;
            let is_whole = !count.is_empty() && count.bytes().all(|it| it.is_ascii_digit());
            (is_whole && others.iter().all(|it| is_number(it))).then(|| Self {
                line: line.number,
                bodies: count.parse().unwrap_or(usize::MAX),
                width: 1 + others.len(),
            })
        })
    }

    /// Whether this line, which could be a row, is unlike the rows that come next in `source`.
    /// The smaller the count, the likelier it is a mass, and the more the widths must differ.
    pub(super) fn stands_apart(self, source: &mut Source<'_>) -> bool {
        let (lines, splitter) = (source.peek(3), &mut source.splitter);
        let mut widths = (lines.iter()).filter_map(|it| Some(FirstRow::new(it, splitter)?.width));
        let (next, second) = (widths.next().unwrap_or(self.width), widths.next());
        match self.bodies {
            _ if self.width < 5 && next >= 7 => true,
            2..10 if second == Some(next) => next.abs_diff(self.width) >= 2,
            10.. if second == Some(next) => next != self.width,
            _ => false,
        }
    }

    /// Checks the count against the number of `rows` that were read, each of `width` columns.
    /// Returns a note if anything follows them.
    pub(crate) fn check(
        self,
        rows: usize,
        width: usize,
        source: &mut Source<'_>,
    ) -> Result<Option<String>, ReadError> {
        // Free text need not be well formed: it may have an open quote.
        let next = source.next().ok().flatten();
        let row = (next.as_ref()).and_then(|next| FirstRow::new(next, &mut source.splitter));
        let is_row = row.is_some_and(|row| row.width + 1 >= width);
        let (bodies, values) = (self.bodies, self.width);
        let problem = if (values >= 3 || bodies == 0) && (rows < bodies || is_row) {
            format!(
                "this is neither a body ({values} of {width} values) nor a count of the \
                 rows, which are not {bodies}; correct it, or start it with #"
            )
        } else if rows < bodies {
            format!(
                "the count is {bodies} bodies, but the file ends after {rows}; \
                 it is cut short, or the count must be corrected"
            )
        } else {
            let fix = is_row.then_some("; it looks like a body: raise the count to read it");
            return Ok(next.map(|Line { number, .. }| {
                let fix = fix.unwrap_or_default();
                format!("line {number} and all after it were skipped: the count is {bodies}{fix}")
            }));
        };
        Err(ReadError::at(self.line, problem))
    }
}

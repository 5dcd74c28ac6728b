//! A count of the bodies above the table, which allows free text below it.

use super::{FirstRow, Layout};
use crate::files::{
    error::{ReadError, quote},
    text::{Line, Separator, Source, Splitter, filled_width, is_number},
};

/// Words that may stand beside the count: `N = 3`, `3 bodies`.
const LABELS: [&str; 5] = ["n", "n:", "=", "bodies", "particles"];

/// A line that says how many bodies follow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Count {
    pub(crate) line: usize,
    pub(crate) bodies: usize,
}

impl Count {
    /// Reads a line of a few numbers, of which the first is whole.
    pub(crate) fn new(line: &Line, splitter: &mut Splitter) -> Option<Self> {
        Separator::ALL.into_iter().find_map(|separator| {
            let mut fields = splitter.split(&line.text, separator);
            fields.retain(|field| !LABELS.iter().any(|it| field.eq_ignore_ascii_case(it)));
            let (count, others) = fields[..filled_width(&fields)].split_first()?;
            let is_whole = !count.is_empty() && count.bytes().all(|it| it.is_ascii_digit());
            (is_whole && others.iter().all(|it| is_number(it))).then(|| Self {
                line: line.number,
                bodies: count.parse().unwrap_or(usize::MAX),
            })
        })
    }

    /// Checks that the table ends where the count says. What follows it is free text.
    pub(crate) fn check(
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

//! A count of the bodies above the table, which allows free text below it.

use crate::files::Result;
use crate::files::text::{Fields, Line, SEPARATORS, Source};

/// Words that may stand beside the count: `N = 3`, `3 bodies`.
const LABELS: [&str; 5] = ["n", "n:", "=", "bodies", "particles"];

/// A line that says how many bodies follow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Count {
    pub(crate) line: usize,
    pub(crate) bodies: usize,
}

impl Count {
    /// Reads a whole number, which the time may follow. A line of more numbers could be a row.
    pub(super) fn new(line: &Line) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            let mut fields = Fields::of(&line.text, separator);
            (fields.cells).retain(|it| !LABELS.contains(&&*it.to_lowercase()));
            let (line, width) = (line.number, fields.width());
            let bodies = fields.cells.first()?.parse().ok()?;
            (width <= 2 && fields.numbers() == width).then_some(Self { line, bodies })
        })
    }

    /// Checks the count against the number of `rows` that were read, and says what is left unread.
    pub(crate) fn check(self, rows: usize, source: &mut Source<'_>) -> Result<()> {
        let Self { line, bodies } = self;
        if rows < bodies {
            let problem = format!("the count is {bodies} bodies, but the file ends after {rows}");
            return Err(format!("line {line}: {problem}; complete or correct it"));
        }
        // Free text need not be well formed: it may have an open quote.
        if let Ok(Some(next)) = source.next() {
            let hint = next.shape().map_or("", |_| "; it looks like a body");
            let skipped = format!("line {} and all after it were skipped", next.number);
            (source.notes).push(format!("{skipped}: the count is {bodies}{hint}"));
        }
        Ok(())
    }
}

//! The row that starts a table, and sets its separator and its width.

use super::{Columns, Header};
use crate::files::text::{Line, Separator, Splitter, filled_width, fits, is_number};

/// The first line that is mostly numbers.
pub(super) struct FirstRow {
    pub(super) line: Line,
    pub(super) separator: Separator,
    pub(super) width: usize,
}

impl FirstRow {
    pub(super) fn new(line: &Line, splitter: &mut Splitter) -> Option<Self> {
        let separator = splitter.row_separator(&line.text)?;
        Some(Self::split(line, separator, splitter))
    }

    fn split(line: &Line, separator: Separator, splitter: &mut Splitter) -> Self {
        Self {
            line: line.clone(),
            separator,
            width: filled_width(&splitter.split(&line.text, separator)),
        }
    }

    /// `line`, if it has numbers where `columns` wants them, however much text stands beside them.
    pub(super) fn with_columns(
        columns: &Columns,
        line: &Line,
        splitter: &mut Splitter,
    ) -> Option<Self> {
        let width = columns.0.len();
        let separator = Separator::ALL.into_iter().find(|&separator| {
            let fields = splitter.split(&line.text, separator);
            let mut cells = columns.0.iter().zip(&fields);
            fits(&fields, width) && cells.all(|(role, it)| role.slot().is_none() || is_number(it))
        })?;
        Some(Self::split(line, separator, splitter))
    }

    /// `header`, with the separator of the rows, if this row has a field for each of its columns.
    pub(super) fn under(&self, mut header: Header, splitter: &mut Splitter) -> Option<Header> {
        header.separator = [header.separator, self.separator]
            .into_iter()
            .find(|&it| fits(&splitter.split(&self.line.text, it), header.width()))?;
        Some(header)
    }
}

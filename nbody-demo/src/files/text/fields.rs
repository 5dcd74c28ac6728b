//! A line cut into fields. This is the one place that knows how quotes work.

use std::borrow::Cow;

use super::number::{is_number, parse};

/// The characters that stand between fields, or [`SPACES`].
pub(crate) type Separator = &'static str;
/// Any run of white space.
pub(crate) const SPACES: Separator = "";
/// In the order to try them: commas and spaces also occur inside fields.
pub(crate) const SEPARATORS: [Separator; 5] = [";", "\t", "|", ",", SPACES];
/// For a line whose table is not known yet.
pub(super) const ANY: Separator = ";\t|,";

/// A line's fields, without their quotes, the spaces around them, and a comment after them.
#[derive(Default)]
pub(crate) struct Fields<'a> {
    pub(crate) cells: Vec<Cow<'a, str>>,
    /// The line ends inside quotes, so its last field goes on in the next line.
    pub(super) is_open: bool,
}

impl<'a> Fields<'a> {
    pub(crate) fn of(text: &'a str, separator: Separator) -> Self {
        let (mut fields, spaced) = (Self::default(), separator == SPACES);
        let ends_field = |c: char| separator.contains(c) || (spaced && c.is_whitespace());
        // A spreadsheet that held each row in one cell adds separators for its other columns.
        let mut rest = text.trim_end_matches(|c| spaced && ",; ".contains(c));
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() && !separator.contains(c));
            // Of a doubled quote, the first closes the quotes and the second opens them again.
            let mut length = 0;
            while let Some(inside) = rest[length..].strip_prefix('"') {
                fields.is_open = !inside.contains('"');
                length += inside.find('"').map_or(inside.len() + 1, |end| end + 2);
            }
            let (quoted, after) = rest.split_at(length);
            let (plain, next) = after.split_once(ends_field).unzip();
            let plain = plain.unwrap_or(after);
            let value = before_comment(plain, spaced || length > 0);
            match (value.unwrap_or(plain).trim_end(), quoted.get(1..)) {
                (plain, Some(inside)) => {
                    let inside = inside.strip_suffix('"').unwrap_or(inside);
                    let cell = inside.replace("\"\"", "\"") + plain;
                    fields.cells.push(cell.trim().to_owned().into());
                }
                ("", None) if spaced => {}
                (plain, None) => fields.cells.push(plain.into()),
            }
            match (next, value) {
                (Some(next), None) => rest = next,
                _ => return fields,
            }
        }
    }

    /// The number of fields, without the empty ones at the end.
    pub(crate) fn width(&self) -> usize {
        let last = self.cells.iter().rposition(|it| !it.is_empty());
        last.map_or(0, |last| last + 1)
    }

    /// Whether they can be a row of a table with `width` columns.
    pub(crate) fn fit(&self, width: usize) -> bool {
        (self.width()..=self.cells.len()).contains(&width)
    }

    pub(crate) fn numbers(&self) -> usize {
        self.cells.iter().filter(|it| is_number(it)).count()
    }
}

/// The part of a field before its comment, if it has one. A name may hold a comment sign, so that
/// counts only after a finite number or in a field of its own. There, `#fa0` is a colour, unless
/// the field `stands_apart` by spaces or quotes.
fn before_comment(field: &str, stands_apart: bool) -> Option<&str> {
    let (value, comment) = field.split_at(field.find(['#', '/'])?);
    let is_marked = comment.starts_with("//");
    let is_comment = match value.trim_end() {
        "" => stands_apart || is_marked,
        value => parse(value).is_some_and(f64::is_finite),
    };
    (is_comment && (is_marked || starts_with_hash(comment))).then_some(value)
}

/// What a spreadsheet writes for a value that it could not work out is a bad value, and no comment.
pub(super) fn starts_with_hash(text: &str) -> bool {
    let failures = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];
    text.starts_with('#') && !failures.iter().any(|it| text.starts_with(it))
}

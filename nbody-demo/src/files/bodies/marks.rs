//! Whether the point in `1.234`, or the comma in `1,234`, is a decimal mark.

use crate::files::{ReadError, error::quote, text::Separator};

/// How the numbers of a table use one mark.
#[derive(Default)]
struct Usage {
    /// The first number in which the mark could separate thousands, and its line.
    doubtful: Option<(usize, String)>,
    /// In some number it cannot.
    is_decimal: bool,
}

/// How the numbers of a table use points and commas.
#[derive(Default)]
pub(super) struct DecimalMarks {
    point: Usage,
    comma: Usage,
}

impl DecimalMarks {
    pub(super) fn see(&mut self, line: usize, number: &str) {
        let Some(mark) = number.bytes().position(|it| it == b'.' || it == b',') else {
            return;
        };
        let usage = match number.as_bytes()[mark] {
            b'.' => &mut self.point,
            _ => &mut self.comma,
        };
        let high = number[..mark].trim_start_matches(|c: char| !c.is_ascii_digit());
        let low = &number[mark + 1..];
        let is_group = low.len() == 3 && low.bytes().all(|it| it.is_ascii_digit());
        if !is_group || !(1..=3).contains(&high.len()) || high.starts_with('0') {
            usage.is_decimal = true;
        } else if usage.doubtful.is_none() {
            usage.doubtful = Some((line, number.to_owned()));
        }
    }

    /// Refuses a number that the rest of the table leaves in doubt. The usual decimal mark is the
    /// comma between semicolons, and the point elsewhere.
    pub(super) fn check(&self, separator: Separator) -> Result<(), ReadError> {
        let (usual, unusual) = match separator {
            Separator::Semicolon => (&self.comma, &self.point),
            _ => (&self.point, &self.comma),
        };
        let occurs = |it: &Usage| it.is_decimal || it.doubtful.is_some();
        let in_doubt = [
            (unusual, occurs(usual) || !unusual.is_decimal),
            (usual, occurs(unusual) && !usual.is_decimal),
        ];
        let mut in_doubt = in_doubt.into_iter().filter(|&(_, is_open)| is_open);
        let Some((line, number)) = in_doubt.find_map(|(usage, _)| usage.doubtful.as_ref()) else {
            return Ok(());
        };
        let problem = format!(
            "{} could be {} or a decimal fraction; write nothing between thousands, \
             or add a 0 to such fractions: {number}0",
            quote(number),
            number.replace(['.', ','], "")
        );
        Err(ReadError::at(*line, problem))
    }
}

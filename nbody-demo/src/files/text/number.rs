//! Numbers as scientific programs, spreadsheets and people write them.

use super::Separator;
use crate::files::{ReadError, error::quote};

/// The value of `text`, which may be infinite or NaN. A comma is a decimal comma.
pub(crate) fn parse(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| respell(text)?.parse().ok())
}

pub(crate) fn is_number(text: &str) -> bool {
    parse(text).is_some()
}

/// Whether `text` is a spoilt number sooner than a name: `1.5kg`, `(0,1,0)`, `30km/s`.
pub(crate) fn looks_like_one(text: &str) -> bool {
    let unsigned = text.trim_start_matches(['(', '[', '+', '-']);
    let after_digits = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
    matches!(after_digits.as_bytes(), [b'.' | b',', b'0'..=b'9', ..]) || text.ends_with("/s")
}

/// `text` in Rust's spelling, unless it is plainly no number.
fn respell(text: &str) -> Option<String> {
    if !text.ends_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let mut plain: String = text
        .chars()
        .map(|c| match c {
            '\u{2212}' | '\u{2010}'..='\u{2013}' => '-',
            ',' => '.',
            // Fortran's exponents of double and quadruple precision.
            'D' | 'd' | 'Q' | 'q' => 'e',
            '×' | '*' => 'x',
            c => c,
        })
        .collect();
    for times_ten_to_the in [" x 10^", "x10^", "x^"] {
        plain = plain.replacen(times_ten_to_the, "e", 1);
    }
    // Fortran drops the letter from an exponent of three digits: 1.0-100.
    if let [.., b'0'..=b'9', b'+' | b'-', _, _, _] = plain.as_bytes()
        && plain.contains('.')
    {
        plain.insert(plain.len() - 4, 'e');
    }
    Some(plain)
}

/// How the numbers of a table use one mark.
#[derive(Default)]
struct Usage {
    /// The first number in which the mark could separate thousands, and its line.
    doubtful: Option<(usize, String)>,
    /// In some number it cannot.
    is_decimal: bool,
}

/// Tells whether the point in `1.234`, or the comma in `1,234`, is a decimal mark in a table.
#[derive(Default)]
pub(crate) struct DecimalMarks {
    point: Usage,
    comma: Usage,
}

impl DecimalMarks {
    pub(crate) fn see(&mut self, line: usize, number: &str) {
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
    pub(crate) fn check(&self, separator: Separator) -> Result<(), ReadError> {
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

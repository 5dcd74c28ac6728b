//! Numbers as scientific programs, spreadsheets and people write them.

use crate::files::{Result, quote};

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
    let mut plain = text
        .replace(|c| matches!(c, '\u{2212}' | '\u{2010}'..='\u{2013}'), "-")
        .replace(',', ".")
        // Fortran's exponents of double and quadruple precision.
        .replace(['D', 'd', 'Q', 'q'], "e")
        .replace(['×', '*'], "x");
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

/// Tells whether the point in `1.234`, or the comma in `1,234`, is a decimal mark in a table. Each
/// array has the point first.
#[derive(Default)]
pub(crate) struct DecimalMarks {
    /// The first number in which the mark could separate thousands, and its line.
    doubtful: [Option<(usize, String)>; 2],
    /// In some number it cannot.
    is_decimal: [bool; 2],
}

impl DecimalMarks {
    pub(crate) fn see(&mut self, line: usize, number: &str) {
        if let Some((high, low)) = number.split_once(['.', ',']) {
            let mark = usize::from(number[high.len()..].starts_with(','));
            let high = high.trim_start_matches(|c: char| !c.is_ascii_digit());
            let is_group = low.len() == 3 && low.bytes().all(|it| it.is_ascii_digit());
            if is_group && (1..=3).contains(&high.len()) && !high.starts_with('0') {
                self.doubtful[mark].get_or_insert_with(|| (line, number.to_owned()));
            } else {
                self.is_decimal[mark] = true;
            }
        }
    }

    /// Refuses a number that the rest of the table leaves in doubt. The usual decimal mark is the
    /// comma between semicolons, and the point elsewhere.
    pub(crate) fn check(&self, separator: &str) -> Result<()> {
        let (usual, other) = if separator == ";" { (1, 0) } else { (0, 1) };
        let occurs = |mark: usize| self.is_decimal[mark] || self.doubtful[mark].is_some();
        let doubt = |mark: usize, is_open: bool| self.doubtful[mark].as_ref().filter(|_| is_open);
        let first = doubt(other, occurs(usual) || !self.is_decimal[other]);
        let second = doubt(usual, occurs(other) && !self.is_decimal[usual]);
        first.or(second).map_or(Ok(()), |(line, number)| {
            let (shown, whole) = (quote(number), number.replace(['.', ','], ""));
            let fix = "write nothing between thousands, or add a 0 to such fractions";
            let doubt = format!("{shown} could be {whole} or a fraction");
            Err(format!("line {line}: {doubt}; {fix}: {number}0"))
        })
    }
}

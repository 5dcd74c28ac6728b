//! Numbers as scientific programs, spreadsheets and people write them.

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

//! Numbers as scientific programs, spreadsheets and people write them.

/// The value of `text`, which may be infinite or NaN. A comma is a decimal comma.
pub(super) fn parse(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| respell(text)?.parse().ok())
}

pub(super) fn is_number(text: &str) -> bool {
    parse(text).is_some()
}

/// Whether a comma in this number could as well separate thousands, as in `1,234`.
pub(super) fn may_group_thousands(text: &str) -> bool {
    let unsigned = text.trim_start_matches(|c: char| !c.is_ascii_digit());
    unsigned.split_once(',').is_some_and(|(high, low)| {
        let is_group = low.len() == 3 && low.bytes().all(|byte| byte.is_ascii_digit());
        is_group && high.len() <= 3 && !high.starts_with('0')
    })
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

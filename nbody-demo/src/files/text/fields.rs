//! A line cut into fields.

use self::Separator::{Bar, Comma, Semicolon, Spaces, Tab};
use super::number::is_number;

/// What stands between fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    Semicolon,
    Tab,
    Bar,
    Comma,
    /// Any run of white space.
    Spaces,
}

impl Separator {
    /// In the order to try them: commas and spaces also occur inside fields.
    pub(crate) const ALL: [Self; 5] = [Semicolon, Tab, Bar, Comma, Spaces];

    /// The characters of all but the last of [`Self::ALL`].
    const BYTES: [u8; 4] = *b";\t|,";
}

/// Cuts lines into fields, without their quotes and the spaces around them.
#[derive(Default)]
pub(crate) struct Splitter {
    /// One for each of [`Separator::BYTES`], built when a line first has quotes.
    readers: [Option<csv_core::Reader>; 4],
    unquoted: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    pub(crate) fn split<'a>(&'a mut self, text: &'a str, separator: Separator) -> Vec<&'a str> {
        let Some(&byte) = Separator::BYTES.get(separator as usize) else {
            return split_at_spaces(text);
        };
        if !text.contains('"') {
            return tidy_all(text.split(char::from(byte)), |_| false);
        }
        let reader = self.readers[separator as usize]
            .get_or_insert_with(|| csv_core::ReaderBuilder::new().delimiter(byte).build());
        reader.reset();
        // With this much room the reader takes the whole line at once. No input then ends it.
        self.unquoted.resize(text.len() + 1, 0);
        self.ends.resize(text.len() + 2, 0);
        let (_, _, written, mut count) =
            reader.read_record(text.as_bytes(), &mut self.unquoted, &mut self.ends);
        let rest = &mut self.unquoted[written..];
        count += reader.read_record(&[], rest, &mut self.ends[count..]).3;

        let unquoted = str::from_utf8(&self.unquoted[..written]);
        let unquoted = unquoted.expect("only ASCII quotes and separators were taken out");
        let mut start = 0;
        let ends = self.ends[..count].iter();
        let fields = ends.map(|&end| &unquoted[std::mem::replace(&mut start, end)..end]);
        tidy_all(fields, |field| text.split('"').any(|it| it == field))
    }

    /// The separator with which `text` is a row of bodies, that is, mostly numbers.
    pub(crate) fn row_separator(&mut self, text: &str) -> Option<Separator> {
        Separator::ALL.into_iter().find(|&separator| {
            let fields = self.split(text, separator);
            let numbers = fields.iter().filter(|it| is_number(it)).count();
            let words = fields.iter().filter(|it| !it.is_empty()).count() - numbers;
            let is_several_numbers =
                |field: &&str| field.contains(' ') && field.split_whitespace().all(is_number);
            // Tabs in a row line columns up.
            let is_padded = separator == Tab && text.trim().contains("\t\t");
            (numbers >= 5 || numbers >= (2 * words).max(3))
                && !is_padded
                && !fields.iter().any(is_several_numbers)
        })
    }
}

/// The number of fields, without the empty ones at the end.
pub(crate) fn filled_width(fields: &[impl AsRef<str>]) -> usize {
    let last = fields.iter().rposition(|it| !it.as_ref().is_empty());
    last.map_or(0, |last| last + 1)
}

/// Whether `fields` can be a row of a table with `width` columns.
pub(crate) fn fits(fields: &[&str], width: usize) -> bool {
    (filled_width(fields)..=fields.len()).contains(&width)
}

/// Whether `text` starts with what a spreadsheet writes for a value that it could not work out.
/// That is a bad value, and no comment.
pub(crate) fn is_failed_cell(text: &str) -> bool {
    let cells = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];
    cells.iter().any(|cell| text.starts_with(cell))
}

/// The tidied `fields`, up to a comment that follows a number outside quotes.
fn tidy_all<'a>(
    fields: impl Iterator<Item = &'a str>,
    is_quoted: impl Fn(&str) -> bool,
) -> Vec<&'a str> {
    let mut tidied = Vec::with_capacity(8);
    for field in fields.map(tidy) {
        if let Some((value, _)) = field.split_once('#')
            && is_number(value.trim_end())
            && !is_failed_cell(&field[value.len()..])
            && !is_quoted(field)
        {
            tidied.push(value.trim_end());
            break;
        }
        tidied.push(field);
    }
    tidied
}

/// Takes off padding, and the quotes that CSV keeps when a space stands before them.
fn tidy(field: &str) -> &str {
    let trimmed = field.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    let quoted = trimmed
        .strip_prefix('"')
        .and_then(|it| it.strip_suffix('"'));
    match quoted {
        Some(inside) if field.starts_with(' ') => inside.trim(),
        _ => trimmed,
    }
}

fn split_at_spaces(text: &str) -> Vec<&str> {
    let mut fields = Vec::with_capacity(8);
    // A spreadsheet that held each row in one cell adds separators for its other columns.
    let mut rest = text.trim().trim_end_matches([',', ';']);
    while !rest.is_empty() && (!rest.starts_with('#') || is_failed_cell(rest)) {
        if let Some((field, after)) = rest.strip_prefix('"').and_then(|it| it.split_once('"')) {
            fields.push(field.trim());
            rest = after;
        } else {
            let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            push_touching_numbers(word, &mut fields);
            rest = after;
        }
        rest = rest.trim_start();
    }
    fields
}

/// Pushes `word`, cut up if it is fixed-width numbers with no room between them: `1.5-2.5`.
fn push_touching_numbers<'a>(word: &'a str, fields: &mut Vec<&'a str>) {
    let before = fields.len();
    let mut start = 0;
    for (minus, _) in word.match_indices('-') {
        if word[..minus].ends_with(|c: char| c.is_ascii_digit()) {
            fields.push(&word[start..minus]);
            start = minus;
        }
    }
    fields.push(&word[start..]);
    let is_decimal = |piece: &&str| piece.contains('.') && is_number(piece);
    if start > 0 && !fields[before..].iter().all(is_decimal) {
        fields.truncate(before);
        fields.push(word);
    }
}

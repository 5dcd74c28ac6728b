//! Bytes to numbered lines of text, whatever the encoding and the line ends.

use std::io::{BufReader, Bytes, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::fields::is_failed_cell;
use crate::files::error::{ReadError, quote};

/// The longest line, in bytes.
pub(crate) const MAX_LINE: usize = 1 << 16;

/// One line without its line end, or several that a quoted field holds together.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) number: usize,
    pub(crate) text: String,
}

impl Line {
    /// What follows the comment sign, if the line is a comment.
    pub(crate) fn comment(&self) -> Option<&str> {
        let text = self.text.trim_start();
        // A spreadsheet may also have put the comment in quotes.
        let unquoted = text.strip_prefix('"').filter(|it| it.starts_with('#'));
        let text = unquoted.unwrap_or(text);
        let rest = ["#", "%", "!", "//", "```"]
            .iter()
            .find_map(|sign| text.strip_prefix(sign))?;
        (!is_failed_cell(text)).then_some(rest)
    }

    /// Takes off the quotes that a spreadsheet puts around a row which it held in one cell.
    pub(crate) fn unquoted(mut self) -> Self {
        let cell = self.text.trim_end_matches([',', ';']).strip_prefix('"');
        if let Some(row) = cell.and_then(|cell| cell.strip_suffix('"'))
            && row.split("\"\"").all(|part| !part.contains('"'))
        {
            self.text = row.replace("\"\"", "\"");
        }
        self
    }

    /// Whether the line holds nothing but spaces, separators or a ruler.
    pub(crate) fn is_blank(&self) -> bool {
        let is_filler = |c: char| c.is_whitespace() || ",;|\"\0\u{1a}".contains(c);
        let is_ruler = self.text.contains("---") || self.text.contains("===");
        let mut chars = self.text.chars();
        chars.all(|c| is_filler(c) || (is_ruler && "-=+:".contains(c)))
    }
}

/// The lines of a file.
pub(crate) struct Lines<'a> {
    input: Bytes<BufReader<Box<dyn Read + 'a>>>,
    /// The number of the line that was read last.
    number: usize,
    /// The last line ended in CR, so an LF that follows belongs to it.
    after_cr: bool,
    /// The last line, if the file stops there without a line end.
    pub(crate) unended: Option<usize>,
    /// The first line that was not UTF-8.
    pub(crate) first_legacy: Option<usize>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(input: &'a mut dyn Read) -> Result<Self, ReadError> {
        let mut start = Vec::new();
        input.take(4).read_to_end(&mut start)?;
        let unmarked_encoding = match start[..] {
            [b'P', b'K', 3, 4] | [0xd0, 0xcf, 0x11, _] | [0x1f, 0x8b, ..] | [0x7f | 0x89, ..] => {
                return Err(ReadError::new(
                    "this is a workbook, archive or other binary file; save it as CSV or unpack it",
                ));
            }
            [1..=255, 0, 1..=255, 0] => Some(UTF_16LE),
            [0, 1..=255, 0, 1..=255] => Some(UTF_16BE),
            _ => None,
        };
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(unmarked_encoding)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(Cursor::new(start).chain(input));
        Ok(Self {
            input: BufReader::new(Box::new(decoded) as Box<dyn Read>).bytes(),
            number: 0,
            after_cr: false,
            unended: None,
            first_legacy: None,
        })
    }

    pub(crate) fn next(&mut self) -> Result<Option<Line>, ReadError> {
        let Some(text) = self.next_text()? else {
            return Ok(None);
        };
        let number = self.number;
        let mut line = Line { number, text };
        let mut in_quotes = ends_in_quotes(&line.text, false) && line.comment().is_none();
        while in_quotes {
            let more = self.next_text()?;
            let Some(more) = more.filter(|more| line.text.len() + more.len() < MAX_LINE) else {
                let text = quote(&line.text);
                let problem = format!("a quote in {text} is never closed; close it or remove it");
                return Err(ReadError::at(number, problem));
            };
            in_quotes = ends_in_quotes(&more, true);
            line.text.extend(["\n", &more]);
        }
        Ok(Some(line))
    }

    /// The text up to the next LF, CR or CRLF.
    fn next_text(&mut self) -> Result<Option<String>, ReadError> {
        let (number, mut bytes) = (self.number + 1, Vec::with_capacity(256));
        loop {
            let byte = self.input.next().transpose()?;
            let after_cr = std::mem::replace(&mut self.after_cr, byte == Some(b'\r'));
            match byte {
                None if bytes.is_empty() => return Ok(None),
                None => break self.unended = Some(number),
                Some(b'\n') if after_cr => {}
                Some(b'\n' | b'\r') => break,
                Some(byte) if bytes.len() < MAX_LINE => bytes.push(byte),
                Some(_) => {
                    let problem = format!("longer than {MAX_LINE} bytes, which is the limit");
                    return Err(ReadError::at(number, problem + "; give each body a line"));
                }
            }
        }
        self.number = number;
        Ok(Some(String::from_utf8(bytes).unwrap_or_else(|error| {
            self.first_legacy.get_or_insert(self.number);
            let (text, _) = WINDOWS_1252.decode_without_bom_handling(error.as_bytes());
            text.into_owned()
        })))
    }
}

/// Whether a quoted field is open at the end of `text`. A quote opens one only at a field's start.
fn ends_in_quotes(text: &str, mut in_quotes: bool) -> bool {
    if !text.contains('"') {
        return in_quotes;
    }
    let mut may_open = true;
    for byte in text.bytes() {
        match byte {
            // Of a doubled quote, the first closes the field and the second opens it again.
            b'"' if in_quotes => (in_quotes, may_open) = (false, true),
            b'"' => in_quotes = may_open,
            b' ' => {}
            _ => may_open = b",;\t|".contains(&byte),
        }
    }
    in_quotes
}

//! Bytes to numbered lines of text, whatever the line ends.

use std::fmt::Display;
use std::io::{BufReader, Bytes, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::fields::{ANY, Fields, SEPARATORS, SPACES, Separator, starts_with_hash};
use super::is_number;
use crate::files::{Result, SAVE_AS_UTF8, quote};

/// The longest line, in bytes.
pub(crate) const MAX_LINE: usize = 1 << 16;
const TOO_LONG: &str = "longer than 65536 bytes, which is the limit; give each body a line";

/// One line without its line end, or several that a quoted field holds together.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) number: usize,
    pub(crate) text: String,
}

impl Line {
    /// An error that quotes the line, and goes on with `problem`.
    pub(crate) fn error(&self, problem: impl Display) -> String {
        let (number, text) = (self.number, quote(&self.text));
        format!("line {number}: {text} {problem}")
    }

    /// The line's fields as a row of `width` columns. Rows typed by hand mix tabs and spaces.
    pub(crate) fn fields(&self, separator: Separator, width: usize) -> Fields<'_> {
        match Fields::of(&self.text, separator) {
            fields if separator == "\t" && !fields.fit(width) => Fields::of(&self.text, SPACES),
            fields => fields,
        }
    }

    /// The separator with which the line is a row of bodies, that is, mostly numbers, and its width.
    pub(crate) fn shape(&self) -> Option<(Separator, usize)> {
        SEPARATORS.into_iter().find_map(|separator| {
            let fields = Fields::of(&self.text, separator);
            let words = fields.cells.iter().filter(|it| !it.is_empty()).count() - fields.numbers();
            let is_list = |it: &str| it.contains(' ') && it.split_whitespace().all(is_number);
            // Tabs in a row line columns up.
            let is_padded = separator == "\t" && self.text.trim().contains("\t\t");
            let is_cut = !is_padded && !fields.cells.iter().any(|it| is_list(it));
            let is_row = is_cut && fields.numbers() >= (2 * words).clamp(3, 5);
            is_row.then(|| (separator, fields.width()))
        })
    }

    /// What follows the comment sign, if the line is a comment. A spreadsheet may have quoted it.
    pub(super) fn comment(&self) -> Option<&str> {
        let text = self.text.trim_start();
        let signs = ["\"# ", "\"#\"", "%", "!", "//", "```"];
        let rest = signs.iter().find_map(|sign| text.strip_prefix(sign));
        rest.or_else(|| starts_with_hash(text).then(|| &text[1..]))
    }

    /// Whether the line holds nothing but spaces, separators or a ruler.
    pub(super) fn is_blank(&self) -> bool {
        let is_filler = |c: char| c.is_whitespace() || ",;|\"\u{1a}".contains(c);
        let is_ruler = self.text.contains("---") || self.text.contains("===");
        (self.text.chars()).all(|c| is_filler(c) || (is_ruler && "-=+:".contains(c)))
    }
}

/// The lines of a file.
pub(super) struct Lines<'a> {
    input: Bytes<BufReader<DecodeReaderBytes<&'a mut dyn Read, Vec<u8>>>>,
    /// The number of the line that was read last.
    number: usize,
    /// The last line ended in CR, so an LF that follows belongs to it.
    after_cr: bool,
    /// The last line, if the file stops there without a line end.
    pub(super) unended: Option<usize>,
}

impl<'a> Lines<'a> {
    /// Decodes UTF-8, or what a byte-order mark says. A byte that fits neither becomes U+FFFD, which
    /// does no harm in a comment or a title.
    pub(super) fn new(input: &'a mut dyn Read) -> Self {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(input);
        Self {
            input: BufReader::new(decoded).bytes(),
            number: 0,
            after_cr: false,
            unended: None,
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<Line>> {
        let mut line = match self.next_unjoined()? {
            Some(line) if line.text.contains('"') && line.comment().is_none() => line,
            other => return Ok(other),
        };
        let mut is_open = Fields::of(&line.text, ANY).is_open;
        while is_open {
            let more = self.next_unjoined()?.filter(|_| line.text.len() < MAX_LINE);
            let unclosed = || line.error("has a quote that is never closed; close it or remove it");
            let more = more.ok_or_else(unclosed)?.text;
            is_open = Fields::of(&format!("\"{more}"), ANY).is_open;
            line.text.extend(["\n", &more]);
        }
        // A spreadsheet puts quotes around a row that it held in one cell.
        let fields = Fields::of(&line.text, ANY);
        if fields.width() == 1 && Fields::of(&line.text, SPACES).width() == 1 {
            line.text = fields.cells[0].to_string();
        }
        Ok(Some(line))
    }

    /// The text up to the next LF, CR or CRLF.
    fn next_unjoined(&mut self) -> Result<Option<Line>> {
        let (number, mut bytes) = (self.number + 1, Vec::with_capacity(256));
        loop {
            let byte = self.input.next().transpose().map_err(|it| it.to_string())?;
            let after_cr = std::mem::replace(&mut self.after_cr, byte == Some(b'\r'));
            match byte {
                None if bytes.is_empty() => return Ok(None),
                None => break self.unended = Some(number),
                Some(b'\n') if after_cr => {}
                Some(b'\n' | b'\r') => break,
                Some(byte) if bytes.len() < MAX_LINE => bytes.push(byte),
                Some(_) => return Err(format!("line {number}: {TOO_LONG}")),
            }
        }
        self.number = number;
        let text = String::from_utf8_lossy(&bytes)
            .trim_end_matches('\0')
            .to_owned();
        // Workbooks, archives and UTF-16 without its mark all have a NUL in their first lines.
        if text.contains('\0') {
            return Err(format!("this is not text; unpack it, or {SAVE_AS_UTF8}"));
        }
        Ok(Some(Line { number, text }))
    }
}

//! The first stage: bytes become lines, fields and numbers, and comments are set aside.

mod fields;
pub(super) mod lines;
pub(super) mod number;

use std::{collections::VecDeque, io::Read};

use self::lines::Lines;
pub(super) use self::{
    fields::{Separator, Splitter, filled_width, fits},
    lines::Line,
    number::{DecimalMarks, is_number},
};
use super::{BodyFile, ReadError, error::and_the_rest, state::StateLines};

/// How many of the latest comments are kept, in case one of them names the columns.
const KEPT_COMMENTS: usize = 50;

/// The lines of a file that are neither blank nor comments.
pub(super) struct Source<'a> {
    lines: Lines<'a>,
    /// Lines that were read ahead. An error waits its turn: it may lie in text that is never read.
    pending: VecDeque<Result<Line, ReadError>>,
    /// The line of the first comment that would pass for a row, and how many such there are.
    commented_rows: Option<(usize, usize)>,
    /// The latest comments, without their comment signs.
    pub(super) comments: VecDeque<Line>,
    pub(super) state: StateLines,
    pub(super) splitter: Splitter,
    /// What has been assumed or left out so far.
    pub(super) notes: Vec<String>,
}

impl<'a> Source<'a> {
    pub(super) fn new(input: &'a mut dyn Read) -> Result<Self, ReadError> {
        Ok(Self {
            lines: Lines::new(input)?,
            pending: VecDeque::new(),
            commented_rows: None,
            comments: VecDeque::new(),
            state: StateLines::default(),
            splitter: Splitter::default(),
            notes: Vec::new(),
        })
    }

    pub(super) fn next(&mut self) -> Result<Option<Line>, ReadError> {
        let pending = self.pending.pop_front();
        pending.or_else(|| self.read().transpose()).transpose()
    }

    /// Makes `line` the next line.
    pub(super) fn put_back(&mut self, line: Line) {
        self.pending.push_front(Ok(line));
    }

    /// Up to `count` of the next lines, which stay unread.
    pub(super) fn peek(&mut self, count: usize) -> Vec<Line> {
        while self.pending.len() < count
            && self.pending.back().is_none_or(Result::is_ok)
            && let Some(line) = self.read().transpose()
        {
            self.pending.push_back(line);
        }
        self.pending.iter().flatten().take(count).cloned().collect()
    }

    fn read(&mut self) -> Result<Option<Line>, ReadError> {
        while let Some(line) = self.lines.next()? {
            if let Some(text) = line.comment() {
                self.set_aside(line.number, text)?;
            } else if !line.is_blank() {
                return Ok(Some(line.unquoted()));
            }
        }
        Ok(None)
    }

    fn set_aside(&mut self, number: usize, text: &str) -> Result<(), ReadError> {
        self.state.offer(number, text)?;
        if self.splitter.row_separator(text).is_some() {
            self.commented_rows.get_or_insert((number, 0)).1 += 1;
        }
        if self.comments.len() == KEPT_COMMENTS {
            self.comments.pop_front();
        }
        let text = text.to_owned();
        self.comments.push_back(Line { number, text });
        Ok(())
    }

    /// Names the real cause of a bad row, if that is a state file's sudden end.
    pub(super) fn explain(&self, error: ReadError) -> ReadError {
        match self.lines.unended {
            Some(line) if self.state.is_state_file() && error.line == Some(line) => {
                StateLines::cut_short(line)
            }
            _ => error,
        }
    }

    /// Adds to `file` what was learnt beside its rows.
    pub(super) fn finish(self, mut file: BodyFile) -> Result<BodyFile, ReadError> {
        file.notes.splice(..0, self.notes);
        if let Some(line) = self.lines.first_legacy {
            let note = format!("line {line} is not UTF-8, and was read as Windows-1252");
            file.notes.push(note);
        }
        if let Some((line, count)) = self.commented_rows {
            let note = format!("line {line} looks like a row, but is a comment and was left out");
            file.notes.push(note + &and_the_rest(count));
        }
        self.state.finish(&mut file, self.lines.unended)?;
        Ok(file)
    }
}

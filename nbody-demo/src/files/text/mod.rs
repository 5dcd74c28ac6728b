//! The first stage: bytes become lines, fields and numbers, and comments are set aside.

mod fields;
pub(super) mod lines;
pub(super) mod number;

use std::{collections::VecDeque, io::Read};

use self::lines::Lines;
pub(super) use self::{
    fields::{Separator, Splitter, filled_width, fits},
    lines::Line,
    number::is_number,
};
use super::{BodyFile, ReadError, error::and_the_rest, state::StateLines};

/// How many of the latest comments are kept, in case one of them names the columns.
const KEPT_COMMENTS: usize = 50;

/// The lines of a file that are neither blank nor comments.
pub(super) struct Source<'a> {
    lines: Lines<'a>,
    /// Lines that were read ahead.
    pending: VecDeque<Line>,
    /// The line of the first comment that would pass for a row, and how many such there are.
    commented_rows: Option<(usize, usize)>,
    /// The latest comments, without their comment signs.
    pub(super) comments: VecDeque<Line>,
    pub(super) state: StateLines,
    pub(super) splitter: Splitter,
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
        })
    }

    pub(super) fn next(&mut self) -> Result<Option<Line>, ReadError> {
        match self.pending.pop_front() {
            Some(line) => Ok(Some(line)),
            None => self.read(),
        }
    }

    /// Makes `line` the next line.
    pub(super) fn put_back(&mut self, line: Line) {
        self.pending.push_front(line);
    }

    /// Up to `count` of the next lines, which stay unread.
    pub(super) fn peek(&mut self, count: usize) -> Result<Vec<Line>, ReadError> {
        while self.pending.len() < count {
            let Some(line) = self.read()? else { break };
            self.pending.push_back(line);
        }
        Ok(self.pending.iter().take(count).cloned().collect())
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
    pub(super) fn finish(self, file: &mut BodyFile) -> Result<(), ReadError> {
        if let Some(line) = self.lines.first_legacy {
            let note = format!("line {line} is not UTF-8, and was read as Windows-1252");
            file.notes.push(note);
        }
        if let Some((line, count)) = self.commented_rows {
            let more = and_the_rest(count);
            let note =
                format!("line {line} looks like a row, but is a comment and was left out{more}");
            file.notes.push(note);
        }
        self.state.finish(file, self.lines.unended)
    }
}

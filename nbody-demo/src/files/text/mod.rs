//! The first stage: bytes become lines, fields and numbers, and comments are set aside.

mod fields;
pub(super) mod lines;
pub(super) mod number;

use std::{collections::VecDeque, io::Read};

pub(super) use self::fields::{Fields, SEPARATORS, SPACES, Separator};
pub(super) use self::{lines::Line, number::is_number};
use super::{BodyFile, Result, state::StateLines};

/// How many of the latest comments are kept, in case one of them names the columns.
const KEPT_COMMENTS: usize = 50;

/// The lines of a file that are neither blank nor comments.
pub(super) struct Source<'a> {
    lines: lines::Lines<'a>,
    /// Lines that were read ahead. An error waits its turn: it may lie in text that is never read.
    pending: VecDeque<Result<Line>>,
    /// The line of the first comment that would pass for a row, and how many such there are.
    commented_rows: Option<(usize, usize)>,
    /// The latest comments, the last one first, without their comment signs.
    pub(super) comments: VecDeque<Line>,
    pub(super) state: StateLines,
    /// What has been assumed or left out so far.
    pub(super) notes: Vec<String>,
}

impl<'a> Source<'a> {
    pub(super) fn new(input: &'a mut dyn Read) -> Self {
        Self {
            lines: lines::Lines::new(input),
            pending: VecDeque::new(),
            commented_rows: None,
            comments: VecDeque::new(),
            state: StateLines::default(),
            notes: Vec::new(),
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<Line>> {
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

    fn read(&mut self) -> Result<Option<Line>> {
        while let Some(line) = self.lines.next()? {
            if let Some(text) = line.comment().map(str::to_owned) {
                let comment = Line { text, ..line };
                self.state.offer(&comment)?;
                if comment.shape().is_some() {
                    self.commented_rows.get_or_insert((line.number, 0)).1 += 1;
                }
                self.comments.push_front(comment);
                self.comments.truncate(KEPT_COMMENTS);
            } else if !line.is_blank() {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    /// Adds what was learnt beside the rows to the `file` that they gave.
    pub(super) fn finish(mut self, file: Result<BodyFile>) -> Result<BodyFile> {
        if let Some((line, count)) = self.commented_rows {
            let note = format!("line {line} looks like a row, but is a comment and was left out");
            self.notes.push(format!("{note} ({count} in all)"));
        }
        self.state.finish(file, self.notes, self.lines.unended)
    }
}

//! Why a body file was refused.

use std::{fmt, io};

/// Why a body file was refused: the line, the value and the fix, as far as there are any.
#[derive(Debug)]
pub(crate) struct ReadError {
    pub(super) line: Option<usize>,
    problem: String,
}

impl ReadError {
    /// A problem with the file as a whole.
    pub(super) fn new(problem: impl Into<String>) -> Self {
        let (line, problem) = (None, problem.into());
        Self { line, problem }
    }

    /// A problem on one line.
    pub(super) fn at(line: usize, problem: impl Into<String>) -> Self {
        let (line, problem) = (Some(line), problem.into());
        Self { line, problem }
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.problem)
    }
}

/// Text from a file, made fit for a message: quoted, short and free of control characters.
pub(super) fn quote(text: &str) -> String {
    const SHOWN: usize = 60;
    let mut chars = text.chars();
    let shown: String = chars.by_ref().take(SHOWN).collect();
    let rest = if chars.next().is_some() { "..." } else { "" };
    format!("{shown:?}{rest}")
}

/// Ends a note about the first of `count` lines that were left out.
pub(super) fn and_the_rest(count: usize) -> String {
    match count {
        0 | 1 => String::new(),
        2 => ", and so was 1 more".to_owned(),
        _ => format!(", and so were {} more", count - 1),
    }
}

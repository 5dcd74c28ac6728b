//! Messages for the user. Unlike `println!`, these do not panic on a closed pipe.

use std::{
    fmt::Display,
    io::{self, Write},
};

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub(crate) fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

pub(crate) fn note(message: impl Display) {
    tell(format_args!("note: {message}"));
}

pub(crate) fn warn(message: impl Display) {
    tell(format_args!("warning: {message}"));
}

/// Writes a line to standard output. A reader that has left, like `head`, is no failure.
pub(crate) fn print(message: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{message}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Why the program ends without having done its job.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The flags contradict each other.
    Flags(String),
    /// The run or a file failed.
    Run(String),
}

impl Failure {
    pub(crate) fn run(cause: impl Display) -> Self {
        Self::Run(cause.to_string())
    }
}

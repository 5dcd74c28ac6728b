//! Messages for the user. Unlike `println!`, these do not panic on a closed pipe.

use std::{
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
    sync::{Mutex, PoisonError},
};

/// The latest warning, and how many there have been.
static WARNINGS: Mutex<(String, usize)> = Mutex::new((String::new(), 0));

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub(crate) fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

pub(crate) fn note(message: impl Display) {
    tell(format_args!("note: {message}"));
}

/// `message` says what is wrong and then, after a semicolon, what to do about it.
pub(crate) fn warn(message: impl Display) {
    tell(format_args!("warning: {message}"));
    let mut warnings = WARNINGS.lock().unwrap_or_else(PoisonError::into_inner);
    *warnings = (message.to_string(), warnings.1 + 1);
}

/// The warnings so far in a few words, for someone who is not looking at the terminal.
#[cfg(feature = "window")]
pub(crate) fn warnings_in_brief() -> Option<String> {
    let warnings = WARNINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let (latest, count) = &*warnings;
    let problem = latest.split(';').next()?;
    Some(match count.checked_sub(1)? {
        0 => format!("warning: {problem}"),
        more => format!("warning: {problem} (and {more} more)"),
    })
}

/// A number to six significant digits, without trailing zeros.
pub(crate) fn rounded(number: f64) -> String {
    let rounded: f64 = format!("{number:.5e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A number to one significant digit, as advice.
pub(crate) fn roughly(number: f64) -> String {
    rounded(format!("{number:.0e}").parse().unwrap_or(number))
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

    /// Tells the user, and returns the exit status.
    pub(crate) fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::Run(message) => (message, 1),
            Self::Flags(message) => (message, 2),
        };
        tell(format_args!("error: {message}"));
        ExitCode::from(status)
    }
}

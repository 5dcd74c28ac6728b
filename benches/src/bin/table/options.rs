//! The command line.

pub(crate) const USAGE: &str = "\
cargo run --release -p benches --features peers [-- [FLAG] [FILTER]...]

Measures and prints. Only --write changes a file in the checkout.

  FILTER   only the rows and reports whose id contains one of these
  --write  measures everything, and rewrites the results in docs/performance*
  --check  runs every side once and compares the results; times nothing
  --list   prints the ids";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    Print,
    Write,
    Check,
    List,
    Help,
}

#[derive(Debug)]
pub(crate) struct Options {
    pub(crate) action: Action,
    pub(crate) filters: Vec<String>,
}

impl Options {
    pub(crate) fn parse(arguments: impl IntoIterator<Item = String>) -> Result<Self, String> {
        let (flags, filters): (Vec<_>, Vec<_>) =
            arguments.into_iter().partition(|it| it.starts_with('-'));
        let action = match flags.join(" ").as_str() {
            "" => Action::Print,
            "--write" if filters.is_empty() => Action::Write,
            "--write" => return Err("--write takes no filter: the page shows one whole run".into()),
            "--check" => Action::Check,
            "--list" => Action::List,
            "--help" | "-h" => Action::Help,
            flags => return Err(format!("cannot use `{flags}`\n\n{USAGE}")),
        };
        Ok(Self { action, filters })
    }

    /// Whether `id` is to run. With no filter, all are.
    pub(crate) fn admits(&self, id: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|it| id.contains(it))
    }
}

#[cfg(test)]
mod tests {
    use super::Options;

    #[test]
    fn a_part_of_a_run_cannot_be_written() {
        for arguments in [["--write", "sort"], ["--write", "--check"]] {
            assert!(Options::parse(arguments.map(String::from)).is_err());
        }
    }
}

//! Runs the sides of every row in alternation, and writes the results to `docs/performance.md`.
#![deny(unsafe_code)]

mod chart;
mod machine;
mod markdown;
mod page;
mod reports;

use std::{env, process::ExitCode, time::Duration};

use benches::{Line, Row, measure, sections};
use reports::REPORTS;

const USAGE: &str = "\
cargo run --release -p benches --features peers [-- [--check] [FILTER]...]

With no arguments, measures everything and rewrites docs/performance.md and docs/performance.svg.

  FILTER   only the rows and reports whose id contains one of these; prints, and writes nothing
  --check  runs every side once and compares the results; times nothing
  --list   prints the ids";

/// A row starts no further round after this time, once it has enough for a median.
const BUDGET: Duration = Duration::from_secs(3);

/// A section's title, and each row's title and lines.
type Results = (&'static str, Vec<(String, Vec<Line>)>);

struct Filter(Vec<String>);

impl Filter {
    fn admits(&self, id: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|it| id.contains(it))
    }
}

fn main() -> ExitCode {
    let (flags, filters): (Vec<_>, _) = env::args().skip(1).partition(|it| it.starts_with('-'));
    let filter = Filter(filters);
    let unknown = (filter.0.iter()).find(|part| !ids().any(|id| id.contains(*part)));
    let outcome = match (&flags[..], unknown) {
        (_, Some(part)) => Err(format!("no id contains `{part}`; --list prints them")),
        ([], _) => run(&filter),
        ([flag], _) if flag == "--check" => check(&filter),
        ([flag], _) if flag == "--list" => {
            ids()
                .filter(|id| filter.admits(id))
                .for_each(|id| println!("{id}"));
            Ok(())
        }
        ([flag], _) if flag == "--help" || flag == "-h" => {
            println!("{USAGE}");
            Ok(())
        }
        _ => Err(format!("cannot use `{}`\n\n{USAGE}", flags.join(" "))),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn rows(scale: usize) -> impl Iterator<Item = Row> {
    sections(scale).into_iter().flat_map(|section| section.rows)
}

fn ids() -> impl Iterator<Item = String> {
    let reports = REPORTS.iter().map(|report| report.id.to_owned());
    rows(1).map(|row| row.id).chain(reports)
}

fn check(filter: &Filter) -> Result<(), String> {
    for row in rows(1).filter(|row| filter.admits(&row.id)) {
        row.check()?;
        println!("{}: {} sides agree", row.id, row.sides.len());
    }
    for report in REPORTS
        .iter()
        .filter(|it| it.is_check && filter.admits(it.id))
    {
        (report.make)()?;
        println!("{}: within its bound", report.id);
    }
    Ok(())
}

fn run(filter: &Filter) -> Result<(), String> {
    if cfg!(debug_assertions) {
        return Err("the times of a debug build mean nothing; add --release".into());
    }
    let writes = filter.0.is_empty() && cfg!(feature = "peers");
    if writes {
        page::check()?;
    }
    let mut text = String::new();
    let mut emit = |part: String| {
        print!("{part}");
        text += &part;
    };
    emit(machine::describe());

    let mut results = Vec::<Results>::new();
    for section in sections(1) {
        let mut rows = Vec::new();
        for row in section.rows.iter().filter(|row| filter.admits(&row.id)) {
            if rows.is_empty() {
                emit(markdown::comparison_header(section.title));
            }
            let lines = measure(row, BUDGET)?;
            emit(markdown::comparisons(&row.title, &lines));
            rows.push((row.title.clone(), lines));
        }
        results.push((section.title, rows));
    }
    emit(markdown::tally(&results));
    for report in REPORTS.iter().filter(|it| filter.admits(it.id)) {
        emit(format!("\n### {}\n\n{}", report.title, (report.make)()?));
    }

    if writes {
        page::write(&text, &chart::draw(&results))?;
    } else if filter.0.is_empty() {
        eprintln!("Nothing was written: the page needs `--features peers`.");
    }
    Ok(())
}

//! Runs the sides of every row in alternation, and prints the results. With `--write`, also puts
//! them into `docs/performance.md`.
#![deny(unsafe_code)]

mod charts;
mod machine;
mod markdown;
mod options;
mod page;
mod reports;
mod results;
mod tables;
mod terminal;

use std::{env, path::Path, process::ExitCode, time::Duration};

use benches::{Row, Section, measure, sections, sweep};
use options::{Action, Options, USAGE};
use reports::{REPORTS, Role};
use results::{Group, Measured, Results};

/// A row starts no further round after this time, once it has enough for a median.
const ROW_BUDGET: Duration = Duration::from_millis(2500);
/// The same for a point of the sweep, which its neighbours confirm.
const POINT_BUDGET: Duration = Duration::from_secs(1);

fn main() -> ExitCode {
    match Options::parse(env::args().skip(1)).and_then(|options| act(&options)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn act(options: &Options) -> Result<(), String> {
    if let Some(part) = (options.filters.iter()).find(|part| !ids().any(|id| id.contains(*part))) {
        return Err(format!("no id contains `{part}`; --list prints them"));
    }
    match options.action {
        Action::Help => println!("{USAGE}"),
        Action::List => ids()
            .filter(|id| options.admits(id))
            .for_each(|id| println!("{id}")),
        Action::Check => check(options)?,
        _ if cfg!(debug_assertions) => {
            return Err("the times of a debug build mean nothing; add --release".into());
        }
        Action::Write if !cfg!(feature = "peers") => {
            return Err("the page needs every peer; add `--features peers`".into());
        }
        Action::Print | Action::Write => {
            let docs = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs");
            run(options.action, &docs, || measure_all(options))?;
        }
    }
    Ok(())
}

/// The rows of the tables.
fn rows(scale: usize) -> impl Iterator<Item = Row> {
    sections(scale).into_iter().flat_map(|section| section.rows)
}

fn rows_and_sweep() -> impl Iterator<Item = Row> {
    rows(1).chain(sweep().into_iter().flat_map(|panel| panel.rows))
}

fn ids() -> impl Iterator<Item = String> {
    let reports = REPORTS.iter().map(|report| report.id.to_owned());
    rows_and_sweep().map(|row| row.id).chain(reports)
}

fn check(options: &Options) -> Result<(), String> {
    for row in rows_and_sweep().filter(|row| options.admits(&row.id)) {
        row.check()?;
        println!("{}: {} sides agree", row.id, row.sides.len());
    }
    for report in REPORTS
        .iter()
        .filter(|it| it.role == Role::Check && options.admits(it.id))
    {
        (report.make)()?;
        println!("{}: within its bound", report.id);
    }
    Ok(())
}

fn run(
    action: Action,
    docs: &Path,
    measure: impl FnOnce() -> Result<Results, String>,
) -> Result<(), String> {
    if action != Action::Write {
        return measure().map(drop);
    }
    page::check(docs)?;
    page::write(docs, &measure()?)
}

/// Prints as it goes.
fn measure_all(options: &Options) -> Result<Results, String> {
    let mut results = Results {
        machine: machine::describe(),
        ..Results::default()
    };
    print!("{}", results.machine);
    for section in sections(1) {
        results
            .tables
            .push(measure_section(section, options, ROW_BUDGET)?);
    }
    for panel in sweep() {
        results
            .sweep
            .push(measure_section(panel, options, POINT_BUDGET)?);
    }
    print!("{}", terminal::tally(&results));
    for report in REPORTS.iter().filter(|it| options.admits(it.id)) {
        if report.role != Role::OnRequest || !options.filters.is_empty() {
            let text = format!("\n### {}\n\n{}", report.title, (report.make)()?);
            print!("{text}");
            results.reports += &text;
        }
    }
    Ok(results)
}

fn measure_section(
    Section { title, rows }: Section,
    options: &Options,
    budget: Duration,
) -> Result<Group, String> {
    let mut group = Group {
        title,
        rows: Vec::new(),
    };
    for row in rows.into_iter().filter(|row| options.admits(&row.id)) {
        if group.rows.is_empty() {
            println!("\n### {title}");
        }
        let lines = measure(&row, budget)?;
        let measured = Measured {
            id: row.id,
            title: row.title,
            lines,
        };
        print!("{}", terminal::row(&measured));
        group.rows.push(measured);
    }
    print!("{}", group.overall().unwrap_or_default());
    Ok(group)
}

#[cfg(test)]
mod tests {
    use std::{
        collections::{BTreeMap, HashSet},
        fs,
        path::PathBuf,
        process,
    };

    use super::*;

    fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
        let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
        paths
            .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
            .collect()
    }

    #[test]
    fn only_the_flag_writes_and_no_target_is_written() {
        let docs = env::temp_dir().join(format!("benches-docs-{}", process::id()));
        fs::create_dir_all(&docs).unwrap();
        let page = "# Figures\n<!-- results: begin -->\n<!-- results: end -->\n";
        fs::write(docs.join("performance.md"), page).unwrap();
        let run_with = |arguments: &[&str]| {
            let options = Options::parse(arguments.iter().map(|&it| it.to_owned())).unwrap();
            run(options.action, &docs, || Ok(Results::example())).unwrap();
            files(&docs)
        };
        let before = files(&docs);
        let [plain, filtered, written] = [&[][..], &["sort"], &["--write"]].map(run_with);
        fs::remove_dir_all(&docs).unwrap();

        assert_eq!((&plain, &filtered), (&before, &before));
        assert_eq!(written.len(), 4);
        assert!(written[&docs.join("performance.md")].contains("| a loop | 1.00 µs | 2.00 |"));
        assert!(written[&docs.join("performance.md")].contains("| a loop | 1.00 ms | 3.00 |"));
        for target in ["7.77", "1.11"] {
            assert!(written.values().all(|text| !text.contains(target)));
        }
    }

    /// The section's own titles and sides, with made-up figures.
    fn made_up(Section { title, rows }: Section) -> Group {
        let example = Results::example().tables[0].rows[0].lines[0].clone();
        let measured = |row: Row| {
            let mut names = HashSet::from([benches::OURS]);
            let sides = row.sides.iter().filter(|side| names.insert(&side.name));
            let line = |side: &benches::Side| benches::Line {
                peer: side.name.clone(),
                cpu: example.cpu.filter(|_| title == "Frames"),
                ..example.clone()
            };
            let lines = sides.map(line).collect();
            Measured {
                id: row.id,
                title: row.title,
                lines,
            }
        };
        let rows = rows.into_iter().map(measured).collect();
        Group { title, rows }
    }

    #[test]
    fn every_section_makes_whole_tables_and_no_bar_loses_its_pair() {
        for group in sections(1).map(made_up) {
            let summary = tables::summary(&group);
            let tables: Vec<&str> = summary
                .split("\n\n")
                .filter(|it| it.starts_with('|'))
                .collect();
            assert_eq!(tables.len(), if group.title == "Frames" { 2 } else { 1 });
            let rows = match group.title {
                benches::IDIOMS => group.rivals().len(),
                _ => group.rows.len(),
            };
            for table in tables {
                let widths: Vec<usize> = table.lines().map(|it| it.matches('|').count()).collect();
                assert_eq!(widths, vec![widths[0]; 2 + rows], "{table}");
            }

            // Only a row with a peer gets a bar, and "the same" must follow the bar that it means.
            let has_bar = |row: &Measured| row.lines.iter().any(|it| benches::is_peer(&it.peer));
            for pair in group.rows.windows(2) {
                if pair[1].title.starts_with("the same, inside") {
                    assert!(pair.iter().all(has_bar), "{}", pair[1].id);
                }
            }
            let bars = group.rows.iter().filter(|row| has_bar(row)).count();
            let chart = charts::ratios::draw(&[group]);
            assert_eq!(chart.matches(r#"class="win""#).count(), bars);
        }
    }

    #[test]
    fn ids_and_the_names_of_a_rows_sides_are_unique() {
        assert_eq!(ids().collect::<HashSet<_>>().len(), ids().count());
        for row in rows_and_sweep() {
            let names: HashSet<_> = row.sides.iter().map(ToString::to_string).collect();
            assert_eq!(names.len(), row.sides.len(), "{}", row.id);
        }
    }
}

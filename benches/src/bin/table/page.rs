//! Puts the results into `docs/`, and leaves the rest of the page as it is.

use std::{fs, path::Path};

use crate::{charts, results::Results, tables};

const PAGE: &str = "performance.md";
const RATIOS: &str = "performance.svg";
const SWEEP: &str = "performance-sweep.svg";
const CSV: &str = "performance.csv";
const BEGIN: &str = "<!-- results: begin -->";
const END: &str = "<!-- results: end -->";

/// Fails now if the results would have nowhere to go.
pub(crate) fn check(docs: &Path) -> Result<(), String> {
    with_results(docs, "").map(drop)
}

pub(crate) fn write(docs: &Path, results: &Results) -> Result<(), String> {
    let Results {
        machine, reports, ..
    } = results;
    let summaries: String = results.tables.iter().map(tables::summary).collect();
    let text = format!(
        "{machine}\n![The fastest peer's time over ours]({RATIOS})\n\n\
        In the tables, a figure is that side's time over ours: above 1 we are faster.\n\
        [{CSV}]({CSV}) has every row and every side, with the quartiles and the form that won.\n\n\
        ### When a parallel loop pays\n\n![Speed-up by the length of a loop]({SWEEP})\n\
        {summaries}{reports}"
    );
    for (name, text) in [
        (PAGE, with_results(docs, &text)?),
        (RATIOS, charts::ratios::draw(&results.tables)),
        (SWEEP, charts::sweep::draw(&results.sweep)),
        (CSV, tables::csv(results)),
    ] {
        fs::write(docs.join(name), text)
            .map_err(|error| format!("cannot write docs/{name}: {error}"))?;
    }
    Ok(())
}

fn with_results(docs: &Path, results: &str) -> Result<String, String> {
    let page = fs::read_to_string(docs.join(PAGE));
    let page = page.map_err(|error| format!("cannot read docs/{PAGE}: {error}"))?;
    splice(&page, results).ok_or(format!("docs/{PAGE} needs the lines {BEGIN} and {END}"))
}

fn splice(page: &str, results: &str) -> Option<String> {
    let (before, rest) = page.split_once(BEGIN)?;
    let (_, after) = rest.split_once(END)?;
    Some(format!("{before}{BEGIN}\n\n{results}\n{END}{after}"))
}

#[cfg(test)]
mod tests {
    use super::{BEGIN, END, splice};

    #[test]
    fn only_the_text_between_the_markers_changes() {
        let page = format!("above\n{BEGIN}\nold\n{END}\nbelow\n");
        let expected = format!("above\n{BEGIN}\n\nnew\n\n{END}\nbelow\n");
        assert_eq!(splice(&page, "new\n"), Some(expected));
        assert_eq!(splice(&format!("{END} {BEGIN}"), "new\n"), None);
    }
}

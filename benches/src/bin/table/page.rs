//! Puts the results into `docs/`, and leaves the rest of the page as it is.

use std::{
    fs,
    path::{Path, PathBuf},
};

const PAGE: &str = "performance.md";
const CHART: &str = "performance.svg";
const BEGIN: &str = "<!-- results: begin -->";
const END: &str = "<!-- results: end -->";

fn path(name: &str) -> PathBuf {
    (Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs")).join(name)
}

/// Fails now if the results would have nowhere to go.
pub(crate) fn check() -> Result<(), String> {
    with_results("").map(drop)
}

pub(crate) fn write(results: &str, chart: &str) -> Result<(), String> {
    let results = format!("![Each peer's time over ours]({CHART})\n\n{results}");
    for (name, text) in [(PAGE, &with_results(&results)?[..]), (CHART, chart)] {
        fs::write(path(name), text)
            .map_err(|error| format!("cannot write docs/{name}: {error}"))?;
    }
    Ok(())
}

fn with_results(results: &str) -> Result<String, String> {
    let page = fs::read_to_string(path(PAGE));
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

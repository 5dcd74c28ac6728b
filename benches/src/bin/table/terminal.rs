//! The results as they are printed: every line, with the targets that the page leaves out.

use benches::Line;

use crate::{
    markdown::{figure, time},
    results::{Measured, Results},
};

pub(crate) fn row(row: &Measured) -> String {
    let mut text = format!("\n{} [{}]\n", row.title, row.id);
    if let Some(line) = row.lines.first() {
        let columns = format!(
            "  {:<30} {:>8} {:>23} {}",
            benches::OURS,
            time(line.our_time),
            "",
            line.our_form
        );
        text += &format!("{}\n", columns.trim_end());
    }
    text.extend(row.lines.iter().map(comparison));
    text
}

fn comparison(line: &Line) -> String {
    let [low, median, high] = [line.ratio.low, line.ratio.median, line.ratio.high].map(figure);
    let quartiles = format!("({low}–{high})");
    let (peer, form, time) = (&line.peer, &line.peer_form, time(line.peer_time));
    let columns = format!("  {peer:<30} {time:>8} {median:>6}x {quartiles:<15} {form}");
    let verdict = if line.is_met() == Some(true) {
        "met"
    } else {
        "MISSED"
    };
    let target = line
        .target
        .map(|target| format!("  [target {target}x: {verdict}]"));
    format!("{}{}\n", columns.trim_end(), target.unwrap_or_default())
}

/// How many targets were met, if there were any.
pub(crate) fn tally(results: &Results) -> String {
    let lines = results.rows().flat_map(|row| &row.lines);
    let verdicts: Vec<bool> = lines.filter_map(Line::is_met).collect();
    let met = verdicts.iter().filter(|&&met| met).count();
    match verdicts.len() {
        0 => String::new(),
        all => format!("\nTargets met: {met} of {all}.\n"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_printed() {
        let results = Results::example();
        assert!(row(&results.tables[0].rows[0]).contains("[target 7.77x: MISSED]"));
        assert!(tally(&results).contains("0 of 2"));
    }
}

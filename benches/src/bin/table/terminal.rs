//! The results as they are printed: every line, with the targets that the page leaves out.

use benches::{Line, SERIAL};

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
    text + &cpu(row).unwrap_or_default()
}

fn cpu(row: &Measured) -> Option<String> {
    let serial = row.line(SERIAL)?.cpu?;
    let sides = row.cpu_over_serial().into_iter();
    let sides: Vec<String> = sides
        .map(|(name, ratio)| format!("{name} {}x", figure(ratio)))
        .collect();
    let verdict = verdict(serial.is_met());
    let target = serial
        .target
        .map(|most| format!("  [target at most {most}x: {verdict}]"));
    let (base, sides, target) = (
        time(serial.peer),
        sides.join(", "),
        target.unwrap_or_default(),
    );
    Some(format!(
        "  CPU time over serial's {base}: {sides}{target}\n"
    ))
}

fn verdict(is_met: Option<bool>) -> &'static str {
    if is_met == Some(true) {
        "met"
    } else {
        "MISSED"
    }
}

fn comparison(line: &Line) -> String {
    let [low, median, high] = [line.ratio.low, line.ratio.median, line.ratio.high].map(figure);
    let quartiles = format!("({low}–{high})");
    let (peer, form, time) = (&line.peer, &line.peer_form, time(line.peer_time));
    let columns = format!("  {peer:<30} {time:>8} {median:>6}x {quartiles:<15} {form}");
    let verdict = verdict(line.is_met());
    let target = line
        .target
        .map(|target| format!("  [target {target}x: {verdict}]"));
    format!("{}{}\n", columns.trim_end(), target.unwrap_or_default())
}

/// How many targets were met, if there were any.
pub(crate) fn tally(results: &Results) -> String {
    let lines = results.rows().flat_map(|row| &row.lines);
    let both = |line: &Line| [line.is_met(), line.cpu.and_then(|cpu| cpu.is_met())];
    let verdicts: Vec<bool> = lines.flat_map(both).flatten().collect();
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
        let cpu = "ours 3.00x  [target at most 1.11x: MISSED]";
        assert!(row(&results.tables[0].rows[0]).contains(cpu));
        assert!(tally(&results).contains("0 of 4"));
    }
}

//! Tables and figures as text.

use benches::Line;

use crate::Results;

/// Three significant digits.
pub(crate) fn figure(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{value:.decimals$}")
}

pub(crate) fn time(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")];
    let fitting = units.into_iter().find(|&(size, _)| seconds >= size);
    let (size, unit) = fitting.unwrap_or((1e-12, "ps"));
    format!("{} {unit}", figure(seconds / size))
}

pub(crate) fn header(titles: &[&str]) -> String {
    format!(
        "| {} |\n{}|\n",
        titles.join(" | "),
        "|---".repeat(titles.len())
    )
}

pub(crate) fn row(cells: &[&str]) -> String {
    format!("| {} |\n", cells.join(" | "))
}

pub(crate) fn comparison_header(title: &str) -> String {
    let columns = [
        "workload",
        "peer",
        "peer's time",
        "our time",
        "ratio",
        "quartiles",
        "target",
    ];
    format!("\n### {title}\n\n{}", header(&columns))
}

pub(crate) fn comparisons(mut title: &str, lines: &[Line]) -> String {
    let describe = |line: &Line| {
        let base_time = match &line.base {
            None => time(line.base_time),
            Some(base) => format!("{base}: {}", time(line.base_time)),
        };
        let verdict = if line.is_met() == Some(true) {
            "met"
        } else {
            "**missed**"
        };
        let target = line.target.map(|target| format!("{target}x, {verdict}"));
        row(&[
            std::mem::take(&mut title),
            &line.peer,
            &time(line.peer_time),
            &base_time,
            &format!("**{}x**", figure(line.ratio.median)),
            &format!("{}–{}", figure(line.ratio.low), figure(line.ratio.high)),
            target.as_deref().unwrap_or(line.note),
        ])
    };
    lines.iter().map(describe).collect()
}

/// How many targets were met, if there were any.
pub(crate) fn tally(results: &[Results]) -> String {
    let lines = results.iter().flat_map(|it| &it.1).flat_map(|it| &it.1);
    let verdicts: Vec<bool> = lines.filter_map(Line::is_met).collect();
    let met = verdicts.iter().filter(|&&met| met).count();
    match verdicts.len() {
        0 => String::new(),
        all => format!("\nTargets met: {met} of {all}.\n"),
    }
}

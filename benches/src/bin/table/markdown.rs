//! Tables and figures as text.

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

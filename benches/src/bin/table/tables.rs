//! The results as tables: a short one for the page, and a complete one as CSV.

use benches::SERIAL;

use crate::{
    markdown::{figure, header, row, time},
    results::{Group, Measured, Results},
};

/// A line for each workload. A side that is in at least a fifth of them has a column, and the
/// rest share the last one.
pub(crate) fn summary(group: &Group) -> String {
    let mut columns = Vec::<&str>::new();
    for line in group.rows.iter().flat_map(|row| &row.lines) {
        let uses = group
            .rows
            .iter()
            .filter_map(|row| row.line(&line.peer))
            .count();
        if 5 * uses >= group.rows.len() && !columns.contains(&&*line.peer) {
            columns.push(&line.peer);
        }
    }
    let titles = [&["workload", "our time"][..], &columns, &["others"]].concat();
    let mut text = format!("\n### {}\n\n{}", group.title, header(&titles));
    text.extend(group.rows.iter().map(|it| summary_row(it, &columns)));
    text + &cpu_summary(group)
        .or_else(|| group.overall())
        .unwrap_or_default()
}

/// A second table, for a group whose rows measure CPU time. They all have the same sides.
fn cpu_summary(group: &Group) -> Option<String> {
    let sides = group.rows.first()?.cpu_over_serial();
    let mut titles = vec!["workload", "serial CPU time"];
    titles.extend(sides.iter().map(|&(name, _)| name));
    let mut text = "\nCPU time of whole frames with their pauses, over that of serial code. Less is better.\n\n".to_owned();
    text += &header(&titles);
    for measured in &group.rows {
        let serial = measured.line(SERIAL)?.cpu?;
        let mut cells = vec![measured.title.clone(), time(serial.peer)];
        cells.extend(measured.cpu_over_serial().iter().map(|it| figure(it.1)));
        text += &row(&cells.iter().map(String::as_str).collect::<Vec<_>>());
    }
    Some(text)
}

fn summary_row(measured: &Measured, columns: &[&str]) -> String {
    let our_time = measured.lines.first().map(|line| time(line.our_time));
    let ratio = |name: &&str| measured.line(name).map(|line| figure(line.ratio.median));
    let others = measured
        .lines
        .iter()
        .filter(|it| !columns.contains(&&*it.peer));
    let others: Vec<String> = others
        .map(|line| format!("{}: {}", line.peer, figure(line.ratio.median)))
        .collect();

    let mut cells = vec![measured.title.clone(), our_time.unwrap_or_default()];
    cells.extend(columns.iter().map(ratio).map(Option::unwrap_or_default));
    cells.push(others.join("; "));
    row(&cells.iter().map(String::as_str).collect::<Vec<_>>())
}

pub(crate) fn csv(results: &Results) -> String {
    let mut text = "id,workload,side,its form,our form,its seconds,our seconds,ratio,lower quartile,upper quartile,its CPU seconds,our CPU seconds\n".to_owned();
    for row in results.rows() {
        for line in &row.lines {
            let words = [
                &row.id,
                &row.title,
                &line.peer,
                &line.peer_form,
                &line.our_form,
            ];
            let words = words.map(|it| format!("\"{}\"", it.replace('"', "\"\"")));
            let times = [line.peer_time, line.our_time].map(|it| format!("{it:.2e}"));
            let ratios = [line.ratio.median, line.ratio.low, line.ratio.high].map(figure);
            let cpu = line
                .cpu
                .map(|cpu| [cpu.peer, cpu.ours].map(|it| format!("{it:.2e}")));
            text += &[&words[..], &times, &ratios, &cpu.unwrap_or_default()]
                .concat()
                .join(",");
            text.push('\n');
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_and_quotes_stay_inside_their_field() {
        let expected = r#""id","a loop","serial","a ""plain"", short loop","",2.00e-6,1.00e-6,2.00,2.00,2.00,1.00e-3,3.00e-3"#;
        assert_eq!(csv(&Results::example()).lines().nth(1), Some(expected));
    }
}

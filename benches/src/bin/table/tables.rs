//! The results as tables: a short one for the page, and a complete one as CSV.

use benches::SERIAL;

use crate::{
    markdown::{figure, header, row, time},
    results::{Group, Measured, Results},
};

/// A line for each workload, but for the idioms, which are summed up. A side that is in at least three
/// quarters of the workloads has a column, and the last column names the fastest of the rest.
pub(crate) fn summary(group: &Group) -> String {
    let heading = format!("\n### {}\n", group.title);
    if let Some(overall) = group.overall() {
        return heading + &overall;
    }
    let mut columns = group.rivals();
    columns.retain(|side| 4 * group.ratios(side).len() >= 3 * group.rows.len());
    let has_rest = columns.len() < group.rivals().len();

    let mut titles = [&["workload", "our time"][..], &columns].concat();
    titles.extend(has_rest.then_some("fastest of the rest"));
    let mut text = format!("{heading}\n{}", header(&titles));
    for measured in &group.rows {
        let our_time = measured.lines.first().map(|line| time(line.our_time));
        let ratio = |side: &&str| measured.line(side).map(|line| figure(line.ratio.median));
        let mut cells = vec![measured.title.clone(), our_time.unwrap_or_default()];
        cells.extend(columns.iter().map(ratio).map(Option::unwrap_or_default));
        cells.extend(has_rest.then(|| fastest_but(measured, &columns).unwrap_or_default()));
        text += &row(&cells.iter().map(String::as_str).collect::<Vec<_>>());
    }
    text + &cpu_summary(group).unwrap_or_default()
}

/// The name and the ratio of the fastest rival that has none of the `columns`.
fn fastest_but(measured: &Measured, columns: &[&str]) -> Option<String> {
    let rest = measured.rivals().filter(|it| !columns.contains(&&*it.peer));
    let line = rest.min_by(|a, b| a.ratio.median.total_cmp(&b.ratio.median))?;
    Some(format!("{}: {}", line.peer, figure(line.ratio.median)))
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
    use benches::{IDIOMS, Line, Spread};

    use super::*;

    /// A row for each list of sides and their ratios.
    fn group(title: &'static str, rows: &[&[(&str, f64)]]) -> Group {
        let example = Results::example().tables[0].rows[0].lines[0].clone();
        let line = |&(side, ratio): &(&str, f64)| Line {
            peer: side.into(),
            ratio: Spread::of([ratio]),
            cpu: None,
            ..example.clone()
        };
        let measured = |sides: &&[(&str, f64)]| Measured {
            id: String::new(),
            title: "a loop".into(),
            lines: sides.iter().map(line).collect(),
        };
        let rows = rows.iter().map(measured).collect();
        Group { title, rows }
    }

    #[test]
    fn of_the_sides_without_a_column_only_the_fastest_rival_shows() {
        let first = [(SERIAL, 2.0), ("forte", 1.5), ("chili", 0.5)];
        let second = [(SERIAL, 3.0), ("ours with a larger grain", 0.25)];
        let expected = "\n### Loops\n\n\
            | workload | our time | serial | fastest of the rest |\n|---|---|---|---|\n\
            | a loop | 1.00 µs | 2.00 | chili: 0.500 |\n\
            | a loop | 1.00 µs | 3.00 |  |\n";
        assert_eq!(summary(&group("Loops", &[&first, &second])), expected);
    }

    #[test]
    fn no_column_is_empty() {
        let text = summary(&group("Loops", &[&[(SERIAL, 2.0)]]));
        assert!(text.ends_with("| a loop | 1.00 µs | 2.00 |\n"), "{text}");
    }

    #[test]
    fn the_idioms_are_summed_up() {
        let text = summary(&group(IDIOMS, &[&[(SERIAL, 8.0)], &[(SERIAL, 0.5)]]));
        assert!(text.ends_with("| serial | 2 | 0.500 | 2.00 | 8.00 |\n"));
        assert!(!text.contains("a loop"), "{text}");
    }

    #[test]
    fn commas_and_quotes_stay_inside_their_field() {
        let expected = r#""id","a loop","serial","a ""plain"", short loop","",2.00e-6,1.00e-6,2.00,2.00,2.00,1.00e-3,3.00e-3"#;
        assert_eq!(csv(&Results::example()).lines().nth(1), Some(expected));
    }
}

//! Runs a row's sides in alternation, and turns the samples into ratios.

use std::time::{Duration, Instant};

use super::{OURS, Row};

const MIN_ROUNDS: usize = 5;
const MAX_ROUNDS: usize = 31;

/// The median and the quartiles of some samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The lower quartile.
    pub low: f64,
    /// The median.
    pub median: f64,
    /// The upper quartile.
    pub high: f64,
}

impl Spread {
    /// # Panics
    ///
    /// If there are no samples.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = samples.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let [low, median, high] = [0.25, 0.5, 0.75].map(|share| {
            let place = share * (sorted.len() - 1) as f64;
            let (below, above) = (sorted[place as usize], sorted[place.ceil() as usize]);
            below + (above - below) * place.fract()
        });
        Self { low, median, high }
    }
}

/// One comparison: a line of the table.
#[derive(Clone, Debug)]
pub struct Line {
    /// The peer, with its fastest form.
    pub peer: String,
    /// The side that it is compared with, unless that is our only form.
    pub base: Option<String>,
    /// What is worth knowing beside the ratio. May be empty.
    pub note: &'static str,
    /// The peer's median time, in seconds.
    pub peer_time: f64,
    /// The base's median time, in seconds.
    pub base_time: f64,
    /// The peer's time over the base's, round by round.
    pub ratio: Spread,
    /// The least ratio that we aim for.
    pub target: Option<f64>,
}

impl Line {
    /// Whether the median reaches the target, if there is one.
    #[must_use]
    pub fn is_met(&self) -> Option<bool> {
        self.target.map(|target| self.ratio.median >= target)
    }
}

/// A side and its time in each round.
struct Series<'a> {
    name: &'a str,
    label: String,
    times: Vec<f64>,
}

impl Series<'_> {
    fn median(&self) -> f64 {
        Spread::of(self.times.iter().copied()).median
    }

    fn over(&self, base: &Self, target: Option<f64>) -> Line {
        Line {
            peer: self.label.clone(),
            base: (base.label != OURS).then(|| base.label.clone()),
            note: "",
            peer_time: self.median(),
            base_time: base.median(),
            ratio: Spread::of(self.times.iter().zip(&base.times).map(|(a, b)| a / b)),
            target,
        }
    }
}

/// Runs rounds until `budget` is spent, within limits on their number. A round takes one sample of
/// each side, and starts one side later than the round before.
///
/// # Errors
///
/// If the sides of a round disagree.
pub fn measure(row: &Row, budget: Duration) -> Result<Vec<Line>, String> {
    let start = Instant::now();
    let mut rounds = Vec::new();
    while rounds.len() < MIN_ROUNDS || (rounds.len() < MAX_ROUNDS && start.elapsed() < budget) {
        rounds.push(row.round(row.plan, rounds.len())?);
    }
    Ok(compare(row, &fastest_forms(row, &rounds)))
}

/// For each name, the side with the lowest median.
fn fastest_forms<'a>(row: &'a Row, rounds: &[Vec<f64>]) -> Vec<Series<'a>> {
    let runs = if row.shows_total { 1 } else { row.plan.runs } as f64;
    let mut fastest = Vec::<Series>::new();
    for (index, side) in row.sides.iter().enumerate() {
        let series = Series {
            name: &side.name,
            label: side.to_string(),
            times: rounds.iter().map(|round| round[index] / runs).collect(),
        };
        match fastest.iter_mut().find(|it| it.name == side.name) {
            Some(rival) if series.median() < rival.median() => *rival = series,
            Some(_) => {}
            None => fastest.push(series),
        }
    }
    fastest
}

fn compare(row: &Row, all: &[Series]) -> Vec<Line> {
    let (ours, peers) = all.split_first().expect("every row has our side");
    let target = |name: &str| row.targets.iter().find(|it| it.0 == name).map(|it| it.1);
    let against_ours = |peer: &Series<'_>| peer.over(ours, target(peer.name));
    let mut lines: Vec<Line> = peers.iter().map(against_ours).collect();

    let best = peers
        .iter()
        .min_by(|a, b| a.median().total_cmp(&b.median()));
    if let (Some(best), Some(target)) = (best, row.best_peer_target) {
        let peer = format!("the best peer: {}", best.label);
        let line = best.over(ours, Some(target));
        lines.push(Line { peer, ..line });
    }
    if let Some((peer, base, note)) = row.between_peers {
        let find = |name| peers.iter().find(|it| it.name == name).expect("a side");
        let line = find(peer).over(find(base), None);
        let peer = format!("{peer} over {base}");
        lines.push(Line { peer, note, ..line });
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Answer, Timer};

    /// A side that claims `seconds` a run.
    fn claims(seconds: u64, answer: u64) -> impl Fn(&mut Timer) -> Answer {
        move |timer| {
            timer.delegate(|plan| Duration::from_secs(seconds * plan.runs));
            Answer::Exact(answer)
        }
    }

    #[test]
    fn a_peer_is_judged_by_its_fastest_form() {
        let row = Row::new("id", "title", 1, 4)
            .side(OURS, "", claims(2, 7))
            .side("peer", "slow", claims(10, 7))
            .side("peer", "fast", claims(6, 7))
            .target("peer", 4.0);
        let [line] = &measure(&row, Duration::ZERO).unwrap()[..] else {
            panic!("one peer gives one line");
        };
        assert_eq!(line.peer, "peer (fast)");
        assert_eq!((line.peer_time, line.base_time), (6.0, 2.0));
        assert_eq!((line.ratio.median, line.is_met()), (3.0, Some(false)));
    }

    #[test]
    fn a_wrong_answer_names_its_side() {
        let row = Row::new("id", "title", 1, 1)
            .side(OURS, "", claims(1, 7))
            .side("cheat", "", claims(1, 8));
        assert!(row.check().unwrap_err().contains("cheat"));
        assert!(measure(&row, Duration::ZERO).is_err());
    }

    #[test]
    fn quartiles_are_interpolated() {
        let Spread { low, median, high } = Spread::of([4.0, 0.0, 12.0, 8.0]);
        assert_eq!([low, median, high], [3.0, 6.0, 9.0]);
    }
}

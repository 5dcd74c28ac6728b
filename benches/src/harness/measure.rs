//! Runs a row's sides in alternation, and turns the samples into ratios.

use std::time::{Duration, Instant};

use super::{OURS, Row, SERIAL, Side, is_peer};

/// Every form runs this many rounds. After them, only the contenders go on.
const TRIAL_ROUNDS: usize = 3;
/// A form is a contender if its best time is within this factor of the best under its name.
const CONTENDER_MARGIN: f64 = 1.25;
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
    /// The name of the sides that we are compared with.
    pub peer: String,
    /// The fastest of their forms. May be empty.
    pub peer_form: String,
    /// The fastest of our forms. May be empty.
    pub our_form: String,
    /// The peer's median time, in seconds.
    pub peer_time: f64,
    /// Our median time, in seconds.
    pub our_time: f64,
    /// The peer's time over ours, round by round.
    pub ratio: Spread,
    /// The least ratio that we aim for.
    pub target: Option<f64>,
    /// Only in the rows that measure it.
    pub cpu: Option<Cpu>,
}

/// The CPU time of one whole run, on all threads.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    /// The peer's median, in seconds.
    pub peer: f64,
    /// Our median, in seconds.
    pub ours: f64,
    /// The most that we aim for, as ours over the peer's.
    pub target: Option<f64>,
}

impl Cpu {
    /// Whether we stay within the target, if there is one.
    #[must_use]
    pub fn is_met(&self) -> Option<bool> {
        self.target.map(|target| self.ours <= target * self.peer)
    }
}

impl Line {
    /// Whether the median reaches the target, if there is one.
    #[must_use]
    pub fn is_met(&self) -> Option<bool> {
        self.target.map(|target| self.ratio.median >= target)
    }
}

/// A side, and the seconds of one run in each round.
struct Series<'a> {
    side: &'a Side,
    times: Vec<f64>,
    /// Empty if the side does not measure its CPU time.
    cpu_times: Vec<f64>,
}

impl Series<'_> {
    fn median(&self) -> f64 {
        Spread::of(self.times.iter().copied()).median
    }

    fn median_cpu(&self) -> Option<f64> {
        (!self.cpu_times.is_empty()).then(|| Spread::of(self.cpu_times.iter().copied()).median)
    }

    fn best(&self) -> f64 {
        self.times.iter().copied().fold(f64::INFINITY, f64::min)
    }

    fn over(&self, ours: &Self, target: Option<f64>, cpu_target: Option<f64>) -> Line {
        let cpu = self.median_cpu().zip(ours.median_cpu());
        Line {
            peer: self.side.name.clone(),
            peer_form: self.side.form.clone(),
            our_form: ours.side.form.clone(),
            peer_time: self.median(),
            our_time: ours.median(),
            ratio: Spread::of(self.times.iter().zip(&ours.times).map(|(a, b)| a / b)),
            target,
            cpu: cpu.map(|(peer, ours)| Cpu {
                peer,
                ours,
                target: cpu_target,
            }),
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
    let unmeasured = |side| Series {
        side,
        times: Vec::new(),
        cpu_times: Vec::new(),
    };
    let mut all: Vec<Series> = row.sides.iter().map(unmeasured).collect();
    for round in 0..MAX_ROUNDS {
        if round == TRIAL_ROUNDS {
            keep_contenders(&mut all);
        }
        if round >= MIN_ROUNDS && start.elapsed() >= budget {
            break;
        }
        let sides: Vec<&Side> = all.iter().map(|it| it.side).collect();
        let per_run = |time: Duration| time.as_secs_f64() / row.plan.runs as f64;
        for (series, timer) in all.iter_mut().zip(row.round(&sides, row.plan, round)?) {
            series.times.push(per_run(timer.elapsed()));
            series.cpu_times.extend(timer.cpu.map(per_run));
        }
    }
    Ok(compare(row, &fastest_forms(row, all)))
}

/// Drops the forms that are clearly slower than another of their name. It goes by best times, so
/// that one disturbed sample cannot drop a form.
fn keep_contenders(all: &mut Vec<Series>) {
    let bests: Vec<(&Side, f64)> = all.iter().map(|it| (it.side, it.best())).collect();
    all.retain(|series| {
        let mut rivals = bests.iter().filter(|it| it.0.name == series.side.name);
        rivals.all(|&(_, best)| series.best() <= CONTENDER_MARGIN * best)
    });
}

/// For each name, the side with the lowest median, in the order in which the row has the names.
fn fastest_forms<'a>(row: &Row, all: Vec<Series<'a>>) -> Vec<Series<'a>> {
    let mut fastest = Vec::<Series>::new();
    for series in all {
        match fastest
            .iter_mut()
            .find(|it| it.side.name == series.side.name)
        {
            Some(rival) if series.median() < rival.median() => *rival = series,
            Some(_) => {}
            None => fastest.push(series),
        }
    }
    fastest.sort_by_key(|it| row.sides.iter().position(|side| side.name == it.side.name));
    fastest
}

fn compare(row: &Row, all: &[Series]) -> Vec<Line> {
    let ours = all.iter().find(|it| it.side.name == OURS);
    let ours = ours.expect("every row has our side");
    let target = |name: &str| row.targets.iter().find(|it| it.0 == name).map(|it| it.1);
    let cpu_target = |name: &str| row.cpu_target.filter(|_| name == SERIAL);
    let others = all.iter().filter(|it| it.side.name != OURS);
    let mut lines: Vec<Line> = others
        .map(|it| it.over(ours, target(&it.side.name), cpu_target(&it.side.name)))
        .collect();

    let peers = lines.iter_mut().filter(|line| is_peer(&line.peer));
    if let Some(best) = peers.min_by(|a, b| a.peer_time.total_cmp(&b.peer_time)) {
        best.target = best.target.or(row.best_peer_target);
    }
    lines
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, rc::Rc};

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
        assert_eq!((&*line.peer, &*line.peer_form), ("peer", "fast"));
        assert_eq!((line.peer_time, line.our_time), (6.0, 2.0));
        assert_eq!((line.ratio.median, line.is_met()), (3.0, Some(false)));
    }

    #[test]
    fn only_close_forms_outlast_the_trial() {
        let samples = Rc::new([Cell::new(0), Cell::new(0), Cell::new(0)]);
        let row = Row::new("id", "title", 1, 1).side(OURS, "", claims(1, 7));
        let row = row.each(
            [10, 11, 20].into_iter().enumerate(),
            |row, (form, seconds)| {
                let samples = Rc::clone(&samples);
                row.side("peer", form.to_string(), move |timer| {
                    samples[form].set(samples[form].get() + 1);
                    claims(seconds, 7)(timer)
                })
            },
        );
        measure(&row, Duration::ZERO).unwrap();
        let taken = samples.each_ref().map(Cell::get);
        assert_eq!(taken, [MIN_ROUNDS, MIN_ROUNDS, TRIAL_ROUNDS]);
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

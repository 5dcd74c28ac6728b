//! What a run measured.

use std::collections::HashSet;

use benches::{IDIOMS, Line, OURS, SERIAL};

use crate::markdown::{figure, header, row};

#[derive(Default)]
pub(crate) struct Results {
    /// The hardware and the versions, as Markdown.
    pub(crate) machine: String,
    pub(crate) tables: Vec<Group>,
    pub(crate) sweep: Vec<Group>,
    /// As Markdown.
    pub(crate) reports: String,
}

impl Results {
    pub(crate) fn rows(&self) -> impl Iterator<Item = &Measured> {
        self.tables
            .iter()
            .chain(&self.sweep)
            .flat_map(|group| &group.rows)
    }
}

/// A table, or a panel of the sweep.
pub(crate) struct Group {
    pub(crate) title: &'static str,
    pub(crate) rows: Vec<Measured>,
}

impl Group {
    /// The names of all its rows' [rivals](Measured::rivals), in the order of their first rows.
    pub(crate) fn rivals(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let lines = self.rows.iter().flat_map(Measured::rivals);
        let names = lines.map(|line| &*line.peer);
        names.filter(|&name| seen.insert(name)).collect()
    }

    /// The ratio of `side` in each row that has it.
    pub(crate) fn ratios(&self, side: &str) -> Vec<f64> {
        let lines = self.rows.iter().filter_map(|row| row.line(side));
        lines.map(|line| line.ratio.median).collect()
    }

    /// For the idioms: a table of our worst, mean and best ratio against each rival.
    pub(crate) fn overall(&self) -> Option<String> {
        if self.title != IDIOMS || self.rows.is_empty() {
            return None;
        }
        let titles = ["against", "idioms", "worst", "geometric mean", "best"];
        let mut text = format!("\n{}", header(&titles));
        for side in self.rivals() {
            let ratios = self.ratios(side);
            let worst = ratios.iter().copied().fold(f64::INFINITY, f64::min);
            let best = ratios.iter().copied().fold(0.0, f64::max);
            let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
            let [worst, mean, best] = [worst, mean, best].map(figure);
            text += &row(&[side, &ratios.len().to_string(), &worst, &mean, &best]);
        }
        Some(text)
    }
}

/// One row's comparisons.
pub(crate) struct Measured {
    pub(crate) id: String,
    pub(crate) title: String,
    pub(crate) lines: Vec<Line>,
}

impl Measured {
    pub(crate) fn line(&self, name: &str) -> Option<&Line> {
        self.lines.iter().find(|line| line.peer == name)
    }

    /// The peers and the plain code: all but our own variants, such as "our `sse2` kernel".
    pub(crate) fn rivals(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|it| !it.peer.starts_with("our"))
    }

    /// Each side's CPU time over that of serial code, ours first. Empty if the row measures none.
    pub(crate) fn cpu_over_serial(&self) -> Vec<(&str, f64)> {
        let Some(serial) = self.line(SERIAL).and_then(|line| line.cpu) else {
            return Vec::new();
        };
        let peers = self.lines.iter().filter(|line| line.peer != SERIAL);
        let peers = peers.filter_map(|line| Some((&*line.peer, line.cpu?.peer)));
        let all = [(OURS, serial.ours)].into_iter().chain(peers);
        all.map(|(name, cpu)| (name, cpu / serial.peer)).collect()
    }
}

#[cfg(test)]
impl Results {
    /// A made-up run, in which serial code takes twice our time and a third of our CPU time, and
    /// we miss both targets.
    pub(crate) fn example() -> Self {
        let line = Line {
            peer: SERIAL.into(),
            peer_form: "a \"plain\", short loop".into(),
            our_form: String::new(),
            peer_time: 2e-6,
            our_time: 1e-6,
            ratio: benches::Spread::of([2.0]),
            target: Some(7.77),
            cpu: Some(benches::Cpu {
                peer: 1e-3,
                ours: 3e-3,
                target: Some(1.11),
            }),
        };
        let group = || {
            let (id, title) = ("id".into(), "a loop".into());
            let rows = vec![Measured {
                id,
                title,
                lines: vec![line.clone()],
            }];
            vec![Group {
                title: "Loops",
                rows,
            }]
        };
        Self {
            tables: group(),
            sweep: group(),
            ..Self::default()
        }
    }
}

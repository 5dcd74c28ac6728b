//! What a run measured.

use benches::{IDIOMS, Line, OURS, RAYON_INSIDE, SERIAL};

use crate::markdown::figure;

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
    /// For the idioms: the worst and the geometric mean of our ratios against rayon.
    pub(crate) fn overall(&self) -> Option<String> {
        let ratio = |row: &Measured| Some(row.line(RAYON_INSIDE)?.ratio.median);
        let ratios: Vec<f64> = self.rows.iter().filter_map(ratio).collect();
        let worst = (ratios.iter().copied().reduce(f64::min)).filter(|_| self.title == IDIOMS)?;
        let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
        Some(format!(
            "\nOver {} idioms against {RAYON_INSIDE}, the worst is {} and the geometric mean {}.\n",
            ratios.len(),
            figure(worst),
            figure(mean),
        ))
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

//! What a run measured.

use benches::Line;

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
}

#[cfg(test)]
impl Results {
    /// A made-up run, in which serial code takes twice our time and misses a target.
    pub(crate) fn example() -> Self {
        let line = Line {
            peer: benches::SERIAL.into(),
            peer_form: "a \"plain\", short loop".into(),
            our_form: String::new(),
            peer_time: 2e-6,
            our_time: 1e-6,
            ratio: benches::Spread::of([2.0]),
            target: Some(7.77),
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

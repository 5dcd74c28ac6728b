//! What a world holds, and in how much memory, for people to read.

use std::cmp::Reverse;
use std::fmt;

use crate::World;
use crate::cursors::Cursors;

/// One line of the report, and those below it.
struct Item {
    bytes: usize,
    text: String,
    notes: Vec<String>,
}

struct Report(usize, [(&'static str, Vec<Item>); 7]);

fn item(bytes: usize, text: String) -> Item {
    let notes = Vec::new();
    Item { bytes, text, notes }
}

/// A log of `kept` items that ends at `end`, with the readers that have yet to see some.
pub(super) struct LogUsage<'w> {
    pub(super) name: &'static str,
    pub(super) bytes: usize,
    pub(super) kept: usize,
    pub(super) end: u64,
    pub(super) cursors: &'w Cursors,
}

impl From<LogUsage<'_>> for Item {
    fn from(log: LogUsage<'_>) -> Self {
        let unread = |(reader, position): (Box<str>, u64)| {
            let count = log.end.saturating_sub(position).min(log.kept as u64);
            (count > 0).then(|| format!("{reader} holds back {count}"))
        };
        Self {
            notes: log.cursors.by_name().filter_map(unread).collect(),
            ..item(log.bytes, format!("{} kept of {}", log.kept, log.name))
        }
    }
}

impl World {
    /// A report of the tables, resources, sparse components, links and events, each with its memory and the largest
    /// first, and of the readers that hold events back. A value counts by its size, without what it points to.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn_batch((0..1000_u32).map(|n| (n, true)));
    /// assert!(world.inspect().to_string().contains("1000 with bool, u32"));
    /// ```
    #[must_use]
    pub fn inspect(&self) -> impl fmt::Display + use<> {
        let tables = self.store.tables();
        let (held, unused): (Vec<_>, Vec<_>) = tables.all().iter().partition(|it| it.bytes() > 0);
        let held = held.into_iter().map(|table| {
            let mut names = Vec::from_iter(table.component_types().map(|it| it.name));
            names.sort_unstable();
            let names = if names.is_empty() {
                "no component".to_owned()
            } else {
                names.join(", ")
            };
            item(table.bytes(), format!("{} with {names}", table.len()))
        });
        let unused = (unused.len() > 1)
            .then(|| item(0, format!("{} tables without room for a row", unused.len())));
        let resources = self
            .resources
            .sizes()
            .map(|(name, bytes)| item(bytes, name.to_owned()));
        let sparse = self.sparse.all.iter().map(|set| {
            let (len, bytes) = set.usage(self);
            item(bytes, format!("{len} of {}", set.value_type().1))
        });
        let links = self
            .relations
            .usage()
            .map(|(name, len, bytes)| item(bytes, format!("{len} of {name}")));
        let removals = self.removals.0.iter().zip(tables.components().all());
        let removals = removals.filter(|it| !it.0.cursors.is_empty());
        let records = self.store.records();
        let indices = format!(
            "for {} entities at one time and for the handles of `Spawner`s, in pages of 1024",
            records.index_bound()
        );
        let mut sections = [
            ("tables", Vec::from_iter(held.chain(unused))),
            ("resources", resources.collect()),
            ("sparse components", sparse.collect()),
            ("links", links.collect()),
            ("events", self.events.usage(self).map(Item::from).collect()),
            (
                "removals",
                removals
                    .map(|(log, info)| log.usage(info.component.name).into())
                    .collect(),
            ),
            ("records", vec![item(records.bytes(), indices)]),
        ];
        for (_, items) in &mut sections {
            items.sort_by(|a, b| (Reverse(a.bytes), &a.text).cmp(&(Reverse(b.bytes), &b.text)));
        }
        Report(self.len(), sections)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(entities, sections) = self;
        let sum = |items: &[Item]| items.iter().map(|it| it.bytes).sum::<usize>();
        let total: usize = sections.iter().map(|it| sum(&it.1)).sum();
        writeln!(f, "{entities} entities, {total} bytes")?;
        for (title, items) in sections.iter().filter(|it| !it.1.is_empty()) {
            writeln!(f, "{title}: {} bytes", sum(items))?;
            for Item { bytes, text, notes } in items {
                writeln!(f, "{bytes:>12}  {text}")?;
                notes
                    .iter()
                    .try_for_each(|note| writeln!(f, "{:18}{note}", ""))?;
            }
        }
        Ok(())
    }
}

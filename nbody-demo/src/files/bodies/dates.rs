//! Tables with one row for each body and date.

use std::collections::{HashMap, HashSet};

use crate::files::{BodyFile, Result, quote};

/// The indices of the rows that have each date.
pub(super) type Dates = HashMap<String, Vec<usize>>;

/// Of a table that lists its bodies once for each date, keeps the date that comes first. Returns a
/// note if there are several dates.
pub(super) fn keep_first(dates: &Dates, file: &mut BodyFile) -> Result<Option<String>> {
    let first = dates.iter().min_by_key(|(_, rows)| rows[0]);
    let Some((date, kept)) = first.filter(|_| dates.len() > 1) else {
        return Ok(None);
    };
    let (names, date, count) = (select(&file.names, kept), quote(date), kept.len());
    let listed: HashSet<&String> = names.iter().collect();
    let stray = file.names.iter().position(|it| !listed.contains(it));
    // Without names, only the number of rows shows that each date has the same bodies.
    let is_even = count > 1 && dates.values().all(|rows| rows.len() == count);
    if stray.is_some() || !(listed.len() == count || (names.is_empty() && is_even)) {
        let body = stray.map_or("each body".to_owned(), |it| quote(&file.names[it]));
        let other = (0..count).take_while(|&row| kept[row] == row).count();
        let line = file.lines[stray.unwrap_or(other)];
        return Err(format!(
            "line {line}: the date changes, and the first, {date}, does not list {body} once; \
             keep the rows of one date, or skip that column with _ in --columns to use all rows"
        ));
    }
    file.names = names;
    file.bodies = select(&file.bodies, kept);
    file.lines = select(&file.lines, kept);
    let note = format!("the table has several dates: only the {count} rows at {date} were read");
    Ok(Some(note))
}

fn select<T: Clone>(items: &[T], rows: &[usize]) -> Vec<T> {
    Vec::from_iter(rows.iter().filter_map(|&row| items.get(row).cloned()))
}

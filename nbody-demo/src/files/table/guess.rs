//! The columns of a table that has no header, from its first rows.
//!
//! The usual order, mass first, is assumed unless the values speak against it. Another order is
//! chosen only when the usual one is impossible. In between, the user is asked.

use super::{Columns, Count, FirstRow, Layout};
use crate::files::{
    error::{ReadError, quote},
    text::{Separator, Source, filled_width, fits, number},
};

/// How many rows are looked at to tell the columns of a table that has no header.
const SAMPLE: usize = 200;

/// The values of one column.
type Column = Vec<f64>;

/// The layout of the table that starts with `first`.
pub(super) fn layout(
    source: &mut Source<'_>,
    first: &FirstRow,
    count: Option<Count>,
    notes: &mut Vec<String>,
) -> Result<Layout, ReadError> {
    let lines = source.peek(count.map_or(SAMPLE, |count| count.bodies.clamp(1, SAMPLE)))?;
    let number = first.line.number;
    let text = first.line.text.trim().trim_end_matches(',');
    if text.starts_with(['[', '(', '{']) && text.ends_with([']', ')', '}']) {
        let problem = format!("{} is in brackets; remove them from every row", quote(text));
        return Err(ReadError::at(number, problem));
    }
    let mut sample: Vec<Vec<String>> = Vec::new();
    for line in &lines {
        let fields = source.splitter.split(&line.text, first.separator);
        if fits(&fields, first.width) {
            sample.push(
                fields[..first.width]
                    .iter()
                    .map(|&it| it.to_owned())
                    .collect(),
            );
        }
    }
    // Where the first row is the odd one out, it is the one to blame.
    if let ([_], [_, second, _, ..]) = (&sample[..], &lines[..]) {
        let width = filled_width(&source.splitter.split(&second.text, first.separator));
        let problem = format!(
            "{} has {} values, but line {} has {width}; give every row the same columns",
            quote(&first.line.text),
            first.width,
            second.number
        );
        return Err(ReadError::at(number, problem));
    }
    // A data frame whose columns have no names is saved with their numbers for a header.
    let mut cells = sample[0].iter().skip_while(|it| it.is_empty()).enumerate();
    if first.separator == Separator::Comma
        && lines.len() > 1
        && cells.all(|(i, it)| *it == i.to_string())
    {
        let problem = format!(
            "{} may be a body, or the numbers of the columns; \
             delete the line, or keep it as a body by passing --columns",
            quote(&first.line.text)
        );
        return Err(ReadError::at(number, problem));
    }

    let columns = columns(&sample).map_err(|problem| ReadError::at(number, problem))?;
    let spelt = columns.to_string().replace(',', " ").replace('_', "id");
    notes.push(format!(
        "there is no header, so the columns are assumed to be {spelt}; --columns overrides this"
    ));
    Ok(Layout::new(
        first.separator,
        columns,
        format!("line {number}"),
    ))
}

/// The columns of `rows`, which are all equally long, or why they cannot be told.
fn columns(rows: &[Vec<String>]) -> Result<Columns, String> {
    let width = rows.first().map_or(0, Vec::len);
    let cells = |index: usize| rows.iter().map(move |row| row[index].as_str());
    let values = |index| cells(index).filter_map(number::parse).collect::<Column>();
    let is_empty = |index| cells(index).all(str::is_empty);
    let is_value = |cell: &&str| number::is_number(cell) || number::starts_like_one(cell);
    let is_numeric = |&index: &usize| 2 * cells(index).filter(is_value).count() >= rows.len();

    // Text between the numbers is taken for a bad value, and refused with its row.
    let start = (0..width).find(is_numeric).unwrap_or(width);
    let end = (start..width).rfind(is_numeric).map_or(start, |it| it + 1);
    let numeric: Vec<usize> = (start..end).filter(|&index| !is_empty(index)).collect();
    let mut words = vec!["_"; width];
    let mut has_more_text = false;
    for index in (0..start).chain(end..width).filter(|&it| !is_empty(it)) {
        let word = if cells(index).all(is_date) {
            "date"
        } else {
            "name"
        };
        if words.contains(&word) {
            has_more_text = true;
        } else {
            words[index] = word;
        }
    }

    let spell = |order: &str| {
        let mut words = words.clone();
        for (&index, word) in numeric.iter().zip(order.split(',')) {
            words[index] = word;
        }
        words.join(",")
    };
    let orders = orders(&numeric.iter().map(|&it| values(it)).collect::<Vec<_>>());
    let options: Vec<String> = orders
        .iter()
        .map(|it| format!("--columns {}", spell(it)))
        .collect();
    match &orders[..] {
        [order] if !has_more_text => spell(order).parse(),
        [] => Err(format!(
            "there is no header, and no usual layout has {} numbers in a row; add a header, \
             or name all {width} columns as in --columns m,x,y,z,vx,vy,vz (_ skips one)",
            numeric.len()
        )),
        _ => Err(format!(
            "there is no header, and the {width} columns can be read in more than one way; \
             add a header, or name them, perhaps with {}",
            options.join(" or ")
        )),
    }
}

/// The orders that numeric columns may be in.
fn orders(columns: &[Column]) -> Vec<String> {
    let list = |orders: &[&str]| orders.iter().map(|&it| it.to_owned()).collect();
    let is_numbered = || counts_rows(&columns[0]) && can_be_mass(&columns[1]);
    match columns.len() {
        3 => list(&["m,x,y", "x,y,m"]),
        4 if is_numbered() => list(&["_,m,x,y", "m,x,y,z"]),
        4 => place_mass(columns, "x,y,z"),
        5 if is_numbered() => list(&["_,m,x,y,z", "m,x,y,vx,vy"]),
        5 => place_mass(columns, "x,y,vx,vy"),
        6 => list(&["_,m,x,y,vx,vy", "m,_,x,y,vx,vy"]),
        7 => place_mass(columns, "x,y,z,vx,vy,vz"),
        8 if holds_ids(&columns[0]) => {
            let rest = orders(&columns[1..]);
            rest.iter().map(|order| format!("_,{order}")).collect()
        }
        8 => list(&[
            "m,_,x,y,z,vx,vy,vz",
            "_,m,x,y,z,vx,vy,vz",
            "m,x,y,z,vx,vy,vz,_",
        ]),
        _ => Vec::new(),
    }
}

/// Where the mass may stand among the `others`.
fn place_mass(columns: &[Column], others: &str) -> Vec<String> {
    let with_mass_at = |index: usize| {
        let mut words: Vec<&str> = others.split(',').collect();
        words.insert(index, "m");
        words.join(",")
    };
    let first = &columns[0];
    let last = columns.len() - 1;
    let places = if last == 6 { &[3, 6][..] } else { &[last] };
    // A place is a rival if it is positive throughout, unlike the two columns that would then be
    // of its kind.
    let mut rivals = Vec::new();
    for &place in places.iter().filter(|&&it| is_positive(&columns[it])) {
        let peers = || columns[place - 2..place].iter().flatten();
        let least = columns[place].iter().copied().fold(f64::MAX, f64::min);
        let largest_peer = peers().fold(0.0, |largest, it| it.abs().max(largest));
        if place == last && least > 1e12 * largest_peer.max(1.0) && last > 3 {
            // No speed is that much larger than the other speeds: these are kilograms.
            return vec![with_mass_at(place)];
        }
        let stands_out = peers().any(|&it| it <= 0.0);
        let is_no_chance = first.len() >= 5 || (place == last && least >= largest_peer);
        let equal_masses = first.iter().all(|&it| it == first[0] && it > 0.0);
        if stands_out && (!is_positive(first) || (is_no_chance && !equal_masses)) {
            rivals.push(place);
        }
    }
    if rivals.is_empty() || can_be_mass(first) {
        rivals.insert(0, 0);
    }
    rivals.into_iter().map(with_mass_at).collect()
}

/// Whether `text` is like `2024-01-02` or `1/2/24`.
fn is_date(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.matches(['-', '/']).count() == 2
}

fn is_positive(column: &[f64]) -> bool {
    !column.is_empty() && column.iter().all(|&it| it > 0.0)
}

fn can_be_mass(column: &[f64]) -> bool {
    column.iter().all(|&it| it >= 0.0) && column.iter().any(|&it| it > 0.0)
}

/// Whether the column is 0, 1, 2, ... or 1, 2, 3, ...
fn counts_rows(column: &[f64]) -> bool {
    let steps_by_one = column.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    matches!(column, [0.0 | 1.0, _, ..]) && steps_by_one
}

/// Whether the column is whole numbers that are not likely to be masses.
fn holds_ids(column: &[f64]) -> bool {
    let mut sorted = column.to_vec();
    sorted.sort_by(f64::total_cmp);
    let are_whole = column.iter().all(|it| it.fract() == 0.0 && it.abs() < 1e15);
    let rise = |values: &[f64]| values.windows(2).all(|pair| pair[0] < pair[1]);
    let are_shuffled_ids = rise(&sorted) && (column.len() >= 8 || counts_rows(&sorted));
    are_whole && (!can_be_mass(column) || rise(column) || are_shuffled_ids)
}

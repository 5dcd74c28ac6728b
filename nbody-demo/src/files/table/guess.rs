//! The columns of a table that has no header, from its first rows.
//!
//! The usual order, mass first, is assumed unless another column would do as well for the mass.
//! Another order is chosen only when the usual one is impossible. In between, the user is asked.

use super::{Count, FirstRow, Layout};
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
) -> Result<Layout, ReadError> {
    let lines = source.peek(count.map_or(SAMPLE, |count| count.bodies.clamp(1, SAMPLE)));
    let (number, shown, width) = (first.line.number, quote(&first.line.text), first.width);
    let refuse = |problem: &str| Err(ReadError::at(number, format!("{shown} {problem}")));
    let text = first.line.text.trim().trim_end_matches(',');
    if text.starts_with(['[', '(', '{']) && text.ends_with([']', ')', '}']) {
        return refuse("is in brackets; remove them from every row");
    }
    let mut sample: Vec<Vec<String>> = Vec::new();
    for line in &lines {
        let fields = source.splitter.split(&line.text, first.separator);
        if fits(&fields, width) {
            sample.push(fields[..width].iter().map(|&it| it.to_owned()).collect());
        }
    }
    // Where the first row is the odd one out, it is the one to blame.
    if let ([_], [_, second, more @ ..]) = (&sample[..], &lines[..])
        && let other = filled_width(&source.splitter.split(&second.text, first.separator))
        && (other > width || !more.is_empty())
    {
        return refuse(&format!(
            "has {width} values, but line {} has {other}; give every row the same columns, \
             or if this is no body, start it with #",
            second.number
        ));
    }
    // A data frame whose columns have no names is saved with their numbers for a header.
    let mut cells = sample[0].iter().skip_while(|it| it.is_empty()).enumerate();
    let may_be_frame = first.separator == Separator::Comma && lines.len() > 1;
    if may_be_frame && cells.all(|(i, it)| *it == i.to_string()) {
        return refuse("may be a body, or the columns' numbers; delete it, or pass --columns");
    }

    let at_first = |problem| ReadError::at(number, problem);
    let list = columns(&sample).map_err(at_first)?;
    let spelt = list.replace(',', " ").replace('_', "id");
    source.notes.push(format!(
        "there is no header, so the columns are assumed to be {spelt}; --columns overrides this"
    ));
    let (columns, origin) = (list.parse().map_err(at_first)?, format!("line {number}"));
    Ok(Layout::new(first.separator, columns, origin))
}

/// The `--columns` of `rows`, which are all equally long, or why they cannot be told.
fn columns(rows: &[Vec<String>]) -> Result<String, String> {
    let width = rows.first().map_or(0, Vec::len);
    let cells = |index: usize| rows.iter().map(move |row| row[index].as_str());
    let values = |index| cells(index).filter_map(number::parse).collect::<Column>();
    let is_empty = |index| cells(index).all(str::is_empty);
    let is_value = |cell: &&str| number::is_number(cell) || number::looks_like_one(cell);
    let is_numeric = |&index: &usize| 2 * cells(index).filter(is_value).count() >= rows.len();

    // Text between the numbers is taken for a bad value, and refused with its row.
    let start = (0..width).find(is_numeric).unwrap_or(width);
    let end = (start..width).rfind(is_numeric).map_or(start, |it| it + 1);
    let numeric: Vec<usize> = (start..end).filter(|&index| !is_empty(index)).collect();
    let mut words = vec!["_"; width];
    let mut has_more_text = false;
    for index in (0..start).chain(end..width).filter(|&it| !is_empty(it)) {
        let are_dates = cells(index).all(is_date);
        let word = if are_dates { "date" } else { "name" };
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
    let columns: Vec<Column> = numeric.iter().map(|&it| values(it)).collect();
    let mut orders = orders(&columns);
    if let ([order], false) = (&orders[..], has_more_text) {
        return Ok(spell(order));
    }
    // An order that would only be refused in its turn is no advice.
    orders.retain(|it| (it.split(',').zip(&columns)).all(|(is, it)| is != "m" || can_be_mass(it)));
    let options: Vec<String> = orders.iter().map(|it| spell(it)).collect();
    let advice = match &options[..] {
        [] => "m,x,y,z,vx,vy,vz, where _ skips one and the mass cannot be left out",
        _ => &options.join(" or --columns "),
    };
    Err(format!(
        "there is no header, and the values do not settle what the {width} columns hold; \
         add a header, or name them all, as in --columns {advice}"
    ))
}

/// The orders that numeric columns may be in.
fn orders(columns: &[Column]) -> Vec<String> {
    let list = |orders: &str| orders.split(' ').map(str::to_owned).collect();
    let is_numbered = || counts_rows(&columns[0]) && can_be_mass(&columns[1]);
    match columns.len() {
        3 => list("m,x,y x,y,m"),
        4 if is_numbered() => list("_,m,x,y m,x,y,z"),
        4 => place_mass(columns, "x,y,z"),
        5 if is_numbered() => list("_,m,x,y,z m,x,y,vx,vy"),
        5 => place_mass(columns, "x,y,vx,vy"),
        6 => list("_,m,x,y,vx,vy m,_,x,y,vx,vy"),
        // Ids, and perhaps no mass at all.
        7 if columns[0].len() >= 3 && columns[0].iter().all(|&it| it == -1.0) => Vec::new(),
        7 if columns[0].len() >= 5 && counts_rows(&columns[0]) => Vec::new(),
        7 => place_mass(columns, "x,y,z,vx,vy,vz"),
        8 if holds_ids(&columns[0]) => {
            let rest = orders(&columns[1..]);
            rest.iter().map(|order| format!("_,{order}")).collect()
        }
        8 => list("m,_,x,y,z,vx,vy,vz _,m,x,y,z,vx,vy,vz m,x,y,z,vx,vy,vz,_"),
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
    let (first, last) = (&columns[0], columns.len() - 1);
    let places = if last == 6 { &[3, 6][..] } else { &[last] };
    // No speed is that much larger than the other speeds: these are kilograms, whatever their sign.
    let huge = 1e12 * largest(&columns[last - 2..last]).max(1.0);
    let mut values = columns[last].iter().filter(|&&it| it != 0.0).peekable();
    if last > 3 && values.peek().is_some() && values.all(|it| it.abs() > huge) {
        return vec![with_mass_at(last)];
    }
    let mut found = places.to_vec();
    found.retain(|&place| is_rival(columns, place));
    if can_be_mass(first) {
        found.insert(0, 0);
    } else if found.is_empty() {
        // No column will do. One that a few negative values spoil is read, so that they are blamed.
        let count = |at: usize, is: fn(&&f64) -> bool| columns[at].iter().filter(is).count();
        let negatives = |at| count(at, |it| **it < 0.0);
        let is_spoilt = |&at: &usize| (1..=1 + first.len() / 10).contains(&negatives(at));
        let spoilt = [0].iter().chain(places).copied().filter(is_spoilt);
        let least_spoilt = spoilt.min_by_key(|&at| count(at, |it| **it <= 0.0));
        found.extend((negatives(0) == 0).then_some(0).or(least_spoilt));
    }
    found.into_iter().map(with_mass_at).collect()
}

/// Whether the column at `place` would do for the mass as well as the first. If the mass is first,
/// that column is the last axis of a vector, and should be like the two before it, its peers.
fn is_rival(columns: &[Column], place: usize) -> bool {
    let (first, column, peers) = (&columns[0], &columns[place], &columns[place - 2..place]);
    let is_constant = |column: &[f64]| column.iter().all(|&it| it == column[0]);
    if !is_positive(column) || (is_positive(first) && is_constant(first)) {
        return false;
    }
    let (rows, is_last) = (first.len(), place + 1 == columns.len());
    let is_above = is_last && column.iter().all(|&it| it >= largest(peers));
    if !peers.iter().all(|it| is_positive(it)) && (!is_positive(first) || rows >= 5 || is_above) {
        return true;
    }
    // Signs tell nothing in a box that starts at 0. Only its size can show that the first is no x.
    let may_be_x = (1e-2..1e2).contains(&(largest(&columns[..1]) / largest(&columns[1..3])));
    let is_no_chance = rows >= 5 || columns.len() == 4 || (rows >= 3 && is_constant(column));
    can_be_mass(first) && may_be_x && is_no_chance
}

/// The largest magnitude in `columns`.
fn largest(columns: &[Column]) -> f64 {
    let values = columns.iter().flatten();
    values.fold(0.0, |largest, it| it.abs().max(largest))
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

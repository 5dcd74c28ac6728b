//! The columns of a table that has no header, from its first rows.
//!
//! A layout is taken only if just one column could be the mass, and that is where a common layout
//! has it. Otherwise the user is asked.

use super::{Columns, Count, FirstRow, ONE_LINE_EACH};
use crate::files::Result;
use crate::files::text::{Fields, Source, number};

/// How many rows are looked at.
const SAMPLE: usize = 200;
/// The layouts that are taken. `_` is a column of ids.
const COMMON: &str = "m,x,y,z x,y,z,m m,x,y,vx,vy x,y,vx,vy,m m,x,y,z,vx,vy,vz x,y,z,m,vx,vy,vz \
                      x,y,z,vx,vy,vz,m _,m,x,y,z,vx,vy,vz _,x,y,z,m,vx,vy,vz _,x,y,z,vx,vy,vz,m";
/// The layouts that a question offers as well. `_` is any column.
const RARE: &str = "m,x,y x,y,m _,m,x,y x,y,m,vx,vy _,m,x,y,z _,m,x,y,vx,vy m,_,x,y,vx,vy \
                    m,_,x,y,z,vx,vy,vz m,x,y,z,vx,vy,vz,_ x,y,vx,vy,m,_,_,_";

/// The columns of the table that starts with `first`.
pub(super) fn columns(
    source: &mut Source<'_>,
    first: &FirstRow,
    count: Option<Count>,
) -> Result<Columns> {
    let &(ref line, separator, width) = first;
    let text = line.text.trim().trim_end_matches(',');
    if text.starts_with(['[', '(', '{']) && text.ends_with([']', ')', '}']) {
        return Err(line.error("is in brackets; remove them from every row"));
    }
    let lines = source.peek(count.map_or(SAMPLE, |count| count.bodies.clamp(1, SAMPLE)));
    let rows: Vec<Fields> = lines.iter().map(|it| it.fields(separator, width)).collect();
    // No list of columns could read rows of different widths.
    if let Some(odd) = rows.iter().position(|it| !it.fit(width)) {
        let (own, other) = (rows[odd].width(), line.number);
        let problem = format!("has {own} values, but line {other} has {width} values");
        return Err(lines[odd].error(format!("{problem}; {ONE_LINE_EACH}")));
    }
    // A data frame whose columns have no names is saved with their numbers for a header.
    let mut cells = rows[0].cells.iter().skip_while(|it| it.is_empty()).zip(0..);
    if separator == "," && rows.len() > 1 && cells.all(|(it, i)| *it == i.to_string()) {
        return Err(line.error("may be the columns' numbers; delete it, or pass --columns"));
    }
    let list = settle(&rows, width).map_err(|problem| line.error(problem))?;
    let spelt = list.replace(',', " ").replace('_', "id");
    let note = format!("there is no header, so the columns are assumed to be {spelt}");
    source.notes.push(note + "; --columns overrides this");
    list.parse()
}

/// The `--columns` of `rows`, or why they cannot be told.
fn settle(rows: &[Fields<'_>], width: usize) -> Result<String, String> {
    let cells = |index: usize| rows.iter().map(move |row| &*row.cells[index]);
    let is_value = |cell: &&str| number::is_number(cell) || number::looks_like_one(cell);
    let is_numeric = |&index: &usize| 2 * cells(index).filter(is_value).count() >= rows.len();
    // Text between the numbers is taken for a bad value, and refused with its row.
    let span = (0..width).find(is_numeric).unwrap_or(1)..=(0..width).rfind(is_numeric).unwrap_or(0);
    let (mut words, mut numeric, mut has_more_text) = (vec!["_"; width], Vec::new(), false);
    for index in (0..width).filter(|&it| !cells(it).all(str::is_empty)) {
        let are_dates = cells(index).all(is_date);
        let word = if are_dates { "date" } else { "name" };
        match span.contains(&index) {
            true => numeric.push(index),
            false if words.contains(&word) => has_more_text = true,
            false => words[index] = word,
        }
    }
    let spell = |order: &str| {
        let mut words = words.clone();
        (numeric.iter().zip(order.split(','))).for_each(|(&index, word)| words[index] = word);
        words.join(",")
    };
    let finite = |cell: &str| number::parse(cell).filter(|it| it.is_finite());
    let column = |&index: &usize| {
        cells(index)
            .map(|it| finite(it).unwrap_or(f64::NAN))
            .collect()
    };
    let values: Vec<Vec<f64>> = numeric.iter().map(column).collect();
    let has_ids = values.first().is_some_and(|it| holds_ids(it));
    let places = usize::from(has_ids)..values.len();
    // A body at rest at the origin has its mass for its only number. Failing that, the mass may be
    // any column that is never negative and not all 0.
    let is_alone = |place: usize, row: usize| {
        let filled = places.clone().filter(|&it| values[it][row] != 0.0);
        values[place][row] > 0.0 && filled.count() == 1
    };
    let is_central = |&place: &usize| (0..rows.len()).any(|row| is_alone(place, row));
    let has = |place: usize, is: fn(&f64) -> bool| values[place].iter().any(is);
    let is_positive = |&place: &usize| has(place, |&it| it > 0.0) && !has(place, |&it| it < 0.0);
    let mut masses = Vec::from_iter(places.clone().filter(is_central));
    if masses.is_empty() {
        masses.extend(places.filter(is_positive));
    }
    let fitting = |layouts: &'static str| {
        let is_mass = |(word, place): (&str, usize)| word == "m" && masses.contains(&place);
        let fits = |it: &&str| it.split(',').count() == values.len();
        let has_mass = |it: &&str| it.split(',').zip(0..).any(is_mass);
        Vec::from_iter(layouts.split(' ').filter(fits).filter(has_mass))
    };
    if let ([_], [order], false) = (&masses[..], &fitting(COMMON)[..], has_more_text)
        && order.starts_with('_') == has_ids
    {
        return Ok(spell(order));
    }
    if masses.is_empty() && !has_ids {
        let why = "each is all 0 or has a negative value; mend the masses, or add a header";
        return Err(format!("has no column that could be the mass: {why}"));
    }
    let offered = [COMMON, RARE].map(fitting).concat();
    let offered = Vec::from_iter(offered.into_iter().map(spell)).join(" or --columns ");
    let usual = "m,x,y,z,vx,vy,vz, where _ skips one and the mass cannot be left out";
    Err(format!(
        "has no header, and the values do not settle what its {width} columns hold; add a header, \
         or name them all, as in --columns {}",
        if offered.is_empty() { usual } else { &offered }
    ))
}

/// Whether `text` is like `2024-01-02` or `1/2/24`.
fn is_date(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.matches(['-', '/']).count() == 2
}

/// Whether the column is -1 throughout, or counts the rows for too long to be masses.
fn holds_ids(column: &[f64]) -> bool {
    let counts = column.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    column.iter().all(|&it| it == -1.0) || (counts && column.len() >= 5)
}

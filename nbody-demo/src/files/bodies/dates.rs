//! Tables with one row for each body and date.

use std::collections::{HashMap, HashSet};

use crate::files::{BodyFile, ReadError, error::quote};

/// The column of dates, if there is one.
#[derive(Default)]
pub(super) struct Dates {
    first_date: Option<String>,
    rows_by_date: HashMap<String, usize>,
    /// One for each row.
    on_first_date: Vec<bool>,
}

impl Dates {
    /// Takes the next row's date.
    pub(super) fn see(&mut self, date: &str) {
        let first = self.first_date.get_or_insert_with(|| date.to_owned());
        self.on_first_date.push(first == date);
        *self.rows_by_date.entry(date.to_owned()).or_default() += 1;
    }

    /// Of a table that lists its bodies once for each date, keeps the date that comes first.
    pub(super) fn keep_first(
        self,
        file: &mut BodyFile,
        names: &mut Vec<String>,
    ) -> Result<(), ReadError> {
        let Some(other) = self.on_first_date.iter().position(|&it| !it) else {
            return Ok(());
        };
        let (line, rows) = (file.lines[other], file.bodies.len());
        let date = quote(self.first_date.as_deref().unwrap_or_default());
        let all_names: HashSet<&String> = names.iter().filter(|it| !it.is_empty()).collect();
        if all_names.len() == rows {
            let note =
                format!("the date on line {line} is not {date}, but all rows start together");
            file.notes.push(note);
            return Ok(());
        }
        let is_named = !all_names.is_empty();
        let kept = self.on_first_date.iter().filter(|&&it| it).count();
        let mut first_names = names.clone();
        retain(&mut first_names, &self.on_first_date);
        let listed: HashSet<&String> = first_names.iter().filter(|it| !it.is_empty()).collect();
        let stray = (names.iter()).position(|it| !it.is_empty() && !listed.contains(it));
        let is_even = kept > 1 && self.rows_by_date.values().all(|&it| it == kept);
        if stray.is_some() || (is_named && listed.len() != kept) || (!is_named && !is_even) {
            let body = stray.map_or("each body".to_owned(), |it| quote(&names[it]));
            let problem = format!(
                "the date changes, and the first date, {date}, does not list {body} once; \
                 keep the rows of one date, or skip that column with _ in --columns to use all rows"
            );
            return Err(ReadError::at(file.lines[stray.unwrap_or(other)], problem));
        }
        *names = first_names;
        retain(&mut file.bodies, &self.on_first_date);
        retain(&mut file.lines, &self.on_first_date);
        file.notes.push(format!(
            "the table has several dates: the {kept} bodies at {date} were read, \
             and the {} other rows left out",
            rows - kept
        ));
        Ok(())
    }
}

fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    items.retain(|_| keep.next() == Some(&true));
}

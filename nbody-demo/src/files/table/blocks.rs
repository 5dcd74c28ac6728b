//! NEMO's text snapshots: the count, the dimensions and the time; then all the masses, all the
//! positions and all the velocities.

use nbody_demo::MAX_BODIES;

use super::{Count, Layout, Table};
use crate::files::{
    error::{ReadError, quote},
    text::{Line, Separator, Source, is_number, number},
};

/// If `source` starts with such a snapshot, joins its blocks into one row for each body, and leaves
/// these as the next lines. A row has the line number of its mass.
pub(super) fn join(source: &mut Source<'_>) -> Result<Option<Table>, ReadError> {
    let start = source.peek(4);
    let words = |lines: usize| {
        let texts = start.iter().take(lines).map(|line| &line.text);
        let words = texts.flat_map(|text| text.split('#').take(1).flat_map(str::split_whitespace));
        words.collect::<Vec<_>>()
    };
    // The three numbers may share lines. The first mass has its own.
    let head = (1..=3).find(|&lines| words(lines).len() == 3).unwrap_or(0);
    let (bodies, axes, columns) = match words(head + 1)[..] {
        [_, _, time, mass] if head == 0 || !is_number(time) || !is_number(mass) => return Ok(None),
        [bodies, "2", _, _] => (bodies, 2, "m,x,y,vx,vy"),
        [bodies, "3", _, _] => (bodies, 3, "m,x,y,z,vx,vy,vz"),
        _ => return Ok(None),
    };
    // A count over the limit is refused later, like any other.
    let Ok(bodies @ 1..=MAX_BODIES) = bodies.parse() else {
        return Ok(None);
    };
    let origin = format!("the snapshot on line {}", start[0].number);
    (0..head).try_for_each(|_| source.next().map(drop))?;

    let mut rows = Vec::new();
    for (what, width) in [("mass", 1), ("position", axes), ("velocity", axes)] {
        for body in 0..bodies {
            let wanted = || format!("the {what} of body {} of {bodies} in {origin}", body + 1);
            let line = source.next()?;
            let line = line.ok_or_else(|| ReadError::new(format!("cut short at {}", wanted())))?;
            let fields = source.splitter.split(&line.text, Separator::Spaces);
            let is_finite = |it: &&str| number::parse(it).is_some_and(f64::is_finite);
            if fields.len() != width || !fields.iter().all(is_finite) {
                let (text, wanted) = (quote(&line.text), wanted());
                let problem = format!("{text} should be {wanted}: {width} finite number(s)");
                return Err(ReadError::at(line.number, problem));
            }
            let text = fields.join(" ");
            match rows.get_mut(body) {
                None => rows.push(Line { text, ..line }),
                Some(row) => row.text.extend([" ", &text]),
            }
        }
    }
    rows.into_iter().rev().for_each(|row| source.put_back(row));
    let note = format!("{origin} was read as NEMO's blocks: {columns}");
    source.notes.push(note);
    let columns = columns.parse().map_err(ReadError::new)?;
    let layout = Layout::new(Separator::Spaces, columns, origin);
    let count = Count::new(&start[0], &mut source.splitter).map(|it| Count { width: 1, ..it });
    Ok(Some(Table { layout, count }))
}

//! NEMO's text snapshots: the count, the dimensions and the time; then all the masses, all the
//! positions and all the velocities.

use crate::files::Result;
use crate::files::text::{Fields, Line, SPACES, Source, is_number, number};

/// If `source` starts with such a snapshot, puts an ordinary table in its place: a count, a header,
/// and one row for each body. A row has the line number of its mass.
pub(super) fn join(source: &mut Source<'_>) -> Result<()> {
    let start = source.peek(4);
    let words =
        |lines| (start.iter().take(lines)).flat_map(|it| Fields::of(&it.text, SPACES).cells);
    // The three numbers may share lines. The first mass has its own.
    let head = (1..=3).find(|&it| words(it).count() == 3 && words(it + 1).count() == 4);
    let head = head.filter(|&it| words(it + 1).all(|word| is_number(&word)));
    let mut sizes = words(2).map(|it| it.parse::<usize>().unwrap_or(0));
    let (Some(head), Some(bodies @ 1..=nbody_demo::MAX_BODIES), Some(axes @ 2..=3)) =
        (head, sizes.next(), sizes.next())
    else {
        return Ok(());
    };
    (0..head).try_for_each(|_| source.next().map(drop))?;

    let header = ["m x y vx vy", "m x y z vx vy vz"][axes - 2];
    let above = [bodies.to_string(), header.into()].map(|text| Line { text, ..start[0] });
    let mut table = Vec::from(above);
    for (what, width) in [("mass", 1), ("position", axes), ("velocity", axes)] {
        for body in 1..=bodies {
            let wanted = format!("the {what} of body {body} of {bodies} in NEMO's blocks");
            let line = source.next()?.ok_or(format!("cut short at {wanted}"))?;
            let cells = Fields::of(&line.text, SPACES).cells;
            let is_finite = |it: &str| number::parse(it).is_some_and(f64::is_finite);
            if cells.len() != width || !cells.iter().all(|it| is_finite(it)) {
                return Err(line.error(format!("should be {wanted}: {width} number(s)")));
            }
            let text = cells.join(" ");
            match table.get_mut(1 + body) {
                None => table.push(Line { text, ..line }),
                Some(row) => row.text.extend([" ", &text]),
            }
        }
    }
    table.into_iter().rev().for_each(|it| source.put_back(it));
    (source.notes).push(format!("the file was read as NEMO's blocks: {header}"));
    Ok(())
}

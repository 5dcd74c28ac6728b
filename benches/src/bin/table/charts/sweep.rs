//! Speed-up over a serial loop, against the length of that loop, with a panel for each kind of loop.

use benches::{OURS, SERIAL};

use super::svg::{Axis, BOLD, CENTRED, RIGHT, Svg, WIDTH};
use crate::results::{Group, Measured};

const PANEL_WIDTH: f64 = WIDTH / 2.0;
const PANEL_HEIGHT: f64 = 310.0;
const LEGEND_HEIGHT: f64 = 60.0;

/// Each side's name and style, in the order of drawing.
const CURVES: [(&str, &str); 5] = [
    (SERIAL, "ink"),
    ("rayon", "orange dashed"),
    ("rayon inside its pool", "orange"),
    ("fork_union", "green"),
    (OURS, "blue"),
];

const TIMES: [(f64, &str); 6] = [
    (1e-7, "100 ns"),
    (1e-6, "1 µs"),
    (1e-5, "10 µs"),
    (1e-4, "100 µs"),
    (1e-3, "1 ms"),
    (1e-2, "10 ms"),
];

/// A curve that falls below this speed-up leaves its panel.
const FLOOR: f64 = 1.0 / 16.0;

pub(crate) fn draw(panels: &[Group]) -> String {
    let mut svg = Svg::default();
    let legend = "Speed-up over a serial loop (up), by the time that the serial loop takes (across). Above 1x, parallel work pays.";
    svg.text(12.0, 18.0, "", legend);
    let mut x = 12.0;
    for (name, class) in CURVES.into_iter().rev() {
        svg.line(class, [(x, 42.0), (x + 28.0, 42.0)]);
        svg.text(x + 34.0, 42.0, "", name);
        x += 64.0 + 7.0 * name.len() as f64;
    }

    // All panels have the same axes, which grow to hold what a large pool or a slow core gives.
    let rows = panels.iter().flat_map(|panel| &panel.rows);
    let points = rows.flat_map(|row| CURVES.iter().filter_map(|(name, _)| point(row, name)));
    let (mut shortest, mut longest, mut best) = (1e-7_f64, 1e-2_f64, 2.0_f64);
    for (time, speed_up) in points {
        (shortest, longest, best) = (shortest.min(time), longest.max(time), best.max(speed_up));
    }
    for (index, panel) in panels.iter().enumerate() {
        let left = (index % 2) as f64 * PANEL_WIDTH;
        let top = LEGEND_HEIGHT + (index / 2) as f64 * PANEL_HEIGHT;
        let across = Axis {
            values: shortest..=longest,
            ends: [left + 60.0, left + PANEL_WIDTH - 24.0],
        };
        let up = Axis {
            values: FLOOR..=best.log2().ceil().exp2(),
            ends: [top + PANEL_HEIGHT - 34.0, top + 36.0],
        };
        svg.text(across.ends[0], top + 18.0, BOLD, panel.title);
        grid(&mut svg, &across, &up);
        for (name, class) in CURVES {
            let points: Vec<_> = panel
                .rows
                .iter()
                .filter_map(|row| point(row, name))
                .collect();
            for stretch in points
                .windows(2)
                .filter_map(|pair| above_floor(pair[0], pair[1]))
            {
                svg.line(class, stretch.map(|(x, y)| (across.place(x), up.place(y))));
            }
        }
    }
    svg.finish(LEGEND_HEIGHT + panels.len().div_ceil(2) as f64 * PANEL_HEIGHT)
}

/// A serial time in seconds, and a speed-up.
type Point = (f64, f64);

fn point(row: &Measured, name: &str) -> Option<Point> {
    let serial = row.line(SERIAL)?;
    let time = match name {
        OURS => serial.our_time,
        _ => row.line(name)?.peer_time,
    };
    Some((serial.peer_time, serial.peer_time / time))
}

/// The part of a straight line, on logarithmic axes, that is not below [`FLOOR`].
fn above_floor(a: Point, b: Point) -> Option<[Point; 2]> {
    let share = (FLOOR / a.1).ln() / (b.1 / a.1).ln();
    let crossing = (a.0 * (b.0 / a.0).powf(share), FLOOR);
    match (a.1 >= FLOOR, b.1 >= FLOOR) {
        (true, true) => Some([a, b]),
        (true, false) => Some([a, crossing]),
        (false, true) => Some([crossing, b]),
        (false, false) => None,
    }
}

fn grid(svg: &mut Svg, across: &Axis, up: &Axis) {
    for (time, label) in TIMES {
        let x = across.place(time);
        svg.line("grid", up.ends.map(|y| (x, y)));
        svg.text(x, up.ends[0] + 14.0, CENTRED, label);
    }
    let ticks = std::iter::successors(Some(FLOOR), |tick| Some(2.0 * tick));
    for tick in ticks.take_while(|tick| up.values.contains(tick)) {
        let y = up.place(tick);
        svg.line("grid", across.ends.map(|x| (x, y)));
        let label = if tick < 1.0 {
            format!("1/{}", 1.0 / tick)
        } else {
            format!("{tick}x")
        };
        svg.text(across.ends[0] - 8.0, y, RIGHT, &label);
    }
}

#[cfg(test)]
mod tests {
    use super::{FLOOR, above_floor};

    #[test]
    fn a_curve_ends_where_it_crosses_the_floor() {
        let (low, high) = ((1.0, FLOOR / 4.0), (100.0, FLOOR * 4.0));
        let [(x, y), end] = above_floor(low, high).unwrap();
        assert!((x - 10.0).abs() < 1e-9);
        assert_eq!((y, end), (FLOOR, high));
        assert_eq!(above_floor(low, (100.0, FLOOR / 2.0)), None);
    }
}

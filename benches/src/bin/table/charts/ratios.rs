//! A bar from 1x for each workload, against its fastest peer.

use benches::{Line, is_peer};

use super::svg::{Axis, BOLD, CENTRED, RIGHT, Svg, WIDTH};
use crate::{
    markdown::figure,
    results::{Group, Measured},
};

const LINE_HEIGHT: f64 = 18.0;
const TICKS: [f64; 7] = [0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0];
/// A bar stops at its ends, and its figure tells the rest.
const AXIS: Axis = Axis {
    values: 0.125..=8.0,
    ends: [400.0, 730.0],
};

pub(crate) fn draw(tables: &[Group]) -> String {
    let mut svg = Svg::default();
    let mut y = LINE_HEIGHT;
    let legend = "The fastest peer's time over ours: above 1x we are faster. The thin line spans the quartiles.";
    svg.text(12.0, y, "", legend);
    for table in tables {
        y += 2.0 * LINE_HEIGHT;
        svg.text(12.0, y, BOLD, table.title);
        for tick in TICKS {
            svg.text(AXIS.place(tick), y, CENTRED, &format!("{tick}x"));
        }
        for row in &table.rows {
            if let Some(line) = fastest_peer(row) {
                y += LINE_HEIGHT;
                svg.text(12.0, y, "", &row.title);
                bar(&mut svg, y, line);
            }
        }
    }
    svg.finish(y + LINE_HEIGHT)
}

fn fastest_peer(row: &Measured) -> Option<&Line> {
    let peers = row.lines.iter().filter(|line| is_peer(&line.peer));
    peers.min_by(|a, b| a.ratio.median.total_cmp(&b.ratio.median))
}

fn bar(svg: &mut Svg, y: f64, Line { peer, ratio, .. }: &Line) {
    for x in TICKS.map(|tick| AXIS.place(tick)) {
        svg.line(
            "grid",
            [(x, y - LINE_HEIGHT / 2.0), (x, y + LINE_HEIGHT / 2.0)],
        );
    }
    let span = |from, to| [(AXIS.place(from), y), (AXIS.place(to), y)];
    let class = if ratio.median >= 1.0 { "win" } else { "loss" };
    svg.line(class, span(1.0, ratio.median));
    svg.line("ink", span(ratio.low, ratio.high));
    svg.text(
        WIDTH - 170.0,
        y,
        RIGHT,
        &format!("{}x", figure(ratio.median)),
    );
    svg.text(WIDTH - 160.0, y, "", peer);
}

//! The ratios as an SVG chart: a bar from 1x for each comparison, on a log axis.

use benches::Line;

use crate::{Results, markdown};

const WIDTH: f64 = 960.0;
const LINE_HEIGHT: f64 = 16.0;
const PLOT_LEFT: f64 = 340.0;
const PLOT_RIGHT: f64 = 890.0;
/// The ends of the axis, as powers of two. A bar stops there, and its figure tells the rest.
const POWERS: std::ops::RangeInclusive<i32> = -2..=6;

/// The chart brings its own background, since a page's theme need not be the browser's.
const STYLE: &str = "\
.paper { fill: #ffffff } text { fill: #1f2328 } .grid { stroke: #d1d9e0 }
.win { stroke: #54aeff; stroke-width: 10 } .loss { stroke: #fb8f44; stroke-width: 10 }
.spread { stroke: #1f2328; stroke-width: 1.5 } .target { fill: none; stroke: #1f2328 }
@media (prefers-color-scheme: dark) {
  .paper { fill: #0d1117 } text { fill: #e6edf3 } .grid { stroke: #3d444d }
  .win { stroke: #1f6feb } .loss { stroke: #bd561d } .spread, .target { stroke: #e6edf3 }
}";

pub(crate) fn draw(results: &[Results]) -> String {
    let mut chart = Chart::default();
    chart.next_line(1.5);
    let legend = "The peer's time over ours: above 1x we are faster. \
        The thin line spans the quartiles, and a diamond marks the target.";
    chart.text(12.0, "", legend);
    for (title, rows) in results {
        chart.heading(title);
        for (title, lines) in rows {
            chart.next_line(1.2);
            chart.text(12.0, r#"font-weight="bold""#, &title.replace('`', ""));
            lines.iter().for_each(|line| chart.bar(line));
        }
    }
    let (height, body) = (chart.y + LINE_HEIGHT, chart.body);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:.0}" font-family="sans-serif" font-size="12">
<style>
{STYLE}
</style>
<rect class="paper" width="100%" height="100%"/>
{body}</svg>
"#
    )
}

#[derive(Default)]
struct Chart {
    body: String,
    /// The middle of the current line.
    y: f64,
}

impl Chart {
    fn next_line(&mut self, lines: f64) {
        self.y += (lines * LINE_HEIGHT).round();
    }

    fn text(&mut self, x: f64, attributes: &str, text: &str) {
        let (y, text) = (
            self.y + 4.0,
            text.replace('&', "&amp;").replace('<', "&lt;"),
        );
        self.body += &format!("<text x=\"{x:.1}\" y=\"{y}\" {attributes}>{text}</text>\n");
    }

    fn path(&mut self, class: &str, path: &str) {
        self.body += &format!("<path class=\"{class}\" d=\"{path}\"/>\n");
    }

    fn heading(&mut self, title: &str) {
        self.next_line(2.2);
        self.text(12.0, r#"font-size="16" font-weight="bold""#, title);
        for ratio in ticks() {
            self.text(
                place(ratio),
                r#"text-anchor="middle""#,
                &format!("{ratio}x"),
            );
        }
    }

    fn bar(&mut self, line: &Line) {
        self.next_line(1.0);
        self.text(PLOT_LEFT - 8.0, r#"text-anchor="end""#, &line.peer);
        let (y, ratio) = (self.y, line.ratio);
        let tick = |ratio| {
            format!(
                "M{:.0} {}v{LINE_HEIGHT}",
                place(ratio),
                y - LINE_HEIGHT / 2.0
            )
        };
        self.path("grid", &ticks().map(tick).collect::<String>());
        let span = |from, to| format!("M{:.1} {y}H{:.1}", place(from), place(to));
        let class = if ratio.median >= 1.0 { "win" } else { "loss" };
        self.path(class, &span(1.0, ratio.median));
        self.path("spread", &span(ratio.low, ratio.high));
        if let Some(target) = line.target {
            self.path(
                "target",
                &format!("M{:.1} {}l5 6-5 6-5-6z", place(target), y - 6.0),
            );
        }
        let figure = format!("{}x", markdown::figure(ratio.median));
        self.text(WIDTH - 12.0, r#"text-anchor="end""#, &figure);
    }
}

fn ticks() -> impl Iterator<Item = f64> {
    POWERS.map(|power| 2_f64.powi(power))
}

fn place(ratio: f64) -> f64 {
    let (least, most) = (f64::from(*POWERS.start()), f64::from(*POWERS.end()));
    let share = (ratio.log2().clamp(least, most) - least) / (most - least);
    PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT)
}

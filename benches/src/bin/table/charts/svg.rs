//! The little of SVG that the charts need.

use std::ops::RangeInclusive;

pub(super) const WIDTH: f64 = 960.0;

pub(super) const BOLD: &str = r#"font-weight="bold""#;
pub(super) const CENTRED: &str = r#"text-anchor="middle""#;
pub(super) const RIGHT: &str = r#"text-anchor="end""#;

/// A chart brings its own background, since a page's theme need not be the browser's.
const STYLE: &str = "\
.paper { fill: #ffffff } text { fill: #1f2328 } path { fill: none }
.grid { stroke: #d1d9e0 } .ink { stroke: #1f2328; stroke-width: 1.5 }
.win { stroke: #54aeff; stroke-width: 10 } .loss { stroke: #fb8f44; stroke-width: 10 }
.blue { stroke: #2f81f7; stroke-width: 3.5 } .green { stroke: #2da44e; stroke-width: 2 }
.orange { stroke: #e16f24; stroke-width: 2 } .dashed { stroke-dasharray: 6 4 }
@media (prefers-color-scheme: dark) {
  .paper { fill: #0d1117 } text { fill: #e6edf3 } .grid { stroke: #3d444d }
  .win { stroke: #1f6feb } .loss { stroke: #bd561d } .ink { stroke: #e6edf3 }
}";

#[derive(Default)]
pub(super) struct Svg {
    body: String,
}

impl Svg {
    /// `y` is the middle of the letters.
    pub(super) fn text(&mut self, x: f64, y: f64, attributes: &str, text: &str) {
        let text = text
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('`', "");
        self.body += &format!(
            "<text x=\"{x:.1}\" y=\"{:.1}\" {attributes}>{text}</text>\n",
            y + 4.0
        );
    }

    /// Straight lines through `points`.
    pub(super) fn line(&mut self, class: &str, points: impl IntoIterator<Item = (f64, f64)>) {
        let points: Vec<String> = points
            .into_iter()
            .map(|(x, y)| format!("{x:.1} {y:.1}"))
            .collect();
        if !points.is_empty() {
            self.body += &format!("<path class=\"{class}\" d=\"M{}\"/>\n", points.join("L"));
        }
    }

    pub(super) fn finish(self, height: f64) -> String {
        let body = self.body;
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
}

/// A logarithmic axis.
pub(super) struct Axis {
    pub(super) values: RangeInclusive<f64>,
    /// The coordinates of the least and the greatest value.
    pub(super) ends: [f64; 2],
}

impl Axis {
    /// A value beyond the axis is placed at its end.
    pub(super) fn place(&self, value: f64) -> f64 {
        let (least, most) = (self.values.start(), self.values.end());
        let share = ((value / least).ln() / (most / least).ln()).clamp(0.0, 1.0);
        self.ends[0] + share * (self.ends[1] - self.ends[0])
    }
}

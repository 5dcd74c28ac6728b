//! What a row is, and how it is timed and checked. Knows no workload.

mod answer;
mod measure;
mod row;
mod timer;

pub use answer::Answer;
pub use measure::{Line, Spread, measure};
pub(crate) use row::{Caller, RAYON, RAYON_INSIDE};
pub use row::{OURS, Row, Side};
pub use timer::{Plan, Timer};

//! What a row is, and how it is timed and checked. Knows no workload.

mod answer;
mod measure;
mod peers;
mod row;
mod timer;

pub use answer::Answer;
pub use measure::{Cpu, Line, Spread, measure};
pub use peers::{PEERS, is_peer};
pub(crate) use row::{Caller, RAYON};
pub use row::{OURS, RAYON_INSIDE, Row, SERIAL, Side};
pub use timer::{Plan, Timer};

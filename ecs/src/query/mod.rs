//! Queries: what they ask for (`fetch`, `filter`), which tables answer (`plan`), and the views
//! that hand out the answers (`view`, `iter`, `parallel`).

mod fetch;
mod filter;
mod iter;
mod parallel;
mod plan;
mod view;

pub use fetch::{Query, ReadOnlyQuery};
pub use filter::{Filter, Or, With, Without};
pub use iter::Iter;
pub use view::{Split, View};

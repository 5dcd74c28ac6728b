//! Queries: the addresses that they need (`columns`), what they ask for (`fetch`, `filter`,
//! `tracked`), which tables answer (`plan`), and the views that hand out the answers (`view`,
//! `iter`, `parallel`, `propagate`).

mod columns;
mod fetch;
mod filter;
mod iter;
mod parallel;
mod plan;
mod propagate;
mod tracked;
mod view;

pub use fetch::{Query, ReadOnlyQuery};
pub use filter::{Filter, Or, With, Without};
pub use iter::Iter;
pub use tracked::Mut;
pub use view::View;

//! Queries: the addresses that they need (`columns`), what they ask for (`fetch`, `filter`,
//! `tracked`), which tables answer (`plan`), and the views that hand out the answers (`view`,
//! `iter`, `newer`, `parallel`, `propagate`).

mod columns;
mod fetch;
mod filter;
mod iter;
mod newer;
mod parallel;
mod plan;
mod propagate;
mod tracked;
mod view;

#[cfg(feature = "derive")]
pub use fetch::ReadsOnly;
pub use fetch::{Query, ReadOnlyQuery};
pub use filter::{Filter, Or, With, Without};
pub use iter::Iter;
pub use newer::Newer;
pub use tracked::Mut;
pub use view::View;

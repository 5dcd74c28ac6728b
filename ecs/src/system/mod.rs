//! Systems: the parameters that they take (`param`, and a module for each larger kind), functions as systems and
//! conditions (`function`, `configure`) or as observers (`observer`, `lifecycle`), what a world knows of one (`history`), and the
//! use of parameters without a schedule (`state`, `split`).

mod changes;
mod configure;
mod events;
mod function;
mod history;
mod lifecycle;
mod observer;
pub(crate) mod param;
mod resources;
mod single;
mod sparse;
mod split;
mod state;
mod watched;

pub use changes::{Added, Changed, Removed};
pub use configure::{ConfigureSystem, ConfiguredSystem};
pub use events::{EventReader, EventWriter};
pub use function::{Condition, System};
pub(crate) use function::{Erased, Function, never_locked};
pub use lifecycle::{Adding, Linking, Removing, Unlinking};
pub use observer::{Observer, On};
pub use param::{Local, SystemParam};
pub use resources::{Res, ResMut};
pub use single::Single;
pub use split::Split;
pub use state::SystemState;
pub use watched::{Restored, Watched};

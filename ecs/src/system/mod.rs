//! Systems: the parameters that they take (`param`, and `resources`, `events`, `changes` and `watched` for
//! the larger kinds), functions as systems and conditions (`function`, `configure`), and the use of
//! parameters without a schedule (`state`, `split`).

mod changes;
mod configure;
mod events;
mod function;
mod param;
mod resources;
mod split;
mod state;
mod watched;

pub use changes::{Added, Changed, Removed};
pub use configure::{ConfigureSystem, ConfiguredSystem};
pub use events::{EventReader, EventWriter};
pub(crate) use function::Erased;
pub use function::{Condition, System};
pub use param::{Local, SystemParam};
pub use resources::{Res, ResMut};
pub use split::Split;
pub use state::SystemState;
pub use watched::Watched;

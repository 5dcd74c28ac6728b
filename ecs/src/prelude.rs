//! What a game uses, to be imported all at once. [`ConfigureSystem`] is only here.
//!
//! The methods of [`View::par_iter`] come with [`scheduler::prelude`].
//!
//! ```
//! use ecs::prelude::*;
//!
//! fn grow(sizes: View<&mut u32>) {
//!     sizes.into_iter().for_each(|size| *size += 1);
//! }
//!
//! let mut world = World::new();
//! let plant = world.spawn((1_u32,));
//! Schedule::new().add_system(grow.named("growth")).run(&mut world);
//! assert_eq!(world.get::<u32>(plant), Some(&2));
//! ```

pub use crate::system::ConfigureSystem;
#[doc(no_inline)]
pub use crate::{
    Added, Bundle, Changed, ChildOf, Commands, Component, Condition, DynamicBundle, Entity,
    EventReader, EventWriter, Filter, Links, Local, Mut, Next, Or, Query, ReadOnlyQuery, Relation,
    Removed, Res, ResMut, Rollback, Schedule, Snapshot, Spawner, System, SystemParam, SystemState,
    View, Watched, With, Without, World,
};

//! What a game uses, to be imported all at once. [`ConfigureSystem`] is only here.
//!
//! It also brings the methods of [`View::par_iter`]. `par_extend`, and `par_iter` on std's types,
//! come with [`scheduler::prelude`].
//!
//! ```
//! use ecs::prelude::*;
//!
//! fn grow(mut sizes: View<&mut u32>) {
//!     sizes.par_iter().zip(1..10_u32).for_each(|(size, gain)| *size += gain);
//! }
//!
//! let mut world = World::new();
//! let plant = world.spawn((1_u32,));
//! Schedule::new().add_system(grow.named("growth")).run(&mut world);
//! assert_eq!(world.get::<u32>(plant), Some(&2));
//! ```

#[cfg(feature = "serde")]
#[doc(no_inline)]
pub use crate::Schema;
pub use crate::system::ConfigureSystem;
#[doc(no_inline)]
pub use crate::{
    Added, Adding, Bundle, Changed, ChildOf, Commands, Component, Condition, DynamicBundle, Entity,
    EventReader, EventWriter, Filter, Indices, Linking, Links, Local, Mut, Next, Observer, On, Or,
    Query, ReadOnlyQuery, Relation, Removed, Removing, Res, ResMut, Restored, Rollback, Schedule,
    Single, Snapshot, Sparse, SparseMut, Spawner, State, System, SystemParam, SystemState,
    Unlinking, View, Watched, With, Without, World,
};
// Without their names, and only traits that std's types lack, so rayon's prelude can stand beside this.
#[doc(no_inline)]
pub use scheduler::prelude::{IndexedParallelIterator as _, ParallelIterator as _};

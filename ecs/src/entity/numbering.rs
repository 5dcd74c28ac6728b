//! Handles in a save. There a handle is a number: a live entity's index, −1 for the placeholder, and
//! −2, −3 and so on for dead handles, in the order in which they first appear, or else as
//! [`in_any_order`] says. A human-readable format gets it as a text, such as `#7`, since only texts are
//! sure to come back as the keys of a map.
//!
//! serde gives a `Serialize` no context, so the world that is being saved or loaded is kept in a
//! thread-local. That is why a derived impl finds handles at any depth.
//!
//! Invariant: the thread-local is null, or points to a numbering that a call further up this thread's
//! stack has borrowed.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::num::NonZero;
use std::ptr::{self, NonNull};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{Entity, GENERATION_BITS, Records};

const PLACEHOLDER: i64 = -1;
const FIRST_DEAD: i64 = -2;

thread_local! {
    static CURRENT: Cell<*const ()> = const { Cell::new(ptr::null()) };
}

struct Numbering<'w> {
    records: &'w Records,
    /// If it is there, its numbers replace the indices, and all other entities count as dead.
    subset: Option<&'w Subset>,
    purpose: Purpose,
    /// Whether the values that are being loaded hold their handles as integers.
    is_compact: Cell<bool>,
    dead: RefCell<Dead>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Saving,
    Loading,
    Hashing,
}

/// Some entities of a world, as a prefab numbers them.
#[derive(Default)]
pub(crate) struct Subset {
    /// By number. The placeholder stands for a number that is not in use.
    pub(crate) entities: Vec<Entity>,
    /// Only saving needs these.
    numbers: HashMap<Entity, u32>,
    /// Only loading has one: the stamp of its dead handles. It carries the number of a world that is gone, so every
    /// world refuses them, and they differ from those of every other load.
    dead_stamp: Option<u64>,
}

impl Subset {
    pub(crate) fn to_load(entities: Vec<Entity>) -> Self {
        Self {
            entities,
            numbers: HashMap::new(),
            dead_stamp: Some(Records::new().world_number() << GENERATION_BITS),
        }
    }

    /// Gives `entity` the next number, unless it has one.
    pub(crate) fn add(&mut self, entity: Entity) {
        self.numbers.entry(entity).or_insert_with(|| {
            self.entities.push(entity);
            self.entities.len() as u32 - 1
        });
    }

    pub(crate) fn number_of(&self, entity: Entity) -> Option<u32> {
        self.numbers.get(&entity).copied()
    }

    fn entity_of(&self, number: u32) -> Option<Entity> {
        (self.entities.get(number as usize).copied()).filter(|&it| it != Entity::PLACEHOLDER)
    }
}

/// The dead handles that have been saved so far.
#[derive(Default)]
struct Dead {
    /// In the order of their numbers.
    list: Vec<Entity>,
    places: HashMap<Entity, usize>,
}

/// Runs `body`, in which handles serialise as those of `records`. Those that have been serialised also
/// deserialise as themselves, so that a value can be read back.
pub(crate) fn while_saving<R>(
    records: &Records,
    subset: Option<&Subset>,
    body: impl FnOnce() -> R,
) -> R {
    scoped(records, subset, Purpose::Saving, body)
}

/// Runs `body`, in which handles deserialise as those of `records`.
pub(crate) fn while_loading<R>(
    records: &Records,
    subset: Option<&Subset>,
    body: impl FnOnce() -> R,
) -> R {
    scoped(records, subset, Purpose::Loading, body)
}

/// As [`while_saving`], but all dead handles get one number. That needs no memory, and no order among them.
pub(crate) fn while_hashing<R>(records: &Records, body: impl FnOnce() -> R) -> R {
    scoped(records, None, Purpose::Hashing, body)
}

/// Runs `body`, which loads values that hold their handles as integers. Elsewhere an integer is no handle,
/// so that an untagged enum cannot take one for the other.
pub(crate) fn with_compact_handles<R>(body: impl FnOnce() -> R) -> R {
    with_current(|it| it.is_compact.set(true));
    let result = body();
    with_current(|it| it.is_compact.set(false));
    result
}

/// Runs `body`, which serialises handles in no fixed order. The dead ones that it was the first to meet are
/// then numbered anew, by address. Also returns whether that may have changed a number.
///
/// A loaded dead handle's address rises with its number, so a loaded world finds the same numbers.
/// Two runs of one program may not, since other addresses differ from run to run.
pub(crate) fn in_any_order<R>(body: impl FnOnce() -> R) -> (R, bool) {
    let known = with_current(|it| it.dead.borrow().list.len()).unwrap_or(0);
    let result = body();
    let renumber = |numbering: &Numbering<'_>| {
        let Dead { list, places } = &mut *numbering.dead.borrow_mut();
        let new = &mut list[known..];
        new.sort_unstable_by_key(|it| (it.address(), it.stamp));
        places.extend(new.iter().copied().zip(known..));
        new.len() > 1
    };
    (result, with_current(renumber) == Some(true))
}

fn scoped<R>(
    records: &Records,
    subset: Option<&Subset>,
    purpose: Purpose,
    body: impl FnOnce() -> R,
) -> R {
    struct Restore(*const ());
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0);
        }
    }
    let numbering = Numbering {
        records,
        subset,
        purpose,
        is_compact: Cell::new(false),
        dead: RefCell::default(),
    };
    let _restore = Restore(CURRENT.replace((&raw const numbering).cast()));
    body()
}

#[inline]
fn with_current<R>(body: impl FnOnce(&Numbering<'_>) -> R) -> Option<R> {
    // SAFETY: the module's invariant. `body` cannot keep the reference, or choose its lifetime.
    unsafe { CURRENT.get().cast::<Numbering<'_>>().as_ref() }.map(body)
}

impl Numbering<'_> {
    #[inline]
    fn number_of(&self, entity: Entity) -> i64 {
        let number = match self.subset {
            None => self.records.locator().index_of(entity),
            Some(subset) => subset.number_of(entity),
        };
        match number {
            Some(index) => index.into(),
            None => self.number_of_dead(entity),
        }
    }

    fn number_of_dead(&self, entity: Entity) -> i64 {
        if entity == Entity::PLACEHOLDER {
            return PLACEHOLDER;
        } else if self.purpose == Purpose::Hashing {
            return FIRST_DEAD;
        }
        let Dead { list, places } = &mut *self.dead.borrow_mut();
        let place = places.entry(entity).or_insert_with(|| {
            list.push(entity);
            list.len() - 1
        });
        FIRST_DEAD - *place as i64
    }

    #[inline]
    fn entity_of(&self, number: i64) -> Option<Entity> {
        match number {
            0.. => match (self.subset, u32::try_from(number).ok()?) {
                (None, index) => self.records.entity_at(index),
                (Some(subset), number) => subset.entity_of(number),
            },
            PLACEHOLDER => Some(Entity::PLACEHOLDER),
            ..=FIRST_DEAD if self.purpose != Purpose::Loading => {
                let place = usize::try_from(FIRST_DEAD - number).ok()?;
                self.dead.borrow().list.get(place).copied()
            }
            // No world has the number in either stamp, so none follows the pointer.
            ..=FIRST_DEAD => Some(Entity {
                record: NonNull::without_provenance(NonZero::new(
                    usize::try_from(number.unsigned_abs()).ok()?,
                )?),
                stamp: (self.subset.and_then(|it| it.dead_stamp))
                    .unwrap_or(Entity::PLACEHOLDER.stamp - 1),
            }),
        }
    }
}

/// Only inside a save or a checksum of a [`Schema`](crate::Schema), and an error elsewhere.
impl Serialize for Entity {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match with_current(|it| (it.purpose != Purpose::Loading).then(|| it.number_of(*self)))
            .flatten()
        {
            Some(number) if serializer.is_human_readable() => {
                serializer.collect_str(&format_args!("#{number}"))
            }
            Some(number) => serializer.serialize_i64(number),
            None => Err(ser::Error::custom(
                "an `Entity` can be serialised only as part of a world, by `Schema::saving`",
            )),
        }
    }
}

/// Only inside [`Schema::load`](crate::Schema::load) or `load_into`, and an error elsewhere.
impl<'de> Deserialize<'de> for Entity {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = if !deserializer.is_human_readable() {
            deserializer.deserialize_i64(Number)?
        } else if with_current(|it| it.is_compact.get()) == Some(true) {
            // serde's own buffer, as for `untagged`, calls itself human-readable whatever filled it.
            deserializer.deserialize_any(Number)?
        } else {
            deserializer.deserialize_str(Number)?
        };
        match with_current(|it| it.entity_of(number)) {
            Some(Some(entity)) => Ok(entity),
            Some(None) => Err(de::Error::custom(format_args!(
                "a handle names entity {number}, which is not in the save"
            ))),
            None => Err(de::Error::custom(
                "an `Entity` can be deserialised only as part of a world, by `Schema::load`",
            )),
        }
    }
}

struct Number;

impl de::Visitor<'_> for Number {
    type Value = i64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a handle, such as \"#7\"")
    }

    #[inline]
    fn visit_i64<E: de::Error>(self, number: i64) -> Result<i64, E> {
        Ok(number)
    }

    #[inline]
    fn visit_u64<E: de::Error>(self, number: u64) -> Result<i64, E> {
        (number.try_into()).map_err(|_| E::invalid_value(de::Unexpected::Unsigned(number), &self))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<i64, E> {
        let number = text.strip_prefix('#').and_then(|it| it.parse().ok());
        number.ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

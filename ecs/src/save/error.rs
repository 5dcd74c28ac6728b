//! What can go wrong. Some formats drop the text of an error, so ours is carried beside theirs.

use std::cell::RefCell;
use std::error::Error;
use std::fmt;

use serde::{de, ser};

use super::layout::FORMAT;
use crate::UnlistedTypes;

thread_local! {
    static TEXT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// The error of the serializers and deserializers in here. Its text is that of the thread's latest one, so
/// that it takes no room: a pointer in every `Result` would slow the reading of small values.
pub(super) struct Message(());

/// With the text, which a type's own serde code may pass on in this form, or by `unwrap`.
impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Error").field(&self.to_string()).finish()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The text is gone only while the thread ends.
        f.write_str(&TEXT.try_with(|it| it.borrow().clone()).unwrap_or_default())
    }
}

impl Error for Message {}

impl de::Error for Message {
    #[cold]
    fn custom<T: fmt::Display>(text: T) -> Self {
        let text = text.to_string();
        _ = TEXT.try_with(|it| it.replace(text));
        Self(())
    }
}

impl ser::Error for Message {
    fn custom<T: fmt::Display>(text: T) -> Self {
        de::Error::custom(text)
    }
}

/// Why [`Schema::load`](crate::Schema::load) refused a save.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    /// A later release wrote the save, with this format number.
    NewerFormat(u32),
    /// The save has values or links under this name, which the schema neither lists nor skips.
    UnknownName(String),
    /// The save is cut short or damaged, or a value does not fit its type. The text says where and how.
    Damaged(String),
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NewerFormat(format) => write!(
                f,
                "the save has format {format}, which is newer than this program's format {FORMAT}"
            ),
            Self::UnknownName(name) => write!(
                f,
                "the save has the unknown name \"{name}\": list it in the schema, or skip it"
            ),
            Self::Damaged(cause) => write!(
                f,
                "the save is cut short or damaged, or does not fit the schema's types: {cause}"
            ),
        }
    }
}

impl Error for LoadError {}

pub(super) fn damaged(cause: impl fmt::Display) -> LoadError {
    LoadError::Damaged(cause.to_string())
}

pub(super) fn damaged_in(name: &str, cause: impl fmt::Display) -> LoadError {
    damaged(format_args!("in \"{name}\": {cause}"))
}

pub(super) fn bad_index(index: u32) -> LoadError {
    damaged(format_args!("index {index} is out of range or repeated"))
}

/// Why [`Schema::checksum`](crate::Schema::checksum) failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChecksumError {
    /// The world uses types that the schema neither lists nor leaves out.
    Unlisted(UnlistedTypes),
    /// The `Serialize` of a value has failed.
    Value {
        /// The schema's name of its type.
        name: String,
        /// The text of its error.
        cause: String,
    },
}

impl fmt::Display for ChecksumError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unlisted(types) => types.fmt(f),
            Self::Value { name, cause } => {
                write!(f, "a value in \"{name}\" cannot be serialised: {cause}")
            }
        }
    }
}

impl Error for ChecksumError {}

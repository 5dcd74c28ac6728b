//! Refuses the types that Rust accepts as components, but that stand for something else: `get::<&Pos>`
//! would look for a stored reference, and find none.
//!
//! Stable Rust cannot exempt a type from a blanket impl, so this goes by names, at run time. Only these
//! messages depend on that. A type is checked where it is first stored or planned, and where a lookup misses.

use std::any::{TypeId, type_name};

/// Whether the name is of an item of this crate, below that path.
macro_rules! is_ours {
    ($name:expr, $path:literal) => {
        $name.starts_with(concat!(env!("CARGO_CRATE_NAME"), "::", $path))
    };
}

const RELATION: &str = "is a relation, and links are not components. Make one with `link`, and read \
                        them with `target`, `sources` or `Links`. To hear of changes, observe `Linking` and `Unlinking`";
const BUNDLE: &str = "is a bundle, where one component goes. Pass it to `spawn` or `add_bundle` by itself, join it to \
                      another by `and`, or mark a field of it `#[bundle]`. A query names its components";

const SPARSE: &str = "is a sparse component, which no query or observer sees. Take `Sparse<T>` or `SparseMut<T>` beside the view, \
                      and ask it for each entity. Elsewhere use `World::sparse` and `sparse_mut`, or the commands `add_sparse` \
                      and `remove_sparse`";
const FUNCTION: &str = "is a function, not a value. Call it, as in `Health(10)` or `Health::new()`";

/// A type's name, and what is wrong with it.
#[derive(Clone, Copy)]
pub(crate) struct Fault(&'static str, &'static str);

impl Fault {
    #[cold]
    #[track_caller]
    pub(crate) fn raise(self) -> ! {
        let name = self.0.trim_end_matches("::{{constructor}}");
        panic!("`{name}` {}", self.1)
    }
}

/// Panics if `T` cannot be meant as a component. For any other type it compiles to nothing, since every
/// test is between constants.
#[inline(always)]
#[track_caller]
pub(crate) fn check_component<T: 'static>() {
    if let Some(fault) = fault_of_named::<T>() {
        fault.raise();
    }
}

#[inline(always)]
fn fault_of_named<T: 'static>() -> Option<Fault> {
    let name = type_name::<T>();
    // A wide reference, such as `&str`, points to something that could not be a component itself.
    let fault = if name.starts_with('&') && size_of::<T>() == size_of::<usize>() {
        "is a reference, not a component. Leave out the `&`, as in `get::<Pos>` and `Without<Dead>`. To \
         store a reference, wrap it in a struct"
    } else if name.starts_with('(') && TypeId::of::<T>() != TypeId::of::<()>() {
        "is a tuple, where one component goes. Use `add_bundle` and `remove_bundle` for several, `(&A, &B)` \
         in a query and `(With<A>, With<B>)` in a filter. Join bundles by `and`. To store a tuple, wrap it in \
         a struct"
    } else if is_ours!(name, "bundle::dynamic::") {
        "is not a component. Pass it to `spawn_dynamic` or `add_dynamic`"
    } else if is_ours!(name, "bundle::") {
        BUNDLE
    } else if is_ours!(name, "query::") {
        "is a query, not a component. Write it by itself, without a `&` or a filter around it"
    } else if is_ours!(name, "system::") && !is_ours!(name, "system::state::") {
        "is not a component. Take it as a parameter of its own, beside the view"
    } else if is_ours!(name, "relations::") {
        RELATION
    } else {
        return None;
    };
    Some(Fault(name, fault))
}

/// Why a `T` must not be stored as a component, if so. This is too slow for a hot path.
pub(crate) fn fault_of_stored<T: 'static>() -> Option<Fault> {
    let name = type_name::<T>();
    (fault_of_named::<T>().or_else(fault_of_value::<T>))
        .or_else(|| is_derived_bundle(name).then_some(Fault(name, BUNDLE)))
}

/// Panics if `T` is a function, as `Health` is without its arguments. Nobody can name such a type to ask for it.
#[track_caller]
pub(crate) fn check_value<T>() {
    if let Some(fault) = fault_of_value::<T>() {
        fault.raise();
    }
}

fn fault_of_value<T>() -> Option<Fault> {
    let name = type_name::<T>();
    (size_of::<T>() == 0 && is_function(name)).then_some(Fault(name, FUNCTION))
}

/// That of a sparse component where one in a table goes.
pub(crate) fn sparse_fault(name: &'static str) -> Fault {
    Fault(name, SPARSE)
}

/// What else a world uses a type as.
#[derive(Clone, Copy)]
pub(crate) enum OtherUse {
    Relation,
    Sparse,
}

/// For a type that is asked for, and that no table has ever stored. Panics if something else is far more likely meant.
#[track_caller]
pub(crate) fn check_unstored(name: &'static str, other_use: Option<OtherUse>) {
    let fault = match other_use {
        Some(OtherUse::Relation) => RELATION,
        Some(OtherUse::Sparse) => SPARSE,
        None if is_derived_bundle(name) => BUNDLE,
        None if name.starts_with("core::option::Option<") => {
            "is borrowed, but no entity has such a component. Write `Option<&T>`. To store an `Option`, wrap it in a struct"
        }
        None if is_ours!(name, "entity::") => {
            "is borrowed, but no entity has such a component. Write `Entity`, without a `&`. To store a handle, wrap it in a struct"
        }
        None => return,
    };
    Fault(name, fault).raise();
}

/// A struct that derives `Bundle`. It may be generic, so it goes by its own name and that of a type beside it.
#[cfg(feature = "derive")]
#[derive(Debug)]
pub struct BundleName {
    /// Gives `path::_::__Beside`.
    pub beside: fn() -> &'static str,
    /// Without its path.
    pub name: &'static str,
}

#[cfg(feature = "derive")]
inventory::collect!(BundleName);

#[cfg(feature = "derive")]
fn is_derived_bundle(name: &str) -> bool {
    inventory::iter::<BundleName>().any(|bundle| {
        let path = (bundle.beside)().trim_end_matches("_::__Beside");
        let rest = name
            .strip_prefix(path)
            .and_then(|it| it.strip_prefix(bundle.name));
        rest.is_some_and(|it| it.is_empty() || it.starts_with('<'))
    })
}

#[cfg(not(feature = "derive"))]
fn is_derived_bundle(_: &str) -> bool {
    false
}

/// Whether the last part of the path, outside any `<>`, is a constructor or starts with a small letter.
fn is_function(name: &str) -> bool {
    let (mut depth, mut last) = (0, "");
    for (at, letter) in name.char_indices() {
        match letter {
            '<' | '[' => depth += 1,
            '>' | ']' if !name[..at].ends_with('-') => depth -= 1,
            ':' if depth == 0 => last = &name[at + 1..],
            _ => {}
        }
    }
    last == "{{constructor}}" || last.starts_with(char::is_lowercase)
}

//! Warnings, in debug builds, for spellings from hecs and bevy that mean something else here.
//!
//! A reference or a tuple is a legal component, so `get::<&Pos>` cannot be an error. It is taken
//! for a slip only if the world stores `Pos` and has never stored `&Pos`. Types are matched by
//! their names, since nothing else leads from a tuple to its parts.

use std::any::{TypeId, type_name};
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use crate::Component;
use crate::bundle::{Bundle, PartVisitor};
use crate::storage::Components;

/// To be called when somebody asks for a `T`.
#[inline]
pub(crate) fn check<T: Component>(components: &Components) {
    if cfg!(debug_assertions) {
        check_wanted(components, TypeId::of::<T>(), type_name::<T>());
    }
}

/// As [`check`], for each type of a bundle.
#[inline]
pub(crate) fn check_bundle<B: Bundle>(components: &Components) {
    struct Check<'a>(&'a Components);

    impl PartVisitor for Check<'_> {
        fn visit<T: Component>(&mut self, _: usize, _: usize) {
            check::<T>(self.0);
        }
    }

    if cfg!(debug_assertions) {
        B::each_part(&mut Check(components));
    }
}

/// To be called, in a debug build, when somebody asks for the type of that id and name.
pub(crate) fn check_wanted(components: &Components, id: TypeId, name: &'static str) {
    if (components.id(id)).is_some_and(|id| components.all()[id.0].stored) {
        return;
    }
    let is_stored = |part| stored(components).any(|it| it == part);
    if let Some(target) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) {
        if is_stored(target) {
            warn(
                name,
                "is asked for, but no entity has such a reference. Leave out the `&`",
            );
        }
    } else if parts(name).next().is_some() {
        if parts(name).all(|part| is_stored(part.trim_start_matches('&'))) {
            warn(
                name,
                "is asked for as one component, but entities have its parts. Write \
                 `(With<A>, With<B>)` for a filter, and use `remove_bundle` to remove several",
            );
        }
    } else if let Some(tuple) = bundle_like(components).find(|it| parts(it).any(|it| it == name)) {
        warn(tuple, NESTED);
    }
}

/// To be called when a type may have been stored for the first time.
pub(crate) fn check_stored(components: &Components) {
    if cfg!(debug_assertions) {
        let is_stored = |part| stored(components).any(|it| it == part);
        for tuple in bundle_like(components).filter(|it| parts(it).all(is_stored)) {
            warn(tuple, NESTED);
        }
    }
}

const NESTED: &str = "is stored as one component, so no query finds its parts. Bundles do not \
                      nest: spawn one, and give the rest to `add_bundle`";

fn stored(components: &Components) -> impl Iterator<Item = &'static str> {
    let stored = components.all().iter().filter(|info| info.stored);
    stored.map(|info| info.component.name)
}

/// The stored tuples that look like a bundle: of different types, none of them from std.
fn bundle_like(components: &Components) -> impl Iterator<Item = &'static str> {
    let is_own = |part: &str| {
        let root = part.split_once("::").map(|(root, _)| root);
        root.is_some_and(|root| !["core", "alloc", "std"].contains(&root))
    };
    stored(components).filter(move |name| {
        let is_unique = |part| parts(name).filter(|&other| other == part).count() == 1;
        parts(name).next().is_some() && parts(name).all(|part| is_own(part) && is_unique(part))
    })
}

/// The names of a tuple's parts. None for another type.
fn parts(name: &str) -> impl Iterator<Item = &str> {
    let inner = name.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    let (mut depth, mut previous) = (0, ' ');
    let ends_a_part = move |letter| {
        match letter {
            '(' | '[' | '<' => depth += 1,
            '>' if previous == '-' => {}
            ')' | ']' | '>' => depth -= 1,
            _ => {}
        }
        previous = letter;
        letter == ',' && depth == 0
    };
    let parts = inner.unwrap_or("").split(ends_a_part);
    parts.map(str::trim).filter(|part| !part.is_empty())
}

/// Prints a warning, once in a process for each type.
fn warn(name: &'static str, problem: &str) {
    static WARNED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut warned = WARNED.lock().unwrap_or_else(PoisonError::into_inner);
    if !warned.contains(&name) {
        warned.push(name);
        // Unlike `eprintln!`, this cannot panic.
        _ = writeln!(io::stderr(), "ecs: warning: `{name}` {problem}.");
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_tuple_is_split_at_its_own_commas() {
        let parts = |name| super::parts(name).collect::<Vec<_>>();
        assert_eq!(
            parts("(a::B<u8, fn() -> u8>, (u8, u8), [u8; 2])"),
            ["a::B<u8, fn() -> u8>", "(u8, u8)", "[u8; 2]"]
        );
        assert_eq!(parts("(u8,)"), ["u8"]);
        assert!(parts("()").is_empty() && parts("a::B<u8, u8>").is_empty());
    }
}

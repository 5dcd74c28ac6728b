//! What the methods named `try_` work with.

use std::ops::ControlFlow::{self, Break, Continue};

/// A success or a failure, as std's unstable trait of this name.
#[diagnostic::on_unimplemented(
    message = "this closure must return a `Result`, an `Option` or a `ControlFlow`, not `{Self}`"
)]
pub trait Try: Sized {
    /// What a success holds.
    type Output;

    /// A success.
    fn from_output(output: Self::Output) -> Self;

    /// What a success holds, or else the failure itself.
    fn branch(self) -> ControlFlow<Self, Self::Output>;

    /// Whether this stops the iterator.
    fn is_failure(&self) -> bool;
}

macro_rules! fallible {
    ($([$($generics:tt)*] $type:ty: $success:path, $is_failure:ident;)+) => {$(
        impl<T, $($generics)*> Try for $type {
            type Output = T;

            #[inline]
            fn from_output(output: T) -> Self {
                $success(output)
            }

            #[inline]
            fn branch(self) -> ControlFlow<Self, T> {
                match self {
                    $success(output) => Continue(output),
                    failure => Break(failure),
                }
            }

            #[inline]
            fn is_failure(&self) -> bool {
                self.$is_failure()
            }
        }
    )+};
}

fallible! {
    [E] Result<T, E>: Ok, is_err;
    [] Option<T>: Some, is_none;
    [B] ControlFlow<B, T>: Continue, is_break;
}

/// Folds `items` into `so_far`, up to the first failure.
#[inline]
pub(super) fn try_fold<T, R: Try>(
    so_far: R,
    mut items: impl Iterator<Item = T>,
    f: impl Fn(R::Output, T) -> R,
) -> R {
    let fold = || items.try_fold(so_far.branch()?, |output, item| f(output, item).branch());
    let outcome = fold();
    // Before the return, because Rust leaks a return value if a local's destructor panics.
    drop(items);
    match outcome {
        Continue(output) => R::from_output(output),
        Break(failure) => failure,
    }
}

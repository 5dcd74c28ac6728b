//! The derives of `ecs`, which documents them.
//!
//! Each impl hands every field to the impl of that field's type, and then builds the struct from the results. So the
//! compiler checks that the types agree, and that no field is left out. Whatever names a field's type has that field's
//! span, so that errors point at it.

mod bundle;
mod fields;
mod param;
mod query;

use fields::Struct;
use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

type Derive = fn(&Struct) -> syn::Result<proc_macro2::TokenStream>;

fn expand(input: TokenStream, derive: Derive) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let items = Struct::new(input).and_then(|it| derive(&it));
    items.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[expect(missing_docs, reason = "the re-export in `ecs` has them")]
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn bundle(input: TokenStream) -> TokenStream {
    expand(input, bundle::derive)
}

#[expect(missing_docs, reason = "the re-export in `ecs` has them")]
#[proc_macro_derive(Query)]
pub fn query(input: TokenStream) -> TokenStream {
    expand(input, query::derive)
}

#[expect(missing_docs, reason = "the re-export in `ecs` has them")]
#[proc_macro_derive(SystemParam)]
pub fn system_param(input: TokenStream) -> TokenStream {
    expand(input, param::derive)
}

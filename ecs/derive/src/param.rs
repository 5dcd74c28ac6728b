//! `#[derive(SystemParam)]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, PathArguments};

use crate::fields::{Field, Struct};

fn has_short_lifetime(tokens: TokenStream) -> bool {
    let mut follows_tick = false;
    tokens.into_iter().any(|token| {
        let is_tick = matches!(&token, TokenTree::Punct(it) if it.as_char() == '\'');
        match (std::mem::replace(&mut follows_tick, is_tick), token) {
            (true, TokenTree::Ident(name)) => name != "static",
            (_, TokenTree::Group(group)) => has_short_lifetime(group.stream()),
            _ => false,
        }
    })
}

/// The compiler would refuse a query that borrows for the struct's lifetime, without a word on the fix.
fn check_query(field: &Field) -> syn::Result<()> {
    if field.is_named(&["View", "Single", "Added", "Changed"])
        && let Some(PathArguments::AngleBracketed(list)) =
            field.last_segment().map(|it| &it.arguments)
        && let Some(query) = list
            .args
            .iter()
            .skip(1)
            .find(|it| has_short_lifetime(it.to_token_stream()))
    {
        return Err(Error::new_spanned(
            query,
            "inside a query, write `'static`, as in `View<'a, &'static Position>`",
        ));
    }
    Ok(())
}

pub(crate) fn derive(input: &Struct) -> syn::Result<TokenStream> {
    input.fields.iter().try_for_each(check_query)?;
    let params = input.each(|field, _| field.as_trait("Lend"));
    let state = |place: usize| format_ident!("_state{place}");
    let (count, states) = (params.len(), Vec::from_iter((0..params.len()).map(state)));
    let param = input.build(|field, place| {
        let (param, state) = (field.as_trait("Lend"), state(place));
        quote!(#param::lend(#state.get_mut(), _call))
    });
    let read_only = input.header(
        quote!(ReadOnlyParam),
        input.fields.iter().map(|it| it.bound("ReadOnlyParam")),
    );
    let [accesses, lend, system_param] =
        [quote!(Accesses), quote!(Lend), quote!(SystemParam)].map(|name| input.header(name, []));
    let lent = input.lent();
    Ok(quote! {
        const _: () = {
            use ::ecs::__derive as __ecs;

            #system_param {}
            #read_only {}

            // SAFETY: it borrows what its fields do.
            unsafe #accesses {
                fn each_access(_scope: __ecs::Within<'_, '_>, _visit: &mut impl ::core::ops::FnMut(__ecs::Access, __ecs::Within<'_, '_>)) {
                    #(<#params::Borrows as __ecs::Accesses>::each_access(_scope, _visit);)*
                }

                fn aliased_in_a_view() -> ::core::option::Option<&'static str> {
                    ::core::option::Option::None #(.or_else(<#params::Borrows as __ecs::Accesses>::aliased_in_a_view))*
                }
            }

            // SAFETY: as above.
            unsafe #lend {
                type At<'__w> = #lent;
                type Borrows = Self;
                type State = [__ecs::AnyState; #count];
                const READS_CHANGES: bool = false #(|| #params::READS_CHANGES)*;
                const RECORDS_COMMANDS: bool = false #(|| #params::RECORDS_COMMANDS)*;

                fn new_state() -> Self::State {
                    [#(__ecs::AnyState::new(#params::new_state())),*]
                }

                fn prepare([#(#states),*]: &Self::State, _world: &mut ::ecs::World, _owner: __ecs::Owner<'_>) {
                    #(#params::prepare(#states.get(), _world, _owner);)*
                }

                fn require(_world: &::ecs::World, _system: &str) {
                    #(#params::require(_world, _system);)*
                }

                #[inline]
                unsafe fn lend<'__w>([#(#states),*]: &'__w mut Self::State, _call: __ecs::Call<'__w>) -> Self::At<'__w> {
                    // SAFETY: the caller holds the accesses of every field.
                    unsafe { #param }
                }

                fn finish([#(#states),*]: &Self::State, _call: __ecs::Call<'_>) {
                    #(#params::finish(#states.get(), _call);)*
                }

                fn each_list([#(#states),*]: &mut Self::State, _visit: &mut dyn ::core::ops::FnMut(&mut ::ecs::Commands)) {
                    #(#params::each_list(#states.get_mut(), _visit);)*
                }
            }
        };
    })
}

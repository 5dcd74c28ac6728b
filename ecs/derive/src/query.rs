//! `#[derive(Query)]`.

use proc_macro2::TokenStream;
use quote::quote;

use crate::fields::Struct;

pub(crate) fn derive(input: &Struct) -> syn::Result<TokenStream> {
    let queries = input.each(|field, _| field.as_trait("Query"));
    let accesses = input.each(|field, _| field.as_trait("Accesses"));
    // Pairs of a first and a rest, so that there may be any number of fields.
    let nested = |item: TokenStream| {
        (queries.iter().rev()).fold(quote!(()), |rest, it| quote!((#it::#item, #rest)))
    };
    let (columns, loan) = (nested(quote!(Columns)), nested(quote!(Loan<'__s>)));
    let columns_of = |place: usize| (0..place).fold(quote!(_columns), |it, _| quote!((#it).1));
    let item = input.build(|field, place| {
        let (query, columns) = (field.as_trait("Query"), columns_of(place));
        quote!(#query::item((#columns).0, _row, _now))
    });
    let chunks = input.each(|field, place| {
        let (query, columns) = (field.as_trait("Query"), columns_of(place));
        quote!(#query::chunk((#columns).0, _rows.clone(), _now))
    });
    let if_all_read = |name| {
        input.header(
            name,
            input.fields.iter().map(|it| it.bound("ReadOnlyQuery")),
        )
    };
    let [reads_only, read_only] = [quote!(ReadsOnly), quote!(ReadOnlyQuery)].map(if_all_read);
    let [accesses_impl, query_impl] =
        [quote!(Accesses), quote!(Query)].map(|name| input.header(name, []));
    let lent = input.lent();
    Ok(quote! {
        const _: () = {
            use ::ecs::__derive as __ecs;

            // SAFETY: it borrows what its fields do, and matches what they all match.
            unsafe #accesses_impl {
                #[inline]
                fn each_access(_scope: __ecs::Within<'_, '_>, _visit: &mut impl ::core::ops::FnMut(__ecs::Access, __ecs::Within<'_, '_>)) {
                    #(#accesses::each_access(_scope, _visit);)*
                }

                fn admits(_has: __ecs::Has<'_>) -> __ecs::Verdict {
                    __ecs::Verdict::Yes #(.and(#accesses::admits(_has)))*
                }
            }

            // SAFETY: it makes only the references of its fields.
            unsafe #reads_only {}
            #read_only {}

            #query_impl {
                type Item<'__w> = #lent;
                type Chunk<'__w> = (#(#queries::Chunk<'__w>,)*);
                type Columns = #columns;
                type Loan<'__s> = #loan;

                #[inline]
                unsafe fn item<'__w>(_columns: Self::Columns, _row: usize, _now: u64) -> Self::Item<'__w> {
                    // SAFETY: the caller holds the accesses of every field.
                    unsafe { #item }
                }

                #[inline]
                unsafe fn chunk<'__w>(_columns: Self::Columns, _rows: ::core::ops::Range<usize>, _now: u64) -> Self::Chunk<'__w> {
                    // SAFETY: the caller holds the accesses of every field.
                    unsafe { (#(#chunks,)*) }
                }
            }
        };
    })
}

//! `#[derive(Query)]`.

use proc_macro2::TokenStream;
use quote::quote;

use crate::fields::Struct;

pub(crate) fn derive(input: &Struct) -> syn::Result<TokenStream> {
    let each_type = |name: TokenStream| {
        input.each(|field, _| {
            let query = field.as_trait("Query");
            quote!(#query::#name)
        })
    };
    let accesses = input.each(|field, _| field.as_trait("Accesses"));
    // Pairs of a first and a rest, so that there may be any number of fields.
    let nested =
        |name| (each_type(name).iter().rev()).fold(quote!(()), |rest, it| quote!((#it, #rest)));
    let (columns, loan) = (nested(quote!(Columns)), nested(quote!(Loan<'__s>)));
    let columns_of = |place: usize| (0..place).fold(quote!(_columns), |it, _| quote!((#it).1));
    // With the lifetime named, or a field of `&'static mut T` would get what it asks for.
    let item = input.build(|field, place| {
        let (query, columns) = (field.as_trait("Query"), columns_of(place));
        quote!(#query::item::<'__w>((#columns).0, _row, _now))
    });
    let chunks = input.each(|field, place| {
        let (query, columns) = (field.as_trait("Query"), columns_of(place));
        quote!(#query::chunk::<'__w>((#columns).0, _rows.start.._rows.end, _now))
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
    let (each_columns, (parameters, _, clause)) =
        (each_type(quote!(Columns)), input.generics.split_for_impl());
    let (lent, chunk_types) = (input.lent(), each_type(quote!(Chunk<'__w>)));
    Ok(quote! {
        const _: () = {
            use ::ecs::__derive as __ecs;

            // The compiler reports a wrong field here first, where it can point at it.
            fn __fields #parameters (#(_: #each_columns),*) #clause {}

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
                type Chunk<'__w> = (#(#chunk_types,)*);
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

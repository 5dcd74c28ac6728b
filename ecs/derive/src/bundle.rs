//! `#[derive(Bundle)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Meta};

use crate::fields::{Field, Struct};

fn is_nested(field: &Field) -> bool {
    field
        .attributes
        .iter()
        .any(|it| it.path().is_ident("bundle"))
}

pub(crate) fn derive(input: &Struct) -> syn::Result<TokenStream> {
    let attributes = input.fields.iter().flat_map(|it| &it.attributes);
    if let Some(wrong) = attributes
        .filter(|it| it.path().is_ident("bundle"))
        .find(|it| !matches!(it.meta, Meta::Path(_)))
    {
        return Err(Error::new(
            wrong.span(),
            "write just `#[bundle]`, on a field that is a bundle itself",
        ));
    }
    if let Some(field) = input.fields.iter().find(|it| it.is_named(&["Option"])) {
        let fault = "a bundle has all its components, and no query for `&T` would find an `Option<T>`. Add the value by itself if there is one, or wrap the `Option` in a struct";
        return Err(Error::new_spanned(&field.ty, fault));
    }
    // Without generics, a bound would only put the error off until the bundle is used.
    let generic = || {
        input
            .fields
            .iter()
            .filter(|_| !input.generics.params.is_empty())
    };
    let bounds = || {
        let fields =
            generic().map(|it| it.bound(if is_nested(it) { "Bundle" } else { "Component" }));
        fields.chain([syn::parse_quote!(for<'__any> Self: ::ecs::Component)])
    };
    let (bundle, parts) = (
        input.header(quote!(Bundle), bounds()),
        input.header(quote!(Parts), bounds()),
    );

    // A component is a bundle of one.
    let as_parts = |field: &Field| match is_nested(field) {
        true => field.as_trait("Parts"),
        false => {
            let ty = &field.ty;
            quote::quote_spanned!(ty.span()=> <::ecs::__derive::One<#ty> as ::ecs::__derive::Parts>)
        }
    };
    let each_as_parts = input.each(|field, _| as_parts(field));
    let members = Vec::from_iter(input.fields.iter().map(|it| &it.member));
    let gathered = input.build(|field, _| {
        let (parts, unwrap) = (as_parts(field), (!is_nested(field)).then(|| quote!(.0)));
        quote!(#parts::gather(_source) #unwrap)
    });
    let no_destructor = input.header(quote!(BundleWithoutDrop), []);
    let name = input.name.unraw().to_string();
    Ok(quote! {
        const _: () = {
            #bundle {}

            // SAFETY: each item goes through all fields, in their order.
            unsafe #parts {
                const PARTS: usize = 0 #(+ #each_as_parts::PARTS)*;

                #[inline(always)]
                fn each_part(_visitor: &mut impl ::ecs::__derive::PartVisitor, _offset: usize) {
                    #(#each_as_parts::each_part(_visitor, _offset + ::core::mem::offset_of!(Self, #members));)*
                }

                #[inline]
                fn gather(_source: &mut impl ::ecs::__derive::Source) -> Self {
                    #gathered
                }
            }

            #no_destructor {}
        };

        // Apart from the rest, so that the name cannot hide the type of a field.
        const _: () = {
            enum __Beside {}
            ::ecs::__derive::submit! {
                ::ecs::__derive::BundleName { beside: ::core::any::type_name::<__Beside>, name: #name }
            }
        };
    })
}

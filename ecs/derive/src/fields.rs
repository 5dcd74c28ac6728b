//! A struct, as all three derives see it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Error, GenericParam, Generics, Ident, Member, PathSegment, Type,
    WherePredicate,
};

pub(crate) struct Struct {
    pub(crate) name: Ident,
    pub(crate) generics: Generics,
    pub(crate) fields: Vec<Field>,
}

pub(crate) struct Field {
    pub(crate) member: Member,
    pub(crate) ty: Type,
    pub(crate) attributes: Vec<Attribute>,
}

impl Field {
    /// The last part of the type's path, such as `View<'a, Q>`.
    pub(crate) fn last_segment(&self) -> Option<&PathSegment> {
        let Type::Path(ty) = &self.ty else {
            return None;
        };
        ty.path.segments.last()
    }

    /// Goes by the spelling, so it is only for messages.
    pub(crate) fn is_named(&self, names: &[&str]) -> bool {
        self.last_segment()
            .is_some_and(|last| names.iter().any(|it| last.ident == it))
    }

    /// `<Type as Trait>`, for a trait that `ecs` lends to its derives.
    pub(crate) fn as_trait(&self, name: &str) -> TokenStream {
        let (ty, path) = (&self.ty, trait_path(name, self.ty.span()));
        quote_spanned!(ty.span()=> <#ty as #path>)
    }

    /// That the type implements such a trait. The `for` keeps the compiler from refusing a bound that is plainly false.
    pub(crate) fn bound(&self, name: &str) -> WherePredicate {
        let (ty, path) = (&self.ty, trait_path(name, self.ty.span()));
        syn::parse_quote_spanned!(ty.span()=> for<'__any> #ty: #path)
    }
}

/// One of the public traits of `ecs`, or of those that it lends to its derives.
fn trait_path(name: &str, span: Span) -> TokenStream {
    let is_public = [
        "Bundle",
        "Component",
        "Query",
        "ReadOnlyQuery",
        "SystemParam",
    ]
    .contains(&name);
    let (module, name) = (
        (!is_public).then(|| quote_spanned!(span=> __derive::)),
        Ident::new(name, span),
    );
    quote_spanned!(span=> ::ecs::#module #name)
}

impl Struct {
    pub(crate) fn new(input: DeriveInput) -> syn::Result<Self> {
        let Data::Struct(data) = input.data else {
            return Err(Error::new(
                input.ident.span(),
                "only a struct can derive this",
            ));
        };
        let fields = data
            .fields
            .members()
            .zip(&data.fields)
            .map(|(member, field)| Field {
                member,
                ty: field.ty.clone(),
                attributes: field.attrs.clone(),
            });
        Ok(Self {
            name: input.ident,
            generics: input.generics,
            fields: fields.collect(),
        })
    }

    /// `impl Trait for Struct`, with the struct's generics and more `bounds`.
    pub(crate) fn header(
        &self,
        name: TokenStream,
        bounds: impl IntoIterator<Item = WherePredicate>,
    ) -> TokenStream {
        let mut generics = self.generics.clone();
        generics.make_where_clause().predicates.extend(bounds);
        let (own, (parameters, arguments, clause)) = (&self.name, generics.split_for_impl());
        let path = trait_path(&name.to_string(), Span::call_site());
        quote!(impl #parameters #path for #own #arguments #clause)
    }

    /// The struct's type, with `'__w` for each of its lifetimes.
    pub(crate) fn lent(&self) -> TokenStream {
        let arguments = self
            .generics
            .params
            .iter()
            .map(|parameter| match parameter {
                GenericParam::Lifetime(_) => quote!('__w),
                GenericParam::Type(it) => it.ident.to_token_stream(),
                GenericParam::Const(it) => it.ident.to_token_stream(),
            });
        let name = &self.name;
        quote!(#name<#(#arguments),*>)
    }

    /// An expression that builds the struct. `value` gets each field and its place.
    pub(crate) fn build(&self, value: impl Fn(&Field, usize) -> TokenStream) -> TokenStream {
        let members = self.fields.iter().map(|it| &it.member);
        let (name, values) = (&self.name, self.each(value));
        quote!(#name { #(#members: #values),* })
    }

    /// The tokens for each field and its place, moved to that field's span.
    pub(crate) fn each(&self, tokens: impl Fn(&Field, usize) -> TokenStream) -> Vec<TokenStream> {
        let at_field = |(place, field): (usize, &Field)| {
            let moved = tokens(field, place).into_iter().map(|mut token| {
                token.set_span(token.span().located_at(field.ty.span()));
                token
            });
            moved.collect()
        };
        self.fields.iter().enumerate().map(at_field).collect()
    }
}

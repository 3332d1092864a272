//! `#[derive(Pack)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Result};

use crate::input::{Field, Struct};

pub fn expand(Struct { krate, ident, generics, fields, skipped }: &Struct) -> Result<TokenStream> {
    if let Some(span) = fields.iter().find_map(|field| field.dynamic) {
        return Err(Error::new(span, "`dynamic` is for a buffer in a struct that derives `Resources`"));
    }
    if fields.is_empty() {
        return Err(Error::new(ident.span(), "a shader's struct has at least one member, so this needs a field"));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (rust, names) = (ident.to_string(), fields.iter().map(|field| &field.name));
    let idents: Vec<_> = fields.iter().map(|field| &field.ident).collect();
    // Each use names the field's own type, so that an error points there and is reported once.
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    let derived = quote!(#krate::pack::derived);
    let plans = fields.iter().map(|Field { ty, name, .. }| quote!(planner.member::<#ty, _>(layout, #rust, #name)?;));
    let defaults = skipped.iter().map(
        |Field { ident, ty, .. }| quote_spanned!(ty.span()=> #ident: <#ty as ::core::default::Default>::default(),),
    );
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #krate::pack::Pack for #ident #type_generics #where_clause {
            const WORDS: usize = 0 #(+ 1 + <#types as #derived::Part<_>>::WORDS)*;

            fn plan(planner: &mut #derived::Planner<'_>, layout: &#krate::pack::Layout) -> #krate::Result<()> {
                planner.structure(layout, #rust, &[#(#names),*])?;
                #(#plans)*
                ::core::result::Result::Ok(())
            }

            #[inline(always)]
            fn write_members(&self, mut words: &[usize], out: &mut [u8]) {
                #(#derived::write_member::<#types, _>(&self.#idents, &mut words, out);)*
            }

            #[inline]
            fn read_members(mut words: &[usize], bytes: &[u8]) -> Self {
                Self { #(#idents: #derived::read_member::<#types, _>(&mut words, bytes),)* #(#defaults)* }
            }

            #[inline(always)]
            fn vec_len(&self) -> usize {
                0 #(+ <#types as #derived::Part<_>>::runtime_len(&self.#idents))*
            }
        }
    })
}

//! `#[derive(Resources)]`.

use proc_macro2::TokenStream;
use quote::quote;

use crate::input::{Field, Struct};

pub fn expand(Struct { krate, ident, generics, fields, .. }: &Struct) -> TokenStream {
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let binds = fields.iter().map(|Field { ident, ty, name, dynamic, .. }| {
        let bind = if dynamic.is_some() { quote!(bind_dynamic) } else { quote!(bind) };
        quote! {
            if let ::core::option::Option::Some(resource) = <#ty as #krate::Bindable>::resource(&self.#ident) {
                group.#bind(#name, resource);
            }
        }
    });
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::Resources for #ident #type_generics #where_clause {
            #[inline]
            fn bind_to<'__group>(&'__group self, group: &mut #krate::GroupBuilder<'__group>) {
                #(#binds)*
            }
        }
    }
}

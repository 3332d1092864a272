//! A struct and its `#[rhi(...)]` attributes, as both derives read them.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Data, DataStruct, DeriveInput, Error, Fields, Generics, Ident, LitStr, Path, Result, Type};

pub struct Struct {
    /// The crate that has the traits.
    pub krate: Path,
    pub ident: Ident,
    pub generics: Generics,
    pub fields: Vec<Field>,
    pub skipped: Vec<Field>,
}

pub struct Field {
    pub ident: Ident,
    pub ty: Type,
    /// Its name in the shader.
    pub name: String,
    /// The place of its `dynamic` attribute.
    pub dynamic: Option<Span>,
    skip: bool,
}

impl Struct {
    pub fn parse(input: DeriveInput, derive: &str, mut krate: Path) -> Result<Self> {
        let Data::Struct(DataStruct { fields: Fields::Named(named), .. }) = input.data else {
            let message = format!("`{derive}` needs a struct with named fields, to match them to the shader's names");
            return Err(Error::new(input.ident.span(), message));
        };
        for attribute in ours(&input.attrs) {
            attribute.parse_nested_meta(|meta| {
                if !meta.path.is_ident("crate") {
                    return Err(meta.error("a struct takes only `#[rhi(crate = path)]`"));
                }
                krate = meta.value()?.parse()?;
                Ok(())
            })?;
        }
        let all = named.named.into_iter().map(Field::parse).collect::<Result<Vec<_>>>()?;
        let (skipped, fields): (Vec<_>, Vec<_>) = all.into_iter().partition(|field| field.skip);
        for (index, field) in fields.iter().enumerate() {
            if let Some(first) = fields[..index].iter().find(|first| first.name == field.name) {
                let message = format!("`{}` and `{}` both stand for `{}`", first.ident, field.ident, field.name);
                return Err(Error::new(field.ident.span(), message));
            }
        }
        Ok(Self { krate, ident: input.ident, generics: input.generics, fields, skipped })
    }
}

impl Field {
    fn parse(field: syn::Field) -> Result<Self> {
        let ident = field.ident.expect("the fields are named");
        let mut parsed = Self { name: ident.unraw().to_string(), ident, ty: field.ty, dynamic: None, skip: false };
        for attribute in ours(&field.attrs) {
            attribute.parse_nested_meta(|meta| {
                match meta.path.get_ident().map(Ident::to_string).as_deref() {
                    Some("name") => parsed.name = meta.value()?.parse::<LitStr>()?.value(),
                    Some("skip") => parsed.skip = true,
                    Some("dynamic") => parsed.dynamic = Some(meta.path.span()),
                    _ => return Err(meta.error("a field takes `name = \"...\"`, `skip` or, for a buffer, `dynamic`")),
                }
                Ok(())
            })?;
        }
        Ok(parsed)
    }
}

fn ours(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("rhi"))
}

#[cfg(test)]
mod tests {
    use syn::parse_quote;

    use super::*;

    #[test]
    fn each_misuse_says_what_is_allowed() {
        let rows: [(DeriveInput, &str); 5] = [
            (parse_quote! { enum E { A } }, "named fields"),
            (parse_quote! { struct S(f32); }, "named fields"),
            (parse_quote! { #[rhi(skip)] struct S { a: f32 } }, "crate = path"),
            (parse_quote! { struct S { #[rhi(rename = "b")] a: f32 } }, "`name = "),
            (parse_quote! { struct S { a: f32, #[rhi(name = "a")] b: f32 } }, "`a` and `b` both stand for `a`"),
        ];
        for (input, words) in rows {
            let error = Struct::parse(input, "Pack", parse_quote!(rhi)).err().unwrap().to_string();
            assert!(error.contains(words), "{error}");
        }
    }
}

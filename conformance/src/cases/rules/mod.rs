//! Each check of the core: a call that breaks it is refused under its rule, with one error on every
//! backend. The words of each case tell its check from the others of the same rule.

mod bindings;
mod copies;
mod machine;
mod passes;
mod pipelines;
mod resources;

use rhi_core::{Buffer, BufferUsage, Format, Result, Rule, Texture, TextureDesc};

use super::probe::EVERY_USE;
use crate::*;

pub fn cases(group: &mut Group) {
    let table = &mut Table(group);
    resources::rows(table);
    machine::rows(table);
    copies::rows(table);
    bindings::rows(table);
    pipelines::rows(table);
    passes::rows(table);
}

struct Table<'a, 'b>(&'a mut Group<'b>);

impl Table<'_, '_> {
    /// Claims that `call` is refused under `rule` with `words`, and that the device carries on.
    fn refuses(&mut self, what: &str, rule: Rule, words: &'static str, call: fn(&Cx) -> Result<()>) {
        self.0.add(format!("{rule}::{what}_is_refused"), async move |cx| {
            let cx = cx.portable().await?;
            cx.refused_naming(call(&cx), rule, &[words])?;
            cx.still_works().await
        });
    }

    /// Claims that `call`, which is on the edge of a rule, passes both the core and the driver's validation.
    fn accepts(&mut self, what: &str, call: fn(&Cx) -> Result<()>) {
        self.0.add(format!("edge::{what}_is_accepted"), async move |cx| {
            call(cx)?;
            cx.still_works().await
        });
    }
}

const RGBA: Format = Format::Rgba8Unorm;
const DEPTH: Format = Format::Depth32Float;
const BOTH: Format = Format::Depth24PlusStencil8;

/// A 4x4 texture to draw to and sample.
fn target(cx: &Cx, format: Format) -> Result<Texture> {
    cx.texture(&TextureDesc::target(format, 4, 4))
}

/// A [`target`] of four samples.
fn samples(cx: &Cx, format: Format) -> Result<Texture> {
    cx.texture(&TextureDesc::target(format, 4, 4).samples(4))
}

/// A buffer for every use.
fn buffer(cx: &Cx, size: u64) -> Result<Buffer> {
    cx.buffer(BufferUsage::all(), size)
}

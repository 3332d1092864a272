//! Prints a shader's bindings, and the offsets and padding of its structs. It needs no GPU.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use rhi_core::pack::{Layout, Type};
use rhi_core::reflect::{Binding, Module};
use rhi_core::{BindingType, Stages};

/// Nested structs can have exponentially many fields, so the JSON has a limit.
const MOST_FIELDS: usize = 1 << 20;

/// Prints a shader's bindings, and the offsets and padding of its structs.
#[derive(Parser)]
struct Args {
    /// WGSL, GLSL (.vert, .frag or .comp) or SPIR-V (.spv)
    file: PathBuf,
    /// Print the bindings as JSON
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Err(error) if error.downcast_ref::<io::Error>().is_none_or(|io| io.kind() != io::ErrorKind::BrokenPipe) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(args: &Args) -> Result<()> {
    let (module, mut out) = (Module::load(&args.file)?, BufWriter::new(io::stdout().lock()));
    if args.json { json(&module, &mut out) } else { text(&module, &mut out) }?;
    Ok(out.flush()?)
}

fn kind(binding: &Binding) -> &'static str {
    match binding.ty {
        BindingType::Uniform { .. } => "uniform",
        BindingType::Storage { writable: true, .. } => "storage",
        BindingType::Storage { writable: false, .. } => "read-only-storage",
        BindingType::StorageTexture { .. } => "storage-texture",
        BindingType::Sampler(_) => "sampler",
        _ => "texture",
    }
}

fn stages(binding: &Binding) -> Vec<&'static str> {
    let all = [(Stages::VERTEX, "vertex"), (Stages::FRAGMENT, "fragment"), (Stages::COMPUTE, "compute")];
    all.into_iter().filter(|(stage, _)| binding.stages.contains(*stage)).map(|(_, name)| name).collect()
}

fn json(module: &Module, out: &mut impl Write) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Report<'a> {
        bindings: Vec<Entry<'a>>,
    }

    #[derive(serde::Serialize)]
    struct Entry<'a> {
        group: u32,
        binding: u32,
        name: &'a str,
        kind: &'a str,
        stages: Vec<&'a str>,
        size: u64,
        fields: Vec<Field>,
    }

    #[derive(serde::Serialize)]
    struct Field {
        path: String,
        offset: u64,
        size: u64,
    }

    let all = module.bindings().iter().flat_map(|binding| &binding.layout).flat_map(Layout::fields);
    ensure!(
        all.take(MOST_FIELDS + 1).count() <= MOST_FIELDS,
        "{}: its bindings have more than {MOST_FIELDS} fields.\nLeave out --json, to list each struct once.",
        module.name()
    );
    let entries = module.bindings().iter().map(|binding| Entry {
        group: binding.group,
        binding: binding.binding,
        name: &binding.name,
        kind: kind(binding),
        stages: stages(binding),
        size: binding.min_size,
        fields: (binding.layout.iter().flat_map(Layout::fields))
            .map(|field| Field { path: field.path().into(), offset: field.offset(), size: field.size() })
            .collect(),
    });
    serde_json::to_writer_pretty(&mut *out, &Report { bindings: entries.collect() }).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

fn text(module: &Module, out: &mut impl Write) -> Result<()> {
    let slots =
        module.bindings().iter().map(|it| (format!("@group({}) @binding({}) {}", it.group, it.binding, kind(it)), it));
    let variables: Vec<_> = slots.chain(module.immediates().iter().map(|it| ("immediate".into(), it))).collect();
    if variables.is_empty() {
        writeln!(out, "no bindings")?;
    }
    for (slot, binding) in &variables {
        let size = match &binding.layout {
            Some(layout) if layout.ty().is_runtime_sized() => format!(", at least {} bytes", layout.size()),
            Some(layout) => format!(", {} bytes", layout.size()),
            None => String::new(),
        };
        let users = if binding.stages.is_empty() { "unused".into() } else { stages(binding).join(" and ") };
        writeln!(out, "{slot} {}: {}{size}, {users}", binding.name.escape_debug(), binding.wgsl_type.escape_debug())?;
    }

    // A struct that no buffer can hold, such as one with a `bool`, has no offsets to show.
    let declared = module.structs().filter_map(|ty| module.layout_of(&ty.to_string()).ok());
    let mut seen = std::collections::HashSet::new();
    for layout in variables.iter().filter_map(|(_, binding)| binding.layout.clone()).chain(declared) {
        structs(&layout, &mut seen, out)?;
    }
    Ok(())
}

/// Prints each struct in `layout` that is not yet `seen`.
fn structs(layout: &Layout, seen: &mut std::collections::HashSet<Layout>, out: &mut impl Write) -> io::Result<()> {
    if let Some(element) = layout.element() {
        return structs(element, seen, out);
    }
    if !matches!(layout.ty(), Type::Struct(_)) || !seen.insert(layout.clone()) {
        return Ok(());
    }
    let name = layout.ty().to_string();
    writeln!(out, "\nstruct {}: {} bytes, aligned to {}", name.escape_debug(), layout.size(), layout.align())?;
    writeln!(out, "  offset    size")?;
    let ends = layout.members().skip(1).map(|(_, offset, _)| offset).chain([layout.size()]);
    for ((name, offset, member), next) in layout.members().zip(ends) {
        let (size, ty) = (member.size(), member.ty().to_string());
        let stride = member.stride().filter(|_| !matches!(member.ty(), Type::Vector(..)));
        let stride = stride.map(|stride| format!(", stride {stride}")).unwrap_or_default();
        writeln!(out, "{offset:8}{size:8}  {}: {}{stride}", name.escape_debug(), ty.escape_debug())?;
        if next > offset + size {
            writeln!(out, "{:8}{:8}  (padding)", offset + size, next - offset - size)?;
        }
    }
    layout.members().try_for_each(|(_, _, member)| structs(member, seen, out))
}

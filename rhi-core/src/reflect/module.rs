//! A parsed, validated and reflected shader.

use std::fmt;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::binding::{self, Declared};
use super::source::{Source, position};
use super::types::{StructAttributes, Types};
use super::{Binding, EntryPoint, Override, capabilities, entry_point, limits, on_compiler_stack, overrides, wgsl};
use crate::Result;
use crate::error::{Subject, error, suggest};
use crate::pack::{Identity, Layout, Rules, StructType, Type};
use crate::sort::sort_by_rank;

/// A valid shader, and everything that it declares.
pub struct Module {
    /// Equal for modules that were made from equal input.
    pub(crate) id: Identity,
    pub(super) is_wgsl: bool,
    pub(super) source: Arc<Source>,
    pub(super) ir: naga::Module,
    pub(super) info: naga::valid::ModuleInfo,
    pub(super) attributes: StructAttributes,
    pub(super) bindings: Declared,
    immediates: Declared,
    entry_points: Vec<EntryPoint>,
    overrides: Vec<Override>,
    structs: Vec<Arc<StructType>>,
    /// This and the next are made on first use.
    binding_names: OnceLock<HashMap<String, usize>>,
    /// Each override, under its name and under its `@id`.
    override_keys: OnceLock<HashMap<String, usize>>,
}

impl Module {
    /// Parses, validates and reflects WGSL. Errors call it by `name`, which is usually its file's.
    ///
    /// A byte order mark and CRLF line ends change nothing. A shader past the [`limits`] is refused.
    pub fn wgsl(name: &str, source: &str) -> Result<Self> {
        limits::check_size(name, source.len())?;
        on_compiler_stack(Subject("shader", name), || {
            let source = Source::new(name, source);
            let (ir, attributes) = wgsl::parse(&source)?;
            Self::reflect(source, ir, Some(attributes))
        })
    }

    /// Only WGSL has `attributes`.
    pub(super) fn reflect(source: Source, mut ir: naga::Module, attributes: Option<StructAttributes>) -> Result<Self> {
        let (is_wgsl, attributes) = (attributes.is_some(), attributes.unwrap_or_default());
        limits::check_ir(&source, &ir)?;
        for entry in &ir.entry_points {
            entry_point::stage_of(&source, entry)?;
        }
        // Bindings come before validation, as their errors say more than naga's do.
        let types = Types::new(&source, &ir, &attributes)?;
        let (mut bindings, mut immediates) = binding::declared(&source, &ir, &types, is_wgsl)?;
        if !attributes.is_empty() {
            types.correct_offsets(&source, &mut ir)?;
        }
        let info = capabilities::validate_module(&source, &mut ir)?;
        super::texel_offsets::check(&source, &ir)?;
        let entry_points = entry_point::reflect(&source, &ir, &info, &mut bindings, &mut immediates)?;
        let overrides = overrides::reflect(&source, &ir);

        let mut declared: Vec<_> = (ir.types.iter())
            .filter_map(|(handle, _)| match types.get(handle)? {
                Type::Struct(ty) => Some((ir.types.get_span(handle), ty.clone())),
                _ => None,
            })
            .collect();
        // WGSL's own structs, such as the result of `frexp`, have no place. Nor has a GLSL block.
        declared.retain(|(span, _)| span.is_defined() || !is_wgsl);
        sort_by_rank(&mut declared, |&(span, _)| [position(span), 0]);
        let structs = declared.into_iter().map(|(_, ty)| ty).collect();
        let stages: Vec<_> = entry_points.iter().map(|entry| entry.stage).collect();
        let (id, source) = (Identity::of((source.id, stages, is_wgsl)), Arc::new(source));
        Ok(Self {
            id,
            is_wgsl,
            source,
            ir,
            info,
            attributes,
            bindings,
            immediates,
            entry_points,
            overrides,
            structs,
            binding_names: OnceLock::new(),
            override_keys: OnceLock::new(),
        })
    }

    /// The name that errors call it by.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// Every declared binding, used or not, sorted by group and then by binding.
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings.list
    }

    /// The binding whose variable is called `name`.
    pub fn binding(&self, name: &str) -> Result<&Binding> {
        let names = || self.bindings().iter().map(|binding| binding.name.clone()).zip(0..).collect();
        self.binding_names.get_or_init(names).get(name).map(|&index| &self.bindings.list[index]).ok_or_else(|| {
            error!(UnknownBinding, self.source.subject(),
                "no binding `{name}`.";
                "{}", suggest(name, self.bindings().iter().map(|binding| &*binding.name)))
        })
    }

    /// Every declared `var<immediate>`, in declaration order.
    pub fn immediates(&self) -> &[Binding] {
        &self.immediates.list
    }

    /// Every entry point.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }

    /// Every `override`, in declaration order.
    pub fn overrides(&self) -> &[Override] {
        &self.overrides
    }

    /// Every declared struct, in declaration order.
    pub fn structs(&self) -> impl ExactSizeIterator<Item = Type> {
        self.structs.iter().cloned().map(Type::Struct)
    }

    /// The struct called `name`, to lay out under any [`Rules`] or to make an array of.
    pub fn type_of(&self, name: &str) -> Result<Type> {
        self.structs.iter().find(|ty| ty.name() == name).cloned().map(Type::Struct).ok_or_else(|| {
            error!(UnknownField, self.source.subject(),
                "no struct `{name}`.";
                "{}", suggest(name, self.structs.iter().map(|ty| ty.name())))
        })
    }

    /// The WGSL layout of the struct called `name`. It equals that of any binding of that type.
    ///
    /// In GLSL and SPIR-V it is the layout in the first binding that holds the struct, or else std430's.
    pub fn layout_of(&self, name: &str) -> Result<Layout> {
        let ty = self.type_of(name)?;
        if self.is_wgsl {
            return Layout::new(&ty, Rules::WgslStorage);
        }
        let blocks = self.bindings().iter().chain(self.immediates()).flat_map(|binding| &binding.layout);
        let (mut left, mut seen): (Vec<&Layout>, _) = (blocks.rev().collect(), hashbrown::HashSet::new());
        while let Some(layout) = left.pop() {
            if matches!(layout.ty(), Type::Struct(found) if found.name() == name) {
                return Ok(layout.clone());
            }
            if seen.insert(layout) {
                left.extend(layout.members().map(|(_, _, member)| member).chain(layout.element()));
            }
        }
        Layout::new(&ty, Rules::Std430)
    }

    /// Whether it declares an override with that name or `@id`.
    pub(crate) fn has_override(&self, key: &str) -> bool {
        self.override_index(key).is_some()
    }

    /// The names of its overrides.
    pub(crate) fn override_names(&self) -> impl Iterator<Item = &str> {
        self.overrides.iter().map(|constant| &*constant.name)
    }

    pub(super) fn find_override(&self, key: &str) -> Option<&Override> {
        self.override_index(key).map(|index| &self.overrides[index])
    }

    pub(super) fn override_index(&self, key: &str) -> Option<usize> {
        let keys = |(constant, index): (&Override, usize)| [(constant.name.clone(), index), (constant.key(), index)];
        self.override_keys.get_or_init(|| self.overrides.iter().zip(0..).flat_map(keys).collect()).get(key).copied()
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("name", &self.name()).finish_non_exhaustive()
    }
}

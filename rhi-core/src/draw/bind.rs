//! Checks a draw's inputs against its program, and binds those that differ from the last draw's.

use std::ops::Range;

use smallvec::SmallVec;

use super::inputs::{Input, Name, Value};
use super::pass::{Call, Place, Seen, USUAL_INPUTS};
use super::program::Variable;
use super::variant::{Columns, Variant};
use super::vertices::{Column, Vertices};
use super::{Indices, Pass, Program};
use crate::error::{error, require};
use crate::{BindingType, Result, Topology, Uniforms, VertexStep};

type SeenList = SmallVec<[Seen; USUAL_INPUTS]>;

/// The inputs that say what to draw.
#[derive(Default)]
struct Geometry<'a> {
    columns: SmallVec<[(&'a Vertices, &'a Column); 8]>,
    indices: Option<&'a Indices>,
    range: Option<Range<u32>>,
    instances: Option<Range<u32>>,
    indirect: Option<()>,
}

impl Pass<'_> {
    /// Leaves only the uniforms and the draw itself to do.
    pub(super) fn bind(&mut self, program: &Program, inputs: &[Input]) -> Result<()> {
        // A refusal may come after some of the binds, so until the end nothing counts as bound.
        let same_program = std::mem::take(&mut self.program) == program.id;
        let renderer = &self.uploads.renderer;
        renderer.require_own(&program.renderer, program.subject())?;
        let geometry = Geometry::of(self, program, inputs)?;

        let topology = program.topology_for(geometry.indices.map(Indices::format));
        let current =
            self.variant.take().filter(|it| it.program == program.id && it.reads(&geometry.columns, topology));
        let variant = current.map_or_else(|| program.variant(&self.raw, &geometry.columns, topology), Ok)?;
        let call = geometry.call(program, &variant)?;
        let mut seen = resolve(program, &variant, inputs)?;

        // The same names in the same order have been checked, and keep the groups that did not change.
        let same_names = same_program
            && seen.len() == self.seen.len()
            && seen.iter().zip(&self.seen).all(|(new, old)| new.variable == old.variable && new.key.is_like(old.key));
        let mut changed_groups = if same_names { 0 } else { u32::MAX };
        for (index, (input, new)) in inputs.iter().zip(&mut seen).enumerate() {
            match (self.seen.get(index).filter(|old| same_names && old.key == new.key), input, new.place) {
                (Some(old), ..) => new.revision = old.revision,
                (None, Input::Variable(_, Value::Uniforms(uniforms)), _) => {
                    check_type(program, &program.variables[new.variable], uniforms)?;
                }
                (None, Input::Group(_), _) => changed_groups = u32::MAX,
                (None, _, Place::Binding(group, _)) => changed_groups |= 1 << group,
                _ => {}
            }
        }
        if changed_groups == u32::MAX {
            check_complete(program, &variant, inputs, &seen)?;
            // A group that is bound now takes the place of any uniforms at its bindings.
            seen.iter_mut().for_each(|seen| seen.revision = Seen::NO_REVISION);
        }

        self.raw.pipeline(&variant.pipeline);
        self.bind_groups(&variant, inputs, &seen, changed_groups)?;
        for (slot, &index) in (0..).zip(&variant.slots) {
            self.raw.vertices(slot, geometry.columns[index].1.stream.locate(self.uploads)?);
        }
        if let Some(indices) = geometry.indices {
            self.raw.indices(indices.stream.locate(self.uploads)?, indices.format());
        }
        self.seen.clear();
        self.seen.extend_from_slice(&seen);
        (self.program, self.call, self.variant) = (program.id, call, Some(variant));
        Ok(())
    }

    fn bind_groups(&mut self, variant: &Variant, inputs: &[Input], seen: &[Seen], changed: u32) -> Result<()> {
        let mut wanted = 0u32;
        for (input, seen) in inputs.iter().zip(seen) {
            match (input, seen.place) {
                (Input::Group(group), _) if changed == u32::MAX => _ = self.raw.group(group),
                (Input::Variable(_, Value::Image(_) | Value::Resource(_)), Place::Binding(group, _)) => {
                    wanted |= changed & 1 << group;
                }
                _ => {}
            }
        }
        while wanted != 0 {
            let index = wanted.trailing_zeros();
            let mut builder = variant.pipeline.group(index);
            for (input, seen) in inputs.iter().zip(seen) {
                match (*input, seen.place) {
                    (_, Place::Binding(group, _)) if group != index => {}
                    (Input::Variable(_, Value::Image(image)), Place::Binding(_, binding)) => {
                        builder.bind(binding, image.locate(self.uploads)?);
                    }
                    (Input::Variable(_, Value::Resource(resource)), Place::Binding(_, binding)) => {
                        builder.bind(binding, resource);
                    }
                    _ => {}
                }
            }
            self.raw.group(&builder.build()?);
            wanted &= wanted - 1;
        }
        Ok(())
    }
}

/// Finds the variable and the place of each input.
fn resolve(program: &Program, variant: &Variant, inputs: &[Input]) -> Result<SeenList> {
    let mut list = SeenList::new();
    for &input in inputs {
        let mut seen =
            Seen { key: input.key(), variable: usize::MAX, place: Place::Nowhere, revision: Seen::NO_REVISION };
        if let Input::Variable(name, value) = input {
            seen.variable = match (name, value) {
                (Name::Slot(slot), _) if slot.program == program.id => slot.variable,
                (Name::Slot(slot), _) => program.find(&slot.name)?,
                (Name::Text(name), _) => program.find(name)?,
                (Name::Own, Value::Uniforms(uniforms)) => program.find(uniforms.name())?,
                (Name::Own, _) => unreachable!("only uniforms have a name of their own"),
            };
            let Variable { declared, immediate } = &program.variables[seen.variable];
            require!(!immediate || matches!(value, Value::Uniforms(_)), BindingType, program.subject(),
                "`{}` is a `var<immediate>`, but is not given as uniforms.", declared.name; "Give it `program.uniforms({:?})`.", declared.name);
            if variant.used[seen.variable] {
                seen.place =
                    if *immediate { Place::Immediates } else { Place::Binding(declared.group, declared.binding) };
            }
        }
        list.push(seen);
    }
    Ok(list)
}

fn check_type(program: &Program, Variable { declared, .. }: &Variable, uniforms: &Uniforms) -> Result<()> {
    let fits =
        matches!(declared.ty, BindingType::Uniform { .. }) && declared.layout.as_ref() == Some(uniforms.layout());
    require!(fits, BindingType, program.subject(),
        "`{}` is {} at line {}, but uniforms `{}` were made for another type, {}.",
            declared.name, declared.wgsl_type, declared.line, uniforms.name(), uniforms.layout().ty();
        "Make them with this program's `uniforms`, or declare the type alike in both shaders.");
    Ok(())
}

/// Checks that each variable in use is given, and that none is given twice.
fn check_complete(program: &Program, variant: &Variant, inputs: &[Input], seen: &[Seen]) -> Result<()> {
    for (index, Variable { declared, immediate }) in program.variables.iter().enumerate() {
        let (name, group) = (&declared.name, declared.group);
        let mut given = inputs.iter().zip(seen).filter(|(_, seen)| seen.variable == index).map(|(input, _)| input);
        let in_group =
            !immediate && inputs.iter().any(|input| matches!(input, Input::Group(it) if it.index() == group));
        let Some(input) = given.next() else {
            let is_uniform = matches!(declared.ty, BindingType::Uniform { .. });
            require!(in_group || !variant.used[index], MissingBinding, program.subject(),
                "`{name}` is {} at line {}, but the draw is given nothing for it.", declared.wgsl_type, declared.line;
                "Add {} to its inputs.", if is_uniform { format!("`&program.uniforms({name:?})?`") } else { format!("`({name:?}, &resource)`") });
            continue;
        };
        require!(given.next().is_none(), DuplicateBinding, program.subject(), "`{name}` is given twice."; "Give it once.");
        require!(!in_group || matches!(input, Input::Variable(_, Value::Uniforms(_))), DuplicateBinding, program.subject(),
            "`{name}` is given by name, but its @group({group}) is given as a bind group."; "Put it in that bind group.");
    }
    Ok(())
}

impl<'a> Geometry<'a> {
    fn of(pass: &Pass, program: &Program, inputs: &[Input<'a>]) -> Result<Self> {
        fn once<T>(program: &Program, held: &mut Option<T>, new: T, what: &str) -> Result<()> {
            require!(held.replace(new).is_none(), DuplicateBinding, program.subject(), "the draw is given {what} twice."; "Give one.");
            Ok(())
        }

        let (mut geometry, renderer) = (Self::default(), &pass.uploads.renderer);
        for &input in inputs {
            match input {
                Input::Vertices(vertices) => {
                    renderer.require_own(&vertices.renderer, vertices.subject())?;
                    geometry.columns.extend(vertices.columns.iter().map(|column| (vertices, column)));
                }
                Input::Indices(indices) => {
                    renderer.require_own(&indices.renderer, indices.subject())?;
                    once(program, &mut geometry.indices, indices, "indices")?;
                }
                Input::Range(start, end) => once(program, &mut geometry.range, start..end, "a range")?,
                Input::Instances(start, end) => once(program, &mut geometry.instances, start..end, "`Instances`")?,
                Input::Indirect(_) => once(program, &mut geometry.indirect, (), "`Indirect`")?,
                Input::Variable(..) | Input::Group(_) => {}
            }
        }
        Ok(geometry)
    }

    /// Works out the ranges to draw, and checks them against the data.
    fn call(&self, program: &Program, variant: &Variant) -> Result<Call> {
        let vertices = first_read(&self.columns, variant, VertexStep::Vertex)?;
        let instances = first_read(&self.columns, variant, VertexStep::Instance)?;
        if let Some(indices) = self.indices {
            if let (Some((vertices, Column { count, .. })), Some(largest)) = (vertices, indices.summary.largest) {
                require!(largest < *count, DrawRange, indices.subject(),
                    "the largest is {largest}, but {} has {count}.", vertices.subject();
                    "Use indices below {count}, or set at least {} vertices.", largest + 1);
            }
            let is_strip = matches!(program.topology, Topology::LineStrip(_) | Topology::TriangleStrip(_));
            require!(is_strip || !indices.summary.restarts, DrawRange, indices.subject(),
                "one is `Indices::RESTART`, but the program draws {:?}.", program.topology; "Restart only strips.");
        }
        let indexed = self.indices.is_some();
        if self.indirect.is_some() {
            require!(self.range.is_none() && self.instances.is_none(), DrawRange, program.subject(),
                "the draw is given `Indirect` and also a range."; "Leave the range out: the buffer has it.");
            return Ok(Call { indexed, ..Call::default() });
        }

        let counted = |(vertices, column): (&'a Vertices, &Column)| (vertices.subject(), column.count);
        let elements = self.indices.map(|indices| (indices.subject(), indices.count())).or(vertices.map(counted));
        let part = |given: &Option<Range<u32>>, whole: Option<(_, u32)>| {
            let Some(range) = given else { return Ok(whole.map(|(_, count)| 0..count)) };
            let (subject, count) = whole.unwrap_or((program.subject(), u32::MAX));
            require!(range.start <= range.end && range.end <= count, DrawRange, subject,
                "{range:?} is not a range within 0..{count}."; "Draw a part of what is there, as first..end.");
            Ok(Some(range.clone()))
        };
        let range = part(&self.range, elements)?.ok_or_else(|| {
            error!(DrawRange, program.subject(), "the draw has no vertices or indices to count."; "Give it a range, such as `0..3`.")
        })?;
        Ok(Call { range, instances: part(&self.instances, instances.map(counted))?.unwrap_or(0..1), indexed })
    }
}

/// The first column of this step that the pipeline reads, once all such are known to have one length.
fn first_read<'a>(
    columns: &Columns<'a>,
    variant: &Variant,
    step: VertexStep,
) -> Result<Option<(&'a Vertices, &'a Column)>> {
    let mut read = variant.slots.iter().map(|&index| columns[index]).filter(|(_, column)| column.layout.step == step);
    let first = read.next();
    if let Some((_, first)) = first
        && let Some((vertices, other)) = read.find(|(_, other)| other.count != first.count)
    {
        let [first_name, other_name] = [first, other].map(|column| &column.layout.members[0].name);
        return Err(error!(DataSize, vertices.subject(),
            "`{first_name}` has {} elements, but `{other_name}` has {}.", first.count, other.count;
            "Set every attribute to one length before the draw."));
    }
    Ok(first)
}

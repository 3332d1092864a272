//! Gives std140 blocks their offsets: naga does not align or pad a nested struct to 16 bytes.
//!
//! A struct is corrected in place where it can be, since a value is assigned only to its own type.
//! One that a std430 block also holds is copied instead.

use hashbrown::{HashMap, HashSet};
use naga::{AddressSpace, Handle, Type, TypeInner};
use pp_rs::pp::Preprocessor;
use pp_rs::token::{Punct, TokenValue};

use crate::Result;
use crate::pack::{Layouter, Rules};
use crate::reflect::limits;
use crate::reflect::source::Source;
use crate::reflect::types::{StructAttributes, Types};

pub(super) fn correct_offsets(source: &Source, ir: &mut naga::Module) -> Result<()> {
    limits::check_ir(source, ir)?;
    let types = Types::new(source, ir, &StructAttributes::new())?;
    let handles: Vec<_> = ir.types.iter().map(|(handle, _)| handle).collect();
    let stated = stated_rules(source);
    let blocks: Vec<_> = (ir.global_variables.iter())
        .filter_map(|(handle, variable)| {
            let default = match variable.space {
                AddressSpace::Uniform => Rules::Std140,
                AddressSpace::Storage { .. } | AddressSpace::Immediate => Rules::Std430,
                _ => return None,
            };
            let rules = ir.types[variable.ty].name.as_ref().and_then(|name| stated.get(name));
            Some((handle, variable.ty, rules.copied().unwrap_or(default)))
        })
        .collect();
    let [in_std140, in_std430] = [Rules::Std140, Rules::Std430].map(|rules| {
        let mut held: HashSet<_> = blocks.iter().filter(|block| block.2 == rules).map(|block| block.1).collect();
        // A type comes after its parts in the arena, so one pass backwards finds them all.
        for handle in handles.iter().rev() {
            if held.contains(handle) {
                held.extend(parts(&mut ir.types[*handle].clone()).into_iter().map(|part| *part));
            }
        }
        held
    });

    let mut layouter = Layouter::new(Rules::Std140).allowing_bool();
    // What stands for each type that naga got wrong, which may be the type itself.
    let mut corrected = HashMap::new();
    for &handle in &handles {
        let mut ty = ir.types[handle].clone();
        let in_place = !in_std430.contains(&handle);
        let part_moved = parts(&mut ty).iter().any(|part| corrected.contains_key(&**part));
        let in_doubt = match &ty.inner {
            // Any other stride is that of a variable's array, which no block holds.
            TypeInner::Array { stride, .. } => part_moved && stride.is_multiple_of(16),
            TypeInner::Struct { members, .. } => {
                part_moved || members.iter().any(|member| matches!(ir.types[member.ty].inner, TypeInner::Struct { .. }))
            }
            _ => false,
        };
        if !in_doubt || !(in_place || in_std140.contains(&handle)) {
            continue;
        }
        types.lay_out(source, ir, &mut layouter, handle, &mut ty)?;
        if !part_moved && ty == ir.types[handle] {
            continue;
        }
        if in_place && ir.types.get(&ty).is_none() {
            ir.types.replace(handle, ty.clone());
        }
        let mut stand_in = handle;
        if in_std140.contains(&handle) {
            for part in parts(&mut ty) {
                *part = corrected.get(&*part).copied().unwrap_or(*part);
            }
            let span = ir.types.get_span(handle);
            stand_in = ir.types.insert(ty, span);
        }
        corrected.insert(handle, stand_in);
    }
    for (variable, ty, _) in blocks.iter().filter(|block| block.2 == Rules::Std140) {
        ir.global_variables[*variable].ty = corrected.get(ty).copied().unwrap_or(*ty);
    }
    Ok(())
}

/// The types of a struct's members, or of an array's element.
fn parts(ty: &mut Type) -> Vec<&mut Handle<Type>> {
    match &mut ty.inner {
        TypeInner::Array { base, .. } => vec![base],
        TypeInner::Struct { members, .. } => members.iter_mut().map(|member| &mut member.ty).collect(),
        _ => Vec::new(),
    }
}

/// The rules of each block that states them, by the block's name. The IR does not keep them.
fn stated_rules(source: &Source) -> HashMap<String, Rules> {
    let (mut stated, mut rules, mut name) = (HashMap::new(), None, String::new());
    for token in Preprocessor::new(&source.text).map_while(|token| token.ok()) {
        match token.value {
            TokenValue::Ident(word) if word == "std140" => rules = Some(Rules::Std140),
            TokenValue::Ident(word) if word == "std430" => rules = Some(Rules::Std430),
            TokenValue::Ident(word) => name = word,
            TokenValue::Punct(Punct::LeftBrace) => stated.extend(rules.take().map(|rules| (name.clone(), rules))),
            TokenValue::Punct(Punct::Semicolon) => rules = None,
            _ => {}
        }
    }
    stated
}

//! Paths into a layout, and the fields they name.

use std::{fmt, slice};

use super::layout::{Parts, Placed};
use super::ty::Identity;
use super::value::Dense;
use super::{Layout, Type};
use crate::error::{error, suggest};
use crate::{Error, Result};

/// A path resolved once, for hot loops. It serves every [`Block`](super::Block) of an equal layout.
#[derive(Clone)]
pub struct Field {
    // The digest and the pattern are copies, so that a write follows no pointer.
    pub(super) root_id: Identity,
    pub(super) dense: Dense,
    offset: u64,
    needs_len: u64,
    layout: Layout,
    pub(super) root: Layout,
    path: String,
}

impl Field {
    fn new(root: &Layout, path: String, Place { layout, offset, needs_len, dense }: Place<'_>) -> Self {
        Self { root_id: root.id(), dense, offset, needs_len, layout: layout.clone(), root: root.clone(), path }
    }

    pub(super) fn resolve(root: &Layout, path: &str) -> Result<Self> {
        let place = walk(root, path).map_err(|miss| miss.explain(&root.subject(), path))?;
        Ok(Self::new(root, path.into(), place))
    }

    /// The path that names it.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its offset in bytes from the start of the whole value.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The size of its type, without any `@size` padding. A runtime-sized array counts one element.
    pub fn size(&self) -> u64 {
        self.layout.size()
    }

    /// Its type.
    pub fn ty(&self) -> &Type {
        self.layout.ty()
    }

    /// The layout of its type.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub(super) fn place(&self) -> Place<'_> {
        Place { layout: &self.layout, offset: self.offset, needs_len: self.needs_len, dense: self.dense }
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field({:?}: {} at {})", self.path, self.ty(), self.offset)
    }
}

/// The iterator of [`Layout::fields`].
pub struct Fields<'a> {
    root: &'a Layout,
    path: String,
    levels: Vec<Level<'a>>,
}

struct Level<'a> {
    members: slice::Iter<'a, Placed>,
    offset: u64,
    prefix: usize,
}

impl<'a> Fields<'a> {
    pub(super) fn new(root: &'a Layout) -> Self {
        Self { root, path: String::new(), levels: vec![Level { members: root.placed().iter(), offset: 0, prefix: 0 }] }
    }
}

impl Iterator for Fields<'_> {
    type Item = Field;

    fn next(&mut self) -> Option<Field> {
        loop {
            let level = self.levels.last_mut()?;
            let Some(member) = level.members.next() else {
                self.levels.pop();
                continue;
            };
            let offset = level.offset + member.offset;
            self.path.truncate(level.prefix);
            self.path.push_str(&member.name);
            let field = Field::new(self.root, self.path.clone(), Place::new(&member.layout, offset, 0));
            self.path.push('.');
            self.levels.push(Level { members: member.layout.placed().iter(), offset, prefix: self.path.len() });
            return Some(field);
        }
    }
}

/// Where a path leads.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub(super) layout: &'a Layout,
    pub(super) dense: Dense,
    pub(super) offset: u64,
    /// How many elements the runtime-sized array needs for the place to exist.
    pub(super) needs_len: u64,
}

impl<'a> Place<'a> {
    #[inline]
    pub(super) fn new(layout: &'a Layout, offset: u64, needs_len: u64) -> Self {
        Self { layout, dense: layout.dense(), offset, needs_len }
    }
}

/// Where a path goes wrong: `path[..parent]` names a value of `layout`, and the next step fails.
pub(super) struct Miss<'a> {
    layout: &'a Layout,
    parent: usize,
    step: Step,
}

enum Step {
    /// The name in this range of the path.
    Name(usize, usize),
    Index(u64),
    Malformed,
}

/// Follows a path without allocating.
#[inline]
pub(super) fn walk<'a>(root: &'a Layout, path: &str) -> Result<Place<'a>, Miss<'a>> {
    let bytes = path.as_bytes();
    let (mut layout, mut offset, mut needs_len, mut at) = (root, 0_u64, 0, 0);
    while at < bytes.len() {
        let parent = at;
        let miss = move |step| Miss { layout, parent, step };
        let index = if bytes[at] == b'[' {
            let digits = bytes[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            let number = &bytes[at + 1..at + 1 + digits];
            at += digits + 2;
            if digits == 0 || bytes.get(at - 1) != Some(&b']') {
                return Err(miss(Step::Malformed));
            }
            number.iter().fold(0_u64, |index, digit| index.saturating_mul(10).saturating_add((digit - b'0').into()))
        } else {
            let start = match at {
                0 => 0,
                _ if bytes[at] == b'.' => at + 1,
                _ => return Err(miss(Step::Malformed)),
            };
            at = start + bytes[start..].iter().take_while(|byte| !matches!(byte, b'.' | b'[')).count();
            if at == start {
                return Err(miss(Step::Malformed));
            }
            let unknown = || miss(Step::Name(start, at));
            if let Parts::Struct(members) = layout.parts() {
                let member = members.find(&bytes[start..at]).ok_or_else(unknown)?;
                (layout, offset) = (&member.layout, offset + member.offset);
                continue;
            }
            component(layout.ty(), &path[start..at]).ok_or_else(unknown)?
        };
        let outside = || miss(Step::Index(index));
        let sequence = layout.sequence().ok_or_else(outside)?;
        match sequence.len {
            Some(len) if index < len.into() => {}
            // The whole element must be addressable, so that no later step can overflow.
            None if u128::from(offset) + (u128::from(index) + 1) * u128::from(sequence.stride) <= u64::MAX.into() => {
                needs_len = index + 1;
            }
            _ => return Err(outside()),
        }
        (layout, offset) = (&sequence.element, offset + index * sequence.stride);
    }
    Ok(Place::new(layout, offset, needs_len))
}

const COMPONENTS: [[&str; 4]; 2] = [["x", "y", "z", "w"], ["r", "g", "b", "a"]];

fn component(ty: &Type, name: &str) -> Option<u64> {
    let Type::Vector(_, len) = *ty else { return None };
    let index = COMPONENTS.iter().find_map(|names| names[..len as usize].iter().position(|known| *known == name))?;
    Some(index as u64)
}

impl Miss<'_> {
    #[cold]
    pub fn explain(self, subject: &dyn fmt::Display, path: &str) -> Error {
        let (parent, ty) = (&path[..self.parent], self.layout.ty());
        let named = Named(parent);
        let fix = match (self.step, ty) {
            (Step::Malformed, _) => {
                return error!(UnknownField, subject,
                    "`{path}` is not a path.";
                    "Join names with dots and put indices in brackets, as in `lights[2].color`.");
            }
            (Step::Index(index), _) => {
                let fix = match self.layout.sequence().map(|sequence| sequence.len) {
                    Some(Some(len)) => format!("Use an index below {len}."),
                    Some(None) => "Use a smaller index.".into(),
                    None => "Index only arrays, matrices and vectors.".into(),
                };
                return error!(UnknownField, subject,
                    "no field `{path}`: {named} is {ty}, which has no element {index}."; "{fix}");
            }
            (Step::Name(start, end), Type::Struct(_)) => {
                nearest(path, start, end, self.layout.placed().iter().map(|member| &*member.name))
            }
            (Step::Name(..), Type::Vector(_, len)) => {
                format!("As {named} is {ty}, use one of `{}`.", COMPONENTS[0][..*len as usize].join("`, `"))
            }
            (Step::Name(..), Type::Array(_) | Type::Matrix { .. }) => {
                format!("As {named} is {ty}, give an index first: `{parent}[0]`.")
            }
            (Step::Name(..), _) => format!("As {named} is {ty}, end the path there."),
        };
        error!(UnknownField, subject, "no field `{path}`."; "{fix}")
    }
}

/// Suggests a whole path in place of one whose name at `start..end` is unknown.
fn nearest<'a>(path: &str, start: usize, end: usize, names: impl Iterator<Item = &'a str>) -> String {
    // Only the wrong name is compared, as a long path would make any two names look alike.
    let fix = suggest(&path[start..end], names);
    match fix.strip_prefix("Did you mean `").and_then(|rest| rest.strip_suffix("`?")) {
        Some(name) => format!("Did you mean `{}{name}{}`?", &path[..start], &path[end..]),
        None => fix,
    }
}

/// A path as an error names it.
pub(super) struct Named<'a>(pub &'a str);

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { f.write_str("the whole value") } else { write!(f, "`{}`", self.0) }
    }
}

impl std::fmt::Debug for Fields<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Fields").field(self.root).finish()
    }
}

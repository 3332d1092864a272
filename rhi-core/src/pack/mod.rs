//! Packing values into buffer bytes, with no offset or padding written by hand. It needs no GPU.
//!
//! A [`Type`] comes from a shader or is built by hand. A [`Layout`] is a type laid out under some
//! [`Rules`], and a [`Block`] is a layout with its bytes.
//!
//! ```
//! use rhi_core::pack::{Block, Layout, Member, Rules, Type};
//!
//! let light = Type::structure("Light", [Member::new("color", Type::VEC3F), Member::new("power", Type::F32)])?;
//! let scene = Type::structure("Scene", [Member::new("time", Type::F32), Member::new("lights", light.array(4)?)])?;
//! let layout = Layout::new(&scene, Rules::WgslUniform)?;
//!
//! let mut block = Block::new("scene", &layout)?;
//! block.set("time", 0.5)?.set("lights[2].color", [1.0, 0.8, 0.6])?;
//!
//! // A hot loop resolves its path once.
//! let power = layout.field("lights[2].power")?;
//! block.set(&power, 40.0)?;
//! assert_eq!((power.offset(), block.get::<f32>(&power)?), (60, 40.0));
//! # Ok::<(), rhi_core::Error>(())
//! ```

mod block;
mod carry;
mod declared;
#[doc(hidden)]
pub mod derived;
mod field;
mod layout;
mod math;
mod plan;
mod rules;
mod ty;
mod value;

pub use block::{Block, FieldKey};
pub use field::{Field, Fields};
pub use layout::Layout;
pub(crate) use math::Mints;
pub use plan::{Pack, Plan};
pub(crate) use rules::Layouter;
pub use rules::Rules;
pub(crate) use ty::Identity;
pub use ty::{ArrayType, Member, Scalar, StructType, Type};
pub use value::{Unpack, Value};

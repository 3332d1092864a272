//! What happens to a fragment after its shader: comparisons, stencil operations and blending.

use rhi_core::{Blend, BlendFactor, BlendOp, Compare, StencilOp};

pub const COMPARES: [Compare; 8] = {
    use Compare::*;
    [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always]
};

pub const STENCIL_OPS: [StencilOp; 8] = {
    use StencilOp::*;
    [Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap, DecrementWrap]
};

pub const FACTORS: [BlendFactor; 17] = {
    use BlendFactor::*;
    [
        Zero,
        One,
        Src,
        OneMinusSrc,
        SrcAlpha,
        OneMinusSrcAlpha,
        Dst,
        OneMinusDst,
        DstAlpha,
        OneMinusDstAlpha,
        SrcAlphaSaturated,
        Constant,
        OneMinusConstant,
        Src1,
        OneMinusSrc1,
        Src1Alpha,
        OneMinusSrc1Alpha,
    ]
};

/// Whether a new value passes against a stored one.
pub fn passes(compare: Compare, new: f32, stored: f32) -> bool {
    match compare {
        Compare::Never => false,
        Compare::Less => new < stored,
        Compare::Equal => new == stored,
        Compare::LessEqual => new <= stored,
        Compare::Greater => new > stored,
        Compare::NotEqual => new != stored,
        Compare::GreaterEqual => new >= stored,
        Compare::Always => true,
    }
}

/// The stencil value after an operation.
pub fn stencil(op: StencilOp, stored: u8, reference: u8) -> u8 {
    match op {
        StencilOp::Keep => stored,
        StencilOp::Zero => 0,
        StencilOp::Replace => reference,
        StencilOp::Invert => !stored,
        StencilOp::IncrementClamp => stored.saturating_add(1),
        StencilOp::DecrementClamp => stored.saturating_sub(1),
        StencilOp::IncrementWrap => stored.wrapping_add(1),
        StencilOp::DecrementWrap => stored.wrapping_sub(1),
    }
}

/// The colours that a blend can read.
#[derive(Clone, Copy)]
pub struct Operands {
    pub src: [f64; 4],
    pub src1: [f64; 4],
    pub dst: [f64; 4],
    pub constant: [f64; 4],
}

impl Operands {
    fn factor(&self, factor: BlendFactor, channel: usize) -> f64 {
        let name = format!("{factor:?}");
        let plain = name.trim_start_matches("OneMinus");
        let value = match plain {
            "Zero" => 0.0,
            "One" => 1.0,
            "Src" => self.src[channel],
            "SrcAlpha" => self.src[3],
            "Src1" => self.src1[channel],
            "Src1Alpha" => self.src1[3],
            "Dst" => self.dst[channel],
            "DstAlpha" => self.dst[3],
            "Constant" => self.constant[channel],
            "SrcAlphaSaturated" if channel == 3 => 1.0,
            "SrcAlphaSaturated" => self.src[3].min(1.0 - self.dst[3]),
            _ => unreachable!("{name} is not in `FACTORS`"),
        };
        if plain == name { value } else { 1.0 - value }
    }

    /// The colour that a float target then holds.
    pub fn blend(&self, blend: Blend) -> [f64; 4] {
        std::array::from_fn(|channel| {
            let (src, dst, factor) = (self.src[channel], self.dst[channel], |factor| self.factor(factor, channel));
            match if channel == 3 { blend.alpha } else { blend.color } {
                BlendOp::Add(a, b) => src * factor(a) + dst * factor(b),
                BlendOp::Subtract(a, b) => src * factor(a) - dst * factor(b),
                BlendOp::ReverseSubtract(a, b) => dst * factor(b) - src * factor(a),
                BlendOp::Min => src.min(dst),
                BlendOp::Max => src.max(dst),
            }
        })
    }
}

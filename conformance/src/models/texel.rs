//! The bits of uncompressed texels and vertex attributes, read from their formats' names.

use rhi_core::{Format, VertexFormat};

/// How a channel's bits stand for a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Srgb,
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
    /// Five bits of exponent and no sign.
    Ufloat,
    /// A mantissa, whose exponent is in the texel's top five bits.
    SharedExponent,
}

impl Number {
    fn named_in(name: &str) -> Self {
        let all = [Self::Srgb, Self::Unorm, Self::Snorm, Self::Uint, Self::Sint, Self::Float, Self::Ufloat];
        all.into_iter().find(|number| name.contains(&format!("{number:?}"))).expect("a format's name has its encoding")
    }
}

#[derive(Clone, Copy)]
struct Field {
    channel: usize,
    shift: u32,
    bits: u32,
    number: Number,
}

/// The layout of one texel or attribute.
pub struct Texel {
    fields: Vec<Field>,
    pub bytes: usize,
    pub number: Number,
}

/// From an sRGB-encoded value to linear light.
pub fn to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// From linear light to an sRGB-encoded value.
pub fn to_srgb(linear: f64) -> f64 {
    if linear <= 0.0031308 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// The finite value of a half-precision float.
pub fn half(code: u32) -> f64 {
    Field { channel: 0, shift: 0, bits: 16, number: Number::Float }.value(code.into())
}

impl Field {
    fn ones(self) -> u64 {
        (1 << self.bits) - 1
    }

    /// The bits of a float's exponent and mantissa.
    fn float_parts(self) -> Option<(u32, u32)> {
        match (self.number, self.bits) {
            (Number::Float, 32) => Some((8, 23)),
            (Number::Float, _) => Some((5, 10)),
            (Number::Ufloat, bits) => Some((5, bits - 5)),
            _ => None,
        }
    }

    fn value(self, texel: u128) -> f64 {
        let (code, ones) = ((texel >> self.shift) as u64 & self.ones(), self.ones());
        let signed = if code > ones / 2 { code as f64 - (ones + 1) as f64 } else { code as f64 };
        if let Some((exponent_bits, mantissa_bits)) = self.float_parts() {
            let exponent = (code >> mantissa_bits) as i32 & ((1 << exponent_bits) - 1);
            let fraction = (code % (1 << mantissa_bits)) as f64 / f64::from(1 << mantissa_bits);
            let bias = (1 << (exponent_bits - 1)) - 1;
            let size = (fraction + f64::from(exponent.min(1))) * 2f64.powi(exponent.max(1) - bias);
            return if code >> (exponent_bits + mantissa_bits) == 1 { -size } else { size };
        }
        match self.number {
            Number::Unorm => code as f64 / ones as f64,
            Number::Srgb => to_linear(code as f64 / ones as f64),
            Number::Snorm => (signed / (ones / 2) as f64).max(-1.0),
            Number::Sint => signed,
            Number::SharedExponent => code as f64 * 2f64.powi((texel >> 27) as i32 - 24),
            _ => code as f64,
        }
    }

    /// An extreme or a scattered code. Floats stay normal, since a GPU may flush or trap the others.
    fn example(self, index: u32) -> u64 {
        let ones = self.ones();
        let code = match index % 8 {
            0 => return 0,
            1 => ones,
            2 => ones / 2,
            3 => ones / 2 + 1,
            _ => (u64::from(index).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 31) & ones,
        };
        let Some((exponent_bits, mantissa_bits)) = self.float_parts() else { return code };
        let all = (1 << exponent_bits) - 1;
        code & !(all << mantissa_bits) | (code >> mantissa_bits & all).clamp(1, all - 1) << mantissa_bits
    }
}

impl Texel {
    fn new(channels: &str, widths: &[u32], number: Number) -> Self {
        let mut end = 0;
        let field = |(letter, &bits): (char, &u32)| {
            end += bits;
            let channel = "rgba".find(letter).expect("channels are named from RGBA");
            let number = if number == Number::Srgb && channel == 3 { Number::Unorm } else { number };
            Field { channel, shift: end - bits, bits, number }
        };
        let fields = channels.chars().zip(widths).map(field).collect();
        Self { fields, bytes: end.div_ceil(8) as usize, number }
    }

    /// The texel of an uncompressed colour format.
    pub fn of(format: Format) -> Self {
        let name = format!("{format:?}");
        let (letters, number) = (name.split(char::is_numeric).next().unwrap_or_default(), Number::named_in(&name));
        match first_number(&name) {
            9 => Self::new("rgb", &[9; 3], Number::SharedExponent),
            10 => Self::new("rgba", &[10, 10, 10, 2], number),
            11 => Self::new("rgb", &[11, 11, 10], number),
            bits => Self::new(&letters.to_lowercase(), &[bits; 4], number),
        }
    }

    /// The attribute of a vertex format.
    pub fn of_vertex(format: VertexFormat) -> Self {
        let name = format!("{format:?}");
        let count = name.split_once('x').map_or(1, |(_, count)| first_number(count)) as usize;
        let channels = if name.ends_with("Bgra") { "bgra" } else { &"rgba"[..count] };
        match first_number(&name) {
            10 => Self::new("rgba", &[10, 10, 10, 2], Number::Unorm),
            bits => Self::new(channels, &[bits; 4], Number::named_in(&name)),
        }
    }

    /// The WGSL scalar that a shader sees.
    pub fn scalar(&self) -> &'static str {
        match self.number {
            Number::Uint => "u32",
            Number::Sint => "i32",
            _ => "f32",
        }
    }

    /// Whether its channels are fractions of their largest code.
    pub fn is_normalised(&self) -> bool {
        matches!(self.number, Number::Unorm | Number::Srgb | Number::Snorm)
    }

    /// The bytes of `count` texels. Any eight in a row hold each channel's extremes.
    pub fn examples(&self, count: u32) -> Vec<u8> {
        let texel = |index: u32| {
            let code = |field: &Field| u128::from(field.example(index + 5 * field.channel as u32)) << field.shift;
            let exponent = if self.number == Number::SharedExponent { u128::from(index * 5 % 32) << 27 } else { 0 };
            (self.fields.iter().map(code).sum::<u128>() + exponent).to_le_bytes().into_iter().take(self.bytes)
        };
        (0..count).flat_map(texel).collect()
    }

    /// The RGBA value of each texel in `bytes`. Missing channels are 0, 0 and 1.
    pub fn decode(&self, bytes: &[u8]) -> Vec<[f64; 4]> {
        let value = |texel: &[u8]| {
            let bits = texel.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            let mut value = [0.0, 0.0, 0.0, 1.0];
            self.fields.iter().for_each(|field| value[field.channel] = field.value(bits));
            value
        };
        bytes.chunks(self.bytes).map(value).collect()
    }

    /// `value` without the channels that the format lacks.
    pub fn kept(&self, value: [f64; 4]) -> [f64; 4] {
        let mut kept = [0.0, 0.0, 0.0, 1.0];
        self.fields.iter().for_each(|field| kept[field.channel] = value[field.channel]);
        kept
    }

    /// Values in steps of the format's codes where it is normalised, and otherwise as they are.
    pub fn steps(&self, values: &[[f64; 4]]) -> Vec<f64> {
        let step = |(index, &value): (usize, &f64)| match self.fields.iter().find(|field| field.channel == index % 4) {
            Some(field @ Field { number: Number::Unorm, .. }) => value * field.ones() as f64,
            Some(field @ Field { number: Number::Snorm, .. }) => value * (field.ones() / 2) as f64,
            Some(Field { number: Number::Srgb, .. }) => to_srgb(value) * 255.0,
            Some(_) => value,
            None => value * 255.0,
        };
        values.as_flattened().iter().enumerate().map(step).collect()
    }
}

/// The first run of digits in a name.
pub fn first_number(name: &str) -> u32 {
    name.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok()).expect("the name has a number")
}

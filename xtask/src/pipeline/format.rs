//! The formats of a buffer's values, and their text.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum Format {
    Bool,
    Int16,
    Int32,
    Int64,
    UInt16,
    UInt32,
    UInt64,
    Hex16,
    Hex32,
    Hex64,
    Float16,
    Float32,
    Float64,
    Depth32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

impl Format {
    pub fn bytes(self) -> usize {
        use Format::*;
        match self {
            Int16 | UInt16 | Hex16 | Float16 => 2,
            Bool | Int32 | UInt32 | Hex32 | Float32 | Depth32 => 4,
            Int64 | UInt64 | Hex64 | Float64 => 8,
        }
    }

    pub fn kind(self) -> Kind {
        use Format::*;
        match self {
            Int16 | Int32 | Int64 => Kind::Signed,
            Bool | UInt16 | UInt32 | UInt64 | Hex16 | Hex32 | Hex64 => Kind::Unsigned,
            Float16 | Float32 | Float64 | Depth32 => Kind::Float,
        }
    }

    /// Packs values, little-endian. A `Float16` is written as its bit pattern.
    pub fn encode(self, values: &[impl AsRef<str>]) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(values.len() * self.bytes());
        for text in values.iter().map(AsRef::as_ref) {
            let bits = self.parse(text).with_context(|| format!("`{text}` is no {self:?}"))?;
            bytes.extend(&bits.to_le_bytes()[..self.bytes()]);
        }
        Ok(bytes)
    }

    fn parse(self, text: &str) -> Result<u64> {
        Ok(match self {
            Format::Float32 | Format::Depth32 => (parse_float(text)? as f32).to_bits().into(),
            Format::Float64 => parse_float(text)?.to_bits(),
            Format::Bool if text == "true" || text == "false" => (text == "true").into(),
            _ => {
                let (value, limit) = (parse_integer(text)?, 1 << (8 * self.bytes()));
                ensure!((-limit / 2..limit).contains(&value), "it is out of range");
                value as u64
            }
        })
    }

    /// The bits of each packed value.
    pub fn decode(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.chunks(self.bytes()).map(|value| value.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte)))
    }

    /// The number that `bits` stand for, in a float format.
    pub fn float(self, bits: u64) -> f64 {
        match self.bytes() {
            2 => half::f16::from_bits(bits as u16).into(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    pub fn print(self, bits: u64) -> String {
        let unused = 64 - 8 * self.bytes();
        match (self, self.kind()) {
            (Format::Hex16 | Format::Hex32 | Format::Hex64 | Format::Float16, _) => format!("0x{bits:X}"),
            (_, Kind::Float) => print_general(self.float(bits)),
            (_, Kind::Signed) => ((bits << unused) as i64 >> unused).to_string(),
            (_, Kind::Unsigned) => bits.to_string(),
        }
    }
}

fn split_sign(text: &str) -> (bool, String) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text).to_ascii_lowercase())
}

pub fn parse_integer(text: &str) -> Result<i128> {
    let (negative, digits) = split_sign(text);
    let magnitude = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16))?;
    Ok(if negative { -i128::from(magnitude) } else { magnitude.into() })
}

/// As C's `strtod`.
fn parse_float(text: &str) -> Result<f64> {
    let (negative, digits) = split_sign(text);
    let magnitude = match (digits.starts_with("0x"), digits.contains('p')) {
        (true, true) => hexf_parse::parse_hexf64(&digits, false)?,
        (true, false) => hexf_parse::parse_hexf64(&format!("{digits}p0"), false)?,
        (false, _) => digits.parse()?,
    };
    Ok(if negative { -magnitude } else { magnitude })
}

/// As C's `%g`: six significant digits, without trailing zeros.
fn print_general(value: f64) -> String {
    let trim = |digits: &str| {
        if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.to_owned()
    };
    let scientific = format!("{value:.5e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return format!("{}{}", if value.is_sign_negative() { "-" } else { "" }, value.abs()).to_lowercase();
    };
    match exponent.parse::<i32>().expect("Rust prints a decimal exponent") {
        exponent @ -4..6 => trim(&format!("{value:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trim(digits)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_prints_as_c_does() {
        let cases = [
            (Format::Float32, "0x1.8p-3", "0.1875"),
            (Format::Float32, "0x5a5a5a5a", "1.51587e+09"),
            (Format::Float32, "-0", "-0"),
            (Format::Float32, "100000", "100000"),
            (Format::Float64, ".00001", "1e-05"),
            (Format::Float64, "-Inf", "-inf"),
            (Format::Float64, "-nan", "-nan"),
            (Format::Float16, "15360", "0x3C00"),
            (Format::Int16, "0XFFFE", "-2"),
            (Format::UInt64, "18446744073709551615", "18446744073709551615"),
        ];
        for (format, text, printed) in cases {
            let bytes = format.encode(&[text]).unwrap();
            assert_eq!(format.decode(&bytes).map(|bits| format.print(bits)).collect::<Vec<_>>(), [printed]);
        }
        assert!(Format::Int16.encode(&["65536"]).is_err());
    }
}

//! The rules by which a buffer is compared with its expected values.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::{Buffer, Format, Kind};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Check {
    pub result: String,
    pub actual: String,
    pub expected: String,
    #[serde(flatten)]
    rule: Rule,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "Rule", rename_all_fields = "PascalCase")]
enum Rule {
    #[serde(rename = "BufferExact")]
    Exact,
    #[serde(rename = "BufferFloatEpsilon")]
    Epsilon { epsilon: f64 },
    #[serde(rename = "BufferFloatULP")]
    Ulp {
        #[serde(rename = "ULPT")]
        limit: u64,
        #[serde(default)]
        zero_tolerance: f64,
    },
}

impl Check {
    pub fn compare(&self, actual: &Buffer, expected: &Buffer) -> Result<()> {
        let sizes = |buffer: &Buffer| buffer.contents.elements.iter().map(Vec::len).collect::<Vec<_>>();
        ensure!(sizes(actual) == sizes(expected), "{:?} bytes, expected {:?}", sizes(actual), sizes(expected));
        let format = expected.format;
        ensure!(matches!(self.rule, Rule::Exact) || format.kind() == Kind::Float, "a float rule on {format:?}");
        let values = |buffer: &Buffer| format.decode(&buffer.contents.elements.concat()).collect::<Vec<_>>();
        let show = |bits| match format.kind() {
            Kind::Float => format!("{} ({bits:#x})", format.float(bits)),
            _ => format.print(bits),
        };
        let faults: Vec<_> = std::iter::zip(values(actual), values(expected))
            .enumerate()
            .filter(|(_, (got, wanted))| !self.rule.accepts(format, *got, *wanted))
            .map(|(index, (got, wanted))| {
                format!("{}[{index}] is {}, expected {}", actual.name, show(got), show(wanted))
            })
            .collect();
        match &faults[..] {
            [] => Ok(()),
            [fault] => bail!("{fault}"),
            _ => bail!("{} values differ\n{}", faults.len(), faults[..faults.len().min(6)].join("\n")),
        }
    }
}

impl Rule {
    fn accepts(self, format: Format, actual_bits: u64, expected_bits: u64) -> bool {
        let (actual, expected) = (format.float(actual_bits), format.float(expected_bits));
        let denormal = match format.bytes() {
            4 => (expected as f32).is_subnormal(),
            8 => expected.is_subnormal(),
            _ => false,
        };
        let flushed = denormal && actual == 0.0 && actual.is_sign_negative() == expected.is_sign_negative();
        match self {
            Rule::Exact => actual_bits == expected_bits,
            _ if actual.is_nan() || expected.is_nan() => actual.is_nan() && expected.is_nan(),
            _ if actual == expected || flushed => true,
            Rule::Epsilon { epsilon } if format == Format::Float64 => (actual - expected).abs() < epsilon,
            Rule::Epsilon { epsilon } => (actual as f32 - expected as f32).abs() < epsilon as f32,
            Rule::Ulp { zero_tolerance, .. }
                if zero_tolerance != 0.0 && actual.abs().min(expected.abs()) <= zero_tolerance =>
            {
                (actual - expected).abs() <= zero_tolerance
            }
            Rule::Ulp { limit, .. } => {
                let rank = |bits: u64| match format {
                    Format::Float16 if bits & 0x8000 != 0 => !bits & 0xFFFF,
                    Format::Float16 => bits | 0x8000,
                    _ => bits,
                };
                rank(actual_bits).abs_diff(rank(expected_bits)) <= limit
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::pipeline::Pipeline;

    fn passes(format: &str, rule: &str, actual: &str, expected: &str) -> bool {
        let text = format!(
            "Shaders: []\nBuffers: [{{Name: A, Format: {format}, Data: [{actual}]}}, \
             {{Name: B, Format: {format}, Data: [{expected}]}}]\n\
             Results: [{{Result: R, Actual: A, Expected: B, Rule: {rule}}}]"
        );
        Pipeline::parse(&text).unwrap().check_results().is_ok()
    }

    #[test]
    fn each_rule_accepts_up_to_its_limit_and_no_further() {
        let ulp = "BufferFloatULP, ULPT: 1";
        let epsilon = "BufferFloatEpsilon, Epsilon: 0.5";
        let near_zero = "BufferFloatULP, ULPT: 0, ZeroTolerance: 0.25";
        // Format, rule, expected, an accepted value and a refused one.
        let cases = [
            ("Int32", "BufferExact", "1,, 2", "1, 2", "1, 3"),
            ("Int32", "BufferExact", "1", "1", "1, 1"),
            ("Float32", "BufferExact", "0", "0.0", "-0"),
            ("Float32", ulp, "1", "0x1.000002p0", "0x1.000004p0"),
            ("Float32", ulp, "nan", "-nan", "1"),
            ("Float32", ulp, "1e-40", "0", "-0"),
            ("Float16", ulp, "0x0000", "0x8000", "0x8001"),
            ("Float64", epsilon, "1", "1.49", "1.5"),
            ("Float32", near_zero, "0", "-0.25", "0.3"),
        ];
        for (format, rule, expected, accepted, refused) in cases {
            assert!(passes(format, rule, accepted, expected), "{rule}: {accepted} against {expected}");
            assert!(!passes(format, rule, refused, expected), "{rule}: {refused} against {expected}");
        }
    }
}

//! Short tests: the file is a compute shader that calls `put`, with the values that it must put in `// =>` comments.

use anyhow::{Context, Result, bail, ensure};

use crate::pipeline::Format;

pub const PRELUDE: &str = include_str!("expect.hlsli");
pub const OUTPUT: &str = "Out";
const MARK: &str = "// =>";
/// What the output holds where nothing was put.
const UNTOUCHED: u64 = 0x7BAD_F00D;

/// The values, each with the number of its line.
pub struct Expectations(Vec<(usize, u64)>);

impl Expectations {
    pub fn parse(text: &str) -> Result<Expectations> {
        let mut values = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            if let Some((_, list)) = line.split_once(MARK) {
                let list: Vec<_> = list.split(',').map(str::trim).collect();
                let bytes = Format::Int32.encode(&list).with_context(|| format!("line {number}"))?;
                values.extend(Format::Int32.decode(&bytes).map(|bits| (number, bits)));
            }
        }
        ensure!(!values.is_empty(), "no `{MARK}` comment says what to expect");
        Ok(Expectations(values))
    }

    /// The output has room for one value more, to catch a `put` too many.
    pub fn pipeline(&self) -> String {
        let size = 4 * (self.0.len() + 1);
        format!(
            "Shaders: [{{Stage: Compute, Entry: main}}]
Buffers:
  - {{Name: Zero, Format: Int32, FillSize: 4}}
  - {{Name: {OUTPUT}, Format: Int32, FillSize: {size}, FillValue: {UNTOUCHED}}}
  - {{Name: A, Format: Int32, FillSize: 1024}}
  - {{Name: B, Format: Int32, FillSize: 1024}}
DescriptorSets:
  - Resources:
    - {{Name: Zero, Kind: StructuredBuffer, VulkanBinding: {{Binding: 0}}}}
    - {{Name: {OUTPUT}, Kind: RWStructuredBuffer, VulkanBinding: {{Binding: 1}}}}
    - {{Name: A, Kind: RWStructuredBuffer, VulkanBinding: {{Binding: 2}}}}
    - {{Name: B, Kind: RWStructuredBuffer, VulkanBinding: {{Binding: 3}}}}
"
        )
    }

    pub fn check(&self, output: &[u8]) -> Result<()> {
        let output: Vec<u64> = Format::Int32.decode(output).collect();
        let show = |bits| if bits == UNTOUCHED { "nothing".to_owned() } else { Format::Int32.print(bits) };
        let mut faults: Vec<_> = std::iter::zip(&self.0, &output)
            .filter(|((_, wanted), got)| wanted != *got)
            .map(|((line, wanted), got)| format!("line {line} put {}, expected {}", show(*got), show(*wanted)))
            .take(8)
            .collect();
        if output.last() != Some(&UNTOUCHED) {
            faults.push("more values were put than are expected".to_owned());
        }
        if !faults.is_empty() {
            bail!("{}", faults.join("\n"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_line_of_a_wrong_missing_or_extra_value() {
        let expectations = Expectations::parse("put(a); // => 1, -2\n\nput(b); // => 0x3\n").unwrap();
        let check = |values: [&str; 4]| {
            expectations.check(&Format::Int32.encode(&values).unwrap()).map_err(|error| error.to_string())
        };
        let untouched = &UNTOUCHED.to_string();
        assert_eq!(check(["1", "-2", "3", untouched]), Ok(()));
        assert_eq!(check(["1", "2", "3", untouched]).unwrap_err(), "line 1 put 2, expected -2");
        assert_eq!(check(["1", "-2", untouched, untouched]).unwrap_err(), "line 3 put nothing, expected 3");
        assert_eq!(check(["1", "-2", "3", "4"]).unwrap_err(), "more values were put than are expected");
    }
}

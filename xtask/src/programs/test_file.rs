//! A program and its results as a test that `run-suite` can run.

use std::fmt::Write;

use anyhow::Result;

use super::program::{Buffer, BufferKind, Program};
use super::types::Scalar;
use super::{evaluate, print};

/// Fills the gaps between members, which no store may touch.
const PADDING: u32 = 0xCCCC_CCCC;

pub fn write(program: &Program, level: &str) -> Result<String> {
    let (mut buffers, mut resources, mut results) = (String::new(), String::new(), String::new());
    for (binding, (buffer, expected)) in program.buffers.iter().zip(evaluate::run(program)?).enumerate() {
        let name = format!("v{}", buffer.variable);
        let kind = if buffer.kind == BufferKind::Constant { "ConstantBuffer" } else { "RWStructuredBuffer" };
        writeln!(resources, "    - {{Name: {name}, Kind: {kind}, VulkanBinding: {{Binding: {binding}}}}}")?;
        writeln!(buffers, "  - {{Name: {name}, Format: Hex32, Data: [{}]}}", words(program, buffer, &buffer.initial))?;
        if buffer.kind == BufferKind::Writable {
            writeln!(buffers, "  - {{Name: {name}End, Format: Hex32, Data: [{}]}}", words(program, buffer, &expected))?;
            writeln!(results, "  - {{Result: {name}, Rule: BufferExact, Actual: {name}, Expected: {name}End}}")?;
        }
    }
    let (source, layout) = (print::source(program), program.layout.flag());
    Ok(format!(
        "# RUN: split-file %s %t
# RUN: %dxc_target -T cs_6_0 -no-warnings {level} {layout} -Fo %t.o %t/source.hlsl
# RUN: %offloader %t/pipeline.yaml %t.o

#--- source.hlsl
{source}
#--- pipeline.yaml
Shaders: [{{Stage: Compute, Entry: main}}]
Buffers:
{buffers}Results:
{results}DescriptorSets:
  - Resources:
{resources}"
    ))
}

fn words(program: &Program, buffer: &Buffer, values: &[u32]) -> String {
    let ty = &program.variables[buffer.variable];
    let placement = program.layout.place(buffer.kind, ty);
    let mut words = vec![PADDING; placement.size.next_multiple_of(16) / 4];
    for ((offset, scalar), value) in placement.offsets.iter().zip(ty.scalars()).zip(values) {
        words[offset / 4] = if scalar == Scalar::Float { (*value as f32).to_bits() } else { *value };
    }
    words.iter().map(|word| format!("{word:#X}")).collect::<Vec<_>>().join(", ")
}

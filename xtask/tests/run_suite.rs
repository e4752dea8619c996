//! The runner must fail what is wrong. An assembler stands in for the compiler, so these test the runner alone.

use std::process::Command;

/// Gets `-spirv -fspv-target-env=… -Fo OUTPUT SOURCE`.
const ASSEMBLER: &str = r#"sh -c 'spirv-as --target-env vulkan1.3 -o "$4" "$5"' assembler"#;

const STORES_SEVEN: &str = r#"
#--- store.spvasm
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %out
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %out DescriptorSet 0
OpDecorate %out Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%block = OpTypeStruct %uint
%pointer = OpTypePointer StorageBuffer %block
%out = OpVariable %pointer StorageBuffer
%seven = OpConstant %uint 7
%value = OpConstantComposite %block %seven
%main = OpFunction %void None %function
%entry = OpLabel
OpStore %out %value
OpReturn
OpFunctionEnd
#--- pipeline.yaml
Shaders: [{Stage: Compute, Entry: main}]
Buffers:
  - {Name: Out, Format: UInt32, FillSize: 4}
  - {Name: Expected, Format: UInt32, Data: [7]}
Results: [{Result: Stored, Rule: BufferExact, Actual: Out, Expected: Expected}]
DescriptorSets: [{Resources: [{Name: Out, Kind: RWStructuredBuffer, VulkanBinding: {Binding: 0}}]}]
#--- end
REQUIRES: Vulkan
RUN: split-file %s %t
RUN: %dxc_target -Fo %t.o %t/store.spvasm
RUN: %offloader %t/pipeline.yaml %t.o | FileCheck %s
CHECK: Name: Out
CHECK-NEXT: Format: UInt32
CHECK-NEXT: Data: [ 7 ]
"#;

#[test]
fn only_the_right_test_passes() {
    // Each test's name, the edit that makes it, and what the runner must say of it.
    let variants = [
        ("wrong value", ("Data: [7]", "Data: [8]"), "Out[0] is 7, expected 8"),
        ("wrong check", ("[ 7 ]", "[ 8 ]"), "FileCheck-22 failed"),
        ("invalid module", ("OpDecorate %block Block", ""), "spirv-val failed"),
        ("failed compile", ("OpReturn", "OpNonsense"), "sh failed"),
        ("unknown resource", ("RWStructuredBuffer", "Teapot"), "unknown variant `Teapot`"),
        ("unknown feature", ("REQUIRES: Vulkan", "REQUIRES: Vulcan"), "`Vulcan` is not a device feature"),
        ("lacking feature", ("REQUIRES: Vulkan", "REQUIRES: !Vulkan"), "requires !Vulkan"),
    ];
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("right.test"), STORES_SEVEN).unwrap();
    for (name, (old, new), _) in variants {
        std::fs::write(folder.path().join(name).with_extension("test"), STORES_SEVEN.replace(old, new)).unwrap();
    }
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output = xtask.arg("run-suite").arg(folder.path()).args(["--compiler", ASSEMBLER]).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    for (name, _, message) in variants {
        assert!(printed.contains(message), "{name}:\n{printed}{}", String::from_utf8_lossy(&output.stderr));
    }
    assert!(printed.ends_with("1 passed, 6 failed, 1 skipped\n"), "{printed}");
    assert_eq!(output.status.code(), Some(1));
}

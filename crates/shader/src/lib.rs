//! Compiles HLSL to Vulkan SPIR-V, as `dxc -spirv` does.
//!
//! ```
//! use spirefly_shader::{NoFiles, Options, Profile, Source, compile};
//!
//! let source = Source::new("red.hlsl", "float4 main() : SV_Target { return float4(1, 0, 0, 1); }");
//! let output = compile(source, &Options::new(Profile::parse("ps_6_0").unwrap()), &NoFiles);
//! assert_eq!(output.spirv.unwrap()[0], 0x0723_0203);
//! ```

pub mod command;
mod compile;
mod files;
mod options;

pub use compile::{Output, Preprocessed, STACK_BYTES, Source, compile};
pub use files::{Disk, NoFiles, decode};
pub use options::Options;
pub use spirefly_diagnostics::{Location, Message, Severity, WarningLevel};
pub use spirefly_hlsl::{
    Binding, BindingOptions, BufferLayout, Denormals, FileError, Files, LanguageVersion, Lexed,
    Options as SourceOptions, RegisterBinding, RegisterClass, RegisterShift, SourceText,
};
pub use spirefly_spirv::{DebugInfo, ReadError, Reflection, disassemble, reflect};
pub use spirefly_target::{Environment, Profile, ShaderModel, SpirvVersion, Stage};

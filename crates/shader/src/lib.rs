//! Compiles HLSL to Vulkan SPIR-V, as `dxc -spirv` does, with no C or C++ behind it.
//!
//! [`compile`] and [`compile_file`] keep no state, so any number of threads may call them at once. They need little of
//! the caller's stack, and no source makes them panic.
//!
//! ```
//! use spirefly_shader::{Includes, Options, Source, Stage, compile, reflect};
//!
//! let text = r#"
//!     #include "tint.hlsli"
//!     float4 paint() : SV_Target { return tint * GAIN; }
//! "#;
//! let includes = Includes(|path: &str| (path == "tint.hlsli").then_some("cbuffer Look : register(b2) { float4 tint; }"));
//! let options = Options::for_stage(Stage::Pixel).entry_point("paint").define("GAIN", "2");
//!
//! let words = compile(Source::new("paint.hlsl", text), &options, &includes).into_result()?;
//! let binding = &reflect(&words)?.bindings[0];
//! assert_eq!((binding.name.as_str(), binding.set, binding.binding), ("Look", 0, 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`build`] compiles a folder from `build.rs`, and [`command`] reads whole dxc and clang command lines.

pub mod build;
pub mod command;
mod compile;
mod files;
mod isolate;
mod options;

pub use compile::{CompileError, Output, Preprocessed, Source, compile, compile_file};
pub use files::{Disk, Includes, NoFiles, decode, plain_path};
pub use isolate::{Crash, STACK_BYTES};
pub use options::Options;
pub use spirefly_diagnostics::{Location, Message, Notation, Severity, WarningLevel};
pub use spirefly_hlsl::{
    Binding, BindingOptions, BufferLayout, Denormals, FileError, Files, LanguageVersion, Lexed,
    Options as SourceOptions, RegisterBinding, RegisterClass, RegisterShift, SourceText,
};
pub use spirefly_spirv::{DebugInfo, ReadError, Reflection, disassemble, reflect, words_from_bytes};
pub use spirefly_target::{Environment, Profile, ShaderModel, SpirvVersion, Stage};

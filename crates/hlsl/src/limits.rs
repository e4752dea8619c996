//! Sizes past which input is refused, so that time, memory and stack stay bounded. `docs/reliability.md` lists them.

/// Tokens that the preprocessor may read and produce, those that macros copy among them.
pub const TOKENS: usize = 16 << 20;
/// Bytes that `#` and `##` may produce in all.
pub const PASTED_BYTES: usize = 64 << 20;
pub const INCLUDE_DEPTH: usize = 200;
/// `#include` directives that are followed.
pub const INCLUDES: usize = 200_000;
/// Macro calls inside the arguments of macro calls.
pub const MACRO_DEPTH: usize = 1024;
/// Brackets, blocks, operators and `else if` around one piece of code.
pub const NESTING: usize = 2048;
/// Arrays and structs inside one another.
pub const TYPE_NESTING: usize = 128;
pub const TEMPLATE_DEPTH: usize = 256;
pub const TEMPLATE_INSTANCES: usize = 200_000;
/// Functions that call functions.
pub const CALL_DEPTH: usize = 1024;
/// Scalars and resources in one type.
pub const TYPE_ELEMENTS: u64 = 1 << 28;
/// Scalars and resources in a value that is taken apart or put together piece by piece.
pub const FLATTENED_ELEMENTS: u64 = 1 << 20;

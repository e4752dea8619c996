//! Structured SSA over SPIR-V's instructions.
//!
//! A [`Module`] holds types, constants, globals and functions. A front end starts a function with [`Draft::new`],
//! fills it through a [`Builder`], and hands it back with [`Draft::finish`].

mod builder;
mod constant;
pub mod fold;
mod function;
mod module;
mod op;
pub mod passes;
pub mod text;
mod types;
mod value;
mod verify;

pub use builder::{Builder, Draft, Hint, LoopHint};
pub use constant::{Constant, SpecConstant};
pub use function::{Flags, Function, Inst, Variable};
pub use module::{EntryPoint, ExecutionMode, Frame, FunctionId, Global, InlinedCall, Module, is_volatile};
pub use op::{Effect, Op};
pub use spirv;
pub use types::{ImageType, Member, OpaqueType, Scalar, StructType, Type, TypeKind, Types};
pub use value::{Decoration, Operand, Symbol, Value, ValueKind};
pub use verify::{VerifyError, verify};

type FxIndexSet<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;

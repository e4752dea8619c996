//! The IR as text, for dumps and tests. What [`print`] writes, [`parse`] reads. Spans are left out.
//!
//! ```text
//! struct #Data { count: u32 [Offset 0] } [BufferBlock]
//! global @data: *Uniform #Data [DescriptorSet 0, Binding 0]
//! fn @main() -> void {
//!   %0: *Uniform u32 = AccessChain @data, u32(0)
//!   Store %0, u32(7)
//!   Return
//! }
//! entry GLCompute "main" @main () [LocalSize 1 1 1]
//! ```

mod parse;
mod print;

pub use parse::{ParseError, parse};
pub use print::{print, print_function};

use crate::Op;

/// The operations that are written by their name alone.
const PLAIN_OPS: [Op; 18] = [
    Op::Decorate,
    Op::Note,
    Op::Convert,
    Op::Index,
    Op::View,
    Op::NonUniform,
    Op::AtVertex,
    Op::If,
    Op::Else,
    Op::Loop,
    Op::Switch,
    Op::Case,
    Op::Region,
    Op::End,
    Op::Param,
    Op::Jump,
    Op::Return,
    Op::Nop,
];

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '~')
}

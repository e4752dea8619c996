//! Splits a module into instructions.

use spirv::Op as Core;

pub(crate) const HEADER_WORDS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("this is not a SPIR-V module")]
    NotSpirv,
    #[error("the instruction at word {0} has an impossible length")]
    BadLength(usize),
    #[error("the declaration of %{0} is missing or malformed")]
    BadDeclaration(u32),
}

/// The words of a module that was saved in either byte order.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, ReadError> {
    let (words, []) = bytes.as_chunks::<4>() else { return Err(ReadError::NotSpirv) };
    let orders = [u32::from_le_bytes, u32::from_be_bytes];
    let is_right = |order: &fn([u8; 4]) -> u32| words.first().is_some_and(|&first| order(first) == spirv::MAGIC_NUMBER);
    let order = orders.into_iter().find(is_right).ok_or(ReadError::NotSpirv)?;
    Ok(words.iter().map(|&word| order(word)).collect())
}

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    /// `None` for an opcode newer than our tables.
    pub op: Option<Core>,
    /// With the first word, which holds the opcode and the length.
    pub words: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn operands(&self) -> &'a [u32] {
        &self.words[1..]
    }
}

pub(crate) fn instructions(module: &[u32]) -> Result<Vec<Instruction<'_>>, ReadError> {
    let mut rest =
        module.get(HEADER_WORDS..).filter(|_| module[0] == spirv::MAGIC_NUMBER).ok_or(ReadError::NotSpirv)?;
    let mut instructions = Vec::new();
    while let Some(&first) = rest.first() {
        let error = ReadError::BadLength(module.len() - rest.len());
        let words = rest.split_off(..first as usize >> 16).filter(|words| !words.is_empty()).ok_or(error)?;
        instructions.push(Instruction { op: Core::from_u32(first & 0xffff), words });
    }
    Ok(instructions)
}

pub(crate) fn version(module: &[u32]) -> String {
    format!("{}.{}", module[1] >> 16, module[1] >> 8 & 0xff)
}

/// A string operand, and the words after it.
pub(crate) fn text(words: &[u32]) -> (String, &[u32]) {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    (String::from_utf8_lossy(&bytes).into_owned(), words.get(bytes.len() / 4 + 1..).unwrap_or(&[]))
}

/// A literal of one word or two.
pub(crate) fn number(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

/// The scalar that an `OpType…` declares, from its operands after the id.
pub(crate) fn scalar_type(op: Core, operands: &[u32]) -> Option<spirefly_ir::Scalar> {
    use spirefly_ir::Scalar;
    match (op, operands) {
        (Core::TypeBool, []) => Some(Scalar::Bool),
        (Core::TypeInt, &[bits @ 1..=64, signed]) => Some(Scalar::Int { bits: bits as u8, signed: signed != 0 }),
        (Core::TypeFloat, &[bits @ (16 | 32 | 64)]) => Some(Scalar::Float { bits: bits as u8 }),
        _ => None,
    }
}

/// The name that `spirv-dis` gives a scalar type.
pub(crate) fn scalar_name(scalar: spirefly_ir::Scalar) -> String {
    use spirefly_ir::Scalar;
    match scalar {
        Scalar::Bool => "bool".into(),
        Scalar::Float { bits: 16 } => "half".into(),
        Scalar::Float { bits: 32 } => "float".into(),
        Scalar::Float { .. } => "double".into(),
        Scalar::Int { bits, signed } => {
            let names = [(8, "char"), (16, "short"), (32, "int"), (64, "long")];
            let name = names.iter().find(|name| name.0 == bits).map_or(format!("int{bits}"), |name| name.1.into());
            if signed { name } else { format!("u{name}") }
        }
    }
}

//! SPIR-V as text that `spirv-as` reads, with the names that `spirv-dis` would choose.

use std::fmt::Write;

use rspirv::binary::{Consumer, Disassemble, ParseAction};
use rspirv::{dr, grammar};
use rustc_hash::{FxHashMap, FxHashSet};
use spirefly_ir::{Scalar, fold};
use spirv::Op as Core;

use crate::read::{self, Instruction, ReadError};

/// The column in which opcodes start.
const INDENT: usize = 15;
/// A type's name holds those of its parts, so names could double with each declaration.
const LONGEST_NAME: usize = 1024;

pub fn disassemble(module: &[u32]) -> Result<String, ReadError> {
    let instructions = read::instructions(module)?;
    let mut names = Names::default();
    instructions.iter().for_each(|&inst| names.learn(inst));
    let mut text = format!(
        "; SPIR-V\n; Version: {}\n; Generator: {:#x}\n; Bound: {}\n; Schema: {}\n",
        read::version(module),
        module[2],
        module[3],
        module[4]
    );
    for inst in instructions {
        let (result, body) = names.line(inst).unwrap_or_else(|| {
            // The assembler's notation for words that it need not understand.
            (None, inst.words.iter().map(|word| format!("!{word:#x}")).collect::<Vec<_>>().join(" "))
        });
        let result = result.map_or(String::new(), |id| format!("{} = ", names.id(id)));
        writeln!(text, "{result:>INDENT$}{body}").expect("a string takes any text");
    }
    Ok(text)
}

/// Sorts one instruction's words into operands, by the grammar.
fn decode(inst: Instruction) -> Option<dr::Instruction> {
    struct Single(Option<dr::Instruction>);
    impl Consumer for Single {
        fn initialize(&mut self) -> ParseAction {
            ParseAction::Continue
        }
        fn finalize(&mut self) -> ParseAction {
            ParseAction::Continue
        }
        fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
            ParseAction::Continue
        }
        fn consume_instruction(&mut self, inst: dr::Instruction) -> ParseAction {
            self.0 = Some(inst);
            ParseAction::Continue
        }
    }
    let mut single = Single(None);
    rspirv::binary::parse_words([&[spirv::MAGIC_NUMBER, 1 << 16, 0, 0, 0], inst.words].concat(), &mut single).ok()?;
    single.0
}

#[derive(Default)]
struct Names {
    names: FxHashMap<u32, String>,
    taken: FxHashSet<String>,
    /// The next suffix to try for a name that is taken.
    suffixes: FxHashMap<String, usize>,
    /// Scalar types, and the values of those types.
    scalars: FxHashMap<u32, Scalar>,
    instruction_sets: FxHashMap<u32, String>,
}

impl Names {
    fn bare(&self, id: u32) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| id.to_string())
    }

    fn id(&self, id: u32) -> String {
        format!("%{}", self.bare(id))
    }

    fn suggest(&mut self, id: u32, name: &str) {
        if self.names.contains_key(&id) || name.len() > LONGEST_NAME {
            return;
        }
        let mut base = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        // Unnamed ids go by their numbers.
        if base.bytes().all(|byte| byte.is_ascii_digit()) {
            base.insert(0, '_');
        }
        let mut name = base.clone();
        while !self.taken.insert(name.clone()) {
            let suffix = self.suffixes.entry(base.clone()).or_default();
            name = format!("{base}_{suffix}");
            *suffix += 1;
        }
        self.names.insert(id, name);
    }

    fn learn(&mut self, inst: Instruction) {
        let (Some(op), [id, rest @ ..]) = (inst.op, inst.operands()) else { return };
        if let Some(scalar) = read::scalar_type(op, rest) {
            self.scalars.insert(*id, scalar);
            return self.suggest(*id, &read::scalar_name(scalar));
        }
        let has_type = grammar::INSTRUCTION_TABLE
            .get(op)
            .operands
            .first()
            .is_some_and(|it| it.kind == grammar::OperandKind::IdResultType);
        if let (true, Some(&scalar), Some(&result)) = (has_type, self.scalars.get(id), rest.first()) {
            self.scalars.insert(result, scalar);
        }
        let (id, name) = match (op, rest) {
            (Core::ExtInstImport, _) => return drop(self.instruction_sets.insert(*id, read::text(rest).0)),
            (Core::Name, _) => (*id, read::text(rest).0),
            (Core::Decorate, &[kind, number]) if kind == spirv::Decoration::BuiltIn as u32 => {
                let Some(built_in) = spirv::BuiltIn::from_u32(number) else { return };
                (*id, format!("gl_{built_in:?}"))
            }
            (Core::TypeVoid, _) => (*id, "void".into()),
            (Core::TypeVector, &[element, count]) => (*id, format!("v{count}{}", self.bare(element))),
            (Core::TypeMatrix, &[column, count]) => (*id, format!("mat{count}{}", self.bare(column))),
            (Core::TypeArray, &[element, count]) => (*id, format!("_arr_{}_{}", self.bare(element), self.bare(count))),
            (Core::TypeRuntimeArray, &[element]) => (*id, format!("_runtimearr_{}", self.bare(element))),
            (Core::TypeStruct, _) => (*id, format!("_struct_{id}")),
            (Core::TypePointer, &[class, pointee]) if let Some(class) = spirv::StorageClass::from_u32(class) => {
                (*id, format!("_ptr_{class:?}_{}", self.bare(pointee)))
            }
            (Core::ConstantTrue, &[result]) => (result, "true".into()),
            (Core::ConstantFalse, &[result]) => (result, "false".into()),
            (Core::Constant, [result, bits @ ..]) if let Some(number) = self.number(*id, bits) => {
                (*result, format!("{}_{}", self.bare(*id), number.replace('-', "n")))
            }
            _ => return,
        };
        self.suggest(id, &name);
    }

    /// A literal that has the type of `typed`, which is a type or a value.
    fn number(&self, typed: u32, words: &[u32]) -> Option<String> {
        let scalar = *self.scalars.get(&typed)?;
        let bits = read::number(words) & scalar.mask();
        Some(match scalar {
            Scalar::Int { signed: true, .. } => fold::signed_value(scalar, bits).to_string(),
            Scalar::Float { .. } => float_text(scalar, bits),
            _ => bits.to_string(),
        })
    }

    /// The result's id, and the rest of the line.
    fn line(&self, inst: Instruction) -> Option<(Option<u32>, String)> {
        match (inst.op?, inst.operands()) {
            (op @ (Core::Constant | Core::SpecConstant), &[ty, result, ref bits @ ..]) => {
                return Some((Some(result), format!("Op{op:?} {} {}", self.id(ty), self.number(ty, bits)?)));
            }
            (Core::Switch, &[selector, default, ref cases @ ..]) => {
                let mut text = format!("OpSwitch {} {}", self.id(selector), self.id(default));
                for case in cases.chunks(1 + self.scalars.get(&selector)?.bits().div_ceil(32) as usize) {
                    let (&label, bits) = case.split_last()?;
                    text += &format!(" {} {}", self.number(selector, bits)?, self.id(label));
                }
                return Some((None, text));
            }
            _ => {}
        }
        let decoded = decode(inst)?;
        let mut pieces = vec![format!("Op{}", decoded.class.opname)];
        pieces.extend(decoded.result_type.map(|ty| self.id(ty)));
        pieces.extend(decoded.operands.iter().map(|operand| match operand {
            _ if let Some(id) = operand.id_ref_any() => self.id(id),
            dr::Operand::LiteralString(text) => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
            dr::Operand::LiteralExtInstInteger(number) => {
                self.extended_name(inst.operands()[2], *number).map_or(number.to_string(), Into::into)
            }
            _ => spell_mask(operand.disassemble()),
        }));
        Some((decoded.result_id, pieces.join(" ")))
    }

    fn extended_name(&self, set: u32, number: u32) -> Option<&'static str> {
        let table = match self.instruction_sets.get(&set)?.as_str() {
            "GLSL.std.450" => &grammar::GLSL_STD_450_INSTRUCTION_TABLE,
            "OpenCL.std" => &grammar::OPENCL_STD_100_INSTRUCTION_TABLE,
            "NonSemantic.Shader.DebugInfo.100" => &grammar::NONSEMANTIC_SHADER_DEBUGINFO_100_INSTRUCTION_TABLE,
            _ => return None,
        };
        Some(table.lookup_opcode(number)?.opname)
    }
}

/// rspirv prints the newer masks as Rust does, `Kind(A_B_KHR | C)`, where the assembler wants `ABKHR|C`.
fn spell_mask(text: String) -> String {
    const VENDORS: [&str; 7] = ["KHR", "EXT", "NV", "AMD", "ARM", "INTEL", "QCOM"];
    let Some((kind, bits)) = text.strip_suffix(')').and_then(|text| text.split_once('(')) else { return text };
    if bits == "0x0" {
        return if matches!(kind, "CooperativeMatrixOperands" | "RayFlags") { "NoneKHR" } else { "None" }.to_owned();
    }
    let word = |word: &str| match word.split_at_checked(1) {
        Some((first, rest)) if !VENDORS.contains(&word) => format!("{first}{}", rest.to_lowercase()),
        _ => word.to_owned(),
    };
    bits.split(" | ").map(|bit| bit.split('_').map(word).collect::<String>()).collect::<Vec<_>>().join("|")
}

/// The shortest decimal that reads back the same. An infinity or a NaN is written in hexadecimal.
fn float_text(scalar: Scalar, bits: u64) -> String {
    let value = fold::float_value(scalar, bits);
    let (fraction_bits, bias) = match scalar.bits() {
        16 => (10, 15),
        32 => (23, 127),
        _ => (52, 1023),
    };
    if value.is_finite() {
        let text = if scalar == Scalar::F32 { format!("{:?}", value as f32) } else { format!("{value:?}") };
        return text.strip_suffix(".0").map_or(text.clone(), Into::into);
    }
    let digits = usize::div_ceil(fraction_bits, 4);
    let fraction = format!(".{:0digits$x}", (bits & ((1 << fraction_bits) - 1)) << (4 * digits - fraction_bits));
    let sign = if bits >> (scalar.bits() - 1) == 1 { "-" } else { "" };
    format!("{sign}0x1{}p+{}", fraction.trim_end_matches(['0', '.']), bias + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_without_a_decimal_are_hexadecimal() {
        let text = |bits: u32| float_text(Scalar::F32, bits.into());
        assert_eq!([text(0x3f80_0000), text(0xff80_0000), text(0x7fc0_0000)], ["1", "-0x1p+128", "0x1.8p+128"]);
    }

    #[test]
    fn masks_have_the_grammars_names() {
        let mask = "CooperativeMatrixOperands(MATRIX_A_SIGNED_COMPONENTS_KHR | SATURATING_ACCUMULATION_KHR)";
        assert_eq!(spell_mask(mask.to_owned()), "MatrixASignedComponentsKHR|SaturatingAccumulationKHR");
    }

    #[test]
    fn names_do_not_grow_without_end() {
        let arrays = (2..100).flat_map(|id| [4 << 16 | Core::TypeArray as u32, id, id - 1, id - 1]);
        let module: Vec<u32> = [spirv::MAGIC_NUMBER, 1 << 16, 0, 100, 0].into_iter().chain(arrays).collect();
        assert!(disassemble(&module).unwrap().lines().all(|line| line.len() < 4 * LONGEST_NAME));
    }

    #[test]
    fn unknown_opcodes_are_kept_as_words() {
        let module = [spirv::MAGIC_NUMBER, 1 << 16, 0, 1, 0, 2 << 16 | 0xfff0, 7];
        assert!(disassemble(&module).unwrap().ends_with(" !0x2fff0 !0x7\n"));
        assert_eq!(disassemble(&module[..6]), Err(ReadError::BadLength(5)));
    }
}

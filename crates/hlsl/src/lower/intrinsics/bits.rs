//! Intrinsics that work on bit patterns. Vulkan's bit instructions take 32 bits only, so other widths go through that.

use spirefly_ir::Operand;

use super::*;
use crate::builtins::BitAction;

const UINT2: Type = Type::vector(Scalar::Uint, 2);
const UINT4: Type = Type::vector(Scalar::Uint, 4);
const FLOAT2: Type = Type::vector(Scalar::Float, 2);

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn bit_operation(&mut self, action: BitAction, call: Call<'a>) -> Value {
        let (ty, result) = (call.arguments[0].ty, call.result);
        let scalar = self.parts(ty).0;
        let operands =
            self.values(&call.arguments[..if action == BitAction::SplitDouble { 1 } else { call.arguments.len() }]);
        let x = operands[0];
        match action {
            BitAction::Reinterpret => {
                self.by_rows(result, &[x], |lowerer, row, operands| lowerer.reinterpret(operands[0], row))
            }
            BitAction::Count | BitAction::FirstHigh | BitAction::FirstLow | BitAction::Reverse => {
                self.by_rows(result, &[x], |lowerer, row, operands| {
                    lowerer.scan_bits(action, row.with(scalar), operands[0])
                })
            }
            BitAction::JoinDouble => self.by_components(result, &operands, |lowerer, halves| {
                let pair = lowerer.construct(UINT2, halves);
                lowerer.op(Op::Bitcast, Type::scalar(Scalar::Double), &[pair])
            }),
            BitAction::SplitDouble => {
                for (argument, half) in call.arguments[1..].iter().zip(0..) {
                    let halves = self.by_components(ty.with(Scalar::Uint), &[x], |lowerer, double| {
                        let pair = lowerer.op(Op::Bitcast, UINT2, double);
                        lowerer.b().extract(pair, &[half])
                    });
                    self.output(argument, halves, ty.with(Scalar::Uint));
                }
                self.nothing()
            }
            BitAction::FromHalf => self.by_components(result, &[x], |lowerer, word| {
                let pair = lowerer.op(Glsl::UnpackHalf2x16, FLOAT2, word);
                lowerer.b().extract(pair, &[0])
            }),
            BitAction::ToHalf => self.by_components(result, &[x], |lowerer, float| {
                let zero = lowerer.number(Type::FLOAT, 0.0);
                let pair = lowerer.construct(FLOAT2, &[float[0], zero]);
                lowerer.op(Glsl::PackHalf2x16, Type::UINT, &[pair])
            }),
            BitAction::Dot4Add { is_signed } => {
                let (op, ir_type) = (if is_signed { Op::SDot } else { Op::UDot }, self.ir_type(result));
                let format = Operand::Literal(spirv::PackedVectorFormat::PackedVectorFormat4x8Bit as u32);
                let product = self.b().inst(op, ir_type, &[x.into(), operands[1].into(), format]);
                self.arithmetic(Add, result, product, operands[2])
            }
            BitAction::Unpack => {
                let word = Scalar::integer(self.parts(result).0.is_signed(), 32);
                let bytes = self.bytes_of(x, word);
                self.convert(bytes, result.with(word), result)
            }
            BitAction::Pack { clamp } => self.pack(x, ty, clamp),
            BitAction::Msad4 => self.masked_differences(&operands),
            BitAction::AddUint64 => self.add_pairs(ty, x, operands[1]),
        }
    }

    /// The result is `uint`, but for `reversebits`.
    fn scan_bits(&mut self, action: BitAction, ty: Type, x: Value) -> Value {
        let (scalar, words) = (self.parts(ty).0, ty.with(Scalar::Uint));
        let on_words = |lowerer: &mut Self, x: Value, is_signed: bool| match action {
            BitAction::Count => lowerer.op(Op::BitCount, words, &[x]),
            BitAction::FirstLow => lowerer.op(Glsl::FindILsb, words, &[x]),
            BitAction::FirstHigh => lowerer.op(if is_signed { Glsl::FindSMsb } else { Glsl::FindUMsb }, words, &[x]),
            _ => lowerer.op(Op::BitReverse, if is_signed { ty.with(Scalar::Int) } else { words }, &[x]),
        };
        let (unsigned, extends_sign) =
            (ty.with(scalar.unsigned()), scalar.is_signed() && action == BitAction::FirstHigh);
        if scalar.width() == 32 {
            return on_words(self, x, scalar.is_signed());
        }
        if scalar.width() == 16 {
            let narrow = if extends_sign { x } else { self.convert(x, ty, unsigned) };
            let wide = self.convert(narrow, if extends_sign { ty } else { unsigned }, words);
            let found = on_words(self, wide, extends_sign);
            if action != BitAction::Reverse {
                return found;
            }
            let lowered = self.with_number(ShiftRight, words, found, 16);
            return self.convert(lowered, words, ty);
        }
        // In a negative number, the highest bit that counts is the highest zero.
        let sign = extends_sign.then(|| self.with_number(ShiftRight, ty, x, 63));
        let x = sign.map_or(x, |sign| self.arithmetic(Xor, ty, x, sign));
        let shifted = self.with_number(ShiftRight, ty, x, 32);
        let [low, high] = [x, shifted].map(|half| {
            let half = self.convert(half, ty, words);
            on_words(self, half, false)
        });
        match action {
            BitAction::Count => self.arithmetic(Add, words, low, high),
            BitAction::Reverse => {
                let [low, high] = [low, high].map(|half| self.convert(half, words, ty));
                let raised = self.with_number(ShiftLeft, ty, low, 32);
                self.arithmetic(Or, ty, raised, high)
            }
            _ => {
                // "Not found" is all ones: it survives the `|`, and is the greatest unsigned and the least signed.
                let high = self.with_number(Or, words, high, 32);
                self.op(if action == BitAction::FirstLow { Glsl::UMin } else { Glsl::SMax }, words, &[low, high])
            }
        }
    }

    /// The four bytes of a word, extended to `int` or `uint`.
    fn bytes_of(&mut self, word: Value, scalar: Scalar) -> Value {
        let (ty, word) = (Type::scalar(scalar), self.convert(word, Type::UINT, Type::scalar(scalar)));
        let bytes = [0, 8, 16, 24].map(|offset| self.extract_bits(word, ty, Bits { offset, width: 8 }));
        self.construct(Type::vector(scalar, 4), &bytes)
    }

    fn pack(&mut self, x: Value, ty: Type, clamp: Option<(i32, i32)>) -> Value {
        let signed = ty.with(Scalar::Int);
        let mut x = self.convert(x, ty, signed);
        if let Some((least, most)) = clamp {
            let bounds = [least, most].map(|bound| self.number(signed, bound.into()));
            x = self.op(Glsl::SClamp, signed, &[x, bounds[0], bounds[1]]);
        }
        let x = self.convert(x, signed, UINT4);
        let bytes = self.components(x, Shape::Vector(4));
        (1..4).fold(bytes[0], |word, at| {
            self.insert_bits(word, bytes[usize::from(at)], Type::UINT, Bits { offset: 8 * at, width: 8 })
        })
    }

    /// `msad4`: the reference's bytes against four overlapping windows of the source, leaving out its zeros.
    fn masked_differences(&mut self, operands: &[Value]) -> Value {
        let signed = UINT4.with(Scalar::Int);
        let reference = self.bytes_of(operands[0], Scalar::Uint);
        let halves = self.components(operands[1], Shape::Vector(2));
        let [low, high] = [halves[0], halves[1]].map(|word| self.bytes_of(word, Scalar::Uint));
        (0..4).fold(operands[2], |sums, at| {
            let (wanted, window) =
                (self.b().swizzle(reference, &[at; 4]), self.b().shuffle(low, high, &[at, at + 1, at + 2, at + 3]));
            let difference = self.op(Op::ISub, signed, &[wanted, window]);
            let (distance, zero) = (self.op(Glsl::SAbs, UINT4, &[difference]), self.number(UINT4, 0.0));
            let counts = self.arithmetic(NotEqual, UINT4, wanted, zero);
            let counted = self.b().select(counts, distance, zero);
            self.arithmetic(Add, UINT4, sums, counted)
        })
    }

    /// `AddUint64`: each pair of components is one number, low half first.
    fn add_pairs(&mut self, ty: Type, left: Value, right: Value) -> Value {
        let shape = self.parts(ty).1;
        if !matches!(shape, Shape::Vector(2 | 4)) {
            return self.fail(ty, "`AddUint64` takes `uint2` or `uint4`");
        }
        let sums = self.arithmetic(Add, ty, left, right);
        let (left, mut sums) = (self.components(left, shape), self.components(sums, shape));
        for low in (0..sums.len()).step_by(2) {
            let wrapped = self.arithmetic(Less, Type::UINT, sums[low], left[low]);
            let carry = self.convert(wrapped, Type::BOOL, Type::UINT);
            sums[low + 1] = self.arithmetic(Add, Type::UINT, sums[low + 1], carry);
        }
        self.construct(ty, &sums)
    }
}

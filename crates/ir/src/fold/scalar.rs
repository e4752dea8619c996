//! One operation on scalars.

use half::f16;
use spirv::GlslStd450Op as Glsl;
use spirv::Op as Core;

use crate::{Op, Scalar};

/// The bits of `op`'s result, from the types and bits of its operands.
///
/// `None` if the operation is not one on scalars, or if SPIR-V leaves its result undefined: integer division by zero,
/// a shift by the width or more, a float that does not fit its integer. Bits are extended with zeros, in and out.
pub fn scalar(op: Op, result: Scalar, args: &[(Scalar, u64)]) -> Option<u64> {
    let bits = match (op, args) {
        (Op::Core(Core::Select), &[(_, condition), (_, if_true), (_, if_false)]) => {
            if condition != 0 {
                if_true
            } else {
                if_false
            }
        }
        (Op::Core(Core::Bitcast), &[(from, bits)]) if from.bits() == result.bits() => bits,
        (_, [(Scalar::Float { .. }, _), ..]) => of_floats(op, result, args)?,
        (_, &[(ty, a)]) => of_integer(op, result, ty, a)?,
        (_, &[(ty, a), (_, b)]) => of_two_integers(op, ty, a, b)?,
        _ => of_more_integers(op, args)?,
    };
    Some(bits & result.mask())
}

/// The bits of an integer, read as signed.
pub fn signed_value(ty: Scalar, bits: u64) -> i64 {
    let spare = 64 - ty.bits();
    (bits << spare) as i64 >> spare
}

/// The value of a float of any width.
pub fn float_value(ty: Scalar, bits: u64) -> f64 {
    match ty.bits() {
        16 => f16::from_bits(bits as u16).to_f64_const(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The nearest float of a type. Hosts differ in the NaNs that they make, so every NaN becomes the same one.
pub fn float_bits(ty: Scalar, value: f64) -> u64 {
    match (ty.bits(), value.is_nan()) {
        (16, true) => 0x7e00,
        (32, true) => 0x7fc0_0000,
        (_, true) => 0x7ff8_0000_0000_0000,
        (16, _) => {
            // `half` ignores the low word when it rounds, so keep a trace of it where it looks.
            let sticky = u64::from(value.to_bits() as u32 != 0) << 32;
            f16::from_f64_const(f64::from_bits(value.to_bits() | sticky)).to_bits().into()
        }
        (32, _) => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn of_integer(op: Op, result: Scalar, ty: Scalar, a: u64) -> Option<u64> {
    let signed = signed_value(ty, a);
    let highest_bit = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    // Going through `f64` would round a wide integer twice.
    let to_float = |value: i128| match result.bits() {
        32 => (value as f32).to_bits().into(),
        _ => float_bits(result, value as f64),
    };
    Some(match op {
        Op::Core(Core::SNegate) => a.wrapping_neg(),
        Op::Core(Core::Not | Core::LogicalNot) => !a,
        Op::Core(Core::UConvert) => a,
        Op::Core(Core::SConvert) => signed as u64,
        Op::Core(Core::ConvertUToF) => to_float(a.into()),
        Op::Core(Core::ConvertSToF) => to_float(signed.into()),
        Op::Core(Core::BitCount) => a.count_ones().into(),
        Op::Core(Core::BitReverse) => a.reverse_bits() >> (64 - ty.bits()),
        Op::Glsl(Glsl::SAbs) => signed.unsigned_abs(),
        Op::Glsl(Glsl::SSign) => signed.signum() as u64,
        Op::Glsl(Glsl::FindILsb) => highest_bit(a & a.wrapping_neg()),
        Op::Glsl(Glsl::FindUMsb) => highest_bit(a),
        Op::Glsl(Glsl::FindSMsb) => highest_bit(if signed < 0 { !signed } else { signed } as u64),
        _ => return None,
    })
}

fn of_two_integers(op: Op, ty: Scalar, a: u64, b: u64) -> Option<u64> {
    use Core::*;
    let (x, y) = (signed_value(ty, a), signed_value(ty, b));
    let shift = (b < ty.bits().into()).then_some(b);
    let op = match op {
        Op::Core(op) => op,
        Op::Glsl(Glsl::UMin) => return Some(a.min(b)),
        Op::Glsl(Glsl::UMax) => return Some(a.max(b)),
        Op::Glsl(Glsl::SMin) => return Some(x.min(y) as u64),
        Op::Glsl(Glsl::SMax) => return Some(x.max(y) as u64),
        _ => return None,
    };
    Some(match op {
        IAdd => a.wrapping_add(b),
        ISub => a.wrapping_sub(b),
        IMul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        UMod => a.checked_rem(b)?,
        SDiv | SRem | SMod if y == 0 => return None,
        SDiv => x.wrapping_div(y) as u64,
        SRem => x.wrapping_rem(y) as u64,
        SMod => match x.wrapping_rem(y) {
            rest if rest != 0 && (rest < 0) != (y < 0) => (rest + y) as u64,
            rest => rest as u64,
        },
        ShiftLeftLogical => a << shift?,
        ShiftRightLogical => a >> shift?,
        ShiftRightArithmetic => (x >> shift?) as u64,
        BitwiseAnd | LogicalAnd => a & b,
        BitwiseOr | LogicalOr => a | b,
        BitwiseXor => a ^ b,
        IEqual | LogicalEqual => (a == b).into(),
        INotEqual | LogicalNotEqual => (a != b).into(),
        ULessThan => (a < b).into(),
        ULessThanEqual => (a <= b).into(),
        UGreaterThan => (a > b).into(),
        UGreaterThanEqual => (a >= b).into(),
        SLessThan => (x < y).into(),
        SLessThanEqual => (x <= y).into(),
        SGreaterThan => (x > y).into(),
        SGreaterThanEqual => (x >= y).into(),
        _ => return None,
    })
}

fn of_more_integers(op: Op, args: &[(Scalar, u64)]) -> Option<u64> {
    let field = |ty: Scalar, offset: u64, count: u64| {
        (count > 0 && offset.checked_add(count)? <= ty.bits().into()).then(|| u64::MAX >> (64 - count) << offset)
    };
    match (op, args) {
        (Op::Glsl(Glsl::UClamp), &[(_, x), (_, low), (_, high)]) => (low <= high).then(|| x.clamp(low, high)),
        (Op::Glsl(Glsl::SClamp), &[(ty, x), (_, low), (_, high)]) => {
            let [x, low, high] = [x, low, high].map(|bits| signed_value(ty, bits));
            (low <= high).then(|| x.clamp(low, high) as u64)
        }
        (Op::Core(Core::BitFieldUExtract), &[(ty, base), (_, offset), (_, count)]) => {
            Some((base & field(ty, offset, count)?) >> offset)
        }
        (Op::Core(Core::BitFieldSExtract), &[(ty, base), (_, offset), (_, count)]) => {
            let bits = (base & field(ty, offset, count)?) >> offset;
            Some(signed_value(Scalar::Int { bits: count as u8, signed: true }, bits) as u64)
        }
        (Op::Core(Core::BitFieldInsert), &[(ty, base), (_, insert), (_, offset), (_, count)]) => {
            let mask = field(ty, offset, count)?;
            Some(base & !mask | insert << offset & mask)
        }
        _ => None,
    }
}

/// `f64` holds more than twice the digits of the narrower floats, so rounding its result once more is exact.
fn of_floats(op: Op, result: Scalar, args: &[(Scalar, u64)]) -> Option<u64> {
    use Core::*;
    let (ty, first) = args[0];
    if args.iter().any(|arg| arg.0 != ty) {
        return None;
    }
    let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(0.0, |arg| float_value(ty, arg.1)));
    let unordered = a.is_nan() || b.is_nan();
    let sign = 1 << (ty.bits() - 1);
    let to_integer = |low: i128, high: i128| (!a.is_nan() && (low..=high).contains(&(a as i128))).then_some(a as i128);
    let op = match op {
        Op::Core(op) => op,
        Op::Glsl(Glsl::FAbs) => return Some(first & !sign),
        Op::Glsl(op) => return Some(float_bits(result, library_function(op, a, b, c)?)),
        _ => return None,
    };
    Some(match op {
        FNegate => first ^ sign,
        FConvert => float_bits(result, a),
        FAdd => float_bits(result, a + b),
        FSub => float_bits(result, a - b),
        FMul => float_bits(result, a * b),
        FDiv => float_bits(result, a / b),
        FRem if b != 0.0 => float_bits(result, libm::fmod(a, b)),
        ConvertFToU => to_integer(0, result.mask().into())? as u64,
        ConvertFToS => to_integer(-i128::from(result.mask() / 2) - 1, (result.mask() / 2).into())? as u64,
        IsNan => a.is_nan().into(),
        IsInf => a.is_infinite().into(),
        FOrdEqual => (a == b).into(),
        FOrdNotEqual => (!unordered && a != b).into(),
        FOrdLessThan => (a < b).into(),
        FOrdLessThanEqual => (a <= b).into(),
        FOrdGreaterThan => (a > b).into(),
        FOrdGreaterThanEqual => (a >= b).into(),
        FUnordEqual => (unordered || a == b).into(),
        FUnordNotEqual => (a != b).into(),
        FUnordLessThan => (unordered || a < b).into(),
        FUnordLessThanEqual => (unordered || a <= b).into(),
        FUnordGreaterThan => (unordered || a > b).into(),
        FUnordGreaterThanEqual => (unordered || a >= b).into(),
        _ => return None,
    })
}

/// Uses `libm`, because the host's library rounds as it likes.
fn library_function(op: Glsl, a: f64, b: f64, c: f64) -> Option<f64> {
    use Glsl::*;
    let min = |a: f64, b: f64| if b < a || a.is_nan() { b } else { a };
    let max = |a: f64, b: f64| if a < b || a.is_nan() { b } else { a };
    let value = match op {
        FMin | NMin => min(a, b),
        FMax | NMax => max(a, b),
        FClamp | NClamp if b <= c => min(max(a, b), c),
        FSign if a == 0.0 => 0.0,
        FSign => a.signum(),
        Floor => libm::floor(a),
        Ceil => libm::ceil(a),
        Trunc => libm::trunc(a),
        Round | RoundEven => libm::rint(a),
        Fract => a - libm::floor(a),
        Step => f64::from(b >= a),
        Radians => a.to_radians(),
        Degrees => a.to_degrees(),
        Sqrt => libm::sqrt(a),
        InverseSqrt if a > 0.0 => 1.0 / libm::sqrt(a),
        Sin => libm::sin(a),
        Cos => libm::cos(a),
        Tan => libm::tan(a),
        Asin => libm::asin(a),
        Acos => libm::acos(a),
        Atan => libm::atan(a),
        Atan2 if a != 0.0 || b != 0.0 => libm::atan2(a, b),
        Sinh => libm::sinh(a),
        Cosh => libm::cosh(a),
        Tanh => libm::tanh(a),
        Exp => libm::exp(a),
        Exp2 => libm::exp2(a),
        Log if a > 0.0 => libm::log(a),
        Log2 if a > 0.0 => libm::log2(a),
        Pow if a > 0.0 || (a == 0.0 && b > 0.0) => libm::pow(a, b),
        FMix => a * (1.0 - c) + b * c,
        SmoothStep if a < b => {
            let t = ((c - a) / (b - a)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }
        Fma => libm::fma(a, b, c),
        _ => return None,
    };
    (!value.is_nan()).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const F16: Scalar = Scalar::F16;

    fn int(op: Core, a: i32, b: i32) -> Option<i32> {
        let args = [a, b].map(|value| (Scalar::I32, u64::from(value as u32)));
        scalar(op.into(), Scalar::I32, &args).map(|bits| bits as i32)
    }

    #[test]
    fn integers_wrap_and_keep_their_signs() {
        assert_eq!(int(Core::IAdd, i32::MAX, 1), Some(i32::MIN));
        assert_eq!(int(Core::SDiv, -7, 2), Some(-3));
        assert_eq!(int(Core::SRem, -7, 2), Some(-1));
        assert_eq!(int(Core::SMod, -7, 2), Some(1));
        assert_eq!(int(Core::ShiftRightArithmetic, -8, 1), Some(-4));
        assert_eq!(int(Core::ShiftRightLogical, -8, 28), Some(15));
    }

    #[test]
    fn undefined_results_are_left_to_run_time() {
        assert_eq!(int(Core::UDiv, 1, 0), None);
        assert_eq!(int(Core::ShiftLeftLogical, 1, 32), None);
        let to_uint = |value| scalar(Core::ConvertFToU.into(), Scalar::U32, &[(F16, float_bits(F16, value))]);
        assert_eq!([to_uint(-0.5), to_uint(-1.0), to_uint(f64::NAN)], [Some(0), None, None]);
    }

    #[test]
    fn halves_round_once() {
        let tie = 1.0 + 1.0 / 2048.0;
        assert_eq!(float_bits(F16, tie), 0x3c00);
        assert_eq!(float_bits(F16, tie + f64::EPSILON), 0x3c01);
    }
}

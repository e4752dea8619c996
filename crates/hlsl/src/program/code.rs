//! Checked statements and expressions.

use spirefly_diagnostics::Span;

use super::operator::{BinaryOperator, UnaryOperator};
use super::{Access, FunctionId, Modifiers, Program, Storage, Type, VariableId};
use crate::builtins::{ImageMethod, Intrinsic, Role};
use crate::options::Options;
use crate::symbol::Symbol;

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub ty: Type,
    pub span: Span,
}

const _: () = assert!(size_of::<Expr>() <= 40);

pub type Exprs<'a> = &'a [&'a Expr<'a>];

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Error,
    /// A scalar or an enum, in the form that [`super::constant`] describes.
    Constant(u64),
    String(Symbol),
    Variable(VariableId),
    This,
    Heap,
    Field(&'a Expr<'a>, u32),
    /// Components of a scalar, vector or matrix, counted row by row.
    Swizzle(&'a Expr<'a>, Swizzle),
    /// An element of an array, patch, matrix, vector, structured buffer or heap.
    Index(&'a Expr<'a>, &'a Expr<'a>),
    /// The image, the coordinates, and the level or sample.
    Texel(&'a Expr<'a>, &'a Expr<'a>, Option<&'a Expr<'a>>),
    /// What a `ConstantBuffer` or a `vk::BufferPointer` refers to.
    Contents(&'a Expr<'a>),
    Unary(UnaryOperator, &'a Expr<'a>),
    /// Both operands have one type.
    Binary(BinaryOperator, &'a Expr<'a>, &'a Expr<'a>),
    /// Evaluates only the arm that it chooses. `&&` and `||` become this where they short-circuit.
    Conditional(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    /// Evaluates both arms, and chooses for each component.
    Select(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    Comma(&'a Expr<'a>, &'a Expr<'a>),
    Assign(&'a Expr<'a>, &'a Expr<'a>),
    /// `+=`, `++` and their kin. The operator works in the operand's type.
    Update {
        operator: BinaryOperator,
        target: &'a Expr<'a>,
        operand: &'a Expr<'a>,
        yields_old_value: bool,
    },
    /// The two types say which conversion it is.
    Convert(&'a Expr<'a>),
    /// Fills the type, leaf by leaf, from the leaves of the parts.
    Construct(Exprs<'a>),
    /// A method's object comes first. Arguments for outputs keep their own types.
    Call(FunctionId, Exprs<'a>),
    Intrinsic(&'static Intrinsic, Exprs<'a>),
    Image(&'a ImageCall<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzle {
    components: [u8; 4],
    length: u8,
}

impl Swizzle {
    /// `None` unless there are one to four.
    pub fn new(components: impl IntoIterator<Item = u8>) -> Option<Swizzle> {
        let mut swizzle = Swizzle { components: [0; 4], length: 0 };
        for component in components {
            *swizzle.components.get_mut(usize::from(swizzle.length))? = component;
            swizzle.length += 1;
        }
        (swizzle.length > 0).then_some(swizzle)
    }

    pub fn components(&self) -> &[u8] {
        &self.components[..self.length.into()]
    }

    pub fn repeats(self) -> bool {
        self.components().iter().fold(0u16, |seen, component| seen | 1 << component).count_ones() < self.length.into()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ImageCall<'a> {
    pub method: ImageMethod,
    pub image: &'a Expr<'a>,
    pub arguments: &'a [(Role, &'a Expr<'a>)],
}

impl<'a> Expr<'a> {
    /// What this expression is a part of.
    pub fn whole(&self) -> Option<&'a Expr<'a>> {
        match self.kind {
            ExprKind::Field(whole, _) | ExprKind::Swizzle(whole, _) | ExprKind::Index(whole, _) => Some(whole),
            _ => None,
        }
    }

    /// Whether it names a variable or memory, or a part of one, and is not just a value.
    pub fn is_place(&self) -> bool {
        match self.kind {
            ExprKind::Variable(_) | ExprKind::This | ExprKind::Contents(_) => true,
            ExprKind::Swizzle(_, swizzle) if swizzle.repeats() => false,
            _ => self.whole().is_some_and(Expr::is_place),
        }
    }

    /// Whether `test` holds for one of the expression's direct operands.
    pub fn any_operand(&self, test: &mut impl FnMut(&'a Expr<'a>) -> bool) -> bool {
        use ExprKind::*;
        match self.kind {
            Error | Constant(_) | String(_) | Variable(_) | This | Heap => false,
            Field(a, _) | Swizzle(a, _) | Contents(a) | Unary(_, a) | Convert(a) => test(a),
            Index(a, b) | Binary(_, a, b) | Comma(a, b) | Assign(a, b) | Update { target: a, operand: b, .. } => {
                test(a) || test(b)
            }
            Texel(a, b, c) => test(a) || test(b) || c.is_some_and(test),
            Conditional(a, b, c) | Select(a, b, c) => test(a) || test(b) || test(c),
            Construct(all) | Call(_, all) | Intrinsic(_, all) => all.iter().any(|operand| test(operand)),
            Image(call) => test(call.image) || call.arguments.iter().any(|argument| test(argument.1)),
        }
    }

    /// Whether evaluating it may write to memory. Any call of a function may.
    pub fn may_write(&self) -> bool {
        match self.kind {
            ExprKind::Assign(..) | ExprKind::Update { .. } | ExprKind::Call(..) => true,
            ExprKind::Intrinsic(intrinsic, _) if intrinsic.may_write() => true,
            ExprKind::Image(call) if call.arguments.iter().any(|argument| argument.0.is_output()) => true,
            _ => self.any_operand(&mut Expr::may_write),
        }
    }
}

impl<'a> Program<'a> {
    /// Those of the variable and of the fields that lead to a place.
    pub fn modifiers_of(&self, place: &Expr<'a>) -> Modifiers {
        let own = |part: &Expr| match part.kind {
            ExprKind::Variable(id) => self[id].declared.modifiers,
            ExprKind::Field(whole, index) if let Some(id) = self.types.structure(whole.ty) => {
                self[id].fields[index as usize].declared.modifiers
            }
            _ => Modifiers::empty(),
        };
        std::iter::successors(Some(place), |part| part.whole()).map(own).collect()
    }

    /// The part of an expression that keeps it from being written to, if any does.
    pub fn read_only_part<'e>(&self, mut place: &'e Expr<'a>, options: &Options) -> Option<&'e Expr<'a>> {
        loop {
            let resource = |object: &Expr| self.types.resource(object.ty);
            let is_read_only = match place.kind {
                _ if place.ty == Type::ERROR => false,
                ExprKind::This => false,
                ExprKind::Variable(id) => match self[id].storage {
                    _ if self[id].declared.modifiers.contains(Modifiers::CONST) || place.ty == Type::STRING => true,
                    Storage::Member(_) => !options.writable_uniforms,
                    storage => matches!(
                        storage,
                        Storage::Descriptor
                            | Storage::PushConstant
                            | Storage::ShaderRecord
                            | Storage::SpecializationConstant
                    ),
                },
                ExprKind::Swizzle(_, swizzle) if swizzle.repeats() => true,
                ExprKind::Texel(object, ..) | ExprKind::Contents(object) | ExprKind::Index(object, _)
                    if let Some(resource) = resource(object) =>
                {
                    resource.access() == Access::Read
                }
                ExprKind::Contents(_) => false,
                ExprKind::Assign(inner, _)
                | ExprKind::Update { target: inner, yields_old_value: false, .. }
                | ExprKind::Comma(_, inner)
                | ExprKind::Field(inner, _)
                | ExprKind::Swizzle(inner, _)
                | ExprKind::Index(inner, _) => {
                    place = inner;
                    continue;
                }
                _ => true,
            };
            return is_read_only.then_some(place);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

pub type Block<'a> = &'a [Stmt<'a>];

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    Evaluate(&'a Expr<'a>),
    Declare(VariableId),
    If(&'a If<'a>),
    Loop(&'a Loop<'a>),
    Switch(&'a Expr<'a>, &'a [Case<'a>]),
    Break,
    Continue,
    Discard,
    Return(Option<&'a Expr<'a>>),
}

#[derive(Clone, Copy, Debug)]
pub struct If<'a> {
    pub condition: &'a Expr<'a>,
    pub then: Block<'a>,
    pub otherwise: Block<'a>,
    /// `[flatten]` is true, `[branch]` false.
    pub flatten: Option<bool>,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    /// The variable that the condition declares.
    pub before_test: Block<'a>,
    pub condition: Option<&'a Expr<'a>>,
    pub step: Option<&'a Expr<'a>>,
    pub body: Block<'a>,
    pub tests_first: bool,
    pub hint: LoopHint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopHint {
    None,
    Unroll(Option<u32>),
    DoNotUnroll,
}

/// Control falls from the end of one case into the next.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    pub values: &'a [u64],
    pub is_default: bool,
    pub body: Block<'a>,
}

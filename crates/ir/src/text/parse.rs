//! Reads the text form, a line at a time. Names are free, and `//` starts a comment.

use std::str::FromStr;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use spirefly_diagnostics::Span;
use spirv::StorageClass;

use super::{PLAIN_OPS, is_name_char};
use crate::{
    Decoration, EntryPoint, ExecutionMode, Flags, Function, FunctionId, ImageType, Member, Module, Op, OpaqueType,
    Operand, Scalar, SpecConstant, StructType, Symbol, Type, TypeKind, Value, ValueKind, Variable, fold,
};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    pub line: usize,
    pub problem: String,
}

type Parsed<T> = Result<T, String>;

/// The spans of what it reads count bytes from `start`.
pub fn parse(text: &str, start: Span) -> Result<Module, ParseError> {
    let mut parser = Parser { span: start, ..Parser::default() };
    for (index, line) in text.split_inclusive('\n').enumerate() {
        parser.rest = line.trim();
        parser.line().map_err(|problem| ParseError { line: index + 1, problem })?;
        parser.span = parser.span.advanced(line.len());
    }
    Ok(parser.module)
}

fn op_named(name: &str) -> Option<Op> {
    static OPS: OnceLock<FxHashMap<String, Op>> = OnceLock::new();
    let ops = OPS.get_or_init(|| {
        let glsl = (0..128).filter_map(spirv::GlslStd450Op::from_u32).map(|op| (format!("{op:?}"), op.into()));
        let core = (0..=u16::MAX.into()).filter_map(spirv::Op::from_u32).map(|op| (format!("{op:?}"), op.into()));
        glsl.chain(core).chain(PLAIN_OPS.map(|op| (format!("{op:?}"), op))).collect()
    });
    ops.get(name).copied()
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a str,
    span: Span,
    module: Module,
    structs: FxHashMap<&'a str, Type>,
    functions: FxHashMap<&'a str, FunctionId>,
    /// By sigil and name.
    values: FxHashMap<(char, &'a str), Value>,
    body: Option<Body<'a>>,
}

struct Body<'a> {
    function: Function,
    /// The opener and the latest marker of each open construct.
    open: Vec<(usize, usize)>,
    jumps: Vec<(usize, &'a str)>,
}

/// Tokens.
impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        let is_whole = |rest: &&str| !(token.ends_with(is_name_char) && rest.starts_with(is_name_char));
        self.rest.strip_prefix(token).filter(is_whole).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}` at `{}`", self.rest)) }
    }

    fn word(&mut self) -> &'a str {
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !is_name_char(c) && c != '-').unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        word
    }

    fn parsed<T: FromStr>(&mut self) -> Parsed<T> {
        let word = self.word();
        word.parse().map_err(|_| format!("unexpected `{word}` before `{}`", self.rest))
    }

    fn at_number(&self) -> bool {
        self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '-')
    }

    fn at_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with("//")
    }

    fn string(&mut self) -> Parsed<String> {
        let mut chars = self.rest.strip_prefix('"').ok_or("expected a string")?.chars();
        let mut text = String::new();
        loop {
            text.push(match chars.next().ok_or("the string does not end")? {
                '"' => break,
                '\\' => match chars.next() {
                    Some('n') => '\n',
                    Some('t') => '\t',
                    Some('r') => '\r',
                    other => other.unwrap_or('\\'),
                },
                c => c,
            });
        }
        self.rest = chars.as_str().trim_start();
        Ok(text)
    }

    fn symbol(&mut self) -> Parsed<Symbol> {
        self.string().map(|text| self.module.symbol(&text))
    }

    /// `_` is no name, and `~` starts what only tells equal names apart.
    fn name(&mut self, word: &str) -> Option<Symbol> {
        word.split('~').next().filter(|&name| name != "_").map(|name| self.module.symbol(name))
    }

    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            self.eat(",");
        }
        Ok(items)
    }
}

/// Lines.
impl<'a> Parser<'a> {
    fn line(&mut self) -> Parsed<()> {
        if self.at_end() {
            return Ok(());
        }
        match self.body.take() {
            Some(body) if self.eat("}") => self.finish_function(body)?,
            Some(mut body) => {
                self.body_line(&mut body)?;
                self.body = Some(body);
            }
            None => self.declaration()?,
        }
        if self.at_end() { Ok(()) } else { Err(format!("unexpected `{}`", self.rest)) }
    }

    fn declaration(&mut self) -> Parsed<()> {
        match self.word() {
            "capability" => self.parsed().map(|capability| self.module.capabilities.push(capability)),
            "extension" => self.string().map(|extension| self.module.extensions.push(extension)),
            "struct" => self.structure(),
            "spec" => {
                let (name, ty) = self.typed_name("@")?;
                self.expect("=")?;
                let spec = SpecConstant {
                    name: self.name(name),
                    default_bits: self.bits(ty)?,
                    decorations: self.decorations()?,
                };
                self.values.insert(('@', name), self.module.spec_constant(ty, spec));
                Ok(())
            }
            "global" => {
                let (precise, keep) = (self.eat("precise"), self.eat("keep"));
                let (word, ty) = self.typed_name("@")?;
                let (name, initializer, decorations) = (self.name(word), self.initializer()?, self.decorations()?);
                self.values.insert(('@', word), Value::new(ValueKind::Global(self.module.globals.len())));
                self.module.globals.push(crate::Global {
                    name,
                    ty,
                    decorations,
                    initializer,
                    span: self.span,
                    precise,
                    keep,
                    needs_non_uniform_indexing: false,
                });
                Ok(())
            }
            "fn" => self.start_function(),
            "entry" => {
                let (model, name, function) = (self.parsed()?, self.string()?, self.function_id()?);
                self.expect("(")?;
                let interface = self.list(")", Self::value)?;
                self.expect("[")?;
                let modes = self.list("]", |p| {
                    let mode = if p.at_number() { p.parsed()? } else { p.parsed::<spirv::ExecutionMode>()? as u32 };
                    Ok(ExecutionMode { mode, operands: p.spaced_operands()? })
                })?;
                self.module.entry_points.push(EntryPoint {
                    model,
                    name,
                    function,
                    modes,
                    interface,
                    works_on_quads: false,
                    span: self.span,
                });
                Ok(())
            }
            other => Err(format!("`{other}` declares nothing")),
        }
    }

    fn typed_name(&mut self, sigil: &str) -> Parsed<(&'a str, Type)> {
        self.expect(sigil)?;
        let name = self.word();
        self.expect(":")?;
        Ok((name, self.ty()?))
    }

    fn initializer(&mut self) -> Parsed<Option<Value>> {
        self.eat("=").then(|| self.value()).transpose()
    }

    fn structure(&mut self) -> Parsed<()> {
        let word = self.rest.split_whitespace().next().unwrap_or("").trim_start_matches('#');
        let (name, ty) = (self.name(word), self.ty()?);
        self.expect("{")?;
        let members = self.list("}", |p| {
            let (name, ty) = p.typed_name("")?;
            Ok(Member { name: p.name(name), ty, decorations: p.decorations()? })
        })?;
        let decorations = self.decorations()?;
        self.module.types.structure(ty).ok_or("expected a struct's name")?;
        self.module.types.define_struct(ty, StructType { name, members, decorations });
        Ok(())
    }

    fn function_id(&mut self) -> Parsed<FunctionId> {
        self.expect("@")?;
        let name = self.word();
        self.functions.get(name).copied().ok_or(format!("no function is called `{name}`"))
    }

    fn start_function(&mut self) -> Parsed<()> {
        self.expect("@")?;
        let name = self.word();
        self.functions.insert(name, FunctionId(self.module.functions.len() as u32));
        self.values.retain(|key, _| key.0 == '@');
        self.expect("(")?;
        let parameters = self.list(")", |p| p.typed_name("%"))?;
        self.expect("->")?;
        let mut function = Function::new(self.name(name), self.ty()?, self.span);
        for (name, ty) in parameters {
            self.values
                .insert(('%', name), Value::of_inst(function.push(Op::Param, ty, &[], self.span, Flags::empty())));
        }
        function.no_inline = self.eat("noinline");
        function.export = self.eat("export").then(|| self.symbol()).transpose()?;
        function.decorations = self.decorations()?;
        self.body = Some(Body { function, open: Vec::new(), jumps: Vec::new() });
        self.expect("{")
    }

    fn finish_function(&mut self, mut body: Body) -> Parsed<()> {
        for (jump, name) in body.jumps {
            let label = self
                .values
                .get(&('%', name))
                .and_then(|value| value.inst())
                .ok_or(format!("no label is called `{name}`"))?;
            body.function.insts[jump].link = label as u32;
        }
        if !body.open.is_empty() {
            return Err("a construct has no `End`".into());
        }
        crate::verify(&self.module, &body.function).map_err(|error| error.to_string())?;
        self.module.add_function(body.function);
        Ok(())
    }

    fn body_line(&mut self, body: &mut Body<'a>) -> Parsed<()> {
        let (at, mut ty, mut result) = (body.function.insts.len(), Type::VOID, None);
        if self.eat("%") {
            result = Some(self.word());
            if self.eat(":") {
                ty = self.ty()?;
            }
            self.expect("=")?;
        }
        let mut words = self.word().split('.');
        let name = words.next().unwrap_or("");
        let flags: Option<Flags> = words.map(|word| Flags::from_name(&word.to_uppercase())).collect();
        let flags = flags.ok_or("unknown flag")?;
        let op = match name {
            "var" => return self.variable(&mut body.function, flags),
            "Extended" => Op::Extended(self.parsed()?),
            "Raw" => Op::Raw(self.parsed()?),
            "Call" => Op::Call(self.function_id()?),
            _ => op_named(name).ok_or(format!("no operation is called `{name}`"))?,
        };
        if op == Op::Jump {
            self.expect("%")?;
            body.jumps.push((at, self.word()));
        }
        let mut operands = Vec::new();
        while !self.at_end() {
            self.eat(",");
            operands.push(self.operand()?);
        }
        body.function.push(op, ty, &operands, self.span, flags);
        self.values.extend(result.map(|name| (('%', name), Value::of_inst(at))));
        if matches!(op, Op::Else | Op::Case | Op::End) {
            let (opener, previous) = body.open.pop().ok_or("no construct is open")?;
            body.function.insts[previous].link = at as u32;
            body.function.insts[at].link = opener as u32;
            body.open.extend((op != Op::End).then_some((opener, at)));
        }
        body.open.extend(op.is_opener().then_some((at, at)));
        Ok(())
    }

    fn variable(&mut self, function: &mut Function, flags: Flags) -> Parsed<()> {
        self.expect("$")?;
        let word = self.word();
        let name = self.rest.starts_with('"').then(|| self.symbol()).transpose()?;
        self.expect(":")?;
        let ty = self.ty().map(|pointee| self.module.types.pointer(StorageClass::Function, pointee))?;
        self.values.insert(('$', word), Value::new(ValueKind::Variable(function.variables.len())));
        function.variables.push(Variable {
            name,
            ty,
            initializer: self.initializer()?,
            span: self.span,
            flags,
            frame: Default::default(),
        });
        Ok(())
    }
}

/// Operands and types.
impl Parser<'_> {
    fn decorations(&mut self) -> Parsed<Vec<Decoration>> {
        if !self.eat("[") {
            return Ok(Vec::new());
        }
        self.list("]", |p| {
            let kind = if p.at_number() { p.parsed()? } else { p.parsed::<spirv::Decoration>()? as u32 };
            if kind == spirv::Decoration::BuiltIn as u32 && !p.at_number() {
                return Ok(Decoration::new(spirv::Decoration::BuiltIn, &[p.parsed::<spirv::BuiltIn>()? as u32]));
            }
            Ok(Decoration { kind, operands: p.spaced_operands()?.into() })
        })
    }

    fn spaced_operands(&mut self) -> Parsed<Vec<Operand>> {
        std::iter::from_fn(|| (!self.rest.starts_with([',', ']', ')', '['])).then(|| self.operand())).collect()
    }

    fn operand(&mut self) -> Parsed<Operand> {
        match () {
            _ if self.at_number() => self.parsed().map(Operand::Literal),
            _ if self.rest.starts_with('"') => self.symbol().map(Operand::String),
            _ if self.eat("id") => self.symbol().map(Operand::StringId),
            _ if self.eat("type") => self.ty().map(Operand::Type),
            _ => self.value().map(Operand::Value),
        }
    }

    fn value(&mut self) -> Parsed<Value> {
        if let Some(sigil) = self.rest.chars().next().filter(|c| "%$@".contains(*c)) {
            self.rest = &self.rest[1..];
            let name = self.word();
            return self.values.get(&(sigil, name)).copied().ok_or(format!("no value is called `{sigil}{name}`"));
        }
        let ty = self.ty()?;
        self.expect("(")?;
        let value = if self.eat("undef") {
            self.module.undef(ty)
        } else if self.eat("null") {
            self.module.zero(ty)
        } else if self.eat("spec") {
            let Some(Op::Core(op)) = op_named(self.word()) else { return Err("expected an opcode".into()) };
            self.spaced_operands().map(|operands| self.module.spec_op(op, ty, &operands))?
        } else if self.module.types.is_scalar(ty) {
            self.bits(ty).map(|bits| self.module.constant(ty, bits))?
        } else {
            let mut index = 0;
            let parts = self.list(")", |p| {
                let part = p.module.types.try_part(ty, index).ok_or("too many parts")?;
                index += 1;
                if p.at_number() { p.bits(part).map(|bits| p.module.constant(part, bits)) } else { p.value() }
            })?;
            return Ok(self.module.composite(ty, &parts));
        };
        self.expect(")").map(|()| value)
    }

    fn bits(&mut self, ty: Type) -> Parsed<u64> {
        match self.module.types.scalar_of(ty) {
            _ if self.rest.starts_with("0x") => {
                u64::from_str_radix(&self.word()[2..], 16).map_err(|error| error.to_string())
            }
            Some(Scalar::F32) => self.parsed::<f32>().map(|value| value.to_bits().into()),
            Some(scalar @ Scalar::Float { .. }) => self.parsed().map(|value| fold::float_bits(scalar, value)),
            _ => self.parsed::<i128>().map(|value| value as u64),
        }
    }

    fn ty(&mut self) -> Parsed<Type> {
        if self.eat("*") {
            let (class, pointee) = (self.parsed()?, self.ty()?);
            return Ok(self.module.types.pointer(class, pointee));
        } else if self.eat("#") {
            let name = self.word();
            return Ok(*self.structs.entry(name).or_insert_with(|| self.module.types.declare_struct()));
        }
        let kind = match self.word() {
            "void" => TypeKind::Void,
            "sampler" => TypeKind::Sampler,
            "scene" => TypeKind::AccelerationStructure,
            "query" => TypeKind::RayQuery,
            word @ ("array" | "image" | "sampled" | "opaque") => {
                self.expect("(")?;
                let ty = self.type_with_arguments(word)?;
                return self.expect(")").map(|()| ty);
            }
            word => return self.numeric_type(word).ok_or(format!("no type is called `{word}`")),
        };
        Ok(self.module.types.intern(kind))
    }

    fn type_with_arguments(&mut self, word: &str) -> Parsed<Type> {
        let kind = match word {
            "array" => {
                let (element, count) = (self.ty()?, self.eat(",").then(|| self.parsed()).transpose()?);
                let stride = self.eat("stride").then(|| self.parsed()).transpose()?;
                count.map_or(TypeKind::RuntimeArray { element, stride }, |count| TypeKind::Array {
                    element,
                    count,
                    stride,
                })
            }
            "image" => TypeKind::Image(ImageType {
                sampled_type: self.ty()?,
                dim: self.parsed()?,
                depth: self.parsed()?,
                arrayed: self.parsed::<u8>()? != 0,
                multisampled: self.parsed::<u8>()? != 0,
                sampled: self.parsed()?,
                format: self.parsed()?,
            }),
            "sampled" => TypeKind::SampledImage(self.ty()?),
            _ => {
                let definition = OpaqueType {
                    opcode: self.parsed()?,
                    operands: self.spaced_operands()?,
                    decorations: self.decorations()?,
                };
                return Ok(self.module.types.intern_opaque(definition));
            }
        };
        Ok(self.module.types.intern(kind))
    }

    fn numeric_type(&mut self, word: &str) -> Option<Type> {
        let mut pieces = word.split('x');
        let scalar = match pieces.next()?.split_at_checked(1)? {
            ("b", "ool") => Scalar::Bool,
            ("f", bits) => Scalar::Float { bits: bits.parse().ok()? },
            (letter @ ("i" | "u"), bits) => Scalar::Int { bits: bits.parse().ok()?, signed: letter == "i" },
            _ => return None,
        };
        let types = &mut self.module.types;
        let scalar = types.scalar(scalar);
        pieces.try_fold(scalar, |ty, count| {
            let count = count.parse().ok()?;
            Some(if types.is_vector(ty) { types.matrix(ty, count) } else { types.vector(ty, count) })
        })
    }
}

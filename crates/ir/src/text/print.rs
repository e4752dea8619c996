//! Writes the text form.

use rustc_hash::{FxHashMap, FxHashSet};

use super::is_name_char;
use crate::{
    Constant, Decoration, Flags, Function, Module, Op, Operand, Scalar, Symbol, Type, TypeKind, Value, ValueKind, fold,
};

pub fn print(module: &Module) -> String {
    let p = Printer::new(module);
    let mut lines = Vec::new();
    lines.extend(module.capabilities.iter().map(|capability| format!("capability {capability}")));
    lines.extend(module.extensions.iter().map(|extension| format!("extension {extension:?}")));
    for (ty, definition) in module.types.all().filter_map(|ty| Some((ty, module.types.structure(ty)?))) {
        let members = definition.members.iter().map(|member| {
            format!("{}: {}{}", spelling(module, member.name), p.ty(member.ty), p.decorations(&member.decorations))
        });
        lines.push(format!("struct {} {{ {} }}{}", p.ty(ty), join(members), p.decorations(&definition.decorations)));
    }
    for value in module.all_constants() {
        if let Some((ty, &Constant::Spec(index))) = module.typed_constant(value) {
            let spec = &module.spec_constants[index as usize];
            let (name, default) = (p.value(value), p.number(ty, spec.default_bits));
            lines.push(format!("spec {name}: {} = {default}{}", p.ty(ty), p.decorations(&spec.decorations)));
        }
    }
    for (value, global) in module.all_globals() {
        let marks = [(global.precise, " precise"), (global.keep, " keep")].map(|(is, word)| if is { word } else { "" });
        let (initializer, decorations) = (p.initializer(global.initializer), p.decorations(&global.decorations));
        lines.push(format!(
            "global{} {}: {}{initializer}{decorations}",
            marks.concat(),
            p.value(value),
            p.ty(global.ty)
        ));
    }
    for (function, name) in module.functions.iter().zip(&p.functions).filter(|(function, _)| !function.insts.is_empty())
    {
        lines.push(p.function(function, name));
    }
    for entry in &module.entry_points {
        let modes = entry
            .modes
            .iter()
            .map(|mode| p.tagged(spirv::ExecutionMode::from_u32(mode.mode), mode.mode, &mode.operands));
        let (function, interface) =
            (&p.functions[entry.function.index()], entry.interface.iter().map(|&value| p.value(value)));
        lines.push(format!(
            "entry {:?} {:?} @{function} ({}) [{}]",
            entry.model,
            entry.name,
            join(interface),
            join(modes)
        ));
    }
    lines.join("\n") + "\n"
}

pub fn print_function(module: &Module, function: &Function) -> String {
    Printer::new(module).function(function, &spelling(module, function.name))
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn spelling(module: &Module, name: Option<Symbol>) -> String {
    name.map_or("_".into(), |name| module.text(name).replace(|c| !is_name_char(c), "_"))
}

fn flags(flags: Flags) -> String {
    flags.iter_names().map(|(name, _)| format!(".{}", name.to_lowercase())).collect()
}

struct Printer<'a> {
    module: &'a Module,
    structs: FxHashMap<Type, String>,
    globals: Vec<String>,
    specs: Vec<String>,
    functions: Vec<String>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        let mut taken = FxHashSet::default();
        let mut unique = |space: char, name: Option<Symbol>| {
            let name = spelling(module, name);
            (0..)
                .map(|n| if n == 0 { name.clone() } else { format!("{name}~{n}") })
                .find(|name| taken.insert((space, name.clone())))
                .unwrap_or(name)
        };
        Printer {
            module,
            structs: module
                .types
                .all()
                .filter_map(|ty| Some((ty, unique('#', module.types.structure(ty)?.name))))
                .collect(),
            globals: module.globals.iter().map(|global| unique('@', global.name)).collect(),
            specs: module.spec_constants.iter().map(|spec| unique('@', spec.name)).collect(),
            functions: module.functions.iter().map(|function| unique('f', function.name)).collect(),
        }
    }

    fn function(&self, function: &Function, name: &str) -> String {
        let parameters = function.parameters().map(|at| format!("%{at}: {}", self.ty(function.insts[at].ty)));
        let mut text = format!("fn @{name}({}) -> {}", join(parameters), self.ty(function.result));
        text.extend(function.no_inline.then_some(" noinline"));
        text.extend(function.export.map(|name| format!(" export {:?}", self.module.text(name))));
        text += &format!("{} {{\n", self.decorations(&function.decorations));
        for (index, variable) in function.variables.iter().enumerate() {
            let name = variable.name.map_or(String::new(), |name| format!(" {:?}", self.module.text(name)));
            let (ty, initializer) =
                (self.ty(self.module.types.pointee(variable.ty)), self.initializer(variable.initializer));
            text += &format!("  var{} ${index}{name}: {ty}{initializer}\n", flags(variable.flags));
        }
        let mut depth = 1;
        for at in function.parameters().end..function.insts.len() {
            let op = function.insts[at].op;
            depth -= usize::from(matches!(op, Op::Else | Op::Case | Op::End));
            text += &format!("{}{}\n", "  ".repeat(depth), self.inst(function, at));
            depth += usize::from(op.is_opener() || matches!(op, Op::Else | Op::Case));
        }
        text + "}"
    }

    fn inst(&self, function: &Function, at: usize) -> String {
        let inst = &function.insts[at];
        let result = match inst.op {
            Op::Loop | Op::Case | Op::End => format!("%{at} = "),
            _ if inst.ty == Type::VOID => String::new(),
            _ => format!("%{at}: {} = ", self.ty(inst.ty)),
        };
        let (name, first) = match inst.op {
            Op::Core(op) => (format!("{op:?}"), None),
            Op::Glsl(op) => (format!("{op:?}"), None),
            Op::Extended(number) => ("Extended".into(), Some(number.to_string())),
            Op::Raw(number) => ("Raw".into(), Some(number.to_string())),
            Op::Call(id) => {
                ("Call".into(), Some(format!("@{}", self.functions.get(id.index()).unwrap_or(&id.0.to_string()))))
            }
            op => (format!("{op:?}"), (op == Op::Jump).then(|| format!("%{}", inst.link()))),
        };
        let operands = first.into_iter().chain(function.operands(at).iter().map(|&operand| self.operand(operand)));
        format!("{result}{name}{} {}", flags(inst.flags), join(operands)).trim_end().to_owned()
    }

    fn initializer(&self, value: Option<Value>) -> String {
        value.map_or(String::new(), |value| format!(" = {}", self.value(value)))
    }

    fn decorations(&self, decorations: &[Decoration]) -> String {
        let one =
            |decoration: &Decoration| match (spirv::Decoration::from_u32(decoration.kind), &decoration.operands[..]) {
                (Some(spirv::Decoration::BuiltIn), &[Operand::Literal(number)])
                    if let Some(name) = spirv::BuiltIn::from_u32(number) =>
                {
                    format!("BuiltIn {name:?}")
                }
                (kind, operands) => self.tagged(kind, decoration.kind, operands),
            };
        if decorations.is_empty() { String::new() } else { format!(" [{}]", join(decorations.iter().map(one))) }
    }

    fn tagged(&self, name: Option<impl std::fmt::Debug>, number: u32, operands: &[Operand]) -> String {
        let head = name.map_or(number.to_string(), |name| format!("{name:?}"));
        operands.iter().fold(head, |text, &operand| format!("{text} {}", self.operand(operand)))
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Value(value) => self.value(value),
            Operand::Literal(word) => word.to_string(),
            Operand::Type(ty) => format!("type {}", self.ty(ty)),
            Operand::String(text) => format!("{:?}", self.module.text(text)),
            Operand::StringId(text) => format!("id {:?}", self.module.text(text)),
        }
    }

    fn value(&self, value: Value) -> String {
        let (ty, constant) = match value.kind() {
            ValueKind::Inst(at) => return format!("%{at}"),
            ValueKind::Variable(index) => return format!("${index}"),
            ValueKind::Global(index) => return format!("@{}", self.globals[index]),
            ValueKind::Constant(_) => self.module.typed_constant(value).expect("a constant"),
        };
        let part = |&part: &Value| match self.module.bits(part) {
            Some(bits) => self.number(self.module.type_of(part), bits),
            None => self.value(part),
        };
        let contents = match constant {
            Constant::Scalar(bits) => self.number(ty, *bits),
            Constant::Composite(parts) => join(parts.iter().map(part)),
            Constant::Null => "null".into(),
            Constant::Undef => "undef".into(),
            Constant::Spec(index) => return format!("@{}", self.specs[*index as usize]),
            Constant::SpecOp(op, operands) => format!("spec {}", self.tagged(Some(op), 0, operands)),
        };
        format!("{}({contents})", self.ty(ty))
    }

    fn number(&self, ty: Type, bits: u64) -> String {
        match self.module.types.scalar_of(ty) {
            Some(scalar @ Scalar::Int { signed: true, .. }) => fold::signed_value(scalar, bits).to_string(),
            Some(scalar @ Scalar::Float { .. }) => match fold::float_value(scalar, bits) {
                value if !value.is_finite() => format!("{bits:#x}"),
                value if scalar == Scalar::F32 => (value as f32).to_string(),
                value => value.to_string(),
            },
            _ => bits.to_string(),
        }
    }

    fn ty(&self, ty: Type) -> String {
        let strided = |stride: Option<u32>| stride.map_or(String::new(), |stride| format!(" stride {stride}"));
        match self.module.types[ty] {
            TypeKind::Void => "void".into(),
            TypeKind::Scalar(Scalar::Bool) => "bool".into(),
            TypeKind::Scalar(Scalar::Int { bits, signed }) => format!("{}{bits}", if signed { 'i' } else { 'u' }),
            TypeKind::Scalar(Scalar::Float { bits }) => format!("f{bits}"),
            TypeKind::Vector { element, count } | TypeKind::Matrix { column: element, count } => {
                format!("{}x{count}", self.ty(element))
            }
            TypeKind::Array { element, count, stride } => {
                format!("array({}, {count}{})", self.ty(element), strided(stride))
            }
            TypeKind::RuntimeArray { element, stride } => format!("array({}{})", self.ty(element), strided(stride)),
            TypeKind::Struct(_) => format!("#{}", self.structs[&ty]),
            TypeKind::Pointer { class, pointee } => format!("*{class:?} {}", self.ty(pointee)),
            TypeKind::Image(image) => {
                let crate::ImageType { dim, depth, arrayed, multisampled, sampled, format, .. } = image;
                let (texel, arrayed, multisampled) =
                    (self.ty(image.sampled_type), u8::from(arrayed), u8::from(multisampled));
                format!("image({texel} {dim:?} {depth} {arrayed} {multisampled} {sampled} {format:?})")
            }
            TypeKind::Sampler => "sampler".into(),
            TypeKind::SampledImage(image) => format!("sampled({})", self.ty(image)),
            TypeKind::AccelerationStructure => "scene".into(),
            TypeKind::RayQuery => "query".into(),
            TypeKind::Opaque(_) => {
                let opaque = self.module.types.opaque(ty).expect("an opaque type");
                format!(
                    "opaque({}{})",
                    self.tagged(None::<()>, opaque.opcode, &opaque.operands),
                    self.decorations(&opaque.decorations)
                )
            }
        }
    }
}

//! Resource types as their declarations spell them, which is what `-fspv-reflect` records.

use super::*;
use crate::syntax::{BaseType, ExprKind as Written, Path, Specifiers, TemplateArgument};

const WORDS: [(Modifiers, &str); 6] = [
    (Modifiers::CONST, "const "),
    (Modifiers::ROW_MAJOR, "row_major "),
    (Modifiers::COLUMN_MAJOR, "column_major "),
    (Modifiers::SNORM, "snorm "),
    (Modifiers::UNORM, "unorm "),
    (Modifiers::UNSIGNED, "unsigned "),
];

impl<'a> Checker<'a, '_> {
    pub(super) fn record_spelling(&mut self, specifiers: &Specifiers<'a>, declared: &Declared<'a>) {
        let is_resource = self.program.types.resource(self.program.types.innermost(declared.ty)).is_some();
        if let (true, BaseType::Named(path)) = (is_resource, specifiers.base) {
            let text = self.spell_path(path);
            self.program.spellings.insert(declared.name.span, text);
        }
    }

    fn spell_path(&mut self, path: Path<'a>) -> String {
        let mut segments = Vec::new();
        for segment in path.segments() {
            let arguments: Vec<_> =
                segment.arguments.unwrap_or_default().iter().map(|&argument| self.spell_argument(argument)).collect();
            segments.push(with_arguments(&self.names[segment.name.symbol], &arguments));
        }
        segments.join("::")
    }

    fn spell_argument(&mut self, argument: TemplateArgument<'a>) -> String {
        let (modifiers, path) = match argument {
            TemplateArgument::Type(syntax::TypeName {
                specifiers: Specifiers { modifiers, base: BaseType::Named(path), .. },
                dimensions: [],
            }) => (*modifiers, Some(*path)),
            TemplateArgument::Value(&syntax::Expr { kind: Written::Path(path), .. }) => {
                (Modifiers::empty(), Some(path))
            }
            _ => (Modifiers::empty(), None),
        };
        let Some(named) = self.quietly(|checker| checker.type_argument(argument)) else {
            let value = self.quietly(|checker| checker.value_argument(argument, Type::INT));
            return (value.unwrap_or_default() as i32).to_string();
        };
        // A struct or an enum gains the namespaces around it, and a typedef stays as it is written.
        let own_name = match self.kind(named.ty) {
            TypeKind::Struct(id) => Some(self.program[id].name.symbol),
            TypeKind::Enum(id, _) => Some(self.program[id].name.symbol),
            _ => None,
        };
        let words: String = WORDS.iter().filter(|word| modifiers.contains(word.0)).map(|word| word.1).collect();
        words
            + &match path.filter(|path| own_name.is_none() || path.simple().map(|name| name.symbol) != own_name) {
                Some(path) => self.spell_path(path),
                None => self.program.canonical_name(named.ty, self.names),
            }
    }
}

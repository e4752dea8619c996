//! Types that have no SPIR-V. As in DXC, headers may name them, and only code that is compiled may not use them.
//!
//! Typedefs, fields and signatures take them like any type. Nothing else is known of them, so a body that meets one
//! cannot be checked: its messages are dropped, and a call that reaches it is refused.

use super::lookup::Wanted;
use super::*;
use crate::builtins::{self, Object};
use crate::syntax::{Path, TemplateArgument};

impl<'a> Checker<'a, '_> {
    /// Its arguments serve only to tell overloads apart.
    pub(super) fn unsupported_type(
        &mut self,
        name: Name,
        arguments: &[TemplateArgument<'a>],
        reason: &str,
    ) -> Option<Type> {
        let mut spelled = Vec::new();
        for &argument in arguments {
            spelled.push(match self.quietly(|checker| checker.type_argument(argument)) {
                Some(named) => self.program.describe(named.ty, self.names),
                None => self.value_argument(argument, Type::UINT)?.to_string(),
            });
        }
        let spelling = match &spelled[..] {
            [] => name.symbol,
            _ => self.names.intern(&format!("{}<{}>", &self.names[name.symbol], spelled.join(", "))),
        };
        let reason = self.names.intern(reason);
        self.has_unsupported_types = true;
        Some(self.intern(TypeKind::Unsupported { spelling, reason }))
    }

    /// A member of Direct3D's namespace `dx`. That is a common name, so it is built in only where nothing else has it.
    pub(super) fn direct3d_name(&mut self, qualifier: Path<'a>, name: Name) -> Option<&'static Object> {
        let namespace = qualifier.simple().filter(|namespace| &self.names[namespace.symbol] == "dx")?;
        let row = builtins::OBJECTS.iter().find(|row| row.0.strip_prefix("dx::") == Some(&self.names[name.symbol]))?;
        self.find(namespace.symbol, Wanted::Type).is_none().then_some(&row.1)
    }

    /// Reports a use of the type if it has no SPIR-V, and says whether it did.
    #[inline]
    pub(super) fn is_refused(&mut self, ty: Type, span: Span) -> bool {
        if self.has_unsupported_types
            && let TypeKind::Unsupported { reason, .. } = self.kind(self.program.types.innermost(ty))
        {
            self.report(span, self.names[reason].to_owned());
            if let Some(function) = self.here.function {
                self.program[function].refusal.get_or_insert((span, reason));
            }
            return true;
        }
        false
    }
}

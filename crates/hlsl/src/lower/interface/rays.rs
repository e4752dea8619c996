//! The parameters of ray-tracing shaders: payloads, callable data and hit attributes.

use super::*;

impl<'a> Lowerer<'_, 'a> {
    pub(in crate::lower) fn traces_with_nv(&self) -> bool {
        self.options.names_extension("SPV_NV_ray_tracing")
    }

    pub(super) fn ray_port(&mut self, parameter: Declared<'a>, index: usize, is_written: bool) -> Place {
        let class = match (self.entry.stage, index) {
            (Stage::ClosestHit | Stage::AnyHit | Stage::Miss, 0) => StorageClass::IncomingRayPayloadKHR,
            (Stage::ClosestHit | Stage::AnyHit, 1) => StorageClass::HitAttributeKHR,
            (Stage::Callable, 0) => StorageClass::IncomingCallableDataKHR,
            (stage, _) => {
                return Place::Value(
                    self.fail(parameter.ty, format!("a {} shader cannot have this parameter", stage.name())),
                );
            }
        };
        let is_attribute = class == StorageClass::HitAttributeKHR;
        if self.program.types.structure(parameter.ty).is_none() || parameter.is_output() == is_attribute {
            self.report(
                self.span,
                if is_attribute { "hit attributes are an `in` struct" } else { "a payload is an `inout` struct" },
            );
        }
        if class == StorageClass::IncomingRayPayloadKHR {
            self.check_payload(parameter.ty, self.span);
        }
        let variable = self.global(parameter, class);
        if is_attribute {
            // Only from here can an entry point list it, and so keep it under `-fspv-preserve-interface`.
            if self.is_at_least(SpirvVersion::V1_4) {
                self.add_to_interface(variable, "");
            }
            return Place::Value(self.b().load(variable));
        }
        if !is_written {
            self.touch(variable);
        }
        Place::Memory(variable, Layout::LOGICAL)
    }

    /// A struct that says which stages may touch its fields must also say that it is a payload.
    pub(in crate::lower) fn check_payload(&mut self, ty: Type, span: Span) {
        let Some(payload) = self.program.types.structure(ty).map(|id| &self.program[id]) else { return };
        let is_qualified =
            payload.fields.iter().any(|field| field.declared.modifiers.contains(Modifiers::ACCESS_QUALIFIED));
        if is_qualified && !payload.attributes.has(AttributeKind::RayPayload) {
            self.report(
                span,
                format!("{} has `read` or `write` qualifiers, so it needs `[raypayload]`", self.show(ty)),
            );
        }
    }
}

//! Calls of the methods of textures, typed buffers and subpass inputs.

use smallvec::SmallVec;

use super::calls::Call;
use super::*;
use crate::builtins::{IMAGE_METHODS, ImageMethod, Role};

impl<'a> Checker<'a, '_> {
    pub(super) fn call_image_method(
        &mut self,
        object: Checked<'a>,
        image: Image,
        call: Call<'a, '_>,
    ) -> Option<Checked<'a>> {
        let mut methods = IMAGE_METHODS.iter().filter(|row| row.1.exists_for(image));
        let Some(&(_, method)) = methods.clone().find(|row| row.0 == &self.names[call.name.symbol]) else {
            return self.no_method(object, call.name, methods.by_ref().map(|row| row.0));
        };
        let (parameters, required) = method.parameters(image, call.arguments.len());
        if !(required..=parameters.len()).contains(&call.arguments.len()) {
            return self.no_overload(call);
        }
        let (minor, is_float) =
            (self.options.profile.model.minor, image.texel.component().is_some_and(Scalar::is_float));
        if let ImageMethod::Sample { compares, .. } = method
            && !is_float
            && (compares || minor < 7)
        {
            let advice = if compares { "" } else { " before shader model 6.7" };
            return self.refuse(call.name.span, format!("{} cannot be sampled so{advice}", self.show(object.ty)));
        }
        let mut arguments = SmallVec::<[_; 8]>::new();
        for (&argument, (role, mut ty)) in call.arguments.iter().zip(parameters) {
            if role == Role::Sampler {
                let suits_either = matches!(method, ImageMethod::QueryLevel { .. })
                    && self.program.types.resource(argument.ty) == Some(Resource::Sampler { compares: true });
                if suits_either && minor < 8 {
                    return self.refuse(call.name.span, "a comparison sampler needs shader model 6.8 here");
                }
                ty = self.intern(TypeKind::Resource(Resource::Sampler { compares: method.compares() || suits_either }));
            }
            let fits = match argument.ty.numeric() {
                Some((scalar, shape)) if role.is_output() => {
                    shape.count() == 1 && (role != Role::Status || scalar.is_integer())
                }
                _ => self.converts(argument.ty, ty, false),
            };
            if !fits {
                return self.no_overload(call);
            }
            if role.is_output() {
                self.require_writable(argument);
            }
            arguments.push((role, if role.is_output() { argument } else { self.convert(argument, ty) }));
        }
        let checked = self.arena.alloc(ImageCall { method, image: object, arguments: self.list(&arguments) });
        Some(self.node(ExprKind::Image(checked), method.result(image), call.name.span))
    }
}

//! Mesh and amplification shaders, under `SPV_EXT_mesh_shader` or the older `SPV_NV_mesh_shader`.

use spirv::{BuiltIn, Decoration as Kind};

use super::modes::MESH_TOPOLOGIES;
use super::varyings::Node;
use super::*;
use crate::program::operator::BinaryOperator;

const ROLES: [(Modifiers, &str); 4] = [
    (Modifiers::VERTICES, "vertices"),
    (Modifiers::INDICES, "indices"),
    (Modifiers::PRIMITIVES, "primitives"),
    (Modifiers::PAYLOAD, "payload"),
];

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn meshes_with_nv(&self) -> bool {
        let extension = "SPV_EXT_mesh_shader";
        !(self.options.names_extension(extension)
            || (self.is_at_least(SpirvVersion::V1_4) && self.options.allows_extension(extension)))
    }

    /// NV's extension lets a field be read back, and Vulkan's does not.
    pub(in crate::lower) fn is_mesh_output(&mut self, place: &Place) -> bool {
        match *place {
            Place::Memory(pointer, _) => self.class_of(pointer) == StorageClass::Output && !self.meshes_with_nv(),
            Place::Varying(id, _) => {
                self.is_arrayed(id) && (!self.meshes_with_nv() || matches!(self.varying(id).node, Node::Fields(_)))
            }
            _ => false,
        }
    }

    pub(super) fn mesh_port(&mut self, parameter: Declared<'a>) -> Place {
        let is_payload = parameter.modifiers.contains(Modifiers::PAYLOAD);
        if parameter.is_output() == is_payload || parameter.is_input() != is_payload {
            self.report(
                self.span,
                if is_payload {
                    "a mesh shader's payload is an `in` parameter"
                } else {
                    "a mesh shader's outputs are `out` parameters"
                },
            );
        }
        let holds_struct = self.program.types.structure(self.program.types.innermost(parameter.ty)).is_some();
        if !holds_struct && !parameter.modifiers.contains(Modifiers::INDICES) {
            self.report(self.span, "a mesh shader's payload, vertices and primitives are structs");
        }
        if is_payload {
            return self.incoming_payload(parameter);
        }
        let is_array = |ty| matches!(self.kind(ty), TypeKind::Array(..));
        let Some((element, Some(length))) =
            self.program.types.sequence(parameter.ty).filter(|(element, _)| !is_array(*element))
        else {
            return Place::Value(self.fail(parameter.ty, "a mesh shader's output is an array with one length"));
        };
        let id = if parameter.modifiers.contains(Modifiers::INDICES) {
            self.index_output(element, length)
        } else {
            let signature = if parameter.modifiers.contains(Modifiers::VERTICES) {
                Signature::MESH_VERTEX_OUT
            } else {
                Signature::MESH_PRIMITIVE_OUT
            };
            self.declare_varying(Declared { ty: element, ..parameter }, signature, Some(length))
        };
        Place::Varying(id, None)
    }

    fn index_output(&mut self, element: Type, primitives: u32) -> VaryingId {
        const BUILT_INS: [BuiltIn; 3] =
            [BuiltIn::PrimitivePointIndicesEXT, BuiltIn::PrimitiveLineIndicesEXT, BuiltIn::PrimitiveTriangleIndicesEXT];
        let corners = self.parts(element).1.count().min(3);
        let (stored, is_nv) = (Type::vector(Scalar::Uint, corners), self.meshes_with_nv());
        let (built_in, ty, length) = match is_nv {
            true => (BuiltIn::PrimitiveIndicesNV, ir::Type::U32, primitives * u32::from(corners)),
            false => (BUILT_INS[usize::from(corners - 1)], self.ir_type(stored), primitives),
        };
        let ty = self.module.types.array(ty, length, None);
        let pointer = self.built_in_variable(built_in as u32, StorageClass::Output, ty);
        self.add_to_interface(pointer, "");
        let node = match is_nv {
            true => Node::Run { pointer, scalar: Type::UINT, first: 0, stride: corners.into() },
            false => Node::Variable { pointer, stored, length: None, built_in: Some(built_in) },
        };
        self.add_varying(node, Some(primitives))
    }

    pub(super) fn check_mesh_parameters(&mut self, function: FunctionId) {
        let Function { declared: entry, parameters, .. } = self.program[function];
        let corners = self
            .chosen_mode(&entry, AttributeKind::OutputTopology, "outputtopology", MESH_TOPOLOGIES)
            .map(|index| index as u8 + 1);
        let [vertices, indices, primitives, _] = ROLES.map(|(modifier, role)| {
            let mut marked = parameters
                .iter()
                .map(|&id| self.program[id].declared)
                .filter(|parameter| parameter.modifiers.contains(modifier));
            let first = marked.next();
            match (first, marked.next()) {
                (_, Some(second)) => {
                    self.report(second.name.span, format!("only one parameter can be marked `{role}`"))
                }
                (None, _) if modifier.intersects(Modifiers::VERTICES | Modifiers::INDICES) => {
                    self.report(entry.name.span, format!("a mesh shader needs a parameter marked `{role}`"))
                }
                _ => {}
            }
            first.and_then(|first| Some((first.name.span, self.program.types.sequence(first.ty)?)))
        });
        let (Some((_, (_, most_vertices))), Some((span, (index, most_primitives))), Some(corners)) =
            (vertices, indices, corners)
        else {
            return;
        };
        if index != Type::vector(Scalar::Uint, corners) {
            self.report(
                span,
                format!("this topology needs an array of {}", self.show(Type::vector(Scalar::Uint, corners))),
            );
        }
        if primitives.is_some_and(|(_, (_, length))| length != most_primitives) {
            self.report(entry.name.span, "there must be as many `primitives` as `indices`");
        }
        self.mode(ExecutionMode::OutputVertices, most_vertices.as_slice());
        self.mode(ExecutionMode::OutputPrimitivesEXT, most_primitives.as_slice());
    }

    pub(in crate::lower) fn set_mesh_outputs(&mut self, vertices: Value, primitives: Value) {
        if self.meshes_with_nv() {
            return self.write_count(BuiltIn::PrimitiveCountNV, primitives);
        }
        self.op(Op::SetMeshOutputsEXT, Type::VOID, &[vertices, primitives]);
    }

    fn write_count(&mut self, built_in: BuiltIn, count: Value) {
        let variable = self.built_in_variable(built_in as u32, StorageClass::Output, ir::Type::U32);
        self.b().store(variable, count);
    }

    fn incoming_payload(&mut self, parameter: Declared<'a>) -> Place {
        if self.meshes_with_nv() {
            return Place::Varying(self.task_variables(parameter, StorageClass::Input, 0), None);
        }
        let (name, ty) = (format!("in.var.{}", self.text(parameter.name.symbol)), self.ir_type(parameter.ty));
        let variable = self.module.add_global(&name, StorageClass::TaskPayloadWorkgroupEXT, ty, self.span);
        self.add_to_interface(variable, "");
        Place::Memory(variable, Layout::LOGICAL)
    }

    /// NV's payload: a variable for each field, matched between the stages by its offset.
    fn task_variables(&mut self, declared: Declared<'a>, class: StorageClass, offset: u64) -> VaryingId {
        if let Some(id) = self.program.types.structure(declared.ty) {
            let offsets = self.arrange(&self.members_of(id), layout::Rule::of_storage_buffers(self.options.layout)).0;
            let fields = self.program[id]
                .fields
                .iter()
                .map(|field| self.task_variables(field.declared, class, offset + offsets[field.slot as usize]))
                .collect();
            return self.add_varying(Node::Fields(fields), None);
        }
        let (side, ty) = (if class == StorageClass::Input { "in" } else { "out" }, self.ir_type(declared.ty));
        let pointer = self.module.add_global(
            &format!("{side}.var.{}", self.text(declared.name.symbol)),
            class,
            ty,
            declared.name.span,
        );
        self.decorate(pointer, Kind::PerTaskNV);
        self.decorate(pointer, Decoration::new(Kind::Offset, &[offset as u32]));
        self.add_to_interface(pointer, "");
        self.add_varying(Node::Variable { pointer, stored: declared.ty, length: None, built_in: None }, None)
    }

    /// A `groupshared` variable that is given to `DispatchMesh` lives in the payload's own memory.
    pub(in crate::lower) fn is_task_payload(&self, id: VariableId) -> bool {
        self.program[id].is_mesh_payload && self.entry.stage == Stage::Amplification && !self.meshes_with_nv()
    }

    pub(in crate::lower) fn dispatch_mesh(&mut self, counts: &[Value], payload: &Expr<'a>) {
        let (place, ty) = (self.place(payload), payload.ty);
        let class = if let Place::Memory(pointer, _) = place { self.class_of(pointer) } else { StorageClass::Function };
        if !matches!(class, StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) {
            return self.report(payload.span, "the payload of `DispatchMesh` must be `groupshared`");
        }
        let declared = Declared::plain(Name { symbol: Symbol::default(), span: payload.span }, ty);
        if self.meshes_with_nv() {
            let count = self.reduce(BinaryOperator::Multiply, Type::UINT, counts);
            self.write_count(BuiltIn::TaskCountNV, count);
            let outputs =
                self.entry.task_payload.unwrap_or_else(|| self.task_variables(declared, StorageClass::Output, 0));
            self.entry.task_payload = Some(outputs);
            let value = self.load(&place, ty);
            self.write_varying(outputs, None, ty, value);
            return;
        }
        let pointer = match place {
            Place::Memory(pointer, _) if class == StorageClass::TaskPayloadWorkgroupEXT => {
                if matches!(payload.kind, ExprKind::Variable(id) if !self.program[id].is_written) {
                    self.touch(pointer);
                }
                pointer
            }
            // A part of a variable, or a parameter: every invocation copies the same value.
            _ => {
                let known = self
                    .payloads
                    .iter()
                    .find(|entry| entry.0 == StorageClass::TaskPayloadWorkgroupEXT && entry.1 == ty)
                    .map(|entry| entry.2);
                let pointer = known.unwrap_or_else(|| self.global(declared, StorageClass::TaskPayloadWorkgroupEXT));
                self.payloads.push((StorageClass::TaskPayloadWorkgroupEXT, ty, pointer));
                let value = self.load(&place, ty);
                self.b().store(pointer, value);
                pointer
            }
        };
        self.op(Op::EmitMeshTasksEXT, Type::VOID, &[counts, &[pointer]].concat());
    }
}

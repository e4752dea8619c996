//! Geometry shaders: the primitives that they take, and the streams that they write.

use super::*;

/// The modifier of a geometry shader's input, its mode, and its number of vertices.
const PRIMITIVES: [(Modifiers, ExecutionMode, u32); 5] = [
    (Modifiers::POINT, ExecutionMode::InputPoints, 1),
    (Modifiers::LINE, ExecutionMode::InputLines, 2),
    (Modifiers::TRIANGLE, ExecutionMode::Triangles, 3),
    (Modifiers::LINE_ADJ, ExecutionMode::InputLinesAdjacency, 4),
    (Modifiers::TRIANGLE_ADJ, ExecutionMode::InputTrianglesAdjacency, 6),
];

impl Lowerer<'_, '_> {
    pub(super) fn geometry_modes(&mut self, function: FunctionId) {
        let parameters = || self.program[function].parameters.iter().map(|&id| self.program[id].declared);
        let inputs: Vec<_> = parameters()
            .flat_map(|parameter| {
                PRIMITIVES
                    .iter()
                    .filter(move |row| parameter.modifiers.contains(row.0))
                    .map(move |row| (parameter, row))
            })
            .collect();
        let outputs: Vec<_> = parameters()
            .filter_map(|parameter| {
                if let TypeKind::Stream { topology, .. } = self.kind(parameter.ty) {
                    Some((parameter, topology))
                } else {
                    None
                }
            })
            .collect();
        if inputs.is_empty() {
            self.report(self.span, "a geometry shader needs an input such as `triangle Vertex vertices[3]`");
        }
        for &(parameter, &(_, mode, vertices)) in &inputs {
            if mode != inputs[0].1.1 {
                self.report(parameter.name.span, "a geometry shader takes only one kind of primitive");
            } else if self.program.types.sequence(parameter.ty).and_then(|(_, length)| length) != Some(vertices)
                && self.program.contents(parameter.ty).leaves > 0
            {
                self.report(parameter.name.span, format!("this primitive is an array of {vertices} vertices"));
            }
            self.mode(mode, &[]);
        }
        if let Some((parameter, _)) = outputs.iter().find(|output| output.1 != outputs[0].1) {
            self.report(parameter.name.span, "a geometry shader emits only one kind of primitive");
        }
        let modes = [ExecutionMode::OutputPoints, ExecutionMode::OutputLineStrip, ExecutionMode::OutputTriangleStrip];
        self.mode(modes[outputs.first().map_or(0, |output| output.1 as usize)], &[]);
    }

    /// Writes a vertex to a stream or, without one, ends the stream's strip.
    pub(in crate::lower) fn emit(&mut self, stream: Place, vertex: Option<(Value, Type)>) {
        let index = self.entry.streams.iter().position(|&known| matches!(stream, Place::Varying(id, _) if id == known));
        let Some(index) = index else {
            return self.report(self.span, "a stream must be a parameter of the entry point, passed on as it is");
        };
        if let Some((value, ty)) = vertex {
            self.store(&stream, ty, value);
        }
        let ops = [[Op::EndPrimitive, Op::EmitVertex], [Op::EndStreamPrimitive, Op::EmitStreamVertex]];
        let number = (self.entry.streams.len() > 1).then(|| self.uint(index as u32));
        self.op(ops[usize::from(number.is_some())][usize::from(vertex.is_some())], Type::VOID, number.as_slice());
    }
}

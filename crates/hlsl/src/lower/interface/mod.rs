//! Entry points: the function that Vulkan calls, which reads the stage's inputs, calls the user's function and writes
//! the stage's outputs.

mod geometry;
mod hull;
mod locations;
mod mesh;
mod modes;
mod pruning;
mod rays;
mod semantics;
mod transfer;
mod varyings;

use rustc_hash::FxHashSet;
use spirefly_target::Stage;
use spirv::{ExecutionMode, ExecutionModel};

pub use varyings::VaryingId;

use super::calls::{self, Passing, Places};
use super::*;
use semantics::Signature;

/// What is known of the entry point being lowered.
pub struct Entry {
    pub stage: Stage,
    /// `None` where the function could not be lowered.
    pub instances: FxHashMap<(FunctionId, calls::Signature), Option<ir::FunctionId>>,
    pub call_stack: Vec<FunctionId>,
    /// The statics that need initializing.
    pub statics: FxHashSet<VariableId>,
    pub uses_interlock: bool,
    pub uses_quads: bool,
    pub reads_at_vertices: bool,
    pub checks_residency: bool,
    /// A load that asks whether a buffer's memory is mapped, which Vulkan cannot tell.
    pub buffer_status: Option<Span>,
    /// The pixel shader's `nointerpolation` inputs.
    constant_inputs: Vec<Value>,
    /// The arrays of vertices that are indexed by something other than a constant.
    indexed: Vec<VaryingId>,
    modes: Vec<ir::ExecutionMode>,
    interface: Vec<Value>,
    varyings: Vec<varyings::Varying>,
    located: Vec<locations::Located>,
    distances: Vec<locations::Distance>,
    streams: Vec<VaryingId>,
    task_payload: Option<VaryingId>,
    /// The control points that a hull shader takes and gives.
    patches: [Option<(VaryingId, Type)>; 2],
}

impl Entry {
    pub fn new(stage: Stage) -> Entry {
        Entry {
            stage,
            instances: FxHashMap::default(),
            call_stack: Vec::new(),
            statics: FxHashSet::default(),
            uses_interlock: false,
            uses_quads: false,
            reads_at_vertices: false,
            checks_residency: false,
            buffer_status: None,
            constant_inputs: Vec::new(),
            indexed: Vec::new(),
            modes: Vec::new(),
            interface: Vec::new(),
            varyings: Vec::new(),
            located: Vec::new(),
            distances: Vec::new(),
            streams: Vec::new(),
            task_payload: None,
            patches: [None; 2],
        }
    }
}

/// How a parameter of the user's function is connected.
#[derive(Clone)]
enum Port {
    Copied { input: Option<VaryingId>, output: Option<VaryingId> },
    Direct(Place),
}

/// A function whose parameters and result are stage inputs and outputs.
struct Connected {
    function: FunctionId,
    ports: Vec<Port>,
    result: VaryingId,
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn entry_points(&mut self) {
        let (program, profile) = (self.program, self.options.profile.stage);
        let defined = || program.function_ids().filter(|&id| program[id].body.is_some() && !program[id].is_member);
        if profile != Stage::Library {
            return self.named_entry_point(defined().collect());
        }
        for id in defined() {
            match self.declared_stage(id) {
                Some(stage) => self.entry_point(id, stage, self.text(program[id].declared.name.symbol)),
                None if program[id].declared.modifiers.contains(Modifiers::EXPORT) => self.export(id),
                None => {}
            }
        }
        if self.module.functions.is_empty() && !self.diagnostics.has_errors() {
            self.module.capabilities.push(spirv::Capability::Linkage as u32);
            self.check_linkage(Span::NONE, "a library with no `[shader(…)]` function");
        }
    }

    fn check_linkage(&mut self, span: Span, what: &str) {
        if self.options.environment.vulkan_minor.is_some() {
            let text = || format!("Vulkan cannot load {what}; to link it first, pass `-fspv-target-env=universal1.5`");
            self.diagnostics.warn(crate::warnings::LINKAGE, span, text);
        }
    }

    pub(super) fn settle_pruning(&mut self) {
        let roots = std::mem::take(&mut self.roots);
        self.module.prunes_interface |= pruning::prunes(self.program, self.options, roots);
    }

    fn named_entry_point(&mut self, defined: Vec<FunctionId>) {
        let (wanted, stage) = (self.options.entry_point.as_str(), self.options.profile.stage);
        let (program, names) = (self.program, self.names);
        let name_of = |id: FunctionId| &names[program[id].declared.name.symbol];
        let prefix_in = |id: FunctionId| wanted.strip_suffix(name_of(id));
        let mut matches: Vec<_> =
            defined.iter().copied().filter(|&id| prefix_in(id) == Some(program[id].prefix)).collect();
        if matches.is_empty() {
            matches.extend(defined.iter().filter(|&&id| prefix_in(id) == Some("")));
        }
        match matches[..] {
            [] => {
                let advice = spirefly_diagnostics::closest(wanted, defined.iter().map(|&id| name_of(id)));
                let advice = advice.map_or("name it with `-E`".into(), |name| format!("did you mean `-E {name}`?"));
                self.report(Span::NONE, format!("there is no entry point named `{wanted}`; {advice}"));
            }
            [id] => {
                if let Some(declared) = self.declared_stage(id).filter(|&declared| declared != stage) {
                    let span = self.program[id]
                        .declared
                        .attributes
                        .get(AttributeKind::Shader)
                        .map_or(Span::NONE, |attribute| attribute.span);
                    return self.report(
                        span,
                        format!(
                            "`{wanted}` is a {} shader, but the profile is for a {} shader",
                            declared.name(),
                            stage.name()
                        ),
                    );
                }
                self.entry_point(id, stage, self.options.entry_point_alias.as_deref().unwrap_or(wanted));
            }
            [_, second, ..] => self.report(
                self.program[second].declared.name.span,
                format!("the entry point `{wanted}` cannot be overloaded"),
            ),
        }
    }

    fn declared_stage(&mut self, id: FunctionId) -> Option<Stage> {
        let mut attributes = self.program[id].declared.attributes.all(AttributeKind::Shader);
        let first = attributes.next()?;
        if let Some(other) = attributes.find(|other| other.text(0) != first.text(0)) {
            self.report(other.span, "a function can be only one kind of shader");
        }
        let name = self.text(first.text(0)?);
        let stage = Stage::from_name(&name.to_ascii_lowercase()).filter(|&stage| stage != Stage::Library);
        if stage.is_none() {
            self.report(
                first.span,
                if name == "node" {
                    "work graphs are not supported".into()
                } else {
                    format!("`{name}` is not a kind of shader")
                },
            );
        }
        stage
    }

    fn export(&mut self, id: FunctionId) {
        self.entry = Entry::new(Stage::Library);
        self.roots.push(id);
        let function = &self.program[id];
        self.check_linkage(function.declared.name.span, "an exported function");
        let passing = |&parameter: &VariableId| {
            let declared = self.program[parameter].declared;
            let ty = self.ir_type(declared.ty);
            if declared.is_output() {
                Passing::Pointer(self.module.types.pointer(StorageClass::Function, ty), Layout::LOGICAL)
            } else {
                Passing::Value(ty)
            }
        };
        let signature = function.parameters.iter().map(passing).collect();
        if let Some(lowered) = self.instance(id, signature) {
            let name = self.module.symbol(self.text(function.declared.name.symbol));
            self.module.function_mut(lowered).export = Some(name);
        }
        // No entry point of ours runs first, so these statics must have constant initializers.
        let mut statics: Vec<_> = self.entry.statics.drain().collect();
        statics.sort();
        for id in statics {
            let value = self.program[id].initializer.and_then(|initializer| self.program.evaluate(initializer));
            match (value, self.variable(id)) {
                (Some(value), Place::Memory(pointer, _)) => {
                    self.module.global_mut(pointer).initializer =
                        Some(self.constant_value(self.program[id].declared.ty, &mut value.iter()));
                }
                _ => self.report(
                    self.program[id].declared.name.span,
                    "a static that an exported function uses needs a constant initializer",
                ),
            }
        }
    }

    fn entry_point(&mut self, id: FunctionId, stage: Stage, name: &str) {
        let declared = self.program[id].declared;
        (self.entry, self.span) = (Entry::new(stage), declared.name.span);
        if !self.module.entry_points.is_empty() {
            // Stages decorate one built-in in different ways, but one that a global variable names is the same for all.
            self.built_ins
                .retain(|_, variable| self.module.as_global(*variable).is_some_and(|global| global.name.is_some()));
        }
        self.declare_modes(&declared);
        self.roots.push(id);
        let mut function = self.function(name, &[], ir::Type::VOID, |lowerer| {
            if stage == Stage::Hull {
                lowerer.hull_shader(id);
            } else {
                let connected = lowerer.connect(id, signatures(stage), None);
                lowerer.finish_signatures();
                lowerer.run(&connected, None);
            }
            lowerer.touch_indexed_inputs();
        });
        let initializers = self.static_initializers();
        let interlocks = self.entry.uses_interlock && stage == Stage::Pixel;
        if interlocks {
            self.interlock_mode();
            self.module.prunes_interface = true;
        }
        if !initializers.is_empty() || interlocks {
            let inner = function;
            function = self.function(name, &[], ir::Type::VOID, |lowerer| {
                let mut b = lowerer.b();
                initializers.into_iter().for_each(|initializer| _ = b.call(initializer, &[]));
                interlocks.then(|| b.op(Op::BeginInvocationInterlockEXT, ir::Type::VOID, &[]));
                b.call(inner, &[]);
                interlocks.then(|| b.op(Op::EndInvocationInterlockEXT, ir::Type::VOID, &[]));
            });
        }
        if let Some(status) = self.entry.buffer_status.filter(|_| self.entry.checks_residency) {
            self.report(status, "Vulkan cannot tell whether a buffer's memory is mapped");
        }
        // Once one such input is read at a vertex, DXC gives all of them the values of all three.
        if self.entry.reads_at_vertices {
            for input in std::mem::take(&mut self.entry.constant_inputs) {
                self.decorate(input, spirv::Decoration::PerVertexKHR);
            }
        }
        let Entry { modes, interface, uses_quads, .. } = std::mem::replace(&mut self.entry, Entry::new(stage));
        self.module.entry_points.push(ir::EntryPoint {
            model: self.model(stage),
            name: name.to_owned(),
            function,
            modes,
            interface,
            works_on_quads: uses_quads
                && (stage == Stage::Compute || (stage.has_work_groups() && !self.meshes_with_nv())),
            span: declared.name.span,
        });
    }

    fn model(&self, stage: Stage) -> ExecutionModel {
        match stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Hull => ExecutionModel::TessellationControl,
            Stage::Domain => ExecutionModel::TessellationEvaluation,
            Stage::Geometry => ExecutionModel::Geometry,
            Stage::Pixel => ExecutionModel::Fragment,
            Stage::Compute | Stage::Library => ExecutionModel::GLCompute,
            Stage::Mesh if self.meshes_with_nv() => ExecutionModel::MeshNV,
            Stage::Mesh => ExecutionModel::MeshEXT,
            Stage::Amplification if self.meshes_with_nv() => ExecutionModel::TaskNV,
            Stage::Amplification => ExecutionModel::TaskEXT,
            Stage::RayGeneration => ExecutionModel::RayGenerationKHR,
            Stage::Intersection => ExecutionModel::IntersectionKHR,
            Stage::AnyHit => ExecutionModel::AnyHitKHR,
            Stage::ClosestHit => ExecutionModel::ClosestHitKHR,
            Stage::Miss => ExecutionModel::MissKHR,
            Stage::Callable => ExecutionModel::CallableKHR,
        }
    }

    /// Declares the variables for a function's parameters and result. `vertices` makes the outputs arrays.
    fn connect(
        &mut self,
        function: FunctionId,
        (input, output): (Signature, Option<Signature>),
        vertices: Option<u32>,
    ) -> Connected {
        let Function { declared, parameters, .. } = self.program[function];
        let stage = self.entry.stage;
        let declare_output = |lowerer: &mut Self, declared: Declared<'a>| match output {
            Some(output) => lowerer.declare_varying(declared, output, vertices),
            None => {
                if declared.ty != Type::VOID {
                    lowerer.report(
                        declared.name.span,
                        format!("a {} shader returns `void`, and has no such outputs", stage.name()),
                    );
                }
                lowerer.add_varying(varyings::Node::Missing, None)
            }
        };
        let result = declare_output(self, declared);
        let mut ports = Vec::new();
        for (index, parameter) in parameters.iter().map(|&id| self.program[id].declared).enumerate() {
            self.span = parameter.name.span;
            ports.push(self.special_port(parameters[index], index).map_or_else(
                || Port::Copied {
                    input: parameter.is_input().then(|| self.declare_varying(parameter, input, None)),
                    output: parameter.is_output().then(|| declare_output(self, parameter)),
                },
                Port::Direct,
            ));
        }
        self.span = declared.name.span;
        match stage {
            Stage::Mesh => self.check_mesh_parameters(function),
            Stage::Geometry => self.geometry_modes(function),
            Stage::Miss | Stage::Callable if parameters.is_empty() => {
                self.report(self.span, "this shader takes a payload")
            }
            Stage::ClosestHit | Stage::AnyHit if parameters.len() < 2 => {
                self.report(self.span, "a hit shader takes a payload and attributes")
            }
            _ => {}
        }
        Connected { function, ports, result }
    }

    /// The place for a parameter that is not a plain input or output.
    fn special_port(&mut self, id: VariableId, index: usize) -> Option<Place> {
        let Variable { declared: parameter, is_written, .. } = self.program[id];
        let stage = self.entry.stage;
        let arrayed = |lowerer: &mut Self, ty, signature, length| {
            Place::Varying(lowerer.declare_varying(Declared { ty, ..parameter }, signature, Some(length)), None)
        };
        Some(match self.kind(parameter.ty) {
            _ if stage.is_ray_tracing() => self.ray_port(parameter, index, is_written),
            _ if stage == Stage::Mesh
                && parameter.modifiers.intersects(Modifiers::MESH_OUTPUT | Modifiers::PAYLOAD) =>
            {
                self.mesh_port(parameter)
            }
            _ if self.program.contents(parameter.ty).has_resources => self.declare_descriptors(parameter),
            TypeKind::Patch { .. } if stage == Stage::Hull => self.patch_port(parameter),
            TypeKind::Patch { element, length, .. } if stage == Stage::Domain => {
                arrayed(self, element, Signature::DOMAIN_POINT_IN, length)
            }
            TypeKind::Array(element, Some(length))
                if stage == Stage::Geometry && parameter.modifiers.intersects(Modifiers::PRIMITIVE) =>
            {
                arrayed(self, element, Signature::GEOMETRY_VERTEX_IN, length)
            }
            TypeKind::Stream { vertex, .. } if stage == Stage::Geometry => {
                let (first, stream) = (self.entry.interface.len(), self.entry.streams.len() as u32);
                let id = self.declare_varying(Declared { ty: vertex, ..parameter }, Signature::GEOMETRY_OUT, None);
                for at in (first..self.entry.interface.len()).filter(|_| stream > 0) {
                    self.decorate(self.entry.interface[at], Decoration::new(spirv::Decoration::Stream, &[stream]));
                }
                self.entry.streams.push(id);
                Place::Varying(id, None)
            }
            _ => return None,
        })
    }

    /// Reflection lists only what code loads or stores, and engines size their payloads by it.
    fn touch(&mut self, payload: Value) {
        let value = self.b().load(payload);
        self.b().store(payload, value);
    }

    /// Calls a connected function. `vertex` says which element of arrayed outputs it writes.
    fn run(&mut self, connected: &Connected, vertex: Option<Value>) {
        let Function { declared, parameters, .. } = self.program[connected.function];
        let argument = |(port, &parameter): (&Port, &VariableId)| {
            let Variable { declared: Declared { ty, .. }, is_written, .. } = self.program[parameter];
            match *port {
                Port::Direct(ref place) if is_written && !self.program[parameter].declared.is_output() => {
                    Place::Value(self.load(place, ty))
                }
                Port::Direct(ref place) => place.clone(),
                Port::Copied { input, output } => match (input.map(|input| self.read_varying(input, None, ty)), output)
                {
                    (Some(value), None) => Place::Value(value),
                    (value, _) => self.temporary(ty, value),
                },
            }
        };
        let places: Places = connected.ports.iter().zip(parameters).map(argument).collect();
        let result = self.call_with(connected.function, &places);
        self.write_varying(connected.result, vertex, declared.ty, result);
        for ((port, place), &parameter) in connected.ports.iter().zip(&places).zip(parameters) {
            if let Port::Copied { output: Some(output), .. } = *port {
                let ty = self.program[parameter].declared.ty;
                let value = self.load(place, ty);
                self.write_varying(output, vertex, ty, value);
            }
        }
    }
}

/// The signatures of a stage's plain inputs and outputs.
fn signatures(stage: Stage) -> (Signature, Option<Signature>) {
    match stage {
        Stage::Vertex => (Signature::VERTEX_IN, Some(Signature::VERTEX_OUT)),
        Stage::Hull => (Signature::HULL_IN, Some(Signature::HULL_POINT_OUT)),
        Stage::Domain => (Signature::DOMAIN_IN, Some(Signature::DOMAIN_OUT)),
        Stage::Geometry => (Signature::GEOMETRY_IN, None),
        Stage::Pixel => (Signature::PIXEL_IN, Some(Signature::PIXEL_OUT)),
        Stage::Mesh => (Signature::MESH_IN, None),
        _ => (Signature::COMPUTE_IN, None),
    }
}

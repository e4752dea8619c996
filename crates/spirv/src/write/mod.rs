//! Writes a module that the passes have made legal. Types, constants and globals are written on first use, and each
//! adds the capabilities that it needs, so the module declares nothing that it does not use.

mod control;
mod debug_info;
mod debug_scopes;
mod debug_types;
mod declarations;
mod features;
mod instructions;
mod lines;
mod memory_model;
mod needs;
mod words;

use rustc_hash::FxHashMap;
use spirefly_diagnostics::{Diagnostics, SourceMap, Span};
use spirefly_ir::{EntryPoint, FunctionId, Module, Operand, Symbol, Type, Value, ValueKind};
use spirefly_target::{Environment, SpirvVersion};
use spirv::{AddressingModel, Capability, MemoryModel, Op as Core, StorageClass};

use self::features::Features;
pub use self::features::known_extensions;
pub use self::lines::DebugInfo;
use self::words::{Section, Words};

#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    pub environment: Environment,
    /// The values of `-fspv-extension`, where `KHR` stands for all of Khronos's. `None` allows any.
    pub allowed_extensions: Option<Vec<String>>,
    /// Use Vulkan's memory model even if no capability demands it.
    pub vulkan_memory_model: bool,
    /// The version for `OpSource`: 600 for shader model 6.0.
    pub source_version: u32,
    pub debug: DebugInfo,
}

type Id = u32;

/// Khronos gives this number to tools that have not registered one.
const GENERATOR: u32 = 0;

/// The words of the module. They are not to be used if this reports an error.
pub fn write(module: &Module, options: &WriteOptions, sources: &SourceMap, diagnostics: &mut Diagnostics) -> Vec<u32> {
    let mut writer = Writer::new(module, options, sources);
    writer.source();
    for (index, function) in module.functions.iter().enumerate() {
        if function.export.is_some() {
            writer.function_id(FunctionId(index as u32));
        }
    }
    for entry in &module.entry_points {
        writer.function_id(entry.function);
    }
    while let Some(function) = writer.unwritten.pop() {
        writer.function(function);
    }
    module.entry_points.iter().for_each(|entry| writer.entry_point(entry));
    for (global, _) in module.all_globals().filter(|(_, global)| global.keep) {
        writer.outer_value(global);
    }
    for constant in module.all_constants() {
        if let Some(spirefly_ir::Constant::Spec(_)) = module.as_constant(constant) {
            writer.outer_value(constant);
        }
    }
    writer.finish(diagnostics)
}

struct Writer<'a> {
    module: &'a Module,
    options: &'a WriteOptions,
    sources: &'a SourceMap,
    features: Features,
    uses_vulkan_model: bool,
    /// What to blame for a capability that the target lacks.
    span: Span,
    last_id: Id,

    // Ids by index, or 0 for what is not written yet.
    types: Vec<Id>,
    constants: Vec<Id>,
    globals: Vec<Id>,
    functions: Vec<Id>,
    scalars: FxHashMap<(Type, u64), Id>,
    /// Types that SPIR-V allows only once, by opcode and operands.
    unique_types: FxHashMap<Words, Id>,
    instruction_sets: Vec<(&'a str, Id)>,
    string_ids: FxHashMap<Symbol, Id>,
    lines: lines::Lines,
    debug: debug_info::Described,

    unwritten: Vec<FunctionId>,
    open_structs: usize,
    forward_pointers: Vec<Type>,

    imports: Section,
    entry_points: Section,
    modes: Section,
    strings: Section,
    names: Section,
    annotations: Section,
    declarations: Section,
    code: Section,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, options: &'a WriteOptions, sources: &'a SourceMap) -> Self {
        let demands_model = [Capability::VulkanMemoryModel, Capability::CooperativeMatrixKHR]
            .iter()
            .any(|&capability| module.capabilities.contains(&(capability as u32)));
        let code_size = module.functions.iter().map(|function| function.insts.len()).sum::<usize>();
        Writer {
            module,
            options,
            sources,
            features: Features::default(),
            uses_vulkan_model: options.vulkan_memory_model || demands_model,
            span: Span::NONE,
            last_id: 0,
            types: vec![0; module.types.all().len()],
            constants: vec![0; module.all_constants().len()],
            globals: vec![0; module.globals.len()],
            functions: vec![0; module.functions.len()],
            scalars: FxHashMap::default(),
            unique_types: FxHashMap::default(),
            instruction_sets: Vec::new(),
            string_ids: FxHashMap::default(),
            lines: Default::default(),
            debug: debug_info::Described::new(module, options, sources),
            unwritten: Vec::new(),
            open_structs: 0,
            forward_pointers: Vec::new(),
            imports: Section::default(),
            entry_points: Section::default(),
            modes: Section::default(),
            strings: Section::default(),
            names: Section::default(),
            annotations: Section::default(),
            declarations: Section::default(),
            code: Section::with_capacity(5 * code_size),
        }
    }

    fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    fn version(&self) -> SpirvVersion {
        self.options.environment.spirv
    }

    fn function_id(&mut self, function: FunctionId) -> Id {
        if self.functions[function.index()] == 0 {
            self.functions[function.index()] = self.new_id();
            self.unwritten.push(function);
        }
        self.functions[function.index()]
    }

    fn instruction_set(&mut self, name: &'a str) -> Id {
        if let Some(&(_, id)) = self.instruction_sets.iter().find(|set| set.0 == name) {
            return id;
        }
        if name.starts_with("NonSemantic.") {
            self.need_extension("SPV_KHR_non_semantic_info");
        }
        let id = self.new_id();
        self.imports.inst_with_text(Core::ExtInstImport, &[id], name);
        self.instruction_sets.push((name, id));
        id
    }

    fn entry_point(&mut self, entry: &EntryPoint) {
        self.span = entry.span;
        self.need_for_model(entry.model);
        let function = self.function_id(entry.function);
        let mut words = Words::from_slice(&[entry.model as u32, function]);
        words::push_text(&mut words, &entry.name);
        for global in self.interface(entry) {
            words.push(self.outer_value(global));
            self.need_for_built_in(global, entry.model);
        }
        self.entry_points.inst(Core::EntryPoint, &words);
        self.describe_entry_point(entry);
        self.span = entry.span;
        for mode in &entry.modes {
            self.need_for_mode(mode.mode);
            let has_ids = mode.operands.iter().any(|operand| operand.value().is_some());
            let words = self.outer_operands(&[function, mode.mode], &mode.operands);
            self.modes.inst(if has_ids { Core::ExecutionModeId } else { Core::ExecutionMode }, &words);
        }
    }

    /// The globals that an entry point lists, in the order of their declarations.
    fn interface(&self, entry: &EntryPoint) -> Vec<Value> {
        let module = self.module;
        let mut is_used = vec![false; module.globals.len()];
        let functions = module.reached_from(entry.function).into_iter().map(|id| module.function(id));
        let operands = functions.flat_map(|function| (0..function.insts.len()).flat_map(|at| function.args(at)));
        for value in operands.chain(entry.interface.iter().copied()) {
            if let ValueKind::Global(index) = value.kind() {
                is_used[index] = true;
            }
        }
        let lists_all = self.version() >= SpirvVersion::V1_4;
        let is_listed =
            |global| lists_all || matches!(module.class_of(global), StorageClass::Input | StorageClass::Output);
        module
            .all_globals()
            .zip(is_used)
            .filter(|&((_, global), is_used)| is_used && is_listed(global))
            .map(|((value, _), _)| value)
            .collect()
    }

    /// `head`, then operands that belong to no function.
    fn outer_operands(&mut self, head: &[u32], operands: &[Operand]) -> Words {
        let mut words = Words::from_slice(head);
        operands.iter().for_each(|&operand| self.push_outer_operand(&mut words, operand));
        words
    }

    fn push_outer_operand(&mut self, words: &mut Words, operand: Operand) {
        match operand {
            Operand::Value(value) => words.push(self.outer_value(value)),
            Operand::Literal(word) => words.push(word),
            Operand::Type(ty) => words.push(self.ty(ty)),
            Operand::String(text) => words::push_text(words, self.module.text(text)),
            Operand::StringId(text) => {
                let id = self.string_ids.get(&text).copied().unwrap_or_else(|| self.string(self.module.text(text)));
                self.string_ids.insert(text, id);
                words.push(id);
            }
        }
    }

    fn string(&mut self, text: &str) -> Id {
        let id = self.new_id();
        self.strings.inst_with_text(Core::String, &[id], text);
        id
    }

    fn finish(mut self, diagnostics: &mut Diagnostics) -> Vec<u32> {
        self.span = Span::NONE;
        self.need_for_module();
        if let Some(arguments) =
            self.options.debug.command_line.as_ref().filter(|_| self.version() > SpirvVersion::V1_0)
        {
            self.names.inst_with_text(Core::ModuleProcessed, &[], &format!("spirefly-cl-option: {arguments}"));
        }
        let is_physical = self.features.has(Capability::PhysicalStorageBufferAddresses)
            || self.module.capabilities.contains(&(Capability::PhysicalStorageBufferAddresses as u32));
        let addressing = if is_physical { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
        let memory = if self.uses_vulkan_model { MemoryModel::Vulkan } else { MemoryModel::GLSL450 };
        self.imports.inst(Core::MemoryModel, &[addressing as u32, memory as u32]);
        let features = self.features.declare(self.module, self.options, diagnostics);
        let sections = [
            &features,
            &self.imports,
            &self.entry_points,
            &self.modes,
            &self.strings,
            &self.names,
            &self.annotations,
            &self.declarations,
            &self.code,
        ];
        if sections.iter().any(|section| section.has_overflowed) {
            diagnostics.error(
                Span::NONE,
                "a constant, type or string is too long for SPIR-V, whose instructions have at most 65535 words",
            );
        }
        let version = 1 << 16 | u32::from(self.version().minor) << 8;
        let mut words = Vec::with_capacity(5 + sections.iter().map(|section| section.words.len()).sum::<usize>());
        words.extend([spirv::MAGIC_NUMBER, version, GENERATOR, self.last_id + 1, 0]);
        sections.iter().for_each(|section| words.extend(&section.words));
        words
    }
}

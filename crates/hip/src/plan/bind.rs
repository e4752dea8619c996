//! Binds actions to tools and files: runs of compiler phases become one step, and every output gets its name.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::action::{Action, ActionId};
use super::{FileType, Graph, Kind, Phase, Request, Side, Sides};
use crate::error::{Error, Result};
use crate::files;
use crate::options::Id;

/// Hands out names for files that are removed afterwards.
pub struct Temporaries {
    folder: String,
    next: AtomicUsize,
}

impl Temporaries {
    /// Names are numbered from `first`.
    pub fn new(folder: String, first: usize) -> Self {
        Temporaries { folder, next: first.into() }
    }

    pub fn owns(&self, path: &str) -> bool {
        files::folder(path) == self.folder
    }

    pub fn name(&self, stem: &str, extension: &str) -> String {
        format!("{}/{stem}-{:06x}.{extension}", self.folder, self.next.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Clone, Debug)]
pub struct File {
    /// Empty where there is no file: for a linker flag, or the output of `-fsyntax-only`.
    pub path: String,
    pub file_type: FileType,
    pub side: Side,
    /// The index of the request's input that it comes from.
    pub origin: usize,
}

#[derive(Debug)]
pub struct Binding {
    /// The last action of the step.
    pub kind: Kind,
    pub side: Side,
    pub inputs: Vec<File>,
    /// Device results that a host compile takes besides its source.
    pub offloaded: Vec<File>,
    pub outputs: Vec<File>,
    tool_chain: String,
    tool: &'static str,
}

/// The steps in an order in which each comes after those that make its inputs.
pub fn bind(request: &Request, graph: &Graph, temporaries: &Temporaries) -> Result<Vec<Binding>> {
    let mut binder = Binder { request, graph, temporaries, bindings: Vec::new(), unbundled: Vec::new() };
    let mut outputs = Vec::new();
    for &root in &graph.roots {
        outputs.extend(binder.bind(root, true, Side::Host));
    }
    if request.output.is_some() && outputs.iter().filter(|file| file.file_type != FileType::Nothing).count() > 1 {
        return Err(Error::Usage("cannot specify -o when generating multiple output files"));
    }
    Ok(binder.bindings)
}

struct Binder<'a> {
    request: &'a Request,
    graph: &'a Graph,
    temporaries: &'a Temporaries,
    bindings: Vec<Binding>,
    /// An unbundling action, whether it was for the devices, and its binding.
    unbundled: Vec<(ActionId, bool, usize)>,
}

fn is_compiler_phase(kind: &Kind) -> bool {
    matches!(kind, Kind::Preprocess | Kind::Compile | Kind::Backend | Kind::Assemble)
}

impl Binder<'_> {
    /// The files that an action gives to a `consumer`.
    fn bind(&mut self, id: ActionId, is_output: bool, consumer: Side) -> Vec<File> {
        let graph = self.graph;
        let action = &graph.actions[id];
        match action.kind {
            Kind::Input(origin, _) => {
                let arg = &self.request.inputs[origin].arg;
                let path = if arg.id == Id::Input { arg.value().to_owned() } else { String::new() };
                vec![File { path, file_type: action.output, side: action.side, origin }]
            }
            Kind::Unbundle => vec![self.unbundle(id, consumer)],
            Kind::Offload if action.side.is_device() => self.bind_all(&action.inputs, is_output, consumer),
            _ => vec![self.step(id, is_output)],
        }
    }

    fn bind_all(&mut self, ids: &[ActionId], is_output: bool, consumer: Side) -> Vec<File> {
        ids.iter().flat_map(|&id| self.bind(id, is_output, consumer)).collect()
    }

    fn step(&mut self, id: ActionId, is_output: bool) -> File {
        let actions = &self.graph.actions;
        let mut offloaded = Vec::new();
        let mut through_offload = |binder: &mut Self, id: ActionId| match &actions[id] {
            Action { kind: Kind::Offload, inputs, side, .. } => {
                offloaded = binder.bind_all(&inputs[1..], false, *side);
                &actions[inputs[0]]
            }
            action => action,
        };
        let last = through_offload(self, id);
        let mut first = last;
        while self.request.save_temps.is_none() && is_compiler_phase(&first.kind) {
            let before = &actions[first.inputs[0]];
            if !is_compiler_phase(&before.kind) && before.kind != Kind::Offload {
                break;
            }
            first = through_offload(self, first.inputs[0]);
        }
        let inputs = self.bind_all(&first.inputs, false, last.side);
        // A device link whose code is all in archives has no inputs in the graph.
        let origin = inputs.first().map_or(0, |input| input.origin);
        let output = File { path: self.name(last, origin, is_output), file_type: last.output, side: last.side, origin };
        let tool = match (&last.kind, last.side) {
            (Kind::Assemble, _) if first.kind == Kind::Assemble => "clang::as",
            (kind, _) if is_compiler_phase(kind) => "clang",
            (Kind::Bundle, _) => "offload bundler",
            (Kind::Package, _) => "Offload::Packager",
            (Kind::LinkerWrapper, _) => "Offload::Linker",
            (Kind::Archive, _) => "GNU::StaticLibTool",
            (_, side) if side.is_device() => "AMDGCN::Linker",
            _ if self.request.host_is_windows() => "visualstudio::Linker",
            _ => "GNU::Linker",
        };
        let (kind, tool_chain) = (last.kind.clone(), last.tool_chain.clone());
        self.bindings.push(Binding {
            kind,
            side: last.side,
            inputs,
            offloaded,
            outputs: vec![output.clone()],
            tool_chain,
            tool,
        });
        output
    }

    /// As in clang, the host and the devices each take a file apart once.
    fn unbundle(&mut self, id: ActionId, consumer: Side) -> File {
        let (request, action) = (self.request, &self.graph.actions[id]);
        let known = self.unbundled.iter().find(|row| (row.0, row.1) == (id, consumer.is_device())).map(|row| row.2);
        let index = known.unwrap_or_else(|| {
            let inputs = self.bind_all(&action.inputs, false, consumer);
            let is_source = action.output.is_hip();
            let host = Some(Side::Host).filter(|_| !is_source || request.sides != Sides::Device);
            let devices = request.targets.iter().filter(|_| !is_source || request.sides != Sides::Host);
            let outputs = host.into_iter().chain(devices.map(|&target| Side::Device(target))).map(|side| {
                let origin = inputs[0].origin;
                let path = self.name(&Action { side, ..action.clone() }, origin, false);
                File { path, file_type: action.output, side, origin }
            });
            let of_consumer = self.graph.actions.iter().find(|other| other.side == consumer);
            self.bindings.push(Binding {
                kind: Kind::Unbundle,
                side: consumer,
                outputs: outputs.collect(),
                inputs,
                offloaded: Vec::new(),
                tool_chain: of_consumer.unwrap_or(action).tool_chain.clone(),
                tool: "offload bundler",
            });
            self.unbundled.push((id, consumer.is_device(), self.bindings.len() - 1));
            self.bindings.len() - 1
        });
        let outputs = &self.bindings[index].outputs;
        outputs.iter().find(|output| output.side == consumer).unwrap_or(&outputs[0]).clone()
    }

    /// Clang's names, which build systems and people look for.
    fn name(&self, action: &Action, origin: usize, is_output: bool) -> String {
        let request = self.request;
        let source = request.inputs[origin].arg.value();
        let processor = action.side.target().map(|target| format!("-{target}")).unwrap_or_default();
        let folder = match (&request.output, &request.save_temps) {
            _ if action.output == FileType::Nothing => return String::new(),
            (Some(output), _) if is_output => return output.clone(),
            _ if is_output && request.stop == Phase::Preprocess => return "-".to_owned(),
            _ if is_output => "",
            (_, Some(folder)) => folder,
            (_, None) => {
                let stem = files::name(source).split('.').next().unwrap_or_default();
                return self.temporaries.name(&format!("{stem}{processor}"), action.output.extension());
            }
        };
        let side = match action.side {
            Side::Host if !is_output => format!("-host-{}", action.tool_chain),
            Side::Plain | Side::Host => String::new(),
            Side::Device(target) => format!("-hip-{}{processor}", target.processor.triple()),
            Side::AllDevices | Side::AllDevicesAlone => format!("-hip-{}", action.tool_chain),
        };
        // Bitcode that is only a step towards other bitcode is named apart from it.
        let is_interim = !is_output
            && (request.emit_llvm || (action.side.is_device() && request.rdc && action.kind == Kind::Compile));
        let (stem, extension) = (files::stem(source), action.output.extension());
        match action.output {
            FileType::Image if action.kind == Kind::Package || (action.side.is_device() && !request.rdc) => {
                format!("{folder}{stem}{side}.{extension}")
            }
            FileType::Image => format!("{folder}a.{}{side}", if request.host_is_windows() { "exe" } else { "out" }),
            FileType::FatBinary => format!("{folder}{}{side}.{extension}", files::name(source)),
            FileType::Bitcode if is_interim => format!("{folder}{stem}{side}.tmp.bc"),
            _ => format!("{folder}{stem}{side}.{extension}"),
        }
    }
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file_type {
            FileType::Nothing => f.write_str("(nothing)"),
            _ if self.path.is_empty() => f.write_str("(input arg)"),
            _ => write!(f, "\"{}\"", self.path),
        }
    }
}

/// A line of `-ccc-print-bindings`.
impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |files: &mut dyn Iterator<Item = &File>| files.map(File::to_string).collect::<Vec<_>>().join(", ");
        let inputs = list(&mut self.inputs.iter().chain(&self.offloaded));
        write!(f, "# \"{}\" - \"{}\", inputs: [{inputs}], ", self.tool_chain, self.tool)?;
        match self.kind {
            Kind::Unbundle => write!(f, "outputs: [{}] ", list(&mut self.outputs.iter())),
            _ => write!(f, "output: {}", self.outputs[0]),
        }
    }
}

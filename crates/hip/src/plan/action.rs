//! The graph of actions, and its text for `-ccc-print-phases`.

use std::fmt;

use spirefly_target::TargetId;

use super::FileType;

pub type ActionId = usize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An index into the request's inputs, and the name to print.
    Input(usize, String),
    Preprocess,
    Compile,
    Backend,
    Assemble,
    Link,
    Archive,
    /// Runs nothing: it hands device results to the host action that is its first input, or to whatever uses it.
    Offload,
    Bundle,
    Unbundle,
    Package,
    LinkerWrapper,
}

/// Whose code an action works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// A file that has nothing to do with offloading.
    Plain,
    Host,
    Device(TargetId),
    AllDevices,
    /// The same, where clang prints an empty processor.
    AllDevicesAlone,
}

impl Side {
    pub fn is_device(self) -> bool {
        !matches!(self, Side::Plain | Side::Host)
    }

    pub fn target(self) -> Option<TargetId> {
        if let Side::Device(target) = self { Some(target) } else { None }
    }

    fn processor(self) -> Option<String> {
        if self == Side::AllDevicesAlone { Some(String::new()) } else { self.target().map(|target| target.to_string()) }
    }
}

#[derive(Clone, Debug)]
pub struct Action {
    pub kind: Kind,
    pub inputs: Vec<ActionId>,
    pub output: FileType,
    pub side: Side,
    /// The triple of the tool chain that clang would use.
    pub tool_chain: String,
}

#[derive(Debug, Default)]
pub struct Graph {
    pub actions: Vec<Action>,
    /// The actions whose outputs the user asked for.
    pub roots: Vec<ActionId>,
}

impl Kind {
    fn name(&self) -> &'static str {
        match self {
            Kind::Input(..) => "input",
            Kind::Preprocess => "preprocessor",
            Kind::Compile => "compiler",
            Kind::Backend => "backend",
            Kind::Assemble => "assembler",
            Kind::Link => "linker",
            Kind::Archive => "static-lib-linker",
            Kind::Offload => "offload",
            Kind::Bundle => "clang-offload-bundler",
            Kind::Unbundle => "clang-offload-unbundler",
            Kind::Package => "llvm-offload-binary",
            Kind::LinkerWrapper => "clang-linker-wrapper",
        }
    }
}

/// Prints each action after its inputs, numbered in that order and drawn as a tree.
struct Printer<'a, 'f> {
    graph: &'a Graph,
    printed: Vec<ActionId>,
    out: &'a mut fmt::Formatter<'f>,
}

impl Printer<'_, '_> {
    /// `branch` joins this action's line to the tree, and `trunk` goes before its inputs' lines.
    fn print(&mut self, id: ActionId, branch: &str, trunk: &str) -> Result<usize, fmt::Error> {
        if let Some(number) = self.printed.iter().position(|&printed| printed == id) {
            return Ok(number);
        }
        let action = &self.graph.actions[id];
        let mut inputs = Vec::new();
        for (index, &input) in action.inputs.iter().enumerate() {
            let (joint, stem) = if index == 0 { ("+- ", "   ") } else { ("|- ", "|  ") };
            let number = self.print(input, &format!("{trunk}{joint}"), &format!("{trunk}{stem}"))?;
            let Action { side, tool_chain, .. } = &self.graph.actions[input];
            let role = if side.is_device() { "device" } else { "host" };
            let processor = side.processor().map(|name| format!(":{name}")).unwrap_or_default();
            inputs.push(match action.kind {
                Kind::Offload => format!("\"{role}-hip ({tool_chain}{processor})\" {{{number}}}"),
                _ => number.to_string(),
            });
        }
        let inputs = match &action.kind {
            Kind::Input(_, name) => format!("\"{name}\""),
            Kind::Offload => inputs.join(", "),
            _ => format!("{{{}}}", inputs.join(", ")),
        };
        let side = match (action.side, action.side.processor()) {
            _ if action.kind == Kind::Offload => String::new(),
            (Side::Plain, _) => String::new(),
            (Side::Host, _) => ", (host-hip)".to_owned(),
            (_, Some(processor)) => format!(", (device-hip, {processor})"),
            (_, None) => ", (device-hip)".to_owned(),
        };
        let number = self.printed.len();
        self.printed.push(id);
        writeln!(self.out, "{branch}{number}: {}, {inputs}, {}{side}", action.kind.name(), action.output.name())?;
        Ok(number)
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { graph: self, printed: Vec::new(), out };
        self.roots.iter().try_for_each(|&root| printer.print(root, "", "").map(drop))
    }
}

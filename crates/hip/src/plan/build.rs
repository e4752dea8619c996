//! Builds the action graph. Both pipelines compile along one chain, and differ in how device code reaches the host.

use spirefly_target::TargetId;

use super::action::{Action, ActionId};
use super::{FileType, Graph, Input, Kind, Phase, Pipeline, Request, Side, Sides};

pub fn build(request: &Request) -> Graph {
    let mut builder = Builder {
        request,
        graph: Graph::default(),
        host_link: Vec::new(),
        device_links: vec![Vec::new(); request.targets.len()],
    };
    for (index, input) in request.inputs.iter().enumerate() {
        match (input.file_type.is_hip(), request.pipeline) {
            (false, _) => builder.other_input(index, input),
            (true, Pipeline::New) if !builder.links_devices_itself() => builder.new_source(index),
            (true, _) => builder.classic_source(index),
        }
    }
    if request.stop == Phase::Link {
        builder.link();
    }
    builder.graph
}

struct Builder<'a> {
    request: &'a Request,
    graph: Graph,
    host_link: Vec<ActionId>,
    /// For each target, the relocatable device code that the driver links.
    device_links: Vec<Vec<ActionId>>,
}

/// The chain that all inputs share.
impl Builder<'_> {
    fn add(&mut self, kind: Kind, inputs: Vec<ActionId>, output: FileType, side: Side) -> ActionId {
        let Request { targets, host, pipeline, .. } = self.request;
        // The classic driver has one device tool chain, which is SPIR-V's only if no real processor is named.
        let first_chain = targets.iter().map(|target| target.processor.triple()).min().unwrap_or_default();
        let tool_chain = match side {
            Side::Plain | Side::Host => host,
            Side::Device(target) if *pipeline == Pipeline::New => target.processor.triple(),
            _ => first_chain,
        };
        self.graph.actions.push(Action { kind, inputs, output, side, tool_chain: tool_chain.to_owned() });
        self.graph.actions.len() - 1
    }

    fn output(&self, action: ActionId) -> FileType {
        self.graph.actions[action].output
    }

    fn input(&mut self, index: usize, side: Side) -> ActionId {
        let Input { arg, file_type } = &self.request.inputs[index];
        let name = if arg.name() == "-Wl," { arg.value().split(',').next().unwrap_or_default() } else { arg.value() };
        self.add(Kind::Input(index, name.to_owned()), Vec::new(), *file_type, side)
    }

    /// Takes an action through `phases`, as far as the request goes.
    fn advance(&mut self, mut action: ActionId, side: Side, phases: std::ops::RangeInclusive<Phase>) -> ActionId {
        for phase in [Phase::Preprocess, Phase::Compile, Phase::Backend, Phase::Assemble] {
            let current = self.output(action);
            if !phases.contains(&phase) || phase > self.request.stop || phase < current.first_phase() {
                continue;
            }
            let (kind, output) = match phase {
                Phase::Preprocess if self.request.dependencies_only => (Kind::Preprocess, FileType::Dependencies),
                Phase::Preprocess => (Kind::Preprocess, current.preprocessed()),
                Phase::Compile if self.request.stop == Phase::Compile => (Kind::Compile, FileType::Nothing),
                Phase::Compile => (Kind::Compile, FileType::Bitcode),
                Phase::Backend => (Kind::Backend, self.backend_output(side)),
                _ if current == FileType::Assembly => (Kind::Assemble, FileType::Object),
                _ => continue,
            };
            action = self.add(kind, vec![action], output, side);
        }
        action
    }

    fn backend_output(&self, side: Side) -> FileType {
        let request = self.request;
        let text = request.stop == Phase::Backend;
        let ir = if text { FileType::IrText } else { FileType::Bitcode };
        let lto = if side.is_device() { request.offload_lto } else { request.host_lto };
        let spirv = side.target().is_some_and(|target| target.processor.is_spirv());
        match request.pipeline {
            _ if lto.is_some() && text => FileType::LtoText,
            _ if lto.is_some() => FileType::LtoBitcode,
            _ if request.emit_llvm || (side.is_device() && request.rdc) => ir,
            // SPIR-V has no assembler: the back end writes the binary, or the translator does at link time.
            Pipeline::New if spirv && !request.spirv_backend => ir,
            Pipeline::New if spirv && !text => FileType::Image,
            Pipeline::Classic if spirv && !text && !request.relocatable => FileType::Bitcode,
            _ => FileType::Assembly,
        }
    }

    /// The host's and each device's action for a HIP source, from the start up to `last`.
    fn sides(&mut self, index: usize, last: Phase) -> (Option<ActionId>, Vec<(TargetId, ActionId)>) {
        let request = self.request;
        let bundle = (request.inputs[index].file_type == FileType::PreprocessedHip).then(|| {
            let input = self.input(index, Side::Host);
            self.add(Kind::Unbundle, vec![input], FileType::PreprocessedHip, Side::Host)
        });
        let mut chain = |side, last| {
            let start = bundle.unwrap_or_else(|| self.input(index, side));
            self.advance(start, side, Phase::Preprocess..=last)
        };
        let host = (request.sides != Sides::Device).then(|| chain(Side::Host, Phase::Compile));
        let targets = request.targets.iter().filter(|_| request.sides != Sides::Host);
        (host, targets.map(|&target| (target, chain(Side::Device(target), last))).collect())
    }

    /// Ends a host chain, at the linker or as an output.
    fn finish_host(&mut self, action: ActionId, side: Side) -> ActionId {
        self.advance(action, side, Phase::Backend..=Phase::Assemble)
    }

    fn deliver(&mut self, action: ActionId) {
        if self.request.stop == Phase::Link { &mut self.host_link } else { &mut self.graph.roots }.push(action);
    }

    fn offload(&mut self, inputs: Vec<ActionId>) -> ActionId {
        let Action { output, side, .. } = self.graph.actions[inputs[0]];
        self.add(Kind::Offload, inputs, output, side)
    }

    fn offload_each(&mut self, actions: impl IntoIterator<Item = ActionId>) -> Vec<ActionId> {
        actions.into_iter().map(|action| self.offload(vec![action])).collect()
    }

    /// C, C++ and assembly files, objects, libraries and linker flags.
    fn other_input(&mut self, index: usize, input: &Input) {
        if input.file_type.first_phase() > self.request.stop {
            return;
        }
        let unbundles = input.is_object() && self.request.rdc && self.links_devices_itself();
        let links_host = self.request.stop == Phase::Link && self.links_host();
        let side =
            if links_host && (unbundles || self.request.pipeline == Pipeline::New) { Side::Host } else { Side::Plain };
        let mut action = self.input(index, side);
        if unbundles {
            action = self.add(Kind::Unbundle, vec![action], FileType::Object, side);
            self.device_links.iter_mut().for_each(|link| link.push(action));
        }
        action = self.advance(action, side, Phase::Preprocess..=Phase::Assemble);
        self.deliver(action);
    }

    fn links_host(&self) -> bool {
        self.request.sides != Sides::Device && !self.request.emit_llvm
    }

    /// Otherwise the linker wrapper does, inside the host's link, and so cannot when there is none.
    fn links_devices_itself(&self) -> bool {
        let request = self.request;
        let has_no_host_link = request.emit_llvm || (request.rdc && request.sides == Sides::Device);
        request.pipeline == Pipeline::Classic || (request.hip_link && request.stop == Phase::Link && has_no_host_link)
    }

    fn link(&mut self) {
        let request = self.request;
        let links_archives_alone = request.rdc && request.hip_link && self.links_devices_itself();
        if links_archives_alone || self.device_links.iter().any(|link| !link.is_empty()) {
            self.link_devices();
        }
        if self.links_host() {
            let kind = match request.pipeline {
                _ if request.static_library => Kind::Archive,
                Pipeline::Classic => Kind::Link,
                Pipeline::New => Kind::LinkerWrapper,
            };
            let is_hip = |&input: &ActionId| self.graph.actions[input].side != Side::Plain;
            let side = if self.host_link.iter().any(is_hip) { Side::Host } else { Side::Plain };
            let link = self.add(kind, self.host_link.clone(), FileType::Image, side);
            self.graph.roots.push(link);
        }
    }
}

/// The classic pipeline.
impl Builder<'_> {
    fn classic_source(&mut self, index: usize) {
        let request = self.request;
        let (host, devices) = self.sides(index, Phase::Assemble);
        let finishes_devices =
            request.stop >= Phase::Assemble && !request.rdc && !request.emit_llvm && !request.relocatable;
        let mut loose = Vec::new();
        let mut fat_binary = None;
        if finishes_devices && !devices.is_empty() {
            let link = |(target, code)| self.add(Kind::Link, vec![code], FileType::Image, Side::Device(target));
            let images: Vec<ActionId> = devices.into_iter().map(link).collect();
            loose = self.offload_each(images);
            if host.is_some() || request.bundle_output != Some(false) {
                let images = std::mem::take(&mut loose);
                let side = if host.is_some() { Side::AllDevices } else { Side::AllDevicesAlone };
                fat_binary = Some(self.add(Kind::Link, images, FileType::FatBinary, side));
            }
        } else if request.stop == Phase::Link && !request.relocatable {
            self.device_links.iter_mut().zip(devices).for_each(|(link, (_, code))| link.push(code));
        } else {
            loose = devices.into_iter().map(|(_, code)| code).collect();
        }

        let mut loose = self.offload_each(loose);
        let Some(mut host) = host else {
            if request.bundle_output == Some(true) && request.stop != Phase::Compile && !loose.is_empty() {
                loose = vec![self.bundle_devices(loose)];
            }
            loose.extend(fat_binary.map(|fat_binary| self.offload(vec![fat_binary])));
            self.graph.roots.extend(loose);
            return;
        };
        if let Some(fat_binary) = fat_binary {
            host = self.offload(vec![host, fat_binary]);
        }
        host = self.finish_host(host, Side::Host);
        if loose.is_empty() || request.stop == Phase::Compile || request.bundle_output == Some(false) {
            self.deliver(host);
            self.graph.roots.extend(loose);
        } else {
            loose.push(host);
            let bundle = self.add(Kind::Bundle, loose, self.output(host), Side::Host);
            self.deliver(bundle);
        }
    }

    fn bundle_devices(&mut self, devices: Vec<ActionId>) -> ActionId {
        let output = self.output(devices[0]);
        let bundle = self.add(Kind::Bundle, devices, output, Side::AllDevicesAlone);
        self.offload(vec![bundle])
    }

    /// Links each target's relocatable code, and makes one fat binary or host object of the results.
    fn link_devices(&mut self) {
        let request = self.request;
        let output = if request.emit_llvm { FileType::Bitcode } else { FileType::Image };
        let links = std::mem::take(&mut self.device_links).into_iter().zip(&request.targets);
        let links = links.map(|(inputs, &target)| self.add(Kind::Link, inputs, output, Side::Device(target)));
        let links: Vec<ActionId> = links.collect();
        let images = self.offload_each(links);
        if request.emit_llvm || (request.sides == Sides::Device && request.bundle_output == Some(false)) {
            self.graph.roots.extend(images);
            return;
        }
        let output = if self.links_host() { FileType::Object } else { FileType::FatBinary };
        let whole = self.add(Kind::Link, images, output, Side::AllDevices);
        let whole = self.offload(vec![whole]);
        if self.links_host() { &mut self.host_link } else { &mut self.graph.roots }.push(whole);
    }
}

/// The new pipeline.
impl Builder<'_> {
    fn new_source(&mut self, index: usize) {
        let request = self.request;
        // With a host, optimizing and code generation are left to the linker wrapper.
        let last = if request.sides == Sides::Device { Phase::Assemble } else { Phase::Compile };
        let (host, devices) = self.sides(index, last);
        let Some(mut host) = host else { return self.new_devices_alone(devices) };
        let devices: Vec<ActionId> = devices.into_iter().map(|(_, code)| code).collect();
        if request.stop <= Phase::Compile && !devices.is_empty() {
            host = self.offload([vec![host], devices].concat());
        } else if !devices.is_empty() {
            let images = self.offload_each(devices);
            let mut packed = self.add(Kind::Package, images, FileType::Image, Side::AllDevices);
            if request.rdc {
                self.graph.actions[packed].tool_chain.clone_from(&request.host);
            } else {
                packed = self.add(Kind::LinkerWrapper, vec![packed], FileType::FatBinary, Side::AllDevices);
            }
            host = self.offload(vec![host, packed]);
        }
        let host = self.finish_host(host, Side::Host);
        self.deliver(host);
    }

    fn new_devices_alone(&mut self, devices: Vec<(TargetId, ActionId)>) {
        let request = self.request;
        let finishes = request.stop >= Phase::Assemble && !request.rdc && !request.relocatable && !request.emit_llvm;
        let link = |(target, code)| match self.output(code) {
            FileType::Image => code,
            _ if finishes => self.add(Kind::Link, vec![code], FileType::Image, Side::Device(target)),
            _ => code,
        };
        let mut results: Vec<ActionId> = devices.into_iter().map(link).collect();
        let all_finished = results.iter().all(|&result| self.output(result) == FileType::Image);
        // As in clang, finished code is bundled even under --no-gpu-bundle-output.
        if (all_finished || request.bundle_output == Some(true)) && request.stop != Phase::Compile {
            let images = self.offload_each(results);
            results = vec![self.add(Kind::Link, images, FileType::FatBinary, Side::AllDevices)];
        }
        let root = self.add(Kind::Offload, results, FileType::Nothing, Side::AllDevices);
        self.graph.roots.push(root);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::request::request;

    fn phases(line: &str) -> String {
        build(&request(line).unwrap()).to_string()
    }

    #[test]
    fn a_device_only_compile_ignores_the_hosts_linker() {
        for pipeline in ["--offload-new-driver", "--no-offload-new-driver"] {
            let plain = phases(&format!("{pipeline} --offload-device-only a.hip"));
            assert_eq!(phases(&format!("{pipeline} --offload-device-only a.hip -Wl,--disable-new-dtags -lm")), plain);
            assert!(!plain.contains("host"), "{plain}");
        }
    }

    #[test]
    fn a_device_only_link_takes_objects_in_both_pipelines() {
        let line = "--hip-link -fgpu-rdc --offload-device-only a.o b.o -Wl,--disable-new-dtags";
        let classic = phases(line);
        assert!(classic.contains("4: linker, {1, 3}, image, (device-hip, gfx906)") && !classic.contains("host"));
        assert_eq!(phases(&format!("{line} --offload-new-driver")), classic);
    }
}

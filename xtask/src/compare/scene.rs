//! Writes a pipeline, in the format of the tests, that gives some shaders every resource that they ask for.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use spirefly_spirv::reflect::{Binding, DescriptorType, EntryPoint, Type};

use super::data::{Data, INTEGER_LIMIT, Words};
use super::modules::{Compiled, narrow_writes, rebound};
use crate::pipeline::Readback;

const TARGET_SIZE: u32 = 64;
const VERTICES: u32 = 24;
const GROUPS: [u32; 3] = [4, 2, 1];
const TEXELS: u32 = 1024;

pub struct Scene {
    pub pipeline: PathBuf,
    /// Our modules, then DXC's.
    pub modules: [Vec<PathBuf>; 2],
    /// What each buffer holds at first.
    pub contents: BTreeMap<String, Vec<u8>>,
    /// The images whose texels end in channels that no shader writes, with the range of those channels.
    undefined: Vec<(String, Range<usize>)>,
}

impl Scene {
    /// Clears what a run may leave undefined, by putting back what was there at first.
    pub fn without_undefined(&self, mut run: Readback) -> Readback {
        for (name, channels) in &self.undefined {
            let left = run.buffers.get_mut(name).into_iter().flat_map(|it| &mut it.elements);
            let texels = left.flat_map(|bytes| bytes.chunks_exact_mut(4 * channels.end));
            for (texel, first) in texels.zip(self.contents[name].chunks_exact(4 * channels.end)) {
                texel[4 * channels.start..].copy_from_slice(&first[4 * channels.start..]);
            }
        }
        run
    }
}

struct Writer<'a> {
    folder: &'a Path,
    data: Data,
    buffers: Vec<Value>,
    samplers: Vec<Value>,
    contents: BTreeMap<String, Vec<u8>>,
}

/// Fails if the shaders need what cannot be made up, such as an acceleration structure or a buffer's address.
pub fn write(folder: &Path, stages: &[&Compiled], words: Words) -> Result<Scene> {
    let reflections = || stages.iter().flat_map(|stage| &stage.modules).map(|(_, reflection)| reflection);
    let follows_addresses = reflections().any(|it| it.capabilities.iter().any(|name| name.starts_with("Physical")));
    ensure!(!follows_addresses, "it follows addresses");
    let (buffers, samplers, contents) = Default::default();
    let mut writer = Writer { folder, data: Data::new(words), buffers, samplers, contents };

    // Each stage has resources of its own. Where the modules differ on one, DXC's word stands.
    let mut bindings = BTreeMap::new();
    for (index, stage) in stages.iter().enumerate() {
        let declared = stage.modules.iter().flat_map(|(_, reflection)| &reflection.bindings);
        bindings.extend(declared.filter(|it| !it.used_by.is_empty()).map(|it| (format!("{}.{index}", it.name), it)));
    }
    let resources = (0..).zip(&bindings).map(|(place, (name, binding))| writer.resource(name, binding, place));
    let resources = resources.collect::<Result<Vec<_>>>()?;
    let mut modules = [Vec::new(), Vec::new()];
    for (index, stage) in stages.iter().enumerate() {
        let place = |name: &str| Some(bindings.keys().position(|key| *key == format!("{name}.{index}"))? as u32);
        for (side, (module, _)) in stage.modules.iter().enumerate() {
            let path = folder.join(format!("{index}.{side}.spv"));
            std::fs::write(&path, Vec::from_iter(rebound(module, place).into_iter().flat_map(u32::to_le_bytes)))?;
            modules[side].push(path);
        }
    }

    let names: &[&str] = if stages.len() == 1 { &["Compute"] } else { &["Vertex", "Pixel"] };
    let shaders = names.iter().zip(stages).map(|(name, stage)| json!({"Stage": name, "Entry": stage.entry().name}));
    let mut pipeline = json!({
        "Shaders": Vec::from_iter(shaders),
        "DispatchParameters": {"DispatchGroupCount": GROUPS},
        "DescriptorSets": if resources.is_empty() { json!([]) } else { json!([{"Resources": resources}]) },
    });
    if let Some(constants) = reflections().flat_map(|it| &it.push_constants).max_by_key(|it| it.ty.size()) {
        let bytes = writer.data.block(&constants.ty);
        let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        pipeline["PushConstants"] = json!([{"Values": [{"Format": "UInt32", "Offset": 0, "Data": words}]}]);
    }
    if let [vertex, pixel] = stages {
        pipeline["Bindings"] = writer.draw(vertex.entry(), pixel.entry())?;
    }
    let mut undefined = Vec::new();
    for (index, stage) in stages.iter().enumerate() {
        for (name, written) in narrow_writes(&stage.modules[1].0) {
            let name = format!("{name}.{index}");
            let channels = writer.buffers.iter().find(|it| it["Name"] == name).and_then(|it| it["Channels"].as_u64());
            undefined.extend(channels.map(|all| (name, written..all as usize)).filter(|(_, rest)| !rest.is_empty()));
        }
    }
    (pipeline["Buffers"], pipeline["Samplers"]) = (writer.buffers.into(), writer.samplers.into());
    let path = folder.join("pipeline.yaml");
    std::fs::write(&path, serde_json::to_string_pretty(&pipeline)?)?;
    Ok(Scene { pipeline: path, modules, contents: writer.contents, undefined })
}

/// The format of the tests for a scalar, and the scalar that fills it.
fn format_of(scalar: &str) -> (&'static str, &'static str) {
    match scalar {
        "float" | "half" => ("Float32", "float"),
        "int" | "short" => ("Int32", "int"),
        _ => ("UInt32", "uint"),
    }
}

fn scalar_of(ty: &Type) -> &str {
    match ty {
        Type::Scalar { scalar, .. } | Type::Vector { scalar, .. } | Type::Image { scalar, .. } => scalar,
        _ => "float",
    }
}

impl Writer<'_> {
    fn buffer(&mut self, name: &str, mut declaration: Value, bytes: Vec<u8>) -> Result<()> {
        let path = self.folder.join(format!("{}.bin", self.buffers.len()));
        std::fs::write(&path, &bytes)?;
        (declaration["Name"], declaration["File"]) = (name.into(), json!(path));
        self.buffers.push(declaration);
        self.contents.insert(name.to_owned(), bytes);
        Ok(())
    }

    fn resource(&mut self, name: &str, binding: &Binding, place: u32) -> Result<Value> {
        use DescriptorType::*;
        let kind = match binding.descriptor_type {
            Sampler => "Sampler",
            CombinedImageSampler => "SampledTexture2D",
            SampledImage => "Texture2D",
            StorageImage => "RWTexture2D",
            UniformTexelBuffer => "Buffer",
            StorageTexelBuffer => "RWBuffer",
            UniformBuffer => "ConstantBuffer",
            StorageBuffer if binding.writable => "RWStructuredBuffer",
            StorageBuffer => "StructuredBuffer",
            other => bail!("it needs a resource of type {other:?}"),
        };
        let count = binding.count.unwrap_or(INTEGER_LIMIT);
        if matches!(binding.descriptor_type, Sampler | CombinedImageSampler) {
            self.samplers.push(json!({"Name": name, "Address": "Repeat", "ArraySize": count}));
        }
        match &binding.ty {
            Type::Opaque => {}
            Type::Image { .. } => self.texels(name, binding, count)?,
            block => {
                let bytes = (0..count).flat_map(|_| self.data.block(block)).collect();
                self.buffer(name, json!({"Format": "UInt32", "ArraySize": count}), bytes)?
            }
        }
        Ok(json!({"Name": name, "Kind": kind, "VulkanBinding": {"Binding": place}}))
    }

    fn texels(&mut self, name: &str, binding: &Binding, count: u32) -> Result<()> {
        let Type::Image { scalar, dim, arrayed, multisampled: false, format, .. } = &binding.ty else {
            bail!("it needs a multisampled image")
        };
        // A format's name starts with its channels.
        let channels = match format.find(|it: char| it.is_ascii_digit()) {
            Some(channels @ (1 | 2)) => channels as u32,
            _ => 4,
        };
        let (width, height, layers) = match &**dim {
            "Buffer" => (TEXELS, 1, 1),
            "1D" => (32, 1, if *arrayed { 2 } else { 1 }),
            "2D" if count == 1 => (32, 32, if *arrayed { 4 } else { 1 }),
            "2D" => (8, 8, if *arrayed { 2 } else { 1 }),
            _ => (8, 8, 6),
        };
        let (format, scalar) = format_of(scalar);
        let bytes = self.data.scalars(scalar, count * width * height * layers * channels, 0.0);
        let view = format!("{dim}{}", if *arrayed { "Array" } else { "" });
        let mut declaration = json!({"Format": format, "Channels": channels, "ArraySize": count});
        if dim != "Buffer" {
            declaration["OutputProps"] = json!({"Width": width, "Height": height, "Layers": layers, "View": view});
        }
        self.buffer(name, declaration, bytes)
    }

    /// Random triangles, drawn into the first render target.
    fn draw(&mut self, vertex: &EntryPoint, pixel: &EntryPoint) -> Result<Value> {
        let last = vertex.inputs.iter().filter_map(|input| input.location).max().unwrap_or(0);
        let at = |variables: &[spirefly_spirv::reflect::StageVariable], location: u32| {
            format_of(variables.iter().find(|it| it.location == Some(location)).map_or("float", |it| scalar_of(&it.ty)))
        };
        // A matrix takes up to three more locations.
        let attributes: Vec<_> = (0..last + 4).map(|location| at(&vertex.inputs, location)).collect();
        let mut bytes = Vec::new();
        for (location, (_, scalar)) in (0..VERTICES).flat_map(|_| attributes.iter().enumerate()) {
            bytes.extend(self.data.scalars(scalar, 4, if location == 0 { -0.8 } else { 0.0 }));
        }
        self.buffer("vertices", json!({"Format": "UInt32"}), bytes)?;
        let size = json!({"Width": TARGET_SIZE, "Height": TARGET_SIZE});
        let target = json!({"Format": at(&pixel.outputs, 0).0, "Channels": 4, "OutputProps": size});
        self.buffer("target", target, vec![0; (16 * TARGET_SIZE * TARGET_SIZE) as usize])?;
        let attributes =
            (0..).zip(attributes).map(|(at, it)| json!({"Format": it.0, "Channels": 4, "Offset": 16 * at}));
        Ok(
            json!({"RenderTarget": "target", "VertexBuffer": "vertices", "VertexAttributes": Vec::from_iter(attributes)}),
        )
    }
}

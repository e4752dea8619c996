//! What a program needs to know to use a module: its entry points, resources, constants and stage variables.

mod index;
mod summary;

use serde::Serialize;
use spirv::{Decoration, Dim, ExecutionMode, ExecutionModel, Op as Core, StorageClass};

use self::index::{Index, Variable};
use crate::read::{self, ReadError};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reflection {
    pub spirv_version: String,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    pub entry_points: Vec<EntryPoint>,
    /// By set, then by binding.
    pub bindings: Vec<Binding>,
    pub push_constants: Vec<PushConstants>,
    pub spec_constants: Vec<SpecConstant>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EntryPoint {
    pub name: String,
    /// SPIR-V's name for the execution model, such as `Fragment`.
    pub stage: String,
    /// With the defaults of any specialization constants in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group_size: Option<[u32; 3]>,
    pub inputs: Vec<StageVariable>,
    pub outputs: Vec<StageVariable>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StageVariable {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub built_in: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub semantic: Option<String>,
    #[serde(rename = "type")]
    pub ty: Type,
    pub used: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Binding {
    pub name: String,
    pub set: u32,
    pub binding: u32,
    pub descriptor_type: DescriptorType,
    /// How many descriptors it has, or `None` for an array of unknown size.
    pub count: Option<u32>,
    pub writable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_attachment_index: Option<u32>,
    /// The type of one descriptor.
    #[serde(rename = "type")]
    pub ty: Type,
    /// The entry points whose code reaches it.
    pub used_by: Vec<String>,
}

/// `VkDescriptorType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DescriptorType {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PushConstants {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    pub used_by: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SpecConstant {
    pub name: String,
    pub id: u32,
    #[serde(rename = "type")]
    pub ty: Type,
    pub default: serde_json::Value,
}

/// Sizes, offsets and strides are in bytes. Matrices are as SPIR-V has them: a row in HLSL is a column here.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Type {
    Scalar {
        scalar: String,
        size: u32,
    },
    Vector {
        scalar: String,
        components: u32,
        size: u32,
    },
    Matrix {
        scalar: String,
        columns: u32,
        rows: u32,
        stride: Option<u32>,
        row_major: bool,
        size: u32,
    },
    Array {
        element: Box<Type>,
        count: Option<u32>,
        stride: Option<u32>,
        size: u32,
    },
    /// The size ends with the last member, and counts no elements of an array of unknown size.
    Struct {
        name: String,
        members: Vec<Member>,
        size: u32,
    },
    /// A buffer's device address. `to` names the struct there, if it is one.
    Pointer {
        to: String,
        size: u32,
    },
    Image {
        scalar: String,
        dim: String,
        arrayed: bool,
        multisampled: bool,
        format: String,
    },
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Member {
    pub name: String,
    pub offset: Option<u32>,
    #[serde(rename = "type")]
    pub ty: Type,
}

impl Type {
    pub fn size(&self) -> u32 {
        use Type::*;
        match *self {
            Scalar { size, .. } | Vector { size, .. } | Matrix { size, .. } => size,
            Array { size, .. } | Struct { size, .. } | Pointer { size, .. } => size,
            Image { .. } | Opaque => 0,
        }
    }
}

impl Reflection {
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("reflection has only string keys") + "\n"
    }
}

pub fn reflect(module: &[u32]) -> Result<Reflection, ReadError> {
    let instructions = read::instructions(module)?;
    let index = Index::new(&instructions);
    let all = |op: Core| instructions.iter().filter(move |inst| inst.op == Some(op)).map(|inst| inst.operands());
    let mut reflection = Reflection {
        spirv_version: read::version(module),
        capabilities: all(Core::Capability)
            .flatten()
            .map(|&number| name_of(spirv::Capability::from_u32, number))
            .collect(),
        extensions: all(Core::Extension).map(|words| read::text(words).0).collect(),
        entry_points: Vec::new(),
        bindings: Vec::new(),
        push_constants: Vec::new(),
        spec_constants: index.spec_constants()?,
    };
    let mut uses = Vec::new();
    for operands in all(Core::EntryPoint) {
        let [model, function, rest @ ..] = operands else { continue };
        let ((name, interface), used) = (read::text(rest), index.used_from(*function));
        let variables = |class: StorageClass| {
            let listed =
                interface.iter().filter_map(|id| index.variables.get(id)).filter(|variable| variable.class == class);
            listed.map(|variable| index.stage_variable(variable, used.contains(&variable.id))).collect::<Result<_, _>>()
        };
        let (inputs, outputs) = (variables(StorageClass::Input)?, variables(StorageClass::Output)?);
        let modes = all(Core::ExecutionMode).chain(all(Core::ExecutionModeId));
        let group_size = modes.filter(|mode| mode.first() == Some(function)).find_map(|mode| match mode[1..] {
            [mode, x, y, z] if mode == ExecutionMode::LocalSize as u32 => Some([x, y, z]),
            [mode, x, y, z] if mode == ExecutionMode::LocalSizeId as u32 => {
                Some([index.count(x)?, index.count(y)?, index.count(z)?])
            }
            _ => None,
        });
        reflection.entry_points.push(EntryPoint {
            name,
            stage: name_of(ExecutionModel::from_u32, *model),
            group_size,
            inputs,
            outputs,
        });
        uses.push(used);
    }
    for variable in index.variables.values() {
        let users = reflection.entry_points.iter().zip(&uses).filter(|(_, used)| used.contains(&variable.id));
        let used_by = users.map(|(entry, _)| entry.name.clone()).collect();
        if variable.class == StorageClass::PushConstant {
            reflection.push_constants.push(PushConstants {
                name: index.name(variable.id, None),
                ty: index.ty(variable.pointee)?,
                used_by,
            });
        } else if let Some(binding) = index.literal(variable.id, None, Decoration::Binding) {
            reflection.bindings.push(index.binding(variable, binding, used_by)?);
        }
    }
    reflection.bindings.sort_by_key(|binding| (binding.set, binding.binding));
    Ok(reflection)
}

fn name_of<T: std::fmt::Debug>(from_u32: fn(u32) -> Option<T>, number: u32) -> String {
    from_u32(number).map_or(number.to_string(), |name| format!("{name:?}"))
}

impl Index<'_> {
    fn stage_variable(&self, variable: &Variable, used: bool) -> Result<StageVariable, ReadError> {
        let literal = |kind| self.literal(variable.id, None, kind);
        Ok(StageVariable {
            name: self.name(variable.id, None),
            location: literal(Decoration::Location),
            component: literal(Decoration::Component),
            built_in: literal(Decoration::BuiltIn).map(|number| name_of(spirv::BuiltIn::from_u32, number)),
            semantic: self.decoration(variable.id, None, Decoration::UserSemantic).map(|words| read::text(words).0),
            ty: self.ty(variable.pointee)?,
            used,
        })
    }

    fn binding(&self, variable: &Variable, binding: u32, used_by: Vec<String>) -> Result<Binding, ReadError> {
        use DescriptorType::*;
        // Reading the type first rules out arrays that hold themselves.
        let (mut ty, mut id, mut count) = (self.ty(variable.pointee)?, variable.pointee, Some(1u32));
        while let Type::Array { element, count: length, .. } = ty {
            (ty, id, count) =
                (*element, self.declaration(id)?.1[0], count.zip(length).map(|(a, b)| a.saturating_mul(b)));
        }
        let has = |id, member, kind| self.decoration(id, member, kind).is_some();
        let (op, operands) = self.declaration(id)?;
        let descriptor_type = match (op, operands) {
            (Core::TypeSampler, _) => Sampler,
            (Core::TypeSampledImage, _) => CombinedImageSampler,
            (Core::TypeAccelerationStructureKHR, _) => AccelerationStructure,
            (Core::TypeImage, &[_, dim, _, _, _, sampled, ..]) => match (Dim::from_u32(dim), sampled == 2) {
                (Some(Dim::DimSubpassData), _) => InputAttachment,
                (Some(Dim::DimBuffer), true) => StorageTexelBuffer,
                (Some(Dim::DimBuffer), false) => UniformTexelBuffer,
                (_, true) => StorageImage,
                (_, false) => SampledImage,
            },
            _ if variable.class == StorageClass::StorageBuffer || has(id, None, Decoration::BufferBlock) => {
                StorageBuffer
            }
            _ if variable.class == StorageClass::Uniform => UniformBuffer,
            _ => Other,
        };
        let is_read_only = has(variable.id, None, Decoration::NonWritable)
            || (op == Core::TypeStruct
                && (0..operands.len() as u32).all(|member| has(id, Some(member), Decoration::NonWritable)));
        let writable = matches!(descriptor_type, StorageImage | StorageTexelBuffer | StorageBuffer) && !is_read_only;
        let set = self.literal(variable.id, None, Decoration::DescriptorSet).unwrap_or(0);
        let input_attachment_index = self.literal(variable.id, None, Decoration::InputAttachmentIndex);
        Ok(Binding {
            name: self.name(variable.id, None),
            set,
            binding,
            descriptor_type,
            count,
            writable,
            input_attachment_index,
            ty,
            used_by,
        })
    }
}

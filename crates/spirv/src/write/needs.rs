//! Which capability each type, variable, decoration, mode and instruction needs. One that another implies is left out.

use spirefly_ir::{Decoration, Function, Global, ImageType, Op, Scalar, Type, TypeKind, Value};
use spirefly_target::SpirvVersion;
use spirv::Capability::{self, *};
use spirv::{
    BuiltIn, Decoration as Kind, Dim, ExecutionMode as Mode, ExecutionModel as Model, ImageFormat, ImageOperands,
    Op as Core, StorageClass,
};

use super::Writer;
use super::features::NV_RAY_TRACING;

/// Runs of opcodes, from the first to the last.
const OPCODES: &[(Core, Core, Capability)] = &[
    (Core::ImageQuerySizeLod, Core::ImageQuerySamples, ImageQuery),
    (Core::DPdxFine, Core::FwidthCoarse, DerivativeControl),
    (Core::ImageSparseSampleImplicitLod, Core::ImageSparseTexelsResident, SparseResidency),
    (Core::ImageSparseRead, Core::ImageSparseRead, SparseResidency),
    (Core::GroupNonUniformElect, Core::GroupNonUniformElect, GroupNonUniform),
    (Core::GroupNonUniformAll, Core::GroupNonUniformAllEqual, GroupNonUniformVote),
    (Core::GroupNonUniformBroadcast, Core::GroupNonUniformBallotFindMSB, GroupNonUniformBallot),
    (Core::GroupNonUniformShuffle, Core::GroupNonUniformShuffleXor, GroupNonUniformShuffle),
    (Core::GroupNonUniformShuffleUp, Core::GroupNonUniformShuffleDown, GroupNonUniformShuffleRelative),
    (Core::GroupNonUniformIAdd, Core::GroupNonUniformLogicalXor, GroupNonUniformArithmetic),
    (Core::GroupNonUniformQuadBroadcast, Core::GroupNonUniformQuadSwap, GroupNonUniformQuad),
    (Core::SDot, Core::SUDotAccSat, DotProduct),
    (Core::ReadClockKHR, Core::ReadClockKHR, ShaderClockKHR),
    (Core::GroupNonUniformQuadAllKHR, Core::GroupNonUniformQuadAnyKHR, QuadControlKHR),
    (Core::GroupNonUniformPartitionEXT, Core::GroupNonUniformPartitionEXT, GroupNonUniformPartitionedEXT),
    (
        Core::RayQueryGetIntersectionTriangleVertexPositionsKHR,
        Core::RayQueryGetIntersectionTriangleVertexPositionsKHR,
        RayQueryPositionFetchKHR,
    ),
    (Core::DemoteToHelperInvocation, Core::IsHelperInvocationEXT, DemoteToHelperInvocation),
];

impl Writer<'_> {
    pub(super) fn need(&mut self, capability: Capability) {
        if !self.features.has(capability) {
            self.features.capabilities.push((capability, self.span));
        }
    }

    pub(super) fn need_extension(&mut self, name: &'static str) {
        if self.features.extensions.iter().all(|entry| entry.0 != name) {
            self.features.extensions.push((name, self.span));
        }
    }

    pub(super) fn need_for_module(&mut self) {
        let module = self.module;
        if module.entry_points.is_empty() {
            self.need(Shader);
            self.need(Linkage);
        }
        if self.uses_vulkan_model {
            self.need(VulkanMemoryModel);
            self.need_extension("SPV_KHR_vulkan_memory_model");
        }
        let declares_scene = module
            .types
            .all()
            .any(|ty| module.types[ty] == TypeKind::AccelerationStructure && self.types[ty.index()] != 0);
        if declares_scene && ![RayTracingKHR, RayTracingNV, RayQueryKHR].iter().any(|&it| self.features.has(it)) {
            self.need(if self.options.allows("SPV_KHR_ray_query") { RayQueryKHR } else { self.ray_tracing() });
        }
    }

    fn ray_tracing(&self) -> Capability {
        if self.options.names(NV_RAY_TRACING) { RayTracingNV } else { RayTracingKHR }
    }

    pub(super) fn need_for_model(&mut self, model: Model) {
        self.need(match model {
            Model::Vertex | Model::Fragment | Model::GLCompute | Model::Kernel => Shader,
            Model::Geometry => Geometry,
            Model::TessellationControl | Model::TessellationEvaluation => Tessellation,
            Model::MeshNV | Model::TaskNV => MeshShadingNV,
            Model::MeshEXT | Model::TaskEXT => MeshShadingEXT,
            _ => self.ray_tracing(),
        });
    }

    pub(super) fn need_for_mode(&mut self, mode: u32) {
        use Mode as M;
        let Some(mode) = Mode::from_u32(mode) else { return };
        let is_among = |first: Mode, last: Mode| (first as u32..=last as u32).contains(&(mode as u32));
        let is_stencil_promise = is_among(M::StencilRefUnchangedFrontAMD, M::StencilRefLessBackAMD);
        if is_stencil_promise || mode == M::EarlyAndLateFragmentTestsAMD {
            self.need_extension("SPV_AMD_shader_early_and_late_fragment_tests");
        }
        self.need(match mode {
            _ if is_stencil_promise => StencilExportEXT,
            M::StencilRefReplacingEXT => StencilExportEXT,
            M::PostDepthCoverage => SampleMaskPostDepthCoverage,
            M::DenormPreserve => DenormPreserve,
            M::DenormFlushToZero => DenormFlushToZero,
            M::SignedZeroInfNanPreserve => SignedZeroInfNanPreserve,
            M::RoundingModeRTE => RoundingModeRTE,
            M::RoundingModeRTZ => RoundingModeRTZ,
            M::DerivativeGroupQuadsKHR => ComputeDerivativeGroupQuadsKHR,
            M::DerivativeGroupLinearKHR => ComputeDerivativeGroupLinearKHR,
            M::PixelInterlockOrderedEXT | M::PixelInterlockUnorderedEXT => FragmentShaderPixelInterlockEXT,
            M::SampleInterlockOrderedEXT | M::SampleInterlockUnorderedEXT => FragmentShaderSampleInterlockEXT,
            M::ShadingRateInterlockOrderedEXT | M::ShadingRateInterlockUnorderedEXT => {
                FragmentShaderShadingRateInterlockEXT
            }
            M::QuadDerivativesKHR | M::RequireFullQuadsKHR => QuadControlKHR,
            M::MaximallyReconvergesKHR => return self.need_extension("SPV_KHR_maximal_reconvergence"),
            _ => return,
        });
    }

    pub(super) fn need_for_decoration(&mut self, kind: u32) {
        match Kind::from_u32(kind) {
            Some(Kind::Sample) => self.need(SampleRateShading),
            Some(Kind::NonUniform) => self.need(ShaderNonUniform),
            Some(Kind::PerVertexKHR) => self.need(FragmentBarycentricKHR),
            Some(Kind::LinkageAttributes) => self.need(Linkage),
            Some(Kind::Stream) => self.need(GeometryStreams),
            Some(Kind::UserSemantic | Kind::CounterBuffer) => self.need_extension("SPV_GOOGLE_hlsl_functionality1"),
            Some(Kind::UserTypeGOOGLE) => {
                self.need_extension("SPV_GOOGLE_user_type");
                self.need_extension("SPV_GOOGLE_hlsl_functionality1");
            }
            _ => {}
        }
    }

    pub(super) fn need_for_built_in(&mut self, global: Value, model: Model) {
        use BuiltIn::*;
        let Some((built_in, span)) = self.module.as_global(global).and_then(|it| Some((it.built_in()?, it.span)))
        else {
            return;
        };
        self.span = span;
        let precedes_geometry =
            matches!(model, Model::Vertex | Model::TessellationControl | Model::TessellationEvaluation);
        self.need(match built_in {
            SampleId | SamplePosition => SampleRateShading,
            SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId => GroupNonUniform,
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => GroupNonUniformBallot,
            BaseVertex | BaseInstance | DrawIndex => DrawParameters,
            DeviceIndex => DeviceGroup,
            ViewIndex => MultiView,
            FragStencilRefEXT => StencilExportEXT,
            FullyCoveredEXT => FragmentFullyCoveredEXT,
            FragSizeEXT | FragInvocationCountEXT => FragmentDensityEXT,
            ClipDistance => Capability::ClipDistance,
            CullDistance => Capability::CullDistance,
            BaryCoordKHR | BaryCoordNoPerspKHR => FragmentBarycentricKHR,
            ShadingRateKHR | PrimitiveShadingRateKHR => FragmentShadingRateKHR,
            HitTriangleVertexPositionsKHR => RayTracingPositionFetchKHR,
            Layer | ViewportIndex if precedes_geometry && self.version() < SpirvVersion::V1_5 => {
                ShaderViewportIndexLayerEXT
            }
            Layer if precedes_geometry => ShaderLayer,
            ViewportIndex if precedes_geometry => ShaderViewportIndex,
            ViewportIndex if matches!(model, Model::Fragment | Model::Geometry) => MultiViewport,
            PrimitiveId | Layer if model == Model::Fragment => Geometry,
            _ => return,
        });
    }

    pub(super) fn need_for_type(&mut self, ty: Type) {
        match self.module.types[ty] {
            TypeKind::Scalar(Scalar::Int { bits: 8, .. }) => self.need(Int8),
            TypeKind::Scalar(Scalar::Int { bits: 16, .. }) => self.need(Int16),
            TypeKind::Scalar(Scalar::Int { bits: 64, .. }) => self.need(Int64),
            TypeKind::Scalar(Scalar::Float { bits: 16 }) => self.need(Float16),
            TypeKind::Scalar(Scalar::Float { bits: 64 }) => self.need(Float64),
            TypeKind::RayQuery => self.need(RayQueryKHR),
            TypeKind::Image(image) => self.need_for_image(image),
            TypeKind::Pointer { class: StorageClass::StorageBuffer, .. } => {
                self.need_extension("SPV_KHR_storage_buffer_storage_class")
            }
            TypeKind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => {
                self.need(PhysicalStorageBufferAddresses)
            }
            _ => {}
        }
    }

    fn need_for_image(&mut self, image: ImageType) {
        use ImageFormat::*;
        let is_storage = image.sampled == 2;
        match image.dim {
            Dim::Dim1D => self.need(if is_storage { Image1D } else { Sampled1D }),
            Dim::DimBuffer => self.need(if is_storage { ImageBuffer } else { SampledBuffer }),
            Dim::DimSubpassData => self.need(InputAttachment),
            _ if is_storage && image.multisampled => {
                self.need(StorageImageMultisample);
                if image.arrayed {
                    self.need(ImageMSArray);
                }
            }
            _ => {}
        }
        match image.format {
            Unknown | Rgba32f | Rgba16f | R32f | Rgba8 | Rgba8Snorm => {}
            Rgba32i | Rgba16i | Rgba8i | R32i | Rgba32ui | Rgba16ui | Rgba8ui | R32ui => {}
            R64i | R64ui => self.need(Int64ImageEXT),
            _ => self.need(StorageImageExtendedFormats),
        }
        if matches!(self.module.types.scalar_of(image.sampled_type), Some(Scalar::Int { bits: 64, .. })) {
            self.need(Int64ImageEXT);
        }
    }

    pub(super) fn need_for_global(&mut self, global: &Global) {
        let types = &self.module.types;
        let pointee = types.pointee(global.ty);
        if matches!(types[pointee], TypeKind::RuntimeArray { .. }) {
            self.need(RuntimeDescriptorArray);
        }
        self.need_for_storage(self.effective_class(global), pointee);
    }

    /// Before SPIR-V 1.4 a storage buffer may be in the Uniform class, with another decoration.
    fn effective_class(&self, global: &Global) -> StorageClass {
        let types = &self.module.types;
        let block = types.structure(types.without_arrays(types.pointee(global.ty)));
        let is_buffer_block = block.is_some_and(|block| Decoration::is_among(&block.decorations, Kind::BufferBlock));
        if is_buffer_block { StorageClass::StorageBuffer } else { self.module.class_of(global) }
    }

    fn need_for_storage(&mut self, class: StorageClass, ty: Type) {
        let by_width = match class {
            StorageClass::StorageBuffer => [StorageBuffer8BitAccess, StorageBuffer16BitAccess],
            StorageClass::Uniform => [UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess],
            StorageClass::PushConstant => [StoragePushConstant8, StoragePushConstant16],
            StorageClass::Input | StorageClass::Output => [Int8, StorageInputOutput16],
            _ => return,
        };
        let widths = self.widths(ty);
        for (capability, _) in by_width.into_iter().zip([8, 16]).filter(|(_, width)| widths & width != 0) {
            self.need(capability);
        }
    }

    /// The widths of the scalars in a type, or-ed together.
    pub(super) fn widths(&self, ty: Type) -> u32 {
        let types = &self.module.types;
        let ty = types.without_arrays(ty);
        match types.structure(ty) {
            Some(definition) => definition.members.iter().fold(0, |widths, member| widths | self.widths(member.ty)),
            None if types.as_pointer(ty).is_some() => 64,
            None => types.scalar_of(ty).map_or(0, Scalar::bits),
        }
    }

    /// For a pointer into an array of resources.
    pub(super) fn need_for_non_uniform(&mut self, function: &Function, pointer: Value) {
        let types = &self.module.types;
        let global = self.module.as_global(function.root_of(pointer));
        let Some(global) = global.filter(|global| global.needs_non_uniform_indexing) else { return };
        let image = types.image(types.without_arrays(types.pointee(global.ty)));
        self.need(match (self.effective_class(global), image.map(|image| (image.dim, image.sampled == 2))) {
            // DXC declares nothing for arrays of buffers, so an engine may not have enabled those features, and a module
            // that asked for them would be refused where DXC's is loaded.
            (StorageClass::StorageBuffer | StorageClass::Uniform, _) => return,
            (_, Some((Dim::DimSubpassData, _))) => InputAttachmentArrayNonUniformIndexing,
            (_, Some((Dim::DimBuffer, true))) => StorageTexelBufferArrayNonUniformIndexing,
            (_, Some((Dim::DimBuffer, false))) => UniformTexelBufferArrayNonUniformIndexing,
            (_, Some((_, true))) => StorageImageArrayNonUniformIndexing,
            _ if types[types.without_arrays(types.pointee(global.ty))] == TypeKind::AccelerationStructure => return,
            _ => SampledImageArrayNonUniformIndexing,
        });
    }

    #[inline]
    pub(super) fn need_for_inst(&mut self, function: &Function, at: usize) {
        match function.insts[at].op {
            op if op.is_interpolation() => self.need(InterpolationFunction),
            // Most instructions only move data or do arithmetic, which every shader may.
            Op::Core(op) if (op as u32) < Core::SampledImage as u32 => {}
            Op::Core(op) if (Core::ConvertFToU as u32..=Core::BitCount as u32).contains(&(op as u32)) => {}
            Op::Core(op) => self.need_for_opcode(function, at, op),
            _ => {}
        }
    }

    fn need_for_opcode(&mut self, function: &Function, at: usize, op: Core) {
        let module = self.module;
        let type_of = |index: usize| function.type_of(module, function.arg(at, index));
        let mut capability =
            OPCODES.iter().find(|row| (row.0 as u32..=row.1 as u32).contains(&(op as u32))).map(|row| row.2);
        if capability == Some(GroupNonUniformArithmetic) {
            capability = match function.literals(at).next().and_then(spirv::GroupOperation::from_u32) {
                Some(spirv::GroupOperation::ClusteredReduce) => Some(GroupNonUniformClustered),
                Some(operation) if operation as u32 >= spirv::GroupOperation::PartitionedReduceEXT as u32 => {
                    Some(GroupNonUniformPartitionedEXT)
                }
                _ => capability,
            };
        }
        capability.into_iter().for_each(|capability| self.need(capability));
        if capability == Some(DotProduct) {
            self.need(if module.types.is_scalar(type_of(0)) {
                DotProductInput4x8BitPacked
            } else {
                DotProductInputAll
            });
        }
        let mask = Op::Core(op).image_operands_at().and_then(|index| function.operands(at).get(index)?.literal());
        let mask = ImageOperands::from_bits_retain(mask.unwrap_or(0));
        for (bits, capability) in [
            (ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS, ImageGatherExtended),
            (ImageOperands::MIN_LOD, MinLod),
        ] {
            if mask.intersects(bits) {
                self.need(capability);
            }
        }
        let has_no_format = || {
            module
                .types
                .image(type_of(0))
                .is_some_and(|it| it.format == ImageFormat::Unknown && it.dim != Dim::DimSubpassData)
        };

        match op {
            Core::ImageRead | Core::ImageSparseRead if has_no_format() => self.need(StorageImageReadWithoutFormat),
            Core::ImageWrite if has_no_format() => self.need(StorageImageWriteWithoutFormat),
            Core::TerminateInvocation => self.need_extension("SPV_KHR_terminate_invocation"),

            _ if Op::Core(op).is_atomic() => match (op, module.types.scalar_of(module.types.pointee(type_of(0)))) {
                (Core::AtomicFAddEXT, Some(Scalar::F32)) => self.need(AtomicFloat32AddEXT),
                (Core::AtomicFAddEXT, _) => self.need(AtomicFloat64AddEXT),
                (_, Some(Scalar::Int { bits: 64, .. })) => self.need(Int64Atomics),
                _ => {}
            },
            _ => {}
        }
    }
}

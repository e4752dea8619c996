//! HLSL's types as the IR's.
//!
//! A matrix's rows are SPIR-V's columns. One that is not of floats is an array of vectors, and one with a single row
//! or column is a vector. A resource or a ray query is a pointer to its variable.

use spirv::{Decoration as Kind, ImageFormat};

use super::layout::{REGISTER, Rule};
use super::*;

impl<'a> Lowerer<'_, 'a> {
    #[inline]
    pub(super) fn ir_type(&mut self, ty: Type) -> ir::Type {
        self.laid_out(ty, Layout::LOGICAL)
    }

    pub(super) fn laid_out(&mut self, ty: Type, layout: Layout) -> ir::Type {
        if let Some(&known) = self.types.get(&(ty, layout)) {
            return known;
        }
        let lowered = self.lower_type(ty, layout);
        self.types.insert((ty, layout), lowered);
        lowered
    }

    fn lower_type(&mut self, ty: Type, layout: Layout) -> ir::Type {
        let program = self.program;
        for (_, attributes) in program.used_aliases.iter().filter(|alias| alias.0 == ty) {
            self.require_features(*attributes);
        }
        let is_logical = layout.rule == Rule::Logical;
        if let Some((element, length)) = program.types.sequence(ty) {
            let stride = (!is_logical).then(|| self.measure_array(element, 1, layout).stride as u32);
            let element = self.laid_out(element, layout);
            return self.array_type(element, length, stride);
        }
        match self.kind(ty) {
            TypeKind::Numeric(scalar, shape) => self.numeric_type(scalar, shape, layout),
            // Reflection of DXC's modules shows every such enum as signed.
            TypeKind::Enum(_, Scalar::Uint | Scalar::Int16 | Scalar::Uint16) => ir::Type::I32,
            TypeKind::Enum(_, scalar) => self.numeric_type(scalar, Shape::Scalar, layout),
            TypeKind::Struct(id) => {
                let definition =
                    self.struct_definition(self.text(program[id].name.symbol), &self.members_of(id), layout.rule);
                let decorations = self.inline_decorations(program[id].attributes);
                self.module.types.intern_struct(ir::StructType { decorations, ..definition })
            }
            TypeKind::Resource(resource) => {
                let pointer = self.resource_pointer_type(resource);
                if !resource.has_counter() {
                    return pointer;
                }
                let (class, counter) = (self.storage_buffer_class(), self.counter_type());
                let counter = self.module.types.pointer(class, counter);
                self.tuple(&[pointer, counter])
            }
            TypeKind::RayQuery { .. } => {
                let query = self.module.types.intern(ir::TypeKind::RayQuery);
                self.module.types.pointer(StorageClass::Function, query)
            }
            TypeKind::BufferPointer { pointee, .. } => {
                let block = self.pointer_block(pointee);
                self.module.types.pointer(StorageClass::PhysicalStorageBuffer, block)
            }
            TypeKind::Spirv(id) => self.spirv_type(program.types.spirv(id), layout),
            TypeKind::HeapEntry { .. } => ir::Type::U32,
            TypeKind::Void | TypeKind::Error => ir::Type::VOID,
            TypeKind::Unsupported { reason, .. } => {
                self.report(self.span, self.text(reason));
                self.tuple(&[])
            }
            _ => self.tuple(&[]),
        }
    }

    pub(super) fn array_type(&mut self, element: ir::Type, length: Option<u32>, stride: Option<u32>) -> ir::Type {
        match length {
            Some(length) => self.module.types.array(element, length, stride),
            None => self.module.types.runtime_array(element, stride),
        }
    }

    pub(super) fn tuple(&mut self, members: &[ir::Type]) -> ir::Type {
        let members = members.iter().map(|&ty| ir::Member { name: None, ty, decorations: Vec::new() }).collect();
        self.module.types.intern_struct(ir::StructType { name: None, members, decorations: Vec::new() })
    }

    fn numeric_type(&mut self, scalar: Scalar, shape: Shape, layout: Layout) -> ir::Type {
        let is_logical = layout.rule == Rule::Logical;
        let stored = if scalar == Scalar::Bool && !is_logical { Scalar::Uint } else { scalar.concrete() };
        let component = self.module.types.scalar(constant::representation(stored));
        let (rows, columns) = shape.size();
        let (count, length) = match Self::stored_vectors(shape, layout) {
            Some(_) if shape.is_grid() && (scalar.is_float() || is_logical) => (rows, columns),
            Some(stored) => stored,
            None => return self.module.types.vector(component, shape.count().into()),
        };
        let vector = self.module.types.vector(component, length.into());
        if shape.is_grid() && scalar.is_float() {
            return self.module.types.matrix(vector, count.into());
        }
        let stride = (!is_logical).then(|| self.measure(Type::new(scalar, shape), layout).stride as u32);
        self.module.types.array(vector, count.into(), stride)
    }

    /// Whether it is an integer matrix that is stored as an array of its columns.
    pub(super) fn is_transposed(ty: Type, layout: Layout) -> bool {
        layout.rule != Rule::Logical
            && !layout.by_row
            && ty.numeric().is_some_and(|(scalar, shape)| shape.is_grid() && !scalar.is_float())
    }

    /// What SPIR-V sees as the struct's members: bit-fields that share a word are one.
    pub(super) fn members_of(&self, id: StructId) -> Vec<Declared<'a>> {
        let fields = self.program[id].fields.iter();
        fields
            .filter(|field| field.bits.is_none_or(|bits| bits.offset == 0))
            .map(|field| Declared { ty: field.slot_type(), ..field.declared })
            .collect()
    }

    pub(super) fn struct_definition(&mut self, name: &str, members: &[Declared<'a>], rule: Rule) -> ir::StructType {
        let offsets = (rule != Rule::Logical).then(|| self.arrange(members, rule).0);
        let members = members.iter().enumerate().map(|(index, member)| {
            let layout = self.member_layout(rule, member);
            let mut decorations = Vec::new();
            if let Some(offsets) = &offsets {
                decorations.push(Decoration::new(Kind::Offset, &[offsets[index] as u32]));
                decorations.extend(self.matrix_decorations(member.ty, layout));
            }
            if self.program.types.innermost(member.ty).component().is_some_and(Scalar::is_min_precision) {
                decorations.push(Kind::RelaxedPrecision.into());
            }
            if member.semantic.is_none() {
                // SPIR-V has these for variables alone.
                let is_for_members = |decoration: &Decoration| {
                    !decoration.is(Kind::AliasedPointer) && !decoration.is(Kind::RestrictPointer)
                };
                decorations.extend(self.inline_decorations(member.attributes).into_iter().filter(is_for_members));
            }
            let name = Some(self.text(member.name.symbol))
                .filter(|name| !name.is_empty())
                .map(|name| self.module.symbol(name));
            let mut lowered = ir::Member { name, ty: self.laid_out(member.ty, layout), decorations };
            if let Some(offsets) = offsets.as_ref().filter(|_| rule == Rule::Registers) {
                let end = offsets[index] + self.measure(member.ty, layout).size;
                if offsets.iter().any(|next| (end..end.next_multiple_of(REGISTER)).contains(next)) {
                    self.free_last_register(&mut lowered);
                }
            }
            lowered
        });
        ir::StructType { members: members.collect(), name: Some(self.module.symbol(name)), decorations: Vec::new() }
    }

    /// Direct3D packs the next member behind a matrix's last row, but to Vulkan a matrix that is stored by rows fills all
    /// its registers. An array does not, so a member that ends in such a matrix gets an array of rows in its place.
    fn free_last_register(&mut self, member: &mut ir::Member) {
        let is_by_rows = Decoration::is_among(&member.decorations, Kind::ColMajor);
        member
            .decorations
            .retain(|decoration| !is_by_rows || !(decoration.is(Kind::ColMajor) || decoration.is(Kind::MatrixStride)));
        member.ty = self.with_last_matrix_as_rows(member.ty, is_by_rows);
    }

    fn with_last_matrix_as_rows(&mut self, ty: ir::Type, is_by_rows: bool) -> ir::Type {
        match self.module.types[ty] {
            ir::TypeKind::Matrix { column, count } if is_by_rows => {
                self.module.types.array(column, count, Some(REGISTER as u32))
            }
            ir::TypeKind::Array { element, count, stride } => {
                let element = self.with_last_matrix_as_rows(element, is_by_rows);
                self.module.types.array(element, count, stride)
            }
            _ => self.module.types.structure(ty).cloned().map_or(ty, |mut definition| {
                definition.members.last_mut().into_iter().for_each(|last| self.free_last_register(last));
                self.module.types.intern_struct(definition)
            }),
        }
    }

    pub(super) fn matrix_decorations(&mut self, ty: Type, layout: Layout) -> Vec<Decoration> {
        let matrix = self.program.types.innermost(ty);
        if !matrix.numeric().is_some_and(|(scalar, shape)| scalar.is_float() && shape.is_grid()) {
            return Vec::new();
        }
        // The matrix is transposed in SPIR-V, so its order has the opposite name.
        let order = if layout.by_row { Kind::ColMajor } else { Kind::RowMajor };
        vec![Decoration::new(Kind::MatrixStride, &[self.measure(matrix, layout).stride as u32]), order.into()]
    }

    pub(super) fn storage_layout(&self, ty: Type, by_row: Option<bool>) -> Layout {
        self.layout(Rule::of_storage_buffers(self.options.layout), ty, by_row)
    }

    fn pointer_block(&mut self, pointee: Type) -> ir::Type {
        let layout = self.storage_layout(pointee, None);
        let Some(id) = self.program.types.structure(pointee) else { return self.laid_out(pointee, layout) };
        if let Some(&known) = self.pointer_blocks.get(&pointee) {
            return known;
        }
        let block = self.module.types.declare_struct();
        self.pointer_blocks.insert(pointee, block);
        let definition =
            self.struct_definition(self.text(self.program[id].name.symbol), &self.members_of(id), layout.rule);
        self.module.types.define_struct(block, definition);
        block
    }

    /// The scalar that the image's instructions read and write. Vulkan has none narrower than 32 bits.
    pub(super) fn sampled_scalar(&self, image: Image) -> Scalar {
        match self.parts(image.texel).0 {
            Scalar::Bool => Scalar::Uint,
            scalar if scalar.width() >= 32 || self.options.environment.vulkan_minor.is_none() => scalar,
            scalar => [Scalar::Float, Scalar::Int, Scalar::Uint][scalar.family_index()],
        }
    }

    pub(super) fn image_type(&mut self, image: Image, format: ImageFormat) -> ir::Type {
        use spirv::Dim;
        let sampled_type = self.ir_type(Type::scalar(self.sampled_scalar(image)));
        let dim = [Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::DimCube, Dim::DimBuffer, Dim::DimSubpassData]
            [image.dimension as usize];
        let sampled = if image.access == Access::Read && image.dimension != Dimension::Subpass { 1 } else { 2 };
        let (arrayed, multisampled) = (image.is_arrayed, image.is_multisampled);
        self.module.types.intern(ir::TypeKind::Image(ir::ImageType {
            sampled_type,
            dim,
            depth: 2,
            arrayed,
            multisampled,
            sampled,
            format,
        }))
    }
}

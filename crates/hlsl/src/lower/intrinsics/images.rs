//! Textures, typed buffers and subpass inputs.

use spirefly_ir::Operand;
use spirefly_target::Stage;
use spirv::ImageOperands as Mask;

use super::*;
use crate::builtins::{ImageMethod, Level, Role};
use crate::lower::places::Texel;

/// An image instruction's optional operands, which must stand in the order of their bits.
#[derive(Clone, Default)]
struct Extras(SmallVec<[(Mask, Value); 4]>);

/// The lowered arguments of a method.
struct Inputs<'a> {
    image: Image,
    pointer: Value,
    values: SmallVec<[(Role, Value); 8]>,
    status: Option<&'a Expr<'a>>,
    /// An offset that is written as a constant stays in the instruction, even if it is zero.
    is_offset_constant: bool,
}

impl Inputs<'_> {
    fn all(&self, role: Role) -> impl Iterator<Item = Value> {
        self.values.iter().filter(move |entry| entry.0 == role).map(|entry| entry.1)
    }

    fn extras(&self) -> Extras {
        let masks = [
            (Role::Bias, Mask::BIAS),
            (Role::Level, Mask::LOD),
            (Role::Gradient, Mask::GRAD),
            (Role::Offset, if self.is_offset_constant { Mask::CONST_OFFSET } else { Mask::OFFSET }),
            (Role::Sample, Mask::SAMPLE),
            (Role::Clamp, Mask::MIN_LOD),
        ];
        Extras(masks.iter().flat_map(|&(role, mask)| self.all(role).map(move |value| (mask, value))).collect())
    }
}

/// Direct3D's standard sample positions for 1, 2, 4, 8 and 16 samples, in sixteenths of a pixel. The pattern for
/// `n` samples starts at entry `n`.
#[rustfmt::skip]
const SAMPLE_POSITIONS: [(i8, i8); 32] = [
    (0, 0),
    (0, 0),
    (4, 4), (-4, -4),
    (-2, -6), (6, -2), (-6, 2), (2, 6),
    (1, -3), (-1, 3), (5, 1), (-3, -5), (-5, 5), (-7, -1), (3, 7), (7, -7),
    (1, 1), (-1, -3), (-3, 2), (4, -1), (-5, -2), (2, 5), (5, 3), (3, -5),
    (-2, 6), (0, -7), (-4, -6), (-6, 4), (-8, 0), (7, -4), (6, 7), (-7, -8),
];

/// Each instruction that reads texels, and its twin that also tells whether they are resident.
const SPARSE_TWINS: [(Op, Op); 8] = [
    (Op::ImageSampleImplicitLod, Op::ImageSparseSampleImplicitLod),
    (Op::ImageSampleExplicitLod, Op::ImageSparseSampleExplicitLod),
    (Op::ImageSampleDrefImplicitLod, Op::ImageSparseSampleDrefImplicitLod),
    (Op::ImageSampleDrefExplicitLod, Op::ImageSparseSampleDrefExplicitLod),
    (Op::ImageFetch, Op::ImageSparseFetch),
    (Op::ImageRead, Op::ImageSparseRead),
    (Op::ImageGather, Op::ImageSparseGather),
    (Op::ImageDrefGather, Op::ImageSparseDrefGather),
];

impl<'a> Lowerer<'_, 'a> {
    pub(in crate::lower) fn image_call(&mut self, call: &ImageCall<'a>, result: Type) -> Value {
        let Some(Resource::Image(image)) = self.program.types.resource(call.image.ty) else {
            unreachable!("only images have these methods")
        };
        let pointer = self.resource(call.image);
        let lower = |&(role, argument): &(Role, &Expr<'a>)| {
            (role, if role == Role::Sampler { self.resource(argument) } else { self.value(argument) })
        };
        let values = call.arguments.iter().filter(|argument| !argument.0.is_output()).map(lower).collect();
        let status = call.arguments.iter().find(|argument| argument.0 == Role::Status).map(|argument| argument.1);
        let is_offset_constant =
            call.arguments.iter().any(|&(role, value)| role == Role::Offset && self.program.evaluate(value).is_some());
        let mut inputs = Inputs { image, pointer, values, status, is_offset_constant };
        match call.method {
            ImageMethod::Sample { level: Level::Implicit | Level::Biased, .. }
                if self.entry.stage != Stage::Pixel && !self.entry.stage.has_work_groups() =>
            {
                self.fail(
                    result,
                    format!(
                        "a {} shader has no derivatives to choose a mip level by; use `SampleLevel`",
                        self.entry.stage.name()
                    ),
                )
            }
            ImageMethod::LoadSubpass if self.entry.stage != Stage::Pixel => {
                self.fail(result, "only a pixel shader can read a subpass input")
            }
            ImageMethod::Sample { level, compares } => {
                inputs.values.extend((level == Level::Zero).then(|| (Role::Level, self.number(Type::FLOAT, 0.0))));
                let ops = [
                    [Op::ImageSampleImplicitLod, Op::ImageSampleExplicitLod],
                    [Op::ImageSampleDrefImplicitLod, Op::ImageSampleDrefExplicitLod],
                ];
                let op = ops[usize::from(compares)][usize::from(!matches!(level, Level::Implicit | Level::Biased))];
                let operands = self.sampling_operands(&inputs);
                self.read_image(op, &inputs, &operands, inputs.extras(), result)
            }
            ImageMethod::Gather { component: Some(1..), compares: true } => {
                self.fail(result, "Vulkan can compare only the red component in a gather")
            }
            ImageMethod::Gather { component, compares } => {
                self.gather_texels(&inputs, (!compares).then(|| component.unwrap_or(0)), result)
            }
            ImageMethod::QueryLevel { is_clamped } => {
                let operands = self.sampling_operands(&inputs);
                let levels = self.op(Op::ImageQueryLod, Type::vector(Scalar::Float, 2), &operands);
                self.b().extract(levels, &[(!is_clamped).into()])
            }
            ImageMethod::Load | ImageMethod::LoadSubpass => {
                let mut coordinates =
                    inputs.all(Role::Coordinates).next().unwrap_or_else(|| self.bits(Type::vector(Scalar::Int, 2), 0));
                if image.has_levels() {
                    let (length, ty) = (image.coordinates(), Type::vector(Scalar::Int, image.coordinates() + 1));
                    inputs.values.push((Role::Level, self.pick(coordinates, ty, &[length])));
                    coordinates = self.pick(coordinates, ty, &[0, 1, 2][..length.into()]);
                }
                self.fetch(&inputs, coordinates)
            }
            ImageMethod::GatherRaw => self.fail(result, "`GatherRaw` has no equivalent in Vulkan"),
            ImageMethod::Size => self.image_size(&inputs, call),
            ImageMethod::SamplePosition => self.sample_position(&inputs, result),
        }
    }

    /// The image without any sampler.
    fn bare_image(&mut self, pointer: Value) -> Value {
        let mut b = self.b();
        let loaded = b.load(pointer);
        match b.module.types[b.type_of(loaded)] {
            ir::TypeKind::SampledImage(image) => b.op(Op::Image, image, &[loaded]),
            _ => loaded,
        }
    }

    /// The sampled image, the coordinates and any reference value.
    fn sampling_operands(&mut self, inputs: &Inputs) -> Values {
        let mut b = self.b();
        let image = b.load(inputs.pointer);
        let sampled = inputs.all(Role::Sampler).next().map_or(image, |sampler| {
            let (sampler, image_type) = (b.load(sampler), b.type_of(image));
            let ty = b.module.types.intern(ir::TypeKind::SampledImage(image_type));
            b.op(Op::SampledImage, ty, &[image, sampler])
        });
        [sampled].into_iter().chain(inputs.all(Role::Coordinates)).chain(inputs.all(Role::Reference)).collect()
    }

    fn image_instruction(&mut self, op: Op, ty: ir::Type, values: &[Value], extras: Extras) -> Value {
        let mask = extras.0.iter().fold(Mask::empty(), |all, extra| all | extra.0);
        let mut operands: SmallVec<[Operand; 8]> = values.iter().map(|&value| value.into()).collect();
        operands.extend((!mask.is_empty()).then(|| Operand::Literal(mask.bits())));
        operands.extend(extras.0.iter().map(|extra| Operand::Value(extra.1)));
        self.b().inst(op, ty, &operands)
    }

    /// The instruction gives four components, or one from a comparison; `result` takes what it needs.
    fn read_image(&mut self, op: Op, inputs: &Inputs<'a>, operands: &[Value], extras: Extras, result: Type) -> Value {
        let is_single = matches!(op, Op::ImageSampleDrefImplicitLod | Op::ImageSampleDrefExplicitLod);
        let read = Type::vector(self.sampled_scalar(inputs.image), if is_single { 1 } else { 4 });
        let ty = self.ir_type(read);
        let texel = match inputs.status.zip(SPARSE_TWINS.iter().find(|twins| twins.0 == op)) {
            None => self.image_instruction(op, ty, operands, extras),
            Some((status, &(_, sparse))) => {
                let ty = self.tuple(&[ir::Type::U32, ty]);
                let pair = self.image_instruction(sparse, ty, operands, extras);
                let code = self.b().extract(pair, &[0]);
                self.output(status, code, Type::UINT);
                self.b().extract(pair, &[1])
            }
        };
        self.convert(texel, read, result)
    }

    fn fetch(&mut self, inputs: &Inputs<'a>, coordinates: Value) -> Value {
        let is_sampled = inputs.image.access == Access::Read && inputs.image.dimension != Dimension::Subpass;
        let operands = [self.bare_image(inputs.pointer), coordinates];
        self.read_image(
            if is_sampled { Op::ImageFetch } else { Op::ImageRead },
            inputs,
            &operands,
            inputs.extras(),
            inputs.image.texel,
        )
    }

    fn gather_texels(&mut self, inputs: &Inputs<'a>, component: Option<u8>, result: Type) -> Value {
        let op = if component.is_some() { Op::ImageGather } else { Op::ImageDrefGather };
        let mut operands = self.sampling_operands(inputs);
        operands.extend(component.map(|component| self.module.i32(component.into())));
        let offsets: Values = inputs.all(Role::Offset).collect();
        let with = |mask, value| Extras([(mask, value)].into_iter().collect());
        if offsets.len() < 4 {
            return self.read_image(op, inputs, &operands, inputs.extras(), result);
        }
        if offsets.iter().all(|&offset| self.module.is_constant(offset)) {
            let pair = self.ir_type(Type::vector(Scalar::Int, 2));
            let ty = self.module.types.array(pair, 4, None);
            let offsets = self.module.composite(ty, &offsets);
            return self.read_image(op, inputs, &operands, with(Mask::CONST_OFFSETS, offsets), result);
        }
        // Four offsets must be constants, so each component is gathered on its own.
        let each = |(offset, at)| {
            let texels = self.read_image(op, inputs, &operands, with(Mask::OFFSET, offset), result);
            self.b().extract(texels, &[at])
        };
        let components: Values = offsets.into_iter().zip(0..).map(each).collect();
        self.construct(result, &components)
    }

    fn texel_inputs(&mut self, Texel { pointer, image, layer, .. }: Texel) -> Inputs<'a> {
        let role =
            [(image.has_levels(), Role::Level), (image.is_multisampled, Role::Sample)].into_iter().find(|role| role.0);
        let values = role.map(|(_, role)| (role, layer.unwrap_or_else(|| self.uint(0)))).into_iter().collect();
        Inputs { image, pointer, values, status: None, is_offset_constant: false }
    }

    pub(in crate::lower) fn read_texel(&mut self, texel: Texel) -> Value {
        let inputs = self.texel_inputs(texel);
        self.fetch(&inputs, texel.coordinates)
    }

    pub(in crate::lower) fn write_texel(&mut self, texel: Texel, value: Value) {
        let (inputs, ty) = (self.texel_inputs(texel), texel.image.texel);
        let operands = [
            self.bare_image(texel.pointer),
            texel.coordinates,
            self.convert(value, ty, ty.with(self.sampled_scalar(texel.image))),
        ];
        self.image_instruction(Op::ImageWrite, ir::Type::VOID, &operands, inputs.extras());
    }

    fn image_size(&mut self, inputs: &Inputs, call: &ImageCall<'a>) -> Value {
        let (image, shape) = (self.bare_image(inputs.pointer), Shape::of_length(inputs.image.extents()));
        let level = inputs.image.has_levels().then(|| inputs.all(Role::Level).next().unwrap_or_else(|| self.uint(0)));
        let size = match level {
            Some(level) => self.op(Op::ImageQuerySizeLod, Type::new(Scalar::Uint, shape), &[image, level]),
            None => self.op(Op::ImageQuerySize, Type::new(Scalar::Uint, shape), &[image]),
        };
        for (&(role, argument), at) in call.arguments.iter().filter(|argument| argument.0.is_output()).zip(0..) {
            let count = if inputs.image.is_multisampled { Op::ImageQuerySamples } else { Op::ImageQueryLevels };
            let value = if role == Role::Extent {
                self.component(size, shape, at)
            } else {
                self.op(count, Type::UINT, &[image])
            };
            self.output(argument, value, Type::UINT);
        }
        self.nothing()
    }

    /// Vulkan cannot be asked, so this assumes the standard pattern, as DXC does.
    fn sample_position(&mut self, inputs: &Inputs, result: Type) -> Value {
        let image = self.bare_image(inputs.pointer);
        let (count, sample) = (self.op(Op::ImageQuerySamples, Type::UINT, &[image]), inputs.values[0].1);
        let positions = SAMPLE_POSITIONS.map(|(x, y)| {
            let components = [x, y].map(|sixteenths| self.number(Type::FLOAT, f64::from(sixteenths) / 16.0));
            self.construct(result, &components)
        });
        let position_type = self.ir_type(result);
        let table_type = self.module.types.array(position_type, positions.len() as u32, None);
        let (table, entry, none) = (
            self.module.composite(table_type, &positions),
            self.arithmetic(Add, Type::UINT, count, sample),
            self.uint(0),
        );
        let conditions =
            [self.arithmetic(Less, Type::UINT, sample, count), self.with_number(LessOrEqual, Type::UINT, count, 16)];
        let exists = self.reduce(And, Type::BOOL, &conditions);
        let entry = self.b().select(exists, entry, none);
        self.b().index(table, entry)
    }
}

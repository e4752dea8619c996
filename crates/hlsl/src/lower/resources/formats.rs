//! Image formats.

use ImageFormat::*;

use super::*;

/// The names in `vk::image_format`, in the order of SPIR-V's numbers. An `i` or `ui` at the end marks integers.
const FORMAT_NAMES: [&str; 42] = [
    "unknown",
    "rgba32f",
    "rgba16f",
    "r32f",
    "rgba8",
    "rgba8snorm",
    "rg32f",
    "rg16f",
    "r11g11b10f",
    "r16f",
    "rgba16",
    "rgb10a2",
    "rg16",
    "rg8",
    "r16",
    "r8",
    "rgba16snorm",
    "rg16snorm",
    "rg8snorm",
    "r16snorm",
    "r8snorm",
    "rgba32i",
    "rgba16i",
    "rgba8i",
    "r32i",
    "rg32i",
    "rg16i",
    "rg8i",
    "r16i",
    "r8i",
    "rgba32ui",
    "rgba16ui",
    "rgba8ui",
    "r32ui",
    "rgb10a2ui",
    "rg32ui",
    "rg16ui",
    "rg8ui",
    "r16ui",
    "r8ui",
    "r64ui",
    "r64i",
];

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn default_format(&self, image: Image) -> ImageFormat {
        let (scalar, shape) = self.parts(image.texel);
        // By the number of components.
        let formats = match scalar {
            _ if !image.has_format() || self.options.unknown_image_formats => return Unknown,
            Scalar::Float => [R32f, Rg32f, Unknown, Rgba32f],
            Scalar::Int => [R32i, Rg32i, Unknown, Rgba32i],
            Scalar::Uint => [R32ui, Rg32ui, Unknown, Rgba32ui],
            Scalar::Half
            | Scalar::Min10Float
            | Scalar::Min16Float
            | Scalar::NativeMin10Float
            | Scalar::NativeMin16Float => [R16f, Rg16f, Unknown, Rgba16f],
            Scalar::Min12Int | Scalar::Min16Int | Scalar::NativeMin12Int | Scalar::NativeMin16Int => {
                [R16i, Rg16i, Unknown, Rgba16i]
            }
            Scalar::Min16Uint | Scalar::NativeMin16Uint => [R16ui, Rg16ui, Unknown, Rgba16ui],
            Scalar::Int64 => [R64i, Unknown, Unknown, Unknown],
            Scalar::Uint64 => [R64ui, Unknown, Unknown, Unknown],
            _ => return Unknown,
        };
        formats[usize::from(shape.count() - 1)]
    }

    pub(super) fn declared_format(&mut self, declared: &Declared<'a>, resource: Resource) -> Option<ImageFormat> {
        let (attribute, Resource::Image(image)) = (declared.attributes.get(AttributeKind::ImageFormat)?, resource)
        else {
            return None;
        };
        let name = self.text(attribute.text(0)?);
        let Some(number) = FORMAT_NAMES.iter().position(|known| known.eq_ignore_ascii_case(name)) else {
            self.report(attribute.span, format!("`{name}` is not an image format"));
            return None;
        };
        let (name, scalar) = (FORMAT_NAMES[number], self.sampled_scalar(image));
        let family = [("ui", Family::Unsigned), ("i", Family::Signed)]
            .into_iter()
            .find(|ending| name.ends_with(ending.0))
            .map_or(Family::Float, |ending| ending.1);
        // DXC lets an array's integers have either sign.
        let is_array = matches!(self.kind(declared.ty), TypeKind::Array(..));
        let fits = family == scalar.family() || (is_array && family != Family::Float && !scalar.is_float());
        if number != 0 && (!fits || name.contains("64") != (scalar.width() == 64)) {
            self.report(
                declared.name.span,
                format!("an image of {} cannot have the format `{name}`", self.show(image.texel)),
            );
        }
        ImageFormat::from_u32(number as u32)
    }
}

//! The methods of textures, typed buffers and subpass inputs. Their parameters follow from the image's shape.

use smallvec::{SmallVec, smallvec};

use crate::program::{Access, Dimension, Family, Image, Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageMethod {
    Sample {
        level: Level,
        compares: bool,
    },
    /// Without a component, it is `Gather` or `GatherCmp`.
    Gather {
        component: Option<u8>,
        compares: bool,
    },
    QueryLevel {
        is_clamped: bool,
    },
    Load,
    Size,
    SamplePosition,
    LoadSubpass,
    /// Vulkan has no equivalent.
    GatherRaw,
}

/// How a sample chooses its mip level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Implicit,
    Biased,
    Given,
    Zero,
    Gradients,
}

const fn sample(level: Level, compares: bool) -> ImageMethod {
    ImageMethod::Sample { level, compares }
}

const fn gather(component: Option<u8>, compares: bool) -> ImageMethod {
    ImageMethod::Gather { component, compares }
}

pub const IMAGE_METHODS: &[(&str, ImageMethod)] = &[
    ("Sample", sample(Level::Implicit, false)),
    ("SampleLevel", sample(Level::Given, false)),
    ("Load", ImageMethod::Load),
    ("GetDimensions", ImageMethod::Size),
    ("SampleBias", sample(Level::Biased, false)),
    ("SampleGrad", sample(Level::Gradients, false)),
    ("SampleCmp", sample(Level::Implicit, true)),
    ("SampleCmpBias", sample(Level::Biased, true)),
    ("SampleCmpGrad", sample(Level::Gradients, true)),
    ("SampleCmpLevel", sample(Level::Given, true)),
    ("SampleCmpLevelZero", sample(Level::Zero, true)),
    ("Gather", gather(None, false)),
    ("GatherRed", gather(Some(0), false)),
    ("GatherGreen", gather(Some(1), false)),
    ("GatherBlue", gather(Some(2), false)),
    ("GatherAlpha", gather(Some(3), false)),
    ("GatherCmp", gather(None, true)),
    ("GatherCmpRed", gather(Some(0), true)),
    ("GatherCmpGreen", gather(Some(1), true)),
    ("GatherCmpBlue", gather(Some(2), true)),
    ("GatherCmpAlpha", gather(Some(3), true)),
    ("CalculateLevelOfDetail", ImageMethod::QueryLevel { is_clamped: true }),
    ("CalculateLevelOfDetailUnclamped", ImageMethod::QueryLevel { is_clamped: false }),
    ("GatherRaw", ImageMethod::GatherRaw),
    ("GetSamplePosition", ImageMethod::SamplePosition),
    ("SubpassLoad", ImageMethod::LoadSubpass),
];

/// What an argument is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Sampler,
    /// For `Load`, it ends with the mip level, if the image has levels.
    Coordinates,
    Reference,
    Bias,
    Level,
    Gradient,
    Offset,
    Clamp,
    Sample,
    Status,
    /// A width, height, depth or number of layers.
    Extent,
    /// The number of levels or samples.
    Count,
}

impl Role {
    pub fn is_output(self) -> bool {
        matches!(self, Role::Status | Role::Extent | Role::Count)
    }
}

pub type Parameters = SmallVec<[(Role, Type); 10]>;

impl ImageMethod {
    pub fn exists_for(self, image: Image) -> bool {
        match self {
            ImageMethod::Sample { compares, .. } => {
                image.has_levels() && !(compares && image.dimension == Dimension::Three)
            }
            ImageMethod::QueryLevel { .. } => image.has_levels(),
            ImageMethod::GatherRaw => {
                let is_word = image
                    .texel
                    .numeric()
                    .is_some_and(|(scalar, shape)| scalar.family() == Family::Unsigned && shape.count() == 1);
                is_word && gather(None, false).exists_for(image)
            }
            ImageMethod::Gather { .. } => {
                image.has_levels() && matches!(image.dimension, Dimension::Two | Dimension::Cube)
            }
            ImageMethod::Load => !matches!(image.dimension, Dimension::Cube | Dimension::Subpass),
            ImageMethod::Size => image.dimension != Dimension::Subpass,
            ImageMethod::SamplePosition => image.is_multisampled && image.dimension != Dimension::Subpass,
            ImageMethod::LoadSubpass => image.dimension == Dimension::Subpass,
        }
    }

    pub fn result(self, image: Image) -> Type {
        match self {
            ImageMethod::Sample { compares: true, .. } | ImageMethod::QueryLevel { .. } => Type::FLOAT,
            ImageMethod::Sample { .. } | ImageMethod::Load | ImageMethod::LoadSubpass => image.texel,
            ImageMethod::Gather { .. } | ImageMethod::GatherRaw => {
                image.texel.component().map_or(Type::ERROR, |scalar| Type::vector(scalar, 4))
            }
            ImageMethod::Size => Type::VOID,
            ImageMethod::SamplePosition => Type::vector(Scalar::Float, 2),
        }
    }

    /// The parameters of the overload that best suits `given` arguments, and how many of them are required.
    /// A sampler's type stands as `void`.
    pub fn parameters(self, image: Image, given: usize) -> (Parameters, usize) {
        let floats = |length| Type::vector(Scalar::Float, length);
        let offset = (Role::Offset, Type::vector(Scalar::Int, image.axes()));
        let takes_offset =
            image.access == Access::Read && !matches!(image.dimension, Dimension::Cube | Dimension::Buffer);
        let mut list = Parameters::new();
        if let ImageMethod::Sample { .. }
        | ImageMethod::Gather { .. }
        | ImageMethod::GatherRaw
        | ImageMethod::QueryLevel { .. } = self
        {
            let is_query = matches!(self, ImageMethod::QueryLevel { .. });
            list.extend((!image.is_combined).then_some((Role::Sampler, Type::VOID)));
            list.push((Role::Coordinates, floats(if is_query { image.axes() } else { image.coordinates() })));
            list.extend(self.compares().then_some((Role::Reference, Type::FLOAT)));
        }
        let mut optional: Parameters = takes_offset.then_some(offset).into_iter().collect();
        match self {
            ImageMethod::Sample { level, .. } => {
                match level {
                    Level::Biased => list.push((Role::Bias, Type::FLOAT)),
                    Level::Given => list.push((Role::Level, Type::FLOAT)),
                    Level::Gradients => list.extend([(Role::Gradient, floats(image.axes())); 2]),
                    Level::Implicit | Level::Zero => {}
                }
                optional.extend((!matches!(level, Level::Given | Level::Zero)).then_some((Role::Clamp, Type::FLOAT)));
            }
            ImageMethod::Gather { component: Some(_), .. } if takes_offset && given > list.len() + 2 => {
                list.extend([offset; 4]);
                optional.clear();
            }
            ImageMethod::Gather { .. } | ImageMethod::GatherRaw => {}
            ImageMethod::Load => {
                list.push((
                    Role::Coordinates,
                    Type::vector(Scalar::Int, image.coordinates() + u8::from(image.has_levels())),
                ));
                list.extend(image.is_multisampled.then_some((Role::Sample, Type::INT)));
            }
            ImageMethod::Size => {
                let has_level = image.has_levels() && given > image.extents().into();
                list.extend(has_level.then_some((Role::Level, Type::UINT)));
                list.extend((0..image.extents()).map(|_| (Role::Extent, Type::UINT)));
                list.extend((has_level || image.is_multisampled).then_some((Role::Count, Type::UINT)));
                return (list.clone(), list.len());
            }
            ImageMethod::SamplePosition | ImageMethod::LoadSubpass if image.is_multisampled => {
                return (smallvec![(Role::Sample, Type::INT)], 1);
            }
            _ => return (list.clone(), list.len()),
        }
        let required = list.len();
        list.extend(optional.into_iter().chain([(Role::Status, Type::UINT)]));
        (list, required)
    }

    pub fn compares(self) -> bool {
        matches!(self, ImageMethod::Sample { compares: true, .. } | ImageMethod::Gather { compares: true, .. })
    }
}

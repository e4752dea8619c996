//! Execution modes, from an entry point's attributes and the options.

use spirv::ExecutionMode as Mode;

use super::*;
use crate::options::Denormals;

type Choices = &'static [(&'static str, Option<Mode>)];

const DOMAINS: Choices =
    &[("tri", Some(Mode::Triangles)), ("quad", Some(Mode::Quads)), ("isoline", Some(Mode::Isolines))];
const PARTITIONINGS: Choices = &[
    ("integer", Some(Mode::SpacingEqual)),
    ("fractional_even", Some(Mode::SpacingFractionalEven)),
    ("fractional_odd", Some(Mode::SpacingFractionalOdd)),
];
const HULL_TOPOLOGIES: Choices = &[
    ("point", Some(Mode::PointMode)),
    ("line", None),
    ("triangle_cw", Some(Mode::VertexOrderCw)),
    ("triangle_ccw", Some(Mode::VertexOrderCcw)),
];
/// In the order of the number of vertices in a primitive.
pub const MESH_TOPOLOGIES: Choices = &[
    ("point", Some(Mode::OutputPoints)),
    ("line", Some(Mode::OutputLinesEXT)),
    ("triangle", Some(Mode::OutputTrianglesEXT)),
];

const STENCIL_FACES: [[Mode; 3]; 2] = [
    [Mode::StencilRefUnchangedFrontAMD, Mode::StencilRefGreaterFrontAMD, Mode::StencilRefLessFrontAMD],
    [Mode::StencilRefUnchangedBackAMD, Mode::StencilRefGreaterBackAMD, Mode::StencilRefLessBackAMD],
];

impl<'a> Lowerer<'_, 'a> {
    pub(in crate::lower) fn add_mode(&mut self, mode: ir::ExecutionMode) {
        if !self.entry.modes.iter().any(|known| known.mode == mode.mode && known.operands == mode.operands) {
            self.entry.modes.push(mode);
        }
    }

    pub(super) fn mode(&mut self, mode: Mode, literals: &[u32]) {
        self.add_mode(ir::ExecutionMode::new(mode, literals));
    }

    pub(super) fn required(
        &mut self,
        entry: &Declared<'a>,
        kind: AttributeKind,
        spelling: &str,
    ) -> Option<&'a Attribute<'a>> {
        let found = entry.attributes.get(kind);
        if found.is_none() {
            self.report(entry.name.span, format!("a {} shader needs `[{spelling}(…)]`", self.entry.stage.name()));
        }
        found
    }

    /// Adds the mode that a required attribute names, and gives its place among the choices.
    pub(super) fn chosen_mode(
        &mut self,
        entry: &Declared<'a>,
        kind: AttributeKind,
        spelling: &str,
        choices: Choices,
    ) -> Option<usize> {
        let attribute = self.required(entry, kind, spelling)?;
        let name = self.text(attribute.text(0)?);
        let chosen = choices.iter().position(|choice| choice.0.eq_ignore_ascii_case(name));
        match chosen {
            Some(index) => choices[index].1.into_iter().for_each(|mode| self.mode(mode, &[])),
            None => {
                let known: Vec<_> = choices.iter().map(|choice| choice.0).collect();
                self.report(
                    attribute.span,
                    format!("in Vulkan, `{spelling}` is one of {}, and not `{name}`", known.join(", ")),
                );
            }
        }
        chosen
    }

    pub(super) fn declare_modes(&mut self, entry: &Declared<'a>) {
        let attributes = entry.attributes;
        self.require_features(attributes);
        self.check_wave_size(attributes);
        // Vulkan takes the domain from either stage.
        if matches!(self.entry.stage, Stage::Hull | Stage::Domain) && attributes.has(AttributeKind::Domain) {
            self.chosen_mode(entry, AttributeKind::Domain, "domain", DOMAINS);
        }
        match self.entry.stage {
            Stage::Pixel => self.pixel_modes(entry),
            Stage::Geometry => {
                let most = self
                    .required(entry, AttributeKind::MaxVertexCount, "maxvertexcount")
                    .and_then(|most| most.integer(0));
                self.mode(Mode::OutputVertices, most.as_slice());
                self.mode(Mode::Invocations, &[attributes.integer(AttributeKind::Instance).unwrap_or(1)]);
            }
            Stage::Hull => {
                if attributes.has(AttributeKind::Partitioning) {
                    self.chosen_mode(entry, AttributeKind::Partitioning, "partitioning", PARTITIONINGS);
                }
                self.chosen_mode(entry, AttributeKind::OutputTopology, "outputtopology", HULL_TOPOLOGIES);
            }
            stage if stage.has_work_groups() => self.group_size(entry),
            _ => {}
        }
        for mode in attributes.all(AttributeKind::ExecutionMode).filter_map(|attribute| attribute.integer(0)) {
            self.add_mode(ir::ExecutionMode { mode, operands: Vec::new() });
        }
        let helps = attributes.has(AttributeKind::WaveOpsIncludeHelperLanes) && self.entry.stage == Stage::Pixel;
        let optional: [(bool, Mode, &[u32]); 5] = [
            (self.options.maximal_reconvergence || helps, Mode::MaximallyReconvergesKHR, &[]),
            (helps, Mode::RequireFullQuadsKHR, &[]),
            (self.options.ieee_strict, Mode::SignedZeroInfNanPreserve, &[32]),
            (self.options.denormals == Denormals::Preserve, Mode::DenormPreserve, &[32]),
            (self.options.denormals == Denormals::Flush, Mode::DenormFlushToZero, &[32]),
        ];
        optional.into_iter().filter(|option| option.0).for_each(|(_, mode, literals)| self.mode(mode, literals));
    }

    /// Vulkan takes the size from the pipeline, so the attribute is only checked.
    fn check_wave_size(&mut self, attributes: Attributes) {
        let sizes = |attribute: &Attribute| [0, 1, 2].map(|at| attribute.integer(at));
        let Some(first) = attributes.get(AttributeKind::WaveSize) else { return };
        let (minor, all @ [least, most, preferred]) = (self.options.profile.model.minor, sizes(first));
        let faults = [
            (attributes.all(AttributeKind::WaveSize).any(|other| sizes(other) != all), "disagrees with another one"),
            (self.entry.stage != Stage::Compute, "is only for compute shaders"),
            (minor < 6, "needs shader model 6.6"),
            (minor < 8 && most.is_some(), "needs shader model 6.8 for a range"),
            (
                all.iter().flatten().any(|size| !size.is_power_of_two() || !(4..=128).contains(size)),
                "takes powers of two from 4 to 128",
            ),
            (most.is_some() && most <= least, "needs a maximum that is above its minimum"),
            (preferred.is_some() && !(least..=most).contains(&preferred), "prefers a size outside its range"),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|fault| fault.0) {
            self.report(first.span, format!("this `WaveSize` {fault}"));
        }
    }

    fn pixel_modes(&mut self, entry: &Declared) {
        self.mode(Mode::OriginUpperLeft, &[]);
        for attribute in entry.attributes.0 {
            match attribute.kind {
                AttributeKind::EarlyDepthStencil => self.mode(Mode::EarlyFragmentTests, &[]),
                AttributeKind::Mode(mode) => self.mode(mode, &[]),
                _ => {}
            }
        }
        if STENCIL_FACES
            .iter()
            .any(|face| face.iter().filter(|&&mode| entry.attributes.has(AttributeKind::Mode(mode))).count() > 1)
        {
            self.report(entry.name.span, "each face can have only one `vk::stencil_ref_…` attribute");
        }
    }

    fn group_size(&mut self, entry: &Declared<'a>) {
        let Some(size) = self.required(entry, AttributeKind::NumThreads, "numthreads") else { return };
        let literals: Vec<_> = (0..3).filter_map(|axis| size.integer(axis)).collect();
        if literals.iter().any(|&threads| threads as i32 <= 0) {
            self.report(size.span, "each size of a group must be at least 1");
        } else if literals.iter().try_fold(1u32, |all, &threads| all.checked_mul(threads)).is_none_or(|all| all > 1024)
        {
            self.report(size.span, "a group has at most 1024 threads");
        }
        if literals.len() == 3 {
            return self.mode(Mode::LocalSize, &literals);
        }
        let operand = |&argument: &AttributeArgument<'a>| match argument {
            AttributeArgument::Integer(threads) => self.uint(threads).into(),
            other => self.attribute_operand(other),
        };
        let operands = size.arguments.iter().map(operand).collect();
        self.add_mode(ir::ExecutionMode { mode: Mode::LocalSizeId as u32, operands });
    }

    /// Rasterizer-ordered views are ordered by sample or by shading rate, if the shader runs at that rate.
    pub(super) fn interlock_mode(&mut self) {
        use spirv::BuiltIn::{SampleId, ShadingRateKHR};
        let reads = |wanted| {
            self.entry
                .interface
                .iter()
                .any(|&variable| self.module.as_global(variable).and_then(ir::Global::built_in) == Some(wanted))
        };
        let by_rate =
            [(SampleId, Mode::SampleInterlockOrderedEXT), (ShadingRateKHR, Mode::ShadingRateInterlockOrderedEXT)];
        self.mode(
            by_rate.into_iter().find(|rate| reads(rate.0)).map_or(Mode::PixelInterlockOrderedEXT, |rate| rate.1),
            &[],
        );
    }
}

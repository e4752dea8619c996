//! Where members lie in buffers. The rules are DXC's, under its four layout options.

use super::*;
use crate::options::BufferLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// Memory that only the shader sees.
    Logical,
    Std140,
    Std430,
    /// As `Std140` and `Std430`, but a vector is only kept from straddling 16 bytes.
    Relaxed140,
    Relaxed430,
    /// FXC's constant buffers.
    Registers,
    /// FXC's structured buffers.
    Packed,
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub rule: Rule,
    /// How a matrix, or an array of them, is stored.
    pub by_row: bool,
}

impl Layout {
    pub const LOGICAL: Layout = Layout { rule: Rule::Logical, by_row: false };
}

/// The size of a constant register, which many rules round to.
pub const REGISTER: u64 = 16;

impl Rule {
    pub fn of_constant_buffers(layout: BufferLayout) -> Rule {
        [Rule::Relaxed140, Rule::Registers, Rule::Std140, Rule::Scalar][layout as usize]
    }

    pub fn of_texture_buffers(layout: BufferLayout) -> Rule {
        [Rule::Relaxed430, Rule::Registers, Rule::Std430, Rule::Scalar][layout as usize]
    }

    pub fn of_storage_buffers(layout: BufferLayout) -> Rule {
        [Rule::Relaxed430, Rule::Packed, Rule::Std430, Rule::Scalar][layout as usize]
    }

    fn is_tight(self) -> bool {
        matches!(self, Rule::Packed | Rule::Scalar)
    }

    /// The alignment of an aggregate whose parts need `alignment`.
    fn raise(self, alignment: u64) -> u64 {
        let uses_registers = matches!(self, Rule::Std140 | Rule::Relaxed140 | Rule::Registers);
        if uses_registers { alignment.next_multiple_of(REGISTER) } else { alignment }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Measure {
    pub alignment: u64,
    pub size: u64,
    /// Between the elements of an array, or the rows or columns of a matrix.
    pub stride: u64,
    /// Bit `n` is set if starting `n` bytes into a register would put a vector across the next one's start.
    straddles: u16,
}

impl Lowerer<'_, '_> {
    /// The layout of something declared with these modifiers, in memory that follows `rule`.
    pub(super) fn layout(&self, rule: Rule, ty: Type, by_row: Option<bool>) -> Layout {
        let is_matrix = matches!(self.program.types.innermost(ty).numeric(), Some((_, Shape::Matrix(..))));
        Layout {
            rule,
            by_row: rule != Rule::Logical && is_matrix && by_row.unwrap_or(self.options.row_major_by_default),
        }
    }

    pub(super) fn member_layout(&self, rule: Rule, member: &Declared) -> Layout {
        self.layout(rule, member.ty, member.modifiers.row_major())
    }

    /// For a matrix that is stored as several vectors: how many, and how long each is.
    pub(super) fn stored_vectors(shape: Shape, layout: Layout) -> Option<(u8, u8)> {
        let Shape::Matrix(rows, columns) = shape else { return None };
        let (count, length) = if layout.by_row { (rows, columns) } else { (columns, rows) };
        (shape.is_grid() || (layout.rule == Rule::Registers && count > 1)).then_some((count, length))
    }

    pub(super) fn measure(&mut self, ty: Type, layout: Layout) -> Measure {
        let rule = layout.rule;
        if let Some((scalar, shape)) = self.program.types.held(ty) {
            let bytes = u64::from(scalar.width() / 8);
            let aligned = |length: u8| bytes * u64::from(length.next_power_of_two());
            let size = bytes * u64::from(shape.count());
            return match Self::stored_vectors(shape, layout).map(|(count, length)| (u64::from(count), length)) {
                None if rule.is_tight() || rule == Rule::Registers => {
                    Measure { alignment: bytes, size, stride: 0, straddles: 0 }
                }
                None => Measure {
                    alignment: aligned(shape.count()),
                    size,
                    stride: 0,
                    straddles: if shape.count() > 1 {
                        u16::MAX << (REGISTER + 1).saturating_sub(size).max(1)
                    } else {
                        0
                    },
                },
                Some((count, _)) if rule.is_tight() => {
                    Measure { alignment: bytes, size, stride: size / count, straddles: 0 }
                }
                Some((count, length)) => {
                    let stride = rule.raise(aligned(length));
                    let last = if rule == Rule::Registers { bytes * u64::from(length) } else { stride };
                    Measure { alignment: stride, size: stride * (count - 1) + last, stride, straddles: 0 }
                }
            };
        }
        match self.kind(ty) {
            TypeKind::Array(element, length) => self.measure_array(element, length.unwrap_or(1), layout),
            TypeKind::Struct(id) => {
                if let Some(&known) = self.struct_measures.get(&(id, rule)) {
                    return known;
                }
                let (_, measure) = self.arrange(&self.members_of(id), rule);
                self.struct_measures.insert((id, rule), measure);
                measure
            }
            _ => {
                let (size, alignment) = self.program.footprint(ty).unwrap_or_else(|| {
                    self.report(self.span, format!("{} cannot be stored in a buffer", self.show(ty)));
                    (4, 4)
                });
                Measure { alignment, size, stride: 0, straddles: 0 }
            }
        }
    }

    pub(super) fn measure_array(&mut self, element: Type, length: u32, layout: Layout) -> Measure {
        let element = self.measure(element, layout);
        let alignment = layout.rule.raise(element.alignment);
        let stride = element.size.max(1).next_multiple_of(alignment);
        let last = if layout.rule == Rule::Registers { element.size } else { stride };
        let starts = (0..u64::from(length).min(REGISTER)).map(|index| index * stride);
        let straddles = starts.fold(0, |all, start| all | element.straddles.rotate_right(start as u32));
        Measure { alignment, size: stride * u64::from(length - 1) + last, stride, straddles }
    }

    /// The offset of each member, and the measure of the whole.
    pub(super) fn arrange(&mut self, members: &[Declared], rule: Rule) -> (Vec<u64>, Measure) {
        let mut offsets = vec![0; members.len()];
        // Members with a place of their own go first, in the order of their places.
        let mut order: Vec<usize> = (0..members.len()).collect();
        order.sort_by_key(|&index| register_offset(&members[index]).map_or(u64::MAX, |(offset, _)| offset));
        let (mut end, mut widest, mut previous, mut straddles) = (0, 1, None, 0);
        for index in order {
            let member = &members[index];
            let Measure { alignment, size, straddles: own, .. } =
                self.measure(member.ty, self.member_layout(rule, member));
            offsets[index] = match (member.attributes.integer(AttributeKind::Offset), register_offset(member)) {
                (Some(offset), _) => offset.into(),
                (_, Some((offset, span))) => {
                    if let Some((other, start, other_span)) =
                        previous.replace((member, offset, span)).filter(|_| offset < end)
                    {
                        let [name, other] = [member, other].map(|member| self.text(member.name.symbol));
                        self.report(span, format!("`{name}` overlaps `{other}`"));
                        // Neither comes before the other.
                        if start == offset {
                            self.report(other_span, format!("`{other}` overlaps `{name}`"));
                        }
                    }
                    offset
                }
                _ => self.next_offset(member.ty, rule, end, alignment, size),
            };
            straddles |= own.rotate_right(offsets[index] as u32);
            (end, widest) = (offsets[index] + size, widest.max(alignment));
        }
        if end > u32::MAX.into() {
            self.report(self.span, "a buffer's contents cannot be larger than 4 GiB");
        }
        let alignment = rule.raise(widest);
        let size = if rule == Rule::Registers { end } else { end.next_multiple_of(alignment) };
        (offsets, Measure { alignment, size, stride: 0, straddles })
    }

    /// The default rules place a struct's vectors as if it started a register, which one inside another may not.
    pub(super) fn check_straddling(&mut self, ty: Type, layout: Layout) {
        if layout.rule == Rule::Relaxed430 && self.measure(ty, layout).straddles & 1 != 0 {
            let name = self.show(ty);
            let text = || {
                format!(
                    "a vector in {name} lies across a 16-byte boundary, which Vulkan forbids; reorder the fields, or pass `-fvk-use-gl-layout` or `-fvk-use-scalar-layout`"
                )
            };
            self.diagnostics.warn(crate::warnings::STRADDLE, self.span, text);
        }
    }

    fn next_offset(&self, ty: Type, rule: Rule, end: u64, alignment: u64, size: u64) -> u64 {
        let is_relaxed = matches!(rule, Rule::Relaxed140 | Rule::Relaxed430 | Rule::Registers);
        let Some((scalar, shape)) =
            ty.numeric().filter(|(_, shape)| is_relaxed && !shape.is_grid() && shape.count() > 1)
        else {
            return end.next_multiple_of(alignment);
        };
        let is_array = size > u64::from(scalar.width() / 8 * u32::from(shape.count()));
        let offset = end.next_multiple_of(if scalar.width() <= 32 && !is_array {
            (scalar.width() / 8).into()
        } else {
            alignment
        });
        let straddles = offset % REGISTER + size > REGISTER;
        if straddles { offset.next_multiple_of(REGISTER) } else { offset }
    }
}

/// From `packoffset`, or from `register(c1)`.
fn register_offset(member: &Declared) -> Option<(u64, Span)> {
    let Placement { offset, register } = *member.placement?;
    offset.map(|(bytes, span)| (bytes.into(), span)).or_else(|| match register? {
        Register { slot: Some((b'c', number)), span, .. } => Some((REGISTER * u64::from(number), span)),
        _ => None,
    })
}

//! Descriptor sets and binding numbers.
//!
//! `vk::binding` decides first, then `register` with any shift. What has neither takes the lowest free number of its
//! set, in the order of declaration. The heaps come last.

use rustc_hash::FxHashSet;

use super::*;
use crate::options::Binding;

#[derive(Default)]
struct Taken {
    numbers: FxHashSet<Binding>,
    /// For a set and the number that its searches start from: all below this are known to be taken.
    searched: FxHashMap<Binding, u32>,
}

impl Taken {
    fn take(&mut self, first: Binding, count: u32) -> Binding {
        self.numbers.extend((0..count).map(|offset| Binding { binding: first.binding.wrapping_add(offset), ..first }));
        first
    }

    fn take_next(&mut self, from: Binding, count: u32) -> Binding {
        let is_taken = |binding| self.numbers.contains(&Binding { binding, ..from });
        let start = self.searched.entry(from).or_insert(from.binding);
        *start = (*start..u32::MAX).find(|&binding| !is_taken(binding)).unwrap_or(*start);
        let binding = (*start..u32::MAX - count).find(|&first| !(first..first + count).any(is_taken)).unwrap_or(*start);
        self.take(Binding { binding, ..from }, count)
    }
}

impl<'a> Lowerer<'_, 'a> {
    pub(in crate::lower) fn assign_bindings(&mut self) {
        let options = &self.options.bindings;
        let all = std::mem::take(&mut self.resources.declared);
        let flattens = options.flatten_arrays || all.iter().any(|bound| bound.is_flattened);
        let count = |bound: &Bound| {
            if flattens {
                self.program.contents(bound.declared.ty).leaves.clamp(1, limits::FLATTENED_ELEMENTS) as u32
            } else {
                1
            }
        };
        let heaps = [
            (Role::Heap { of_samplers: false }, options.resource_heap),
            (Role::Heap { of_samplers: true }, options.sampler_heap),
            (Role::HeapCounter, options.counter_heap),
        ];
        let is_heap = |bound: &Bound| heaps.iter().any(|heap| heap.0 == bound.role);

        let mut taken = Taken::default();
        heaps.iter().filter_map(|heap| heap.1).for_each(|binding| _ = taken.take(binding, 1));
        let mut chosen: Vec<_> = all
            .iter()
            .map(|bound| self.given_binding(bound).map(|binding| taken.take(binding, count(bound))))
            .collect();
        for (bound, chosen) in all.iter().zip(&mut chosen).filter(|(bound, chosen)| chosen.is_none() && !is_heap(bound))
        {
            let set = self.set_of(&bound.declared);
            let binding =
                if options.shift_automatic && bound.role != Role::Counter { self.shift(bound.class, set) } else { 0 };
            *chosen = Some(match options.globals.filter(|_| bound.role == Role::Globals) {
                Some(globals) => Binding { binding: globals.binding + binding, ..globals },
                None => taken.take_next(Binding { set, binding }, count(bound)),
            });
        }
        for (role, given) in heaps.into_iter().filter(|heap| all.iter().any(|bound| bound.role == heap.0)) {
            let binding = given.unwrap_or_else(|| taken.take_next(Binding { set: 0, binding: 0 }, 1));
            all.iter()
                .zip(&mut chosen)
                .filter(|(bound, _)| bound.role == role)
                .for_each(|(_, chosen)| *chosen = Some(binding));
        }

        for (bound, chosen) in all.iter().zip(chosen) {
            let mapped = if options.registers.is_empty() {
                chosen
            } else {
                self.mapped_binding(bound, heaps.iter().find(|heap| heap.0 == bound.role).map(|heap| heap.1))
            };
            let Some(Binding { set, binding }) = mapped else { continue };
            for &(variable, offset) in &bound.variables {
                self.decorate(variable, Decoration::new(Kind::DescriptorSet, &[set]));
                self.decorate(variable, Decoration::new(Kind::Binding, &[binding.wrapping_add(offset)]));
            }
        }
    }

    fn set_of(&self, declared: &Declared) -> u32 {
        let written = match declared.attributes.get(AttributeKind::Binding) {
            Some(attribute) => attribute.integer(1),
            None => declared.register().and_then(|register| register.space),
        };
        written.unwrap_or(self.options.bindings.default_set)
    }

    /// The binding that the source asks for.
    pub(super) fn given_binding(&self, bound: &Bound) -> Option<Binding> {
        let (declared, set) = (&bound.declared, self.set_of(&bound.declared));
        if bound.role == Role::Counter {
            return declared.attributes.integer(AttributeKind::CounterBinding).map(|binding| Binding { set, binding });
        }
        let binding = declared.attributes.integer(AttributeKind::Binding).or_else(|| {
            let (letter, number) = declared.register()?.slot?;
            let letter = if letter == b's' && declared.attributes.has(AttributeKind::CombinedImageSampler) {
                b't'
            } else {
                letter
            };
            Some(number.wrapping_add(RegisterClass::from_letter(letter).map_or(0, |class| self.shift(class, set))))
        })?;
        Some(Binding { set, binding })
    }

    /// The last shift for the space, else the last for all spaces.
    fn shift(&self, class: RegisterClass, space: u32) -> u32 {
        let last =
            |wanted| self.options.bindings.shifts.iter().rfind(|shift| shift.class == class && shift.space == wanted);
        last(Some(space)).or(last(None)).map_or(0, |shift| shift.shift)
    }

    /// Under `-fvk-bind-register`, the command line must place everything.
    fn mapped_binding(&mut self, bound: &Bound, heap: Option<Option<Binding>>) -> Option<Binding> {
        let options = &self.options.bindings;
        let (found, need) = match (bound.role, bound.declared.register()) {
            (Role::Globals, _) => (options.globals, "`$Globals` needs `-fvk-bind-globals`"),
            (Role::Counter, _) => (None, "a buffer's counter cannot be bound"),
            (Role::Declared, Some(Register { slot: Some(slot), space, .. })) => {
                let place = (slot, space.unwrap_or(options.default_set));
                let entry = options
                    .registers
                    .iter()
                    .rfind(|entry| ((entry.class.letter(), entry.number), entry.space) == place);
                (entry.map(|entry| entry.binding), "this register needs one too")
            }
            (Role::Declared, _) => (None, "this resource needs a `register`"),
            _ => (heap.flatten(), "this heap needs its own `-fvk-bind-…-heap`"),
        };
        if found.is_none() {
            let span = if bound.role == Role::Globals { Span::NONE } else { bound.declared.name.span };
            self.report(span, format!("with `-fvk-bind-register`, {need}"));
        }
        found
    }
}

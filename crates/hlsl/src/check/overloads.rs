//! Sets of functions that share a name, and the choice among them.

use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::calls::Call;
use super::lookup::Wanted;
use super::scope::ScopeKind;
use super::*;
use crate::builtins::Intrinsic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OverloadsId(u32);

#[derive(Clone, Debug, Default)]
pub struct Overloads {
    pub candidates: SmallVec<[Candidate; 2]>,
    pub intrinsics: &'static [Intrinsic],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Candidate {
    Function(FunctionId),
    Template(TemplateId),
}

impl Overloads {
    pub fn include(&mut self, other: &Overloads) {
        if self.candidates.is_empty() {
            self.candidates.extend_from_slice(&other.candidates);
        } else if self.candidates != other.candidates {
            let known: FxHashSet<_> = self.candidates.iter().copied().collect();
            self.candidates.extend(other.candidates.iter().copied().filter(|candidate| !known.contains(candidate)));
        }
        if self.intrinsics.is_empty() {
            self.intrinsics = other.intrinsics;
        }
    }
}

/// A set with more candidates than this is searched through an index.
const FEW: usize = 16;

#[derive(Default)]
pub struct OverloadSets {
    sets: Vec<Overloads>,
    /// The functions of large sets, by the outline of each leading run of their parameters.
    by_outline: FxHashMap<(OverloadsId, u64), Vec<Candidate>>,
    /// How many of a set's candidates are in that index.
    indexed: FxHashMap<OverloadsId, usize>,
}

impl OverloadSets {
    pub fn add(&mut self, overloads: Overloads) -> OverloadsId {
        self.sets.push(overloads);
        OverloadsId(self.sets.len() as u32 - 1)
    }
}

impl Index<OverloadsId> for OverloadSets {
    type Output = Overloads;

    fn index(&self, id: OverloadsId) -> &Overloads {
        &self.sets[id.0 as usize]
    }
}

impl IndexMut<OverloadsId> for OverloadSets {
    fn index_mut(&mut self, id: OverloadsId) -> &mut Overloads {
        &mut self.sets[id.0 as usize]
    }
}

/// A hash that is the same for two lists of types if one converts to the other at no cost, as literals do.
fn outline(types: impl Iterator<Item = Type>) -> u64 {
    let mut hasher = FxHasher::default();
    for ty in types {
        let is_float = ty.component().is_some_and(Scalar::is_float);
        ty.with(if is_float { Scalar::Float } else { Scalar::Int }).hash(&mut hasher);
    }
    hasher.finish()
}

/// Lower is better, field by field.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// It was declared after the template that makes the call, so C++ would not see it.
    is_late: bool,
    /// It is chosen only to say why the call is wrong.
    writes_to_value: bool,
    cost: u64,
    has_other_constness: bool,
    is_template: bool,
    generality: std::cmp::Reverse<u32>,
}

impl<'a> Checker<'a, '_> {
    /// Candidates, among which is every function of the set whose first parameters have these types.
    pub(super) fn candidates_taking(
        &mut self,
        id: OverloadsId,
        types: impl Iterator<Item = Type>,
    ) -> SmallVec<[Candidate; 2]> {
        let OverloadSets { sets, by_outline, indexed } = &mut self.overloads;
        let all = &sets[id.0 as usize].candidates;
        if all.len() <= FEW {
            return SmallVec::from_slice(all);
        }
        for &candidate in &all[indexed.insert(id, all.len()).unwrap_or(0)..] {
            let Candidate::Function(function) = candidate else { continue };
            let parameters = self.program[function].parameters;
            for count in 0..=parameters.len() {
                let types = parameters[..count].iter().map(|&parameter| self.program[parameter].declared.ty);
                by_outline.entry((id, outline(types))).or_default().push(candidate);
            }
        }
        by_outline.get(&(id, outline(types))).map(|found| SmallVec::from_slice(found)).unwrap_or_default()
    }

    /// Those of a set that a call may choose. If one fits perfectly, only those like it can be its rivals.
    pub(super) fn contenders(&mut self, id: OverloadsId, call: Call<'a, '_>) -> Overloads {
        let Overloads { ref candidates, intrinsics } = self.overloads[id];
        if candidates.len() > FEW {
            let candidates = self.candidates_taking(id, call.arguments.iter().map(|argument| argument.ty));
            if candidates
                .iter()
                .any(|&candidate| self.rank(candidate, call).is_some_and(|(rank, _)| rank == Rank::default()))
            {
                return Overloads { candidates, intrinsics };
            }
        }
        Overloads { candidates: SmallVec::from_slice(&self.overloads[id].candidates), intrinsics }
    }

    pub(super) fn merged(&mut self, first: OverloadsId, second: OverloadsId) -> Entity<'a> {
        let mut all = self.overloads[first].clone();
        all.include(&self.overloads[second]);
        Entity::Functions(self.overloads.add(all))
    }

    /// The functions with this name in the namespaces of the arguments' types.
    pub(super) fn functions_of_arguments(&mut self, call: Call<'a, '_>, found: &mut Overloads) {
        let name = call.name.symbol;
        for argument in call.arguments {
            let home = match self.kind(argument.ty) {
                TypeKind::Struct(id) => self.struct_sources[id.0 as usize].scope,
                TypeKind::Enum(id, _) => self.scopes.enums[id.0 as usize],
                _ => continue,
            };
            if let Some(Entity::Functions(more)) = self.find_in(self.scopes.namespace_of(home), name, Wanted::Anything)
            {
                found.include(&self.contenders(more, call));
            }
        }
    }

    pub(super) fn call_overloads(&mut self, overloads: &Overloads, call: Call<'a, '_>) -> Option<Checked<'a>> {
        let free_call = Call { object: None, ..call };
        let mut viable = SmallVec::<[(Rank, FunctionId); 4]>::new();
        for &candidate in &overloads.candidates {
            viable.extend(self.rank(candidate, call));
        }
        let Some(&(best, chosen)) = viable.iter().min_by_key(|entry| &entry.0) else {
            return match overloads.intrinsics {
                [] => self.no_match(overloads, call),
                rows => self.call_intrinsic(rows, free_call),
            };
        };
        let is_cheaper = |cost| cost < best.cost || best.is_late;
        if (best.cost > 0 || best.is_late)
            && self.intrinsic_cost(overloads.intrinsics, free_call).is_some_and(is_cheaper)
        {
            return self.call_intrinsic(overloads.intrinsics, free_call);
        }
        // A template's declaration and its definition give two instances with one signature.
        let signature =
            |id: FunctionId| self.program[id].parameters.iter().map(|&parameter| self.program[parameter].declared.ty);
        let is_rival = |&&(rank, other): &&(Rank, FunctionId)| {
            rank == best && other != chosen && !(best.is_template && signature(other).eq(signature(chosen)))
        };
        if let Some(&(_, rival)) = viable.iter().find(is_rival) {
            let text =
                format!("the call of {} with {} is ambiguous", self.quote(call.name.symbol), self.show_arguments(call));
            self.report_candidates(call, text, &[chosen, rival].map(Candidate::Function));
            return None;
        }
        self.call_function(chosen, call)
    }

    fn rank(&mut self, candidate: Candidate, call: Call<'a, '_>) -> Option<(Rank, FunctionId)> {
        let (id, generality) = match candidate {
            Candidate::Function(id) => (call.template_arguments.is_none().then_some(id)?, 0),
            Candidate::Template(template) => {
                (self.deduce_function(template, call)?, self.specificity_of_function(template))
            }
        };
        let declaration = self.source(id).declaration;
        let parameters = self.program[id].parameters;
        if declaration.parameters.get(call.arguments.len()).is_some_and(|next| next.declarator.initializer.is_none())
            || call.arguments.len() > parameters.len()
        {
            return None;
        }
        let (mut cost, mut writes_to_value) = (0, false);
        for (argument, &parameter) in call.arguments.iter().zip(parameters) {
            let declared = self.program[parameter].declared;
            cost += if declared.is_input() { self.cost(argument.ty, declared.ty)? } else { 0 };
            if declared.is_output() {
                cost += self.cost_of_output(declared.ty, argument.ty)?;
                writes_to_value |= self.program.read_only_part(argument, self.options).is_some();
            }
        }
        let caller =
            self.here.function.filter(|_| self.here.is_instance).and_then(|caller| self.source(caller).definition);
        let is_free = self.scopes.owner_of(self.function_sources[id.0 as usize].scope) == ScopeKind::Namespace;
        let is_late = is_free
            && caller.is_some_and(|(caller, _)| caller.position < declaration.position)
            && call.arguments.iter().all(|argument| argument.ty.numeric().is_some());
        let has_other_constness = call.object.is_some_and(|object| self.is_const(object) != declaration.is_const);
        let is_template = matches!(candidate, Candidate::Template(_));
        Some((
            Rank {
                is_late,
                writes_to_value,
                cost,
                has_other_constness,
                is_template,
                generality: std::cmp::Reverse(generality),
            },
            id,
        ))
    }

    /// A derived struct can be the output for its base.
    fn cost_of_output(&mut self, parameter: Type, argument: Type) -> Option<u64> {
        let is_part = self.program.path_to_base(argument, parameter).is_some()
            || matches!(self.kind(parameter), TypeKind::Array(_, None));
        if is_part {
            self.cost(argument, parameter)
        } else if !self.converts(argument, parameter, false) {
            None
        } else {
            self.cost(parameter, argument)
        }
    }

    fn is_const(&self, object: Checked<'a>) -> bool {
        match (self.root_of(object).kind, self.here.function) {
            (ExprKind::This, Some(function)) => self.function_sources[function.0 as usize].declaration.is_const,
            (ExprKind::Variable(id), _) => self.program[id].declared.modifiers.contains(Modifiers::CONST),
            _ => false,
        }
    }

    #[cold]
    fn no_match(&mut self, overloads: &Overloads, call: Call<'a, '_>) -> Option<Checked<'a>> {
        let text = format!("no {} takes {}", self.quote(call.name.symbol), self.show_arguments(call));
        self.report_candidates(call, text, &overloads.candidates);
        None
    }

    fn report_candidates(&mut self, call: Call, text: String, candidates: &[Candidate]) {
        const MOST_SHOWN: usize = 8;
        let note = |candidate: &Candidate| match *candidate {
            Candidate::Function(id) => (
                self.program[id].declared.name.span,
                format!("candidate: `{}`", self.program.signature(id, self.names)),
            ),
            Candidate::Template(id) => (self.templates[id.0 as usize].name.span, "candidate: this template".to_owned()),
        };
        let notes = candidates.iter().take(MOST_SHOWN).map(note).collect();
        self.diagnostics.error(call.name.span, text).notes = notes;
    }
}

//! Takes components straight from a struct or a matrix, where the vector in between has no other use.

use spirv::Op as Core;

use crate::Function;
use crate::builder::Operands;

pub(super) fn run(function: &mut Function) {
    let is_extract = |function: &Function, at: usize| function.insts[at].op == Core::CompositeExtract.into();
    let mut is_skippable: Vec<bool> = (0..function.insts.len()).map(|at| is_extract(function, at)).collect();
    for at in (0..function.insts.len()).filter(|&at| !is_extract(function, at)) {
        function.args(at).filter_map(|arg| arg.inst()).for_each(|used| is_skippable[used] = false);
    }
    let mut skipped = Vec::new();
    for at in 0..function.insts.len() {
        if is_extract(function, at)
            && let Some(inner) = function.arg(at, 0).inst().filter(|&inner| is_skippable[inner])
        {
            let merged: Operands =
                function.operands(inner).iter().chain(&function.operands(at)[1..]).copied().collect();
            function.set_operands(at, merged);
            skipped.push(inner);
        }
    }
    skipped.into_iter().for_each(|at| function.erase(at));
}

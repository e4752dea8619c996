//! Keeps a layer from prolonging the life of a default argument's temporaries.
//!
//! Where a layer instantiates a default argument of a function from a layer below, clang stores it as an update to the
//! parameter, without the `ExprWithCleanups` around it. A later call would then destroy its temporaries at the end of the
//! block, and not of the statement. So each such update is written anew, with that node.

use super::bitstream::{self, Block, Entry, Record};
use super::{AstFile, Patch};

const OFFSETS: &str = "DECL_UPDATE_OFFSETS";
const STOP: &str = "STMT_STOP";

/// An update that has a default argument, or a member's initializer, has only its kind, and perhaps that of "is used".
const MOST_VALUES: usize = 2;
/// An expression's first value starts with its dependence and its kinds of value and object. Its second is its type.
const COMMON_BITS: u64 = (1 << 10) - 1;

/// Their temporaries do not count, and a reference to another node would not survive the move.
const UNSURE: [&str; 4] = ["EXPR_SIZEOF_ALIGN_OF", "EXPR_CXX_NOEXCEPT", "EXPR_CXX_TYPEID_EXPR", "STMT_REF_PTR"];

/// `None` if an update may need the node, and cannot be given it.
pub(super) fn patches(file: &AstFile) -> Option<Vec<Patch>> {
    let mut declarations = file.block_of(OFFSETS)?.inner(file.codes.get(STOP)?.0)?;
    // The block starts with its abbreviations.
    declarations.next();
    let (mut patches, mut spare) = (Vec::new(), file.spare_bits.clone());
    for offsets in file.records(OFFSETS)? {
        // Each follows its declaration's ID.
        for (index, &start) in offsets.values.iter().enumerate().skip(1).step_by(2) {
            let mut update = declarations.at(start as usize);
            if update.next()?.record()?.values.len() > MOST_VALUES {
                continue;
            }
            let Some((nodes, stop)) = expression(file, update) else { continue };
            let Some(has_destructor) = lost_cleanups(file, &nodes)? else { continue };
            let root = nodes.last()?;
            let node = [root.values.first()? & COMMON_BITS, *root.values.get(1)?, 0, has_destructor.into()];

            let mut bits = bitstream::read(file.bytes, start as usize..root.bits.end);
            bits.extend(declarations.encode(file.code("EXPR_EXPR_WITH_CLEANUPS")?, &node));
            bits.extend(bitstream::read(file.bytes, stop.bits));
            let place = spare.start;
            spare.nth(bits.len() - 1)?;
            patches.extend([(place, bits), offsets.replace(1 + index, place as u64)?]);
        }
    }
    Some(patches)
}

/// The nodes that follow a record, with their root last, and the mark of their end.
fn expression(file: &AstFile, rest: Block) -> Option<(Vec<Record>, Record)> {
    let (stop, mut nodes) = (file.code(STOP)?, Vec::new());
    // Statements have the highest codes.
    for record in rest.map_while(Entry::record).take_while(|record| record.code >= stop) {
        if record.code == stop {
            return Some((nodes, record));
        }
        nodes.push(record);
    }
    None
}

/// If the expression has lost its node, whether that stood for a destructor. `None` if there is no telling.
fn lost_cleanups(file: &AstFile, nodes: &[Record]) -> Option<Option<bool>> {
    let has = |name| file.code(name).map(|code| nodes.iter().any(|node| node.code == code));
    if nodes.last()?.code == file.code("EXPR_EXPR_WITH_CLEANUPS")? {
        return Some(None);
    }
    let has_destructor = has("EXPR_CXX_BIND_TEMPORARY")?;
    // Another default argument has its temporaries elsewhere.
    if !has_destructor && has("EXPR_CXX_DEFAULT_ARG")? {
        return None;
    }
    if !has_destructor && !has("EXPR_MATERIALIZE_TEMPORARY")? {
        return Some(None);
    }
    UNSURE.into_iter().all(|name| has(name) == Some(false)).then_some(Some(has_destructor))
}

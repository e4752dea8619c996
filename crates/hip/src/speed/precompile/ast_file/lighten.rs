//! Keeps clang from loading every inline function of a precompiled header, which is a fifth of a short pass.
//!
//! For HIP, clang lists the functions that it has parsed, and at the end of a compile loads them all to start its search
//! for deferred errors from those that it must emit. Where a layer has any of these, `vet` has had that search made. So
//! the list gets a record code that means nothing, and clang passes over such records.

use super::{AstFile, Patch};

const LIST: &str = "DECLS_TO_CHECK_FOR_DEFERRED_DIAGS";

/// The last that takes as many bits as the list's.
const UNUSED_CODE: u64 = 1023;

pub(super) fn patch(file: &AstFile) -> Option<Patch> {
    let is_unused = file.codes.values().all(|&(_, code)| code != UNUSED_CODE);
    file.records(LIST)?.next().filter(|_| is_unused)?.replace(0, UNUSED_CODE)
}

//! Finds the symbols whose names a precompiled header may have changed.
//!
//! To clang, `enable_if<is_integral<T>::value>` and `enable_if<std::is_integral<T>::value>` are one type, which it
//! mangles as it was first spelled. A spelling in a precompiled header counts only once something has loaded it.

use spirefly_offload::fat_object;

use crate::job::Cc1;
use crate::speed::lookups::SearchPath;
use crate::speed::scan;

/// Whether `output` has such a name where it would matter. `headers` are all that the compile read.
///
/// On the host that is a kernel, or what another object may refer to. Any other instance of a template is a copy
/// that each object has for itself.
pub fn has_doubtful_names(cc1: &Cc1, output: &[u8], headers: &[String]) -> bool {
    let Some(table) = fat_object::section(output, ".strtab") else { return has_qualified_expression(output) };
    let doubtful: Vec<&[u8]> = table.split(|&byte| byte == 0).filter(|name| has_qualified_expression(name)).collect();
    if doubtful.is_empty() || cc1.side.is_device() {
        return !doubtful.is_empty();
    }
    let search_path = SearchPath::of(cc1);
    let mut own = headers.iter().filter(|path| !search_path.is_tool_chain(path)).map(std::fs::read);
    let is_imported = |(name, is_used): (String, bool)| is_used && has_qualified_expression(name.as_bytes());
    doubtful.iter().any(|name| memchr::memmem::find(name, b"__device_stub__").is_some())
        || fat_object::symbols(output, "_Z").into_iter().any(is_imported)
        || own.any(|text| text.is_ok_and(|text| scan::has_explicit_instances(&text)))
}

/// Itanium's mangling has `sr`, then each qualifier as its length and name, then its arguments or an `E`.
fn has_qualified_expression(text: &[u8]) -> bool {
    let is_qualifier = |rest: &[u8]| {
        let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let (name, after) = rest.split_at_checked(str::from_utf8(digits).ok()?.parse().ok()?)?;
        let is_name = name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii());
        Some(is_name && matches!(after.first()?, b'B' | b'E' | b'I' | b'1'..=b'9'))
    };
    memchr::memmem::find_iter(text, "sr").any(|at| is_qualifier(&text[at + 2..]) == Some(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_are_told_from_names_with_their_letters() {
        assert!(has_qualified_expression(b"_Z1kIiENSt9enable_ifIXsr3std11is_integralIT_EE5valueEvE4typeES1_"));
        assert!(has_qualified_expression(b"_Z1kIiENSt9enable_ifIXsr11is_integralIT_EE5valueEvE4typeES1_"));
        assert!(!has_qualified_expression(b"_Z14csr2coo_kernelPi") && !has_qualified_expression(b"IXsrT_5valueE"));
    }
}

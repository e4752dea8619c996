//! Response files, with both kinds of quoting, and the dxc command lines that they hold.
#![no_main]

#[path = "../../crates/spirefly/src/response.rs"]
mod response;

use std::sync::LazyLock;

use spirefly_shader::command::Invocation;
use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Nested files are left out, as a fuzzer must not go looking for other files.
    if bytes.contains(&b'@') {
        return;
    }
    std::fs::write(FILE.path(), bytes).unwrap();
    for quoting in ["--rsp-quoting=posix", "--rsp-quoting=windows"] {
        let words = response::expand(vec![quoting.into(), format!("@{}", FILE.path().display())]).unwrap();
        _ = Invocation::from_dxc(&words[1..]);
        _ = Invocation::from_clang(&words[1..]);
    }
});

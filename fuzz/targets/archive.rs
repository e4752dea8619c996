//! `ar` archives, and the objects in them.
#![no_main]

use std::path::Path;

use spirefly_offload::{archive, contents};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A thin archive's members are other files, which a fuzzer must not go looking for.
    if bytes.starts_with(b"!<thin>") {
        return;
    }
    let path = Path::new("input.a");
    if let Ok(members) = archive::members(path, bytes) {
        _ = archive::write(&members);
    }
    _ = contents::device_code(path, bytes);
});

//! Offload bundles in each form: binary, compressed, text, and as the sections of an object.
#![no_main]

use std::path::Path;

use spirefly_offload::{archive, bundle, contents, fat_object};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(entries) = bundle::read_binary(bytes) {
        assert_eq!(bundle::read_binary(&bundle::write_binary(&entries, 8)).unwrap(), entries);
    }
    _ = bundle::read_text(bytes, "//");
    _ = fat_object::entries(bytes);
    _ = fat_object::without_device_code(bytes);
    _ = fat_object::symbols(bytes, "__hip_");
    if !archive::is_archive(bytes) {
        _ = contents::device_code(Path::new("input"), bytes);
    }
});

//! The offload binaries of clang's new driver.
#![no_main]

use spirefly_offload::binary;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(images) = binary::read(bytes) {
        assert_eq!(binary::read(&binary::write(&images)).unwrap(), images);
    }
});

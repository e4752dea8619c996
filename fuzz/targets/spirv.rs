//! SPIR-V as `spirefly inspect` and `-Fc` read it.
#![no_main]

use spirefly_shader::{disassemble, reflect, words_from_bytes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(words) = words_from_bytes(bytes) else { return };
    _ = disassemble(&words);
    _ = reflect(&words).map(|reflection| (reflection.to_json(), reflection.to_string()));
});

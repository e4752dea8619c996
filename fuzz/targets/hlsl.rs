//! HLSL from text to a module, which must be valid. An input's first line holds dxc's flags.
#![no_main]

#[path = "../../xtask/src/validator.rs"]
mod validator;

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};

use libfuzzer_sys::{Corpus, fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};
use spirefly_shader::command::Invocation;
use spirefly_shader::{NoFiles, Source, compile, decode, disassemble, reflect};

/// With these a source writes SPIR-V itself, and answers for it.
const INLINE_SPIRV: [&str; 4] = ["ext_", "Spirv", "vk/", "builtin"];

/// Most edits leave the module as it was, and starting the validator takes longer than compiling does.
static VALIDATED: LazyLock<Mutex<HashSet<u64>>> = LazyLock::new(Mutex::default);

fuzz_target!(|bytes: &[u8]| -> Corpus {
    let text = decode(bytes);
    let Some((flags, source)) = text.split_once('\n') else { return Corpus::Reject };
    let words: Vec<String> = flags.split_whitespace().chain(["-spirv"]).map(String::from).collect();
    let Ok(Invocation { options, .. }) = Invocation::from_dxc(&words) else { return Corpus::Reject };
    let output = compile(Source::new("fuzz.hlsl", source), &options, &NoFiles);
    let Some(module) = output.spirv.filter(|_| !INLINE_SPIRV.iter().any(|word| source.contains(word))) else {
        return Corpus::Keep;
    };
    if VALIDATED.lock().unwrap().insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(&module)) {
        disassemble(&module).unwrap();
        reflect(&module).unwrap();
        validate(&module, &words);
    }
    Corpus::Keep
});

fn validate(module: &[u32], flags: &[String]) {
    let mut command = Command::new("spirv-val");
    command
        .args(validator::arguments(flags.iter().map(String::as_str)))
        .arg("-")
        .stdin(Stdio::piped())
        .stderr(Stdio::piped());
    let mut validator = command.spawn().expect("spirv-val is on PATH");
    let bytes: Vec<u8> = module.iter().flat_map(|word| word.to_le_bytes()).collect();
    validator.stdin.take().unwrap().write_all(&bytes).unwrap();
    let verdict = validator.wait_with_output().unwrap();
    assert!(verdict.status.success(), "invalid module: {}", String::from_utf8_lossy(&verdict.stderr));
}

// Edits to bytes seldom get past the parser, so most edits here move whole words and statements.
fuzz_mutator!(|bytes: &mut [u8], size: usize, room: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.u8(..4) == 0 {
        return fuzzer_mutate(bytes, size, room);
    }
    let text = bytes[..size].to_vec();
    transplant(&text, &text, &mut bytes[..room], &mut random)
});

fuzz_crossover!(|text: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
    transplant(text, donor, out, &mut fastrand::Rng::with_seed(seed.into()))
});

/// Writes `text` with a word or a line of `donor` in place of one of its own, and returns the length.
fn transplant(text: &[u8], donor: &[u8], out: &mut [u8], random: &mut fastrand::Rng) -> usize {
    let is_line = random.u8(..3) == 0;
    let belongs = |byte: &u8| if is_line { *byte != b'\n' } else { byte.is_ascii_alphanumeric() || *byte == b'_' };
    let mut pick = |text: &[u8]| {
        let inside = random.usize(..=text.len());
        let start = inside - text[..inside].iter().rev().take_while(|byte| belongs(byte)).count();
        start..inside + text[inside..].iter().take_while(|byte| belongs(byte)).count()
    };
    let (mut old, new) = (pick(text), pick(donor));
    if is_line && random.bool() {
        old.start = old.end;
    }
    let edited = [&text[..old.start], &donor[new], &text[old.end..]].concat();
    let length = edited.len().min(out.len());
    out[..length].copy_from_slice(&edited[..length]);
    length
}

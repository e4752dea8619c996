//! Files as people save them give the clean file's module.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};
use spirefly_shader::{NoFiles, Source, compile, compile_file, disassemble};

const MAIN: &str = "#include \"lib/Tint.hlsli\"\n// NOTE\nfloat4 main() : SV_Target {\n    return GAIN(tint);\n}\n";
const HEADER: &str = "#pragma once\n/* NOTE */\n#define GAIN(x) \\\n    (2 * x)\nfloat4 tint; // NOTE\n";

type Save = fn(&str) -> Vec<u8>;

const WAYS_TO_SAVE: [(&str, Save); 9] = [
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR alone", |text| text.replace('\n', "\r").into()),
    ("no final newline", |text| text.trim_end().into()),
    ("UTF-16 LE", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ("UTF-16 BE", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ("Latin-1 in comments", |text| with_notes(text, b"caf\xe9")),
    ("Shift-JIS in comments", |text| with_notes(text, b"\x83\x65\x83\x58\x83\x67")),
    // Its second byte is a backslash, which would swallow the next line.
    ("a Shift-JIS letter that ends like a backslash", |text| with_notes(text, b"\x89\xc2\x94\x5c")),
];

/// What takes the place of the main file's `#include`.
const WAYS_TO_INCLUDE: [(&str, &str); 5] = [
    ("backslashes", r#"#include "lib\Tint.hlsli""#),
    ("the wrong letter case", r#"#include "LIB/tint.HLSLI""#),
    ("twice through ..", "#include \"lib/Tint.hlsli\"\n#include \"lib/../lib/Tint.hlsli\""),
    ("twice in two cases", "#include \"lib/Tint.hlsli\"\n#include \"lib/tint.hlsli\""),
    ("by a macro", "#define NAME \"lib/Tint.hlsli\"\n#include NAME"),
];

fn with_notes(text: &str, note: &[u8]) -> Vec<u8> {
    text.split("NOTE").map(str::as_bytes).collect::<Vec<_>>().join(note)
}

fn including(directives: &str) -> Vec<u8> {
    MAIN.replace("#include \"lib/Tint.hlsli\"", directives).into()
}

pub fn trials() -> Vec<Trial> {
    let saved = WAYS_TO_SAVE.map(|(name, save)| {
        Trial::test(format!("files: {name}"), move || is_clean(&save(MAIN), &save(HEADER), |_| {}))
    });
    let included = WAYS_TO_INCLUDE.map(|(name, directives)| {
        Trial::test(format!("files: included {name}"), move || {
            is_clean(&including(directives), HEADER.as_bytes(), |_| {})
        })
    });
    let others = [
        #[cfg(unix)]
        Trial::test("files: once through a link", || {
            let main = including("#include \"lib/Tint.hlsli\"\n#include \"link.hlsli\"");
            is_clean(&main, HEADER.as_bytes(), |folder| {
                std::os::unix::fs::symlink("lib/Tint.hlsli", folder.join("link.hlsli")).unwrap()
            })
        }),
        Trial::test("files: an exact name further on wins over another case", || {
            is_clean(&including("#include \"Tint.hlsli\""), HEADER.as_bytes(), |folder| {
                fs::write(folder.join("tint.hlsli"), "#error").unwrap()
            })
        }),
        Trial::test("files: zero bytes and stray carriage returns do not spoil debug info", || {
            let source = "// \0 Note.\r\r\r\n[numthreads(1, 1, 1)] void main() { printf(\"one\\0two\"); }";
            for flags in ["-Zi", "-fspv-debug=vulkan-with-source"] {
                let options = crate::options(&format!("-T cs_6_0 {flags}"))?;
                let words = compile(Source::new("a.hlsl", source), &options, &NoFiles).into_result()?;
                crate::validate(&words, &options)?;
                assert!(disassemble(&words)?.contains("\"one two\""));
            }
            Ok(())
        }),
        #[cfg(target_os = "linux")]
        Trial::test("files: two that differ only in case are both named", || {
            let twin = |folder: &Path| fs::write(folder.join("lib/TINT.hlsli"), HEADER).unwrap();
            let error = module(&including("#include \"lib/tint.hlsli\""), HEADER.as_bytes(), twin).unwrap_err();
            assert!(["lib/TINT.hlsli`", "lib/Tint.hlsli`"].iter().all(|name| error.message().unwrap().contains(name)));
            Ok(())
        }),
    ];
    saved.into_iter().chain(included).chain(others).collect()
}

fn is_clean(main: &[u8], header: &[u8], add_files: impl Fn(&Path)) -> Result<(), Failed> {
    let clean = module(MAIN.as_bytes(), HEADER.as_bytes(), |_| {})?;
    if module(main, header, add_files)? == clean { Ok(()) } else { Err("the module differs".into()) }
}

fn module(main: &[u8], header: &[u8], add_files: impl Fn(&Path)) -> Result<Vec<u32>, Failed> {
    let folder = tempfile::Builder::new().prefix("my $hader #1 größe ").tempdir()?;
    let (path, mut options) = (folder.path().join("main.hlsl"), crate::options("-T ps_6_0 -WX")?);
    fs::create_dir(folder.path().join("lib"))?;
    fs::write(&path, main)?;
    fs::write(folder.path().join("lib/Tint.hlsli"), header)?;
    add_files(folder.path());
    options.source.include_folders.push(folder.path().join("lib").display().to_string());
    let words = compile_file(path, &options).into_result()?;
    crate::validate(&words, &options).map(|()| words)
}

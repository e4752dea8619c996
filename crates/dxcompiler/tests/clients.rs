//! The library, loaded by a C++ program and by the `hassle-rs` crate.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hassle_rs::{Dxc, DxcIncludeHandler};

/// Cargo puts it beside this test.
fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libdxcompiler.so")
}

/// Runs a shell line in `folder`, and returns what it prints. `build` compiles one of the C++ files here.
#[track_caller]
fn shell(folder: &Path, line: &str) -> String {
    const BUILD: &str = r#"build() { c++ -std=c++17 -g -Wall -Wextra -Werror -I"$CRATE/include" "$CRATE/tests/$@"; }"#;
    let mut shell = Command::new("bash");
    shell.arg("-c").arg(format!("{BUILD}\n{line}")).current_dir(folder).env_remove("SPIREFLY_DXC");
    shell.env("CRATE", env!("CARGO_MANIFEST_DIR")).env("LIBRARY", library());
    let output = shell.env("LD_LIBRARY_PATH", library().with_file_name("")).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{line}\n{out}{errors}");
    out
}

#[test]
fn a_cpp_program_uses_every_interface_and_leaks_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| shell(folder.path(), line);
    run(r#"build client.cpp -o client -pthread "$LIBRARY" && ./client && spirv-val client.spv"#);
    let strict = "--leak-check=full --errors-for-leak-kinds=all --error-exitcode=9";
    run(&format!(r#"valgrind --quiet {strict} --suppressions="$CRATE/tests/valgrind.supp" ./client"#));

    let for_dxil = |program: &str| run(&format!("SPIREFLY_DXC={program} ./client dxil"));
    run("mkdir -p {real,ours,bare}/{bin,lib} && for it in real ours bare; do cp /bin/true $it/bin/dxc; done");
    run(r#"build stand_in.cpp -shared -fPIC -o real/lib/libdxcompiler.so && cp "$LIBRARY" ours/lib"#);
    assert_eq!(for_dxil("real/bin/dxc"), "0||DXBC");
    for (program, complaint) in [
        ("", "set SPIREFLY_DXC to the path of a real dxc"),
        ("ours/bin/dxc", "it is spirefly too"),
        ("bare/bin/dxc", "there is no libdxcompiler.so beside it"),
        ("absent/dxc", "cannot use the DXC that SPIREFLY_DXC names, `absent/dxc`"),
    ] {
        let answer = for_dxil(program);
        assert!(answer.starts_with("800") && answer.contains(complaint), "{answer}");
    }
}

#[test]
fn hassle_compiles_preprocesses_and_disassembles() {
    struct Tint;
    impl DxcIncludeHandler for Tint {
        fn load_source(&mut self, path: String) -> Option<String> {
            (path == "./tint.h").then(|| "cbuffer Look { float4 tint; }".to_owned())
        }
    }
    let dxc = Dxc::new(Some(library())).unwrap();
    let (compiler, blobs) = (dxc.create_compiler().unwrap(), dxc.create_library().unwrap());
    let text = "#include \"tint.h\"\nfloat4 paint() : SV_Target { return tint * GAIN; }";
    let source = blobs.create_blob_with_encoding_from_str(text).unwrap();
    let compile =
        |defines| compiler.compile(&source, "a.hlsl", "paint", "ps_6_0", &["-spirv"], Some(&mut Tint), defines);
    let gain = [("GAIN", Some("0.25"))];

    let module = compile(&gain).ok().unwrap().get_result().unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.spv"), &module).unwrap();
    shell(folder.path(), "spirv-val a.spv");
    assert_eq!(spirefly_shader::reflect(module.as_slice()).unwrap().bindings[0].name, "Look");
    let listing = blobs.get_blob_as_string(&compiler.disassemble(&module).unwrap().into()).unwrap();
    assert!(listing.contains("OpConstant %float 0.25"), "{listing}");

    let expanded = compiler.preprocess(&source, "a.hlsl", &["-spirv"], Some(&mut Tint), &gain).ok().unwrap();
    assert!(blobs.get_blob_as_string(&expanded.get_result().unwrap()).unwrap().contains("tint * 0.25"));

    let errors = compile(&[]).err().unwrap().0.get_error_buffer().unwrap();
    assert!(blobs.get_blob_as_string(&errors.into()).unwrap().starts_with("a.hlsl:2:44: error: "));
}

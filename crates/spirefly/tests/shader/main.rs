//! Compiling a shader, as a user runs the command.
#![cfg(unix)]

mod bad_days;
mod debug_info;
mod dxil;
mod outputs;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

const SPIREFLY: &str = env!("CARGO_BIN_EXE_spirefly");
const SHADER: &str = "#include \"tint.h\"\nfloat4 main(float2 uv : UV) : SV_Target { return tint * uv.x; }\n";

/// A folder with `a.hlsl` and the header that it includes.
struct Folder(tempfile::TempDir);

struct Ran {
    succeeded: bool,
    out: String,
    errors: String,
}

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("a.hlsl", SHADER);
        folder.write("tint.h", "cbuffer Look : register(b3, space1) { float4 tint; }\n");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = entries.collect();
        names.sort();
        names
    }

    /// A shell line, in which `$SPIREFLY` is the command and `compile` gives it `a.hlsl` as a pixel shader.
    fn shell(&self, line: &str) -> Command {
        let mut shell = Command::new("bash");
        shell.arg("-c").arg(format!("compile() {{ \"$SPIREFLY\" -spirv -T ps_6_0 a.hlsl \"$@\"; }}\n{line}"));
        shell.current_dir(&self.0).env("SPIREFLY", SPIREFLY).env("TERM", "xterm");
        for name in ["SPIREFLY_DXC", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "MAKEFLAGS"] {
            shell.env_remove(name);
        }
        shell
    }

    fn run(&self, line: &str) -> Ran {
        let output = self.shell(line).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { succeeded: output.status.success(), out, errors }
    }

    /// What a line that must succeed prints.
    #[track_caller]
    fn passes(&self, line: &str) -> String {
        let Ran { succeeded, out, errors } = self.run(line);
        assert!(succeeded, "{line}\n{out}{errors}");
        out
    }

    /// What a line that must fail complains of.
    #[track_caller]
    fn fails(&self, line: &str) -> String {
        let Ran { succeeded, out, errors } = self.run(line);
        assert!(!succeeded, "{line}\n{out}{errors}");
        errors
    }
}

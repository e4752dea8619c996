//! A folder with its own cache, to run commands in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use spirefly_offload::contents;
use tempfile::TempDir;

pub const SPIREFLY: &str = env!("CARGO_BIN_EXE_spirefly");
pub const CLANG: &str = "clang-22";

/// Flags for sources that do without ROCm. They compile in a twentieth of the time.
pub const BARE: &str = "-nogpuinc -nogpulib -include bare.h";

/// What clang needs declared to compile kernels and their launches.
const BARE_HEADER: &str = r#"
#ifdef __HIP__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __constant__ __attribute__((constant))
struct dim3 { unsigned x, y, z; dim3(unsigned x = 1) : x(x), y(1), z(1) {} };
typedef struct Stream* hipStream_t;
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, __SIZE_TYPE__, hipStream_t);
extern "C" int __hipPushCallConfiguration(dim3, dim3, __SIZE_TYPE__ = 0, hipStream_t = 0);
#endif
"#;

pub const KERNEL: &str = "__global__ void twice(int* p) { *p *= 2; }\n";

pub struct Project {
    folder: TempDir,
}

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let project = Project { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(project.path("tmp")).unwrap();
        project.write("bare.h", BARE_HEADER);
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn write_script(&self, name: &str, text: &str) {
        // Through another process: a file that this one has open for writing may be inherited by a fork in another
        // test, and then cannot be run.
        self.write("script", format!("#!/bin/sh\n{text}\n"));
        fs::set_permissions(self.path("script"), fs::Permissions::from_mode(0o755)).unwrap();
        self.ok(&format!("install -D script {name}"));
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// A shell command, in which `$SF` is spirefly and `$BARE` is `BARE`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new("bash");
        command.args(["-euo", "pipefail", "-c", line]).current_dir(self.folder.path());
        for name in ["ROCM_PATH", "HIP_PATH", "CONDA_PREFIX", "CARGO_MAKEFLAGS", "SPIREFLY_CACHE", "SPIREFLY_DISABLE"] {
            command.env_remove(name);
        }
        command.env("SF", SPIREFLY).env("BARE", BARE).env("SPIREFLY_CLANG", CLANG).env("TMPDIR", self.path("tmp"));
        command.env("SPIREFLY_CACHE_DIR", self.path("cache")).env("XDG_DATA_HOME", self.path("data"));
        command
    }

    pub fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Run { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// All that a command printed, which must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!(run.status, Some(0), "{line}\n{}{}", run.stdout, run.stderr);
        run.stdout + &run.stderr
    }

    /// The messages of a command, which must exit with 1.
    #[track_caller]
    pub fn error(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!(run.status, Some(1), "{line}\n{}{}", run.stdout, run.stderr);
        run.stderr
    }

    /// Each target's code in a file, by name.
    pub fn device_code(&self, name: &str) -> Vec<(String, Vec<u8>)> {
        let found = contents::device_code(&self.path(name), &self.read(name)).unwrap();
        let mut code: Vec<_> = found.into_iter().map(|code| (code.target, code.data)).collect();
        code.sort();
        code
    }

    /// "target kernel" for each kernel in a file.
    pub fn kernels(&self, name: &str) -> Vec<String> {
        let found = contents::device_code(&self.path(name), &self.read(name)).unwrap();
        let names = found.iter().flat_map(|code| code.kernels.iter().map(|it| format!("{} {}", code.target, it.name)));
        let mut names: Vec<String> = names.collect();
        names.sort();
        names
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(!text.contains(part), "`{part}` in:\n{text}"));
}

/// The path of a shipped example.
pub fn example(name: &str) -> String {
    format!("{}/../../examples/hip/{name}", env!("CARGO_MANIFEST_DIR"))
}

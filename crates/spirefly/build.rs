//! Links release builds on Linux so that they start quickly: starting takes longer than a small shader does.
//!
//! They are static. Cargo can ask for `crt-static` only for a whole build, which procedural macros and `xtask` cannot be
//! part of, so the linker is shown stand-ins for the shared libraries that Rust's standard library names.
//!
//! And the code of a shader compile lies in one stretch. Linux maps a program 64 kB or more at a time, so code that is
//! scattered among the HIP driver's costs page faults and memory.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Each shared library, and the archives that take its place.
const STAND_INS: [(&str, &str); 3] =
    [("libc.so", "-l:libc.a -lgcc_eh -lgcc"), ("libm.so", "-l:libm.a"), ("libgcc_s.so", "-lgcc_eh -lgcc")];

const ORDER: &str = "shader-code.ld";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=SPIREFLY_LINK_DYNAMICALLY\ncargo::rerun-if-changed={ORDER}");
    let is_native_glibc = variable("TARGET").ends_with("-linux-gnu") && variable("TARGET") == variable("HOST");
    if variable("PROFILE") != "release" || !is_native_glibc {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    if variable("SPIREFLY_LINK_DYNAMICALLY").is_empty() {
        for (name, archives) in STAND_INS {
            fs::write(folder.join(name), format!("GROUP({archives})\n"))?;
        }
        link_with(&[&format!("-L{}", folder.display()), "-static", "-no-pie"], &folder)?;
    }
    link_with(&[&format!("-T{}/{ORDER}", variable("CARGO_MANIFEST_DIR"))], &folder)
}

/// Passes the arguments on if an empty program links with them. Some distributions package the static C library apart,
/// and some linkers take no such script.
fn link_with(arguments: &[&str], folder: &Path) -> io::Result<()> {
    fs::write(folder.join("empty.rs"), "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(folder.join("empty.rs")).arg("--out-dir").arg(folder);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    if rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}"))).output()?.status.success() {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    }
    Ok(())
}

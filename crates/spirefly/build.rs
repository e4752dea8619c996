//! Links release builds statically on Linux: loading shared libraries would take longer than a small shader does.
//!
//! Cargo can ask for `crt-static` only for a whole build, which procedural macros and `xtask` cannot be part of. So the
//! linker is shown stand-ins for the shared libraries that Rust's standard library names.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Each shared library, and the archives that take its place.
const STAND_INS: [(&str, &str); 3] =
    [("libc.so", "-l:libc.a -lgcc_eh -lgcc"), ("libm.so", "-l:libm.a"), ("libgcc_s.so", "-lgcc_eh -lgcc")];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=SPIREFLY_LINK_DYNAMICALLY");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_wanted = variable("PROFILE") == "release" && variable("SPIREFLY_LINK_DYNAMICALLY").is_empty();
    let is_native_glibc = variable("TARGET").ends_with("-linux-gnu") && variable("TARGET") == variable("HOST");
    if is_wanted && is_native_glibc && has_static_libc() {
        let folder = PathBuf::from(variable("OUT_DIR"));
        STAND_INS
            .iter()
            .try_for_each(|(name, archives)| fs::write(folder.join(name), format!("GROUP({archives})\n")))?;
        for argument in [&format!("-L{}", folder.display()), "-static", "-no-pie"] {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}

/// Some distributions package it apart from the C compiler.
fn has_static_libc() -> bool {
    let answer = Command::new("cc").arg("-print-file-name=libc.a").output();
    answer.is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_absolute())
}

//! Compiles the library that turns a tool into a fork server, where the platform can have one. The crate embeds it.

use std::env;
use std::process::Command;

const SOURCE: &str = "src/fork_server/preload.rs";

/// Those whose `__libc_start_main` and `msghdr` are as that library has them.
const TARGETS: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}\ncargo::rustc-check-cfg=cfg(has_fork_server, is_preload)");
    let variable = |name| env::var(name).expect("cargo sets this for build scripts");
    let target = variable("TARGET");
    if !TARGETS.contains(&target.as_str()) {
        return;
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([SOURCE, "--crate-type=cdylib", "--edition=2024", "--cfg=is_preload", "--target", &target]);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols", "--out-dir", &variable("OUT_DIR")]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().expect("rustc starts").success(), "{SOURCE} does not compile");
    println!("cargo::rustc-cfg=has_fork_server");
}

//! A WebAssembly module's stack is fixed when it is linked, and the default is too small for deep sources.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg-cdylib=-zstack-size={}", 32 << 20);
    }
    println!("cargo::rerun-if-changed=build.rs");
}

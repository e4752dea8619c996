//! Gives the library the name that programs linked with DXC's ask the loader for.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libdxcompiler.so"),
        Ok("macos") => println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libdxcompiler.dylib"),
        _ => {}
    }
    println!("cargo::rerun-if-changed=build.rs");
}

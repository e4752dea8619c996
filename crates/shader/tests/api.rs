//! The library, as a Rust program uses it.

use std::cell::RefCell;
use std::{fs, thread};

use spirefly_shader::build::{BuildError, Shaders};
use spirefly_shader::command::Invocation;
use spirefly_shader::{
    Environment, Includes, NoFiles, Options, Severity, Source, Stage, compile, compile_file, reflect,
};

const RED: &str = "float4 main() : SV_Target { float4 red = float4(1, 0, 0, 1); return red; }";

fn pixel() -> Options {
    Options::for_stage(Stage::Pixel)
}

fn from_text(text: &str, options: &Options) -> spirefly_shader::Output {
    compile(Source::new("a.hlsl", text), options, &NoFiles)
}

#[test]
fn typed_options_give_what_the_flags_give() {
    let flags = ["-spirv", "-Tps_6_8", "-O0", "-fspv-target-env=vulkan1.2"].map(String::from);
    let typed = Options { optimize: false, ..pixel().environment(Environment::VULKAN_1_2) };
    let words = from_text(RED, &typed).into_result().unwrap();
    assert_eq!(Some(&words), from_text(RED, &Invocation::from_dxc(&flags).unwrap().options).spirv.as_ref());
    assert_eq!(reflect(&words).unwrap().spirv_version, "1.5");
}

#[test]
fn an_error_is_a_value_with_its_place() {
    let error = from_text("float4 main() : SV_Target {\n  return shade;\n}", &pixel()).into_result().unwrap_err();
    let (message, place) = (&error.messages[0], error.messages[0].location.as_ref().unwrap());
    assert_eq!((message.severity, place.file.as_str(), place.line, place.column), (Severity::Error, "a.hlsl", 2, 10));
    assert!(error.to_string().starts_with("a.hlsl:2:10: error: "));
    assert_eq!(compile_file("absent.hlsl", &pixel()).messages[0].text, "there is no file `absent.hlsl`");
}

#[test]
fn the_callback_sees_plain_paths_on_the_callers_thread() {
    let (asked, caller) = (RefCell::new(Vec::new()), thread::current().id());
    let includes = Includes(|path: &str| {
        assert_eq!(thread::current().id(), caller);
        asked.borrow_mut().push(path.to_owned());
        (path == "lib/once.h").then_some("#pragma once\nstatic const float4 shade = 1;")
    });
    let text = "#include \"once.h\"\n#include \"../lib/./once.h\"\nfloat4 main() : SV_Target { return shade; }";
    compile(Source::new("src/a.hlsl", text), &pixel().include_folder("lib"), &includes).into_result().unwrap();
    assert_eq!(*asked.borrow(), ["src/once.h", "lib/once.h", "lib/once.h"]);
}

#[test]
#[should_panic = "the callback's own"]
fn a_panic_in_the_callback_is_the_callers() {
    let includes = Includes(|_: &str| -> Option<String> { panic!("the callback's own") });
    compile(Source::new("a.hlsl", "#include \"b.h\""), &pixel(), &includes);
}

#[test]
fn a_panic_in_the_compiler_is_an_error_message() {
    let options = Options { after_pass: Some(|_, _| panic!("a pass went wrong")), ..pixel() };
    let error = from_text(RED, &options).into_result().unwrap_err().to_string();
    assert!(error.contains("its own bug") && error.ends_with("a pass went wrong"), "{error}");
}

#[test]
fn deep_sources_need_little_of_the_callers_stack() {
    let nested = |open: &str, close: &str, depth: usize| {
        let value = format!("{}x{}", open.repeat(depth), close.repeat(depth));
        format!("#define SAME(v) v\nfloat main(float x : X) : SV_Target {{ return {value}; }}")
    };
    let work = move || {
        for (open, close) in [("(", ")"), ("sin(", ")"), ("SAME(", ")")] {
            from_text(&nested(open, close, 500), &pixel()).into_result().unwrap();
            from_text(&nested(open, close, 5000), &pixel()).into_result().unwrap_err();
        }
    };
    thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn threads_get_the_modules_that_one_thread_gets() {
    let module = |number: usize| {
        let options = pixel().define("N", &number.to_string());
        from_text("int main() : SV_Target { return N; }", &options).into_result().unwrap()
    };
    let together: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..16).map(|number| scope.spawn(move || module(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(together, (0..16).map(module).collect::<Vec<_>>());
    assert_ne!(together[1], together[2]);
}

#[test]
fn a_build_script_compiles_a_folder_and_names_what_to_watch() {
    let top = tempfile::tempdir().unwrap();
    let at = |path: &str| top.path().join(path);
    fs::create_dir_all(at("shaders/post")).unwrap();
    let shaders = Shaders::in_folder(at("shaders")).configure(|_, options| options.include_folder(top.path()));
    let build = || {
        let mut cargo = Vec::new();
        (shaders.compile_into(&at("out"), &mut cargo), String::from_utf8(cargo).unwrap())
    };
    assert!(matches!(build().0, Err(BuildError::NoShaders(_))));

    fs::write(at("outside.h"), format!("#warning mind this\n{RED}")).unwrap();
    fs::write(at("shaders/header.hlsl"), "#include <outside.h>").unwrap();
    fs::write(at("shaders/post/red.frag.hlsl"), "#include \"header.hlsl\"").unwrap();
    let (result, cargo) = build();
    result.unwrap();
    let words = spirefly_shader::words_from_bytes(&fs::read(at("out/post/red.frag.spv")).unwrap()).unwrap();
    assert_eq!(reflect(&words).unwrap().entry_points[0].stage, "Fragment");
    for path in ["shaders", "outside.h"] {
        assert!(cargo.contains(&format!("cargo::rerun-if-changed={}\n", at(path).display())), "{cargo}");
    }
    assert!(cargo.lines().any(|line| line.starts_with("cargo::warning=") && line.contains("mind this")), "{cargo}");

    fs::write(at("shaders/a.cs.hlsl"), "first").unwrap();
    fs::write(at("shaders/b.vs.hlsl"), "second").unwrap();
    let errors = format!("{:?}", build().0.unwrap_err());
    assert!(errors.contains("a.cs.hlsl:1:") && errors.contains("b.vs.hlsl:1:"), "{errors}");
}

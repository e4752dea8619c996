//! Each output, read by the program that it is for.

use serde_json::{Value, json};

use crate::Folder;

#[test]
fn one_run_writes_every_output() {
    let folder = Folder::new();
    assert_eq!(folder.passes("compile -Fo a.spv -Fc a.txt -Fh a.h -Vn kRed -Fre a.json -Fe a.log -MD -MF a.d"), "");
    folder.passes("spirv-val a.spv");
    assert_eq!(folder.read("a.d"), "a.spv: \\\n  a.hlsl \\\n  tint.h\n");
    assert_eq!(folder.read("a.log"), "");
    assert_eq!(folder.read("a.txt"), folder.passes("compile"));
    assert!(folder.read("a.txt").contains("OpDecorate %Look Binding 3"));

    folder
        .write("dump.c", "#include <stdio.h>\n#include \"a.h\"\nint main() { fwrite(kRed, 1, sizeof kRed, stdout); }");
    folder.passes("cc -Wall -Werror dump.c -o dump && ./dump | cmp - a.spv");
    folder.passes("spirv-as --target-env vulkan1.0 a.txt -o again.spv && spirv-val again.spv");

    let reflection: Value = serde_json::from_str(&folder.read("a.json")).unwrap();
    let fields = ["name", "set", "binding", "descriptor_type", "used_by"].map(|key| &reflection["bindings"][0][key]);
    assert_eq!(json!(fields), json!(["Look", 1, 3, "uniform_buffer", ["main"]]));
}

#[test]
fn preprocessed_text_makes_the_same_module() {
    let folder = Folder::new();
    folder.passes("compile -Fo a.spv && compile -P -Fi flat.hlsl && rm tint.h");
    folder.passes("$SPIREFLY -spirv -T ps_6_0 flat.hlsl -Fo - | cmp - a.spv");
}

#[test]
fn make_and_ninja_follow_a_header_with_an_awkward_name() {
    let folder = Folder::new();
    folder.write("my $tint #1:é.h", &folder.read("tint.h"));
    folder.write("a.hlsl", &crate::SHADER.replace("tint.h", "my $tint #1:é.h"));
    let command = format!("{} -spirv -T ps_6_0 a.hlsl -Fo 'a b.spv' -MD -MF a.d && echo ran >>runs", crate::SPIREFLY);
    folder.write("Makefile", &format!("a\\ b.spv: a.hlsl\n\t{command}\n-include a.d\n"));
    folder.write(
        "build.ninja",
        &format!("rule hlsl\n command = {command}\n depfile = a.d\nbuild a$ b.spv: hlsl a.hlsl\n"),
    );
    for tool in ["make", "ninja"] {
        folder.passes(&format!("rm -f runs a.d *.spv; touch -d -1hour my* a.hlsl; {tool} && {tool}"));
        assert_eq!(folder.read("runs"), "ran\n", "{tool}");
        folder.passes(&format!("touch -d +1hour my* && {tool}"));
        assert_eq!(folder.read("runs"), "ran\nran\n", "{tool}");
    }
}

#[test]
fn messages_come_in_each_format() {
    let folder = Folder::new();
    folder.write("a.hlsl", "#define SHADE missing\nfloat4 main() : SV_Target { return SHADE; }");
    for (format, start) in [("clang", "a.hlsl:2:36: "), ("msvc", "a.hlsl(2,36): "), ("vi", "a.hlsl +2:36: ")] {
        let errors = folder.fails(&format!("compile -fdiagnostics-format={format} -Fe a.log"));
        assert!(errors.starts_with(&format!("{start}error: ")), "{errors}");
        assert_eq!(folder.read("a.log"), errors);
    }
    let message: Value = serde_json::from_str(&folder.fails("compile -fdiagnostics-format=json")).unwrap();
    let place = |message: &Value| json!(["severity", "file", "line", "column"].map(|key| &message[key]));
    assert_eq!(place(&message), json!(["error", "a.hlsl", 2, 36]));
    assert_eq!(place(&message["notes"][0]), json!(["note", "a.hlsl", 1, 15]));

    let message: Value = serde_json::from_str(&folder.fails("rm a.hlsl; compile -fdiagnostics-format=json")).unwrap();
    assert_eq!(message["message"], "there is no file `a.hlsl`");
}

#[test]
fn messages_are_coloured_only_on_a_terminal_or_on_request() {
    const RED_ERROR: &str = "\x1b[31merror:";
    let folder = Folder::new();
    folder.write("a.hlsl", "nonsense");
    let on_terminal = |line: &str| folder.run(&format!("script -qc '{line} -spirv -T ps_6_0 a.hlsl' /dev/null")).out;
    assert!(on_terminal("$SPIREFLY -Fe a.log").contains(RED_ERROR));
    assert!(folder.fails("compile -fcolor-diagnostics").contains(RED_ERROR));
    let plain = [on_terminal("NO_COLOR=1 $SPIREFLY"), on_terminal("$SPIREFLY -fno-color-diagnostics")];
    for text in plain.into_iter().chain([folder.fails("compile"), folder.read("a.log")]) {
        assert!(text.contains("error: ") && !text.contains('\x1b'), "{text}");
    }
}

//! What a debugger finds in a module.

use std::collections::HashMap;

use crate::Folder;

const SOURCE: &str = "float shade(float power) {
    float glow = sin(power);
    return glow;
}
float main(float x : X) : SV_Target {
    for (int i = 0; i < x; ++i) {
        float part = shade(x);
        x -= part;
    }
    return x;
}";

/// Each instruction that has a result, as its opcode and operands.
struct Listing(HashMap<String, Vec<String>>);

impl Listing {
    fn new(text: &str) -> Listing {
        let split = |(id, rest): (&str, &str)| {
            let words = rest.split(' ').skip(if rest.starts_with("OpExtInst ") { 3 } else { 0 });
            (id.trim().to_owned(), words.map(|word| word.trim_start_matches("%uint_").to_owned()).collect())
        };
        Listing(text.lines().filter_map(|line| line.split_once(" = ")).map(split).collect())
    }

    fn all(&self, opcode: &str) -> impl Iterator<Item = &Vec<String>> {
        self.0.values().filter(move |words| words[0] == opcode)
    }

    /// A variable, scope or inlined call, with all that it lies in.
    fn describe(&self, id: &str) -> String {
        let words = &self.0[id];
        match words[0].as_str() {
            "OpString" => words[1].trim_matches('"').to_owned(),
            "DebugFunction" => self.describe(&words[1]),
            "DebugLexicalBlock" => format!("block {}:{} in {}", words[2], words[3], self.describe(&words[4])),
            "DebugInlinedAt" => format!("line {} in {}", words[1], self.describe(&words[2])),
            _ => format!("{} {}:{} in {}", self.describe(&words[1]), words[4], words[5], self.describe(&words[6])),
        }
    }
}

#[test]
fn variables_lie_in_their_blocks_and_inlined_code_knows_its_call() {
    let folder = Folder::new();
    folder.write("a.hlsl", SOURCE);
    for (level, binds) in [("-O0", "DebugDeclare"), ("-O3", "DebugValue")] {
        let text = folder.passes(&format!("compile {level} -fspv-debug=vulkan-with-source -Fc - -Fo a.spv"));
        folder.passes("spirv-val a.spv");
        let listing = Listing::new(&text);
        let mut variables: Vec<String> = listing.all(binds).map(|words| listing.describe(&words[1])).collect();
        variables.sort();
        variables.dedup();
        let expected = [
            "glow 2:11 in shade",
            "i 6:14 in block 6:5 in main",
            "part 7:15 in block 6:33 in block 6:5 in main",
            "power 1:19 in shade",
            "x 5:18 in main",
        ];
        assert_eq!(variables, expected, "{level}");

        let before_sine = text.split(" Sin ").next().unwrap();
        let latest = |opcode: &str| {
            let line = before_sine.lines().rfind(|line| line.contains(opcode)).unwrap();
            &listing.0[line.split(" = ").next().unwrap().trim()]
        };
        let (scope, line) = (latest(" DebugScope "), latest(" DebugLine "));
        assert_eq!((listing.describe(&scope[1]).as_str(), line[2].as_str()), ("shade", "2"));
        assert_eq!(listing.describe(&scope[2]), "line 7 in block 6:33 in block 6:5 in main");
    }
}

#[test]
fn each_level_adds_what_it_names() {
    const PARTS: [&str; 5] = ["OpString \"a.hlsl\"", "return tint", "OpLine", "OpModuleProcessed", "DebugLine"];
    let folder = Folder::new();
    for (flag, expected) in [
        ("", [0, 0, 0, 0, 0]),
        ("-fspv-debug=file", [1, 0, 0, 0, 0]),
        ("-fspv-debug=source", [1, 1, 0, 0, 0]),
        ("-fspv-debug=line", [1, 1, 1, 0, 0]),
        ("-Zi", [1, 1, 1, 0, 0]),
        ("-fspv-debug=tool", [0, 0, 0, 1, 0]),
        ("-fspv-debug=vulkan", [1, 0, 0, 1, 1]),
        ("-fspv-debug=vulkan-with-source", [1, 1, 0, 1, 1]),
        ("-fspv-debug=rich-with-source", [1, 1, 0, 1, 1]),
    ] {
        let text =
            folder.passes(&format!("compile -fspv-target-env=vulkan1.1 {flag} -Fc - -Fo a.spv; spirv-val a.spv"));
        assert_eq!(PARTS.map(|part| u8::from(text.contains(part))), expected, "{flag}");
    }
}

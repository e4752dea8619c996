//! `spirefly batch`, as a user runs it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use tempfile::TempDir;

const SHADER: &str = "#include \"scale.h\"\n\
    RWStructuredBuffer<int> data;\n\
    [numthreads(1, 1, 1)] void main() { data[0] = SCALE * A; }\n";
const LINE: &str = "-spirv -T cs_6_0 -I first -I second a.hlsl";

struct Project(TempDir);

impl Project {
    fn new(batch: &str) -> Project {
        let project = Project(TempDir::new().unwrap());
        project.write("a.hlsl", SHADER);
        project.write("second/scale.h", "#define SCALE 2\n");
        project.write("list.txt", &batch.replace("LINE", LINE));
        project
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirefly"));
        command.args(arguments.split(' ')).current_dir(self.0.path());
        command.env("SPIREFLY_CACHE_DIR", self.0.path().join("cache")).env_remove("SPIREFLY_CACHE");
        command
    }

    /// What the batch prints. Its exit status must agree with that.
    fn batch(&self) -> String {
        let output = self.command("batch list.txt").output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(i32::from(!printed.ends_with(" 0 failed\n"))), "{printed}");
        printed
    }

    fn alone(&self, arguments: &str) -> Vec<u8> {
        assert!(self.command(&format!("{arguments} -Fo alone.spv")).status().unwrap().success());
        self.read("alone.spv")
    }
}

#[test]
fn permutations_give_the_bytes_of_single_compiles() {
    let project =
        Project::new("\u{feff}# A comment\r\n\r\ndxc LINE -D A={1,2} -DB={x,y} -Fo \"out put/{A}{B}.spv\"\r\n");
    assert_eq!(project.batch(), "4 compiled (2 the same as another), 0 up to date, 0 failed\n");
    for (a, b) in [("1", "x"), ("1", "y"), ("2", "x"), ("2", "y")] {
        assert_eq!(project.read(&format!("out put/{a}{b}.spv")), project.alone(&format!("{LINE} -DA={a} -DB={b}")));
    }
    assert_ne!(project.read("out put/1x.spv"), project.read("out put/2x.spv"));
}

#[test]
fn equal_tokens_share_no_module_across_options_or_debug_info() {
    let project = Project::new("LINE -DA=1 -Fo a.spv\nLINE -DA=1 -O0 -Fo b.spv\nLINE -DA=1 -DB={1,2} -Zi -Fo c{B}.spv");
    assert_eq!(project.batch(), "4 compiled, 0 up to date, 0 failed\n");
    assert_eq!(project.read("c2.spv"), project.alone(&format!("{LINE} -DA=1 -DB=2 -Zi")));
}

#[test]
fn shared_tokens_follow_every_turn_of_the_preprocessor() {
    let project = Project::new("LINE -DA={0,1} -P -Fi {A}.i");
    let header = "  # if A /* a\n#else */ // b \\\n#else\r\n#define SC\\\nALE 3 \t\r\nit's #\n#  else\n\
        #include <../second//odd.h>\n#define SCALE \"#\" # // c\n#endif\n#\n/* d */ #pragma once\n>> __LINE__";
    project.write("second/scale.h", header);
    project.write("second/odd.h", "odd __LINE__");
    project.batch();
    for value in ["0", "1"] {
        assert!(project.command(&format!("{LINE} -DA={value} -P -Fi alone.i")).status().unwrap().success());
        assert_eq!(project.read(&format!("{value}.i")), project.read("alone.i"));
    }
}

#[test]
fn an_output_is_up_to_date_only_while_everything_is_the_same() {
    let project = Project::new("LINE -DA=1 -Fo a.spv -MD -MF a.d");
    let (compiled, skipped) = ("1 compiled, 0 up to date, 0 failed\n", "0 compiled, 1 up to date, 0 failed\n");
    let edits: [(&str, &str); 6] = [
        ("a.hlsl", &SHADER.replace("[0]", "[1]")),
        ("second/scale.h", "#define SCALE 3\n"),
        ("first/scale.h", "#define SCALE 4\n"),
        ("a.spv", "damaged"),
        ("a.d", ""),
        ("list.txt", &format!("{LINE} -DA=5 -Fo a.spv")),
    ];
    assert_eq!(project.batch(), compiled);
    for (name, text) in edits {
        project.write(name, text);
        assert_eq!([project.batch(), project.batch()], [compiled, skipped], "after {name}");
    }
    project.write("second/scale.h", "no longer read");
    assert_eq!(project.batch(), skipped);
    assert_eq!(project.read("a.spv"), project.alone(&format!("{LINE} -DA=5")));
}

#[test]
fn every_failure_is_reported_and_the_rest_is_built() {
    let lines = [
        ("LINE -DA={oops,1} -Fo {A}.spv", "list.txt:1: error: cannot make `oops.spv` with A=oops"),
        ("LINE -DA={1,2} -Fo same.spv", "list.txt:2: error: `same.spv` is already the output of list.txt:2 with A=1"),
        ("LINE -DA=1 -Fo ./a.hlsl", "list.txt:3: error: `./a.hlsl` is already an input"),
        ("LINE -DA=7 -Fo second/scale.h", "`second/scale.h` is an input"),
        ("LINE -DA=1", "list.txt:5: error: each line of a batch must write its output to a file"),
        ("LINE -nonsense -Fo b.spv", "list.txt:6: error: unknown option"),
        ("-spirv -T cs_6_0 absent.hlsl -Fo c.spv", "list.txt:7: error: there is no file `absent.hlsl`"),
    ];
    let project = Project::new(&lines.map(|(line, _)| line).join("\n"));
    for summary in ["1 compiled, 0 up to date, 7 failed\n", "0 compiled, 1 up to date, 7 failed\n"] {
        let printed = project.batch();
        lines.iter().for_each(|(_, message)| assert!(printed.contains(message), "{message}\n{printed}"));
        assert!(printed.contains("a.hlsl:3:") && printed.ends_with(summary), "{printed}");
    }
    assert_eq!(project.read("a.hlsl"), SHADER.as_bytes());
    assert_eq!(project.read("second/scale.h"), b"#define SCALE 2\n");
}

#[test]
fn watching_recompiles_what_an_edit_touches() {
    let project = Project::new("LINE -DA=1 -Fo a.spv\n-spirv -T cs_6_0 b.hlsl -Fo b.spv");
    project.write("b.hlsl", "[numthreads(1, 1, 1)] void main() {}");
    let mut child = project.command("batch --watch list.txt").stderr(Stdio::piped()).spawn().unwrap();
    let (sender, summaries) = mpsc::channel();
    let lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    std::thread::spawn(move || lines.filter(|line| line.ends_with(" failed")).try_for_each(|line| sender.send(line)));
    // Saved as editors do, so that no round can see half a file.
    let save = |name: &str, text: &str| {
        project.write("saving", text);
        fs::create_dir_all(project.0.path().join(name).parent().unwrap()).unwrap();
        fs::rename(project.0.path().join("saving"), project.0.path().join(name)).unwrap();
    };
    let next = || summaries.recv_timeout(Duration::from_secs(60)).unwrap_or_default();
    let mut seen = vec![next()];
    for (name, text) in [("second/scale.h", "#error broken"), ("first/scale.h", "#define SCALE 9")] {
        save(name, text);
        seen.push(next());
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let counts = [(2, 0, 0), (0, 1, 1), (1, 1, 0)];
    assert_eq!(
        seen,
        counts.map(|(compiled, same, failed)| format!("{compiled} compiled, {same} up to date, {failed} failed"))
    );
    assert_eq!(project.read("a.spv"), project.alone(&format!("{LINE} -DA=1")));
}

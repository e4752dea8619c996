//! Bad input and bad days.

use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::Duration;

use crate::project::{KERNEL, Project, assert_has};

#[test]
fn mistakes_are_named() {
    let project = Project::new(&[("a.hip", KERNEL), ("bad.o", "__CLANG_OFFLOAD_BUNDLE__\x7f\0\0\0\0\0\0\0")]);
    for (flags, message) in [
        ("a.hip --offload-arch=gfx90z", "did you mean 'gfx900'?"),
        ("a.hip --offload-arch=gfx90a,gfx90a:xnack+", "invalid offload arch combinations"),
        ("gone.hip", "no such file or directory: 'gone.hip'"),
        ("a.hip -c -fno-such-flag", "spirefly: error: unknown argument: '-fno-such-flag'"),
        ("a.hip -c -o ./a.hip", "the output './a.hip' is also an input"),
        ("a.hip -c -o nowhere/a.o", "cannot write 'nowhere/a.o'"),
        ("a.hip -c -o /dev/full", "No space left"),
        ("a.hip --offload-jobs=0", "invalid value '0' for --offload-jobs="),
        ("a.hip --rocm-path=nowhere --offload-inc", "HIP's headers in 'nowhere'; install it with `sudo apt install"),
        ("--hip-link -fgpu-rdc bad.o", "'bad.o': the offload bundle is cut short or damaged"),
        ("a.hip @/dev/zero", "the response files come to more than 16777216 bytes"),
        ("a.hip @<(echo --offload-jobs=x)", "invalid value 'x' for --offload-jobs="),
        ("a.hip -c -fgpu-rdc -flto -fwhole-program-vtables", "-fgpu-rdc cannot be combined with"),
        ("a.hip -o", "argument to '-o' is missing"),
    ] {
        assert_has(&project.error(&format!("$SF $BARE {flags}")), &[message]);
    }
    assert_eq!(project.text("a.hip"), KERNEL);
    assert_has(&project.error("SPIREFLY_CLANG=true $SF a.hip"), &["is not a clang from LLVM 19 to 23"]);
    assert_eq!(project.ok("ls -A tmp"), "");
}

#[test]
fn a_failed_build_leaves_no_output_to_trust() {
    let project = Project::new(&[("a.hip", KERNEL)]);
    project.ok("$SF $BARE -c a.hip -MD --offload-arch=gfx90a,gfx1030");
    project.write("a.hip", "#ifdef __gfx1030__\n#error broken\n#endif\n");
    assert_has(&project.error("$SF $BARE -c a.hip -MD --offload-arch=gfx90a,gfx1030"), &["a.hip:2:2: error: broken"]);
    assert!(!project.path("a.o").exists() && !project.path("a.d").exists());
}

#[test]
fn the_first_pass_that_fails_ends_the_later_ones_over_its_source() {
    let source =
        "#if __gfx1030__\n#error first\n#elif __gfx906__\n#error second\n#elif __gfx90a__\n#include \"pipe\"\n#endif\n";
    let project = Project::new(&[("a.hip", source), ("b.hip", "#error other\n")]);
    // The last pass would wait for this for ever.
    project.ok("mkfifo pipe");
    for disabled in ["", "fork"] {
        let build = "timeout 300 $SF $BARE -c a.hip b.hip --offload-arch=gfx1030,gfx906,gfx90a";
        let printed = project.error(&format!("SPIREFLY_CACHE=off SPIREFLY_DISABLE={disabled} {build}"));
        assert_has(&printed, &["error: first", "error: other"]);
        assert_eq!(printed.matches("error:").count(), 2, "{printed}");
    }
    assert_eq!(project.ok("ls -A tmp"), "");
}

/// A project whose host linker is a script.
fn with_linker(script: &str) -> Project {
    let project = Project::new(&[("a.hip", KERNEL)]);
    project.write_script("linker", script);
    project
}

const LINK: &str = "exec $SF $BARE a.hip --ld-path=$PWD/linker -o app";

#[test]
fn a_tool_that_crashes_is_named_and_its_partial_output_removed() {
    let project = with_linker(r#"while [ "$1" != -o ]; do shift; done; echo partial > "$2"; kill -SEGV $$"#);
    assert_has(&project.error(LINK), &["linker failed (signal: 11"]);
    assert_eq!(project.ok("ls -A tmp; find . -maxdepth 1 -name app -o -name '.tmp*'"), "");
}

fn wait_for_end(project: &Project, process: &str) {
    project
        .ok(&format!("timeout 60 bash -c 'while grep -qs ^State:.[^Z] /proc/{process}/status; do sleep 0.01; done'"));
}

#[test]
fn a_signal_leaves_no_process_and_no_file() {
    for (signal, number) in [("INT", 2), ("TERM", 15), ("KILL", 9)] {
        let project = with_linker("echo $$ > pid.new; mv pid.new pid; exec sleep 600");
        let mut child = project.command(LINK).spawn().unwrap();
        while !project.path("pid").exists() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        project.ok(&format!("kill -{signal} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        wait_for_end(&project, project.text("pid").trim());
        assert!(!project.path("app").exists());
        assert!(signal == "KILL" || project.ok("ls -A tmp").is_empty());
    }
}

/// A compile whose passes wait to read a pipe, with the IDs of its fork server and then of the passes that have begun.
fn stuck_compile(project: &Project) -> (Child, Vec<String>) {
    project.write("a.hip", "#include \"pipe\"\n");
    project.ok("mkfifo pipe");
    let mut child = project.command("SPIREFLY_CACHE=off exec $SF $BARE -c a.hip").spawn().unwrap();
    let children = |parents: &str| project.run(&format!("pgrep -d, -P {parents}")).stdout.trim().to_owned();
    loop {
        let server = children(&format!("{} -f forked-by-spirefly", child.id()));
        let passes = if server.is_empty() { String::new() } else { children(&server) };
        if !passes.is_empty() {
            return (child, format!("{server},{passes}").split(',').map(str::to_owned).collect());
        }
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_signal_ends_the_fork_server_and_its_forks() {
    for (signal, number) in [("INT", 2), ("KILL", 9)] {
        let project = Project::new(&[]);
        let (mut child, processes) = stuck_compile(&project);
        project.ok(&format!("kill -{signal} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        processes.iter().for_each(|process| wait_for_end(&project, process));
        assert!(signal == "KILL" || project.ok("ls -A tmp").is_empty());
    }
}

#[test]
fn a_fork_server_that_dies_costs_only_time() {
    let project = Project::new(&[]);
    let (mut child, processes) = stuck_compile(&project);
    project.write("kernel", KERNEL);
    project.ok(&format!("mv kernel pipe; kill -KILL {}", processes[0]));
    assert!(child.wait().unwrap().success());
    assert_eq!(project.kernels("a.o"), ["gfx906 _Z5twicePi"]);
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let project = with_linker(r#"kill -HUP $PPID; kill -INT $PPID; exec ld "$@""#);
    project.ok(&format!("echo 'int main() {{}}' >> a.hip; (trap '' HUP INT; {LINK} --hip-link); ./app"));
}

#[test]
fn the_number_of_processes_is_bounded() {
    let project = Project::new(&[("a.hip", KERNEL), ("b.hip", KERNEL)]);
    // Each device link counts those that run at its start, and stays long enough to be seen.
    project.ok("llvm=$(dirname $(dirname $(realpath $(which clang-22)))); mkdir -p llvm/bin running
                cp $llvm/bin/clang llvm/bin; ln -s $llvm/lib llvm");
    project.write_script(
        "llvm/bin/lld",
        "touch running/$$; ls running | wc -l >> counts; sleep 0.15; rm running/$$; exec lld-22 \"$@\"",
    );
    let build = "$SF $BARE -c --offload-arch=gfx900,gfx906,gfx908,gfx90a";
    project
        .write("Makefile", format!("all:\n\t+{} a.hip --offload-jobs=8\n", build.replace("$SF $BARE", "$$SF $$BARE")));
    let most = |line: &str| {
        let printed = project.ok(&format!("export SPIREFLY_CACHE=off SPIREFLY_CLANG=$PWD/llvm/bin/clang; rm -f counts; {line}; sort -n counts | tail -1"));
        printed.trim().parse::<usize>().unwrap()
    };
    assert_eq!(most(&format!("{build} a.hip --offload-jobs=1")), 1);
    assert!(most("make -s -j2") <= 2);
    assert_eq!(most(&format!("taskset -c 0 {build} a.hip & taskset -c 0 {build} b.hip; wait")), 1);
}

//! Outputs that cannot be written, and compiles that are stopped.

use std::os::unix::process::ExitStatusExt;

use crate::{Folder, SHADER};

#[test]
fn an_output_that_cannot_be_written_leaves_none_of_the_others() {
    let folder = Folder::new();
    for (path, reason) in [("absent/a.spv", "No such file"), (".", "Is a directory"), ("/dev/full", "No space left")] {
        let errors = folder.fails(&format!("compile -Fh a.h -MD -MF a.d -Fo {path}"));
        assert!(errors.starts_with(&format!("error: cannot write `{path}`: {reason}")), "{errors}");
        assert_eq!(folder.names(), ["a.hlsl", "tint.h"]);
    }
    assert!(folder.fails("compile >/dev/full").contains("cannot write to standard output: No space left"));
    assert!(folder.fails("$SPIREFLY --help >/dev/full").contains("cannot write to standard output: No space left"));
}

#[test]
fn running_out_of_room_keeps_the_old_output() {
    let folder = Folder::new();
    folder.write("a.h", "old");
    assert!(folder.fails("ulimit -f 1; compile -Fh a.h").contains("cannot write `a.h`: File too large"));
    assert_eq!(folder.read("a.h"), "old");
    assert_eq!(folder.names(), ["a.h", "a.hlsl", "tint.h"]);
}

#[test]
fn an_input_is_never_an_output() {
    let folder = Folder::new();
    folder.passes("ln -s a.hlsl soft && ln a.hlsl hard");
    for flags in ["-Fo a.hlsl", "-Fo soft", "-Fh hard", "-Fe ./tint.h", "-MD -MF tint.h -Fo b", "-P -Fi a.hlsl"] {
        assert!(
            folder.fails(&format!("compile {flags}")).contains("is an input, so it cannot be an output"),
            "{flags}"
        );
    }
    assert!(folder.fails("compile -Fo b -Fc ./b").contains("is named for two outputs"));
    assert_eq!(folder.read("a.hlsl"), SHADER);
    assert_eq!(folder.names(), ["a.hlsl", "hard", "soft", "tint.h"]);
}

#[test]
fn links_and_streams_are_written_through() {
    let folder = Folder::new();
    folder.passes("echo old >real && ln -s real link && compile -Fo link && test -L link && spirv-val real");
    folder.passes("echo first >log && compile -Fc /dev/stdout >>log");
    assert!(folder.read("log").starts_with("first\n; SPIR-V"));
    folder.passes("umask 022; compile -Fo a.spv && test $(stat -c %a a.spv) = 644");
}

#[test]
fn ctrl_c_in_the_middle_of_a_write_leaves_no_temporary_file() {
    let folder = Folder::new();
    // strace sends the signal as the first file is written, which no timer could hit.
    let interrupted = "strace -qqo /dev/null -e inject=write:signal=INT:when=1 $SPIREFLY -spirv -T ps_6_0 a.hlsl";
    let status = folder.shell(&format!("exec env --default-signal {interrupted} -Fh a.h -Fo a.spv")).status().unwrap();
    assert_eq!(status.signal(), Some(libc::SIGINT));
    assert_eq!(folder.names(), ["a.h", "a.hlsl", "a.spv", "tint.h"]);
    folder.passes("spirv-val a.spv");
    folder.passes(&format!("env --ignore-signal=INT {interrupted} -Fo a.spv"));
}

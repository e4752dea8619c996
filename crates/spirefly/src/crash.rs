//! What the user sees when we panic: that it is our bug, and what to send with the report.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use spirefly_shader::command::{Destination, Invocation};
use spirefly_shader::{Crash, Files};

/// Adds to Rust's own words on any panic.
pub fn install_hook() {
    let standard = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        standard(panic);
        let (version, command) = (env!("CARGO_PKG_VERSION"), command_line());
        // Standard error may be the very thing that failed.
        _ = writeln!(
            io::stderr(),
            "This is a bug in spirefly {version}. Please report it, with the command:\n  {command}"
        );
    }));
}

fn command_line() -> String {
    let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    shlex::try_join(words.iter().map(String::as_str)).expect("an argument holds no NUL")
}

/// The error for a compile that crashed. It names a file that holds the source with all its includes.
pub fn report(crash: &Crash, invocation: &Invocation, files: &dyn Files) -> String {
    report_in(&std::env::temp_dir(), crash, invocation, files)
}

fn report_in(folder: &Path, crash: &Crash, invocation: &Invocation, files: &dyn Files) -> String {
    let Crash::Panic(_) = crash else { return crash.to_string() };
    match preprocess(invocation, files).map(|text| save(folder, &text)) {
        Some(Ok(path)) => format!("{crash}\nPlease attach the preprocessed source, which is in {}", path.display()),
        Some(Err(error)) => {
            format!("{crash}\nPlease attach the source, as a preprocessed copy cannot be saved: {error}")
        }
        None => format!("{crash}\nPlease attach the source and its includes, as it cannot be preprocessed."),
    }
}

fn preprocess(invocation: &Invocation, files: &dyn Files) -> Option<Vec<u8>> {
    let only_text =
        Invocation { preprocessed: Some(Destination::StandardOutput), log: None, depfile: None, ..invocation.clone() };
    Some(only_text.run(invocation.source(files).ok()?, files).ok()?.files.pop()?.1)
}

fn save(folder: &Path, text: &[u8]) -> io::Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix("spirefly-crash-").suffix(".hlsl").tempfile_in(folder)?;
    file.write_all(text)?;
    Ok(file.keep()?.1)
}

#[cfg(test)]
mod tests {
    use spirefly_shader::{Includes, NoFiles, Source, compile};

    use super::*;

    #[test]
    fn any_panic_is_called_our_bug() {
        // A hook is for the whole process, so this test runs itself again.
        const AGAIN: &str = "two words";
        if std::env::args().any(|word| word == AGAIN) {
            install_hook();
            panic!("on purpose");
        }
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let errors = again.args(["any_panic", "--nocapture", AGAIN]).output().unwrap().stderr;
        let errors = String::from_utf8(errors).unwrap();
        assert!(errors.contains("on purpose") && errors.contains("This is a bug in spirefly"), "{errors}");
        assert!(errors.ends_with(" any_panic --nocapture 'two words'\n"), "{errors}");
    }

    #[test]
    fn the_report_names_one_file_that_makes_the_same_module() {
        let files = Includes(|path: &str| match path {
            "a.hlsl" => Some("#include \"b.h\"\nfloat4 main() : SV_Target { return SHADE; }"),
            "b.h" => Some("#define SHADE GREY / 2"),
            _ => None,
        });
        let mut invocation =
            Invocation::from_dxc(&["-spirv", "-Tps_6_0", "-DGREY=0.5", "a.hlsl"].map(Into::into)).unwrap();
        let (sound, source) = (invocation.options.clone(), invocation.source(&files).unwrap());
        invocation.options.after_pass = Some(|_, _| panic!("a pass went wrong"));
        let crash = invocation.run(source.clone(), &files).unwrap_err();

        let folder = tempfile::tempdir().unwrap();
        let report = report_in(folder.path(), &crash, &invocation, &files);
        assert!(report.contains("its own bug") && report.contains("a pass went wrong"), "{report}");
        let saved = std::fs::read_to_string(report.rsplit_once(" is in ").unwrap().1).unwrap();
        let again = compile(Source::new("crash.hlsl", saved), &sound, &NoFiles).into_result().unwrap();
        assert_eq!(again, compile(source, &sound, &files).into_result().unwrap());
    }
}

//! Takes each `tests/files/*.ir` through the passes and the writer, optimized and not, and has `spirv-val` judge it.
//!
//! The optimized functions must match the `.out` file beside it, and the reflection a `.json` file if there is one.
//! `UPDATE_EXPECTED=1` rewrites both. A comment `// env: NAME` picks the target environment, and
//! `// error: TEXT` expects that error on its line. With debug info, the disassembly must hold each `// debug: TEXT`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};
use spirefly_diagnostics::{Diagnostics, SourceMap};
use spirefly_ir::passes::{self, PassOptions};
use spirefly_ir::text;
use spirefly_spirv::{DebugInfo, WriteOptions, disassemble, reflect, words_from_bytes, write};
use spirefly_target::Environment;

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ir"));
    paths.sort();
    let trials = paths.into_iter().map(|path| {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        Trial::test(name, move || {
            [(true, false), (false, false), (true, true), (false, true)]
                .iter()
                .try_for_each(|&(optimize, debug_info)| check(&path, optimize, debug_info))
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn check(path: &Path, optimize: bool, debug_info: bool) -> Result<(), Failed> {
    let input = std::fs::read_to_string(path)?;
    let comments = |tag: &'static str| {
        (1..).zip(input.lines()).filter_map(move |(line, text)| Some((line, text.split_once(tag)?.1)))
    };
    let target = comments("// env: ").next().map_or("vulkan1.0", |(_, name)| name);
    let environment = Environment::from_name(target).ok_or("unknown environment")?;
    let mut sources = SourceMap::default();
    let file = sources.add_file("test.ir".into(), input.as_str().into()).unwrap();
    let start = sources.file(file).start;
    let mut module = text::parse(&input, start)?;
    let printed = text::print(&module);
    if text::print(&text::parse(&printed, start)?) != printed {
        return Err(format!("this does not read back as it was printed:\n{printed}").into());
    }

    let mut diagnostics = Diagnostics::default();
    passes::run(
        &mut module,
        &PassOptions { optimize, debug_info, environment, ..PassOptions::default() },
        &mut diagnostics,
    );
    let debug = DebugInfo { lines: !optimize, source: !optimize, vulkan: debug_info, ..DebugInfo::default() };
    let options = WriteOptions { environment, debug, ..WriteOptions::default() };
    let words = (!diagnostics.has_errors()).then(|| write(&module, &options, &sources, &mut diagnostics));
    let errors: Vec<_> = diagnostics
        .take_since(0)
        .into_iter()
        .map(|it| (sources.position(it.span).map_or(0, |at| at.1), it.text))
        .collect();
    let expected: Vec<_> = comments("// error: ").collect();
    if errors.len() != expected.len()
        || !expected.iter().all(|&(line, text)| errors.iter().any(|it| it.0 == line && it.1.contains(text)))
    {
        return Err(format!("expected the errors {expected:?}, but got {errors:?}").into());
    }
    let Some(words) = words.filter(|_| expected.is_empty()) else { return Ok(()) };
    validate(&words, target)?;
    if debug_info {
        let text = disassemble(&words)?;
        let missing = comments("// debug: ").find(|(_, wanted)| !text.contains(wanted));
        return missing.map_or(Ok(()), |(_, wanted)| Err(format!("no `{wanted}` in:\n{text}").into()));
    }
    if optimize && path.with_extension("json").exists() {
        compare(&path.with_extension("json"), &reflect(&words)?.to_json())?;
    }
    if optimize {
        let functions = module.functions.iter().filter(|function| !function.insts.is_empty());
        compare(
            &path.with_extension("out"),
            &functions.map(|it| text::print_function(&module, it) + "\n").collect::<String>(),
        )?;
    }
    Ok(())
}

/// The module must be valid, and so must what `spirv-as` makes of its disassembly, with the same instructions.
fn validate(words: &[u32], target: &str) -> Result<(), Failed> {
    let target = target.replace("spirv", "spv").replace("universal", "spv");
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    tool("spirv-val", &["--target-env", &target, "-"], &bytes)?;
    let assembled = tool("spirv-as", &["--target-env", &target, "-o", "-", "-"], disassemble(words)?.as_bytes())?;
    tool("spirv-val", &["--target-env", &target, "-"], &assembled)?;
    let is_same = assembled.len() == bytes.len() && reflect(&words_from_bytes(&assembled)?)? == reflect(words)?;
    if is_same { Ok(()) } else { Err("the disassembly describes another module".into()) }
}

fn tool(name: &str, args: &[&str], input: &[u8]) -> Result<Vec<u8>, Failed> {
    let mut child = Command::new(name)
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run {name}, which `cargo xtask test` installs: {error}"))?;
    child.stdin.take().unwrap().write_all(input)?;
    let output = child.wait_with_output()?;
    if output.status.success() { Ok(output.stdout) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

fn compare(path: &Path, actual: &str) -> Result<(), Failed> {
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        std::fs::write(path, actual)?;
    }
    if std::fs::read_to_string(path)? == actual {
        Ok(())
    } else {
        Err(format!("{} differs from:\n{actual}", path.display()).into())
    }
}

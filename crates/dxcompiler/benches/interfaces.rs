//! Times the same compiles through the command, the Rust API and `libdxcompiler`, from the file to the module.
//!
//! `cargo bench -p spirefly-dxcompiler -- PREFIX JOBS [PEER]`: PREFIX holds our `bin/spirefly` and
//! `lib/libdxcompiler.so`, JOBS has one `{"cwd": …, "args": […]}` on each line, and PEER is DXC's `libdxcompiler.so`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use hassle_rs::{Dxc, DxcIncludeHandler};
use serde_json::Value;
use spirefly_shader::command::Invocation;

const ROUNDS: usize = 5;

type Failure = Box<dyn Error>;
/// Compiles with these arguments, and says whether that made a module.
type Interface = Box<dyn Fn(&[String], &str) -> bool>;

struct FromDisk;

impl DxcIncludeHandler for FromDisk {
    fn load_source(&mut self, path: String) -> Option<String> {
        fs::read_to_string(path).ok()
    }
}

fn command(program: PathBuf) -> Interface {
    Box::new(move |arguments, _| {
        let mut command = Command::new(&program);
        command.args(arguments).args(["-Fo", "/dev/null"]).stderr(Stdio::null()).status().is_ok_and(|it| it.success())
    })
}

fn rust_api(arguments: &[String], input: &str) -> bool {
    Invocation::from_dxc(arguments).is_ok_and(|it| spirefly_shader::compile_file(input, &it.options).spirv.is_some())
}

fn library(path: &Path) -> Result<Interface, Failure> {
    let dxc = Box::leak(Box::new(Dxc::new(Some(path.to_owned()))?));
    let (compiler, blobs) = (dxc.create_compiler()?, dxc.create_library()?);
    Ok(Box::new(move |arguments, input| {
        let words: Vec<&str> = arguments.iter().map(String::as_str).filter(|&word| word != input).collect();
        let bytes = fs::read(input).unwrap_or_default();
        let compile = |source| compiler.compile(&source, input, "", "", &words, Some(&mut FromDisk), &[]).is_ok();
        blobs.create_blob_with_encoding(&bytes).is_ok_and(compile)
    }))
}

fn main() -> Result<(), Failure> {
    let paths = env::args().skip(1).filter(|word| word != "--bench").map(fs::canonicalize);
    let [prefix, jobs, peer @ ..] = &paths.collect::<Result<Vec<_>, _>>()?[..] else {
        return Err("give an install's prefix and a job file".into());
    };
    let mut interfaces = vec![
        ("the command", command(prefix.join("bin/spirefly"))),
        ("the Rust API", Box::new(rust_api)),
        ("libdxcompiler", library(&prefix.join("lib/libdxcompiler.so"))?),
    ];
    interfaces.extend(peer.first().map(|path| library(path)).transpose()?.map(|peer| ("DXC's libdxcompiler", peer)));

    let mut rows: Vec<Vec<Duration>> = Vec::new();
    for line in fs::read_to_string(jobs)?.lines() {
        let job: Value = serde_json::from_str(line)?;
        env::set_current_dir(jobs.with_file_name(job["cwd"].as_str().ok_or("a job has no `cwd`")?))?;
        let arguments: Vec<String> = serde_json::from_value(job["args"].clone())?;
        let Some(input) = Invocation::from_dxc(&arguments).ok().and_then(|it| it.input) else { continue };
        let fastest = |interface: &Interface| {
            let once = |_| Some(Instant::now()).filter(|_| interface(&arguments, &input)).map(|start| start.elapsed());
            (0..ROUNDS).map(once).collect::<Option<Vec<_>>>()?.into_iter().min()
        };
        rows.extend(interfaces.iter().map(|(_, interface)| fastest(interface)).collect::<Option<_>>());
    }

    println!("{} shaders that all compile\n", rows.len());
    println!("| through | total | against the command | shaders slower than the command |\n| --- | --- | --- | --- |");
    let total = |column: usize| rows.iter().map(|row| row[column]).sum::<Duration>().as_secs_f64();
    for (column, (name, _)) in interfaces.iter().enumerate() {
        let slower = rows.iter().filter(|row| row[column] > row[0]).count();
        println!("| {name} | {:.0} ms | {:.2} | {slower} |", 1e3 * total(column), total(column) / total(0));
    }
    Ok(())
}

//! `spirefly inspect`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bytesize::ByteSize;
use spirefly_offload::contents::{self, DeviceCode, Format};
use spirefly_target::TargetId;

use crate::Outcome;

#[derive(clap::Args)]
pub struct Request {
    file: PathBuf,
    /// Prints JSON
    #[arg(long)]
    json: bool,
    /// Writes each piece of device code to a file in this folder
    #[arg(long, value_name = "FOLDER")]
    extract: Option<PathBuf>,
    /// Says whether every part of the file has code for a GPU, and exits with 1 if not
    #[arg(long, value_name = "TARGET", value_parser = TargetId::parse, conflicts_with = "json")]
    runs_on: Option<TargetId>,
}

pub fn run(request: &Request) -> Outcome {
    let name = request.file.display();
    let bytes = std::fs::read(&request.file).map_err(|error| format!("cannot read '{name}': {error}"))?;
    if let Ok(words) = spirefly_shader::words_from_bytes(&bytes) {
        return show_module(request, &words);
    }
    let found = contents::device_code(&request.file, &bytes).map_err(|error| format!("'{name}': {error}"))?;
    if let Some(folder) = &request.extract {
        extract(&found, folder).map_err(|error| format!("cannot write to '{}': {error}", folder.display()))?;
    }
    let (text, is_good) = match request.runs_on {
        _ if request.json => (serde_json::to_string_pretty(&found)? + "\n", true),
        _ if found.is_empty() => (format!("{name} has no GPU code\n"), request.runs_on.is_none()),
        Some(device) => verdict(&found, device)?,
        None => (listing(&found)?, true),
    };
    std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes())?;
    Ok(ExitCode::from(u8::from(!is_good)))
}

fn show_module(request: &Request, words: &[u32]) -> Outcome {
    let name = request.file.display();
    if request.extract.is_some() || request.runs_on.is_some() {
        return Err(format!(
            "'{name}' is one SPIR-V module; --extract and --runs-on are for files that hold AMD GPU code"
        )
        .into());
    }
    let reflection = spirefly_shader::reflect(words).map_err(|error| format!("'{name}': {error}"))?;
    let text = if request.json { reflection.to_json() } else { reflection.to_string() };
    std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn title(code: &DeviceCode) -> String {
    format!("bundle {}{}", code.bundle, code.member.as_ref().map(|member| format!(" in {member}")).unwrap_or_default())
}

fn listing(found: &[DeviceCode]) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    for bundle in found.chunk_by(|one, other| one.bundle == other.bundle) {
        let compression = bundle[0].compressed_size.map(|size| format!(", compressed to {}", ByteSize(size as u64)));
        writeln!(text, "{}{}", title(&bundle[0]), compression.unwrap_or_default())?;
        for code in bundle {
            writeln!(text, "  {}: {}, {}", code.target, code.format.name(), ByteSize(code.size as u64))?;
            if !code.kernels.is_empty() {
                writeln!(text, "    VGPRs  SGPRs  spills  scratch   shared  wave  kernel")?;
            }
            for kernel in &code.kernels {
                let spills = kernel.vector_spills.saturating_add(kernel.scalar_spills);
                write!(text, "    {:5}  {:5}  {spills:6}", kernel.vector_registers, kernel.scalar_registers)?;
                writeln!(
                    text,
                    "  {:7}  {:7}  {:4}  {}",
                    kernel.scratch_bytes,
                    kernel.shared_bytes,
                    kernel.wave_size,
                    demangled(&kernel.name)
                )?;
            }
        }
    }
    Ok(text)
}

/// As the source names it. The name of an `extern "C"` kernel could pass for a mangled type.
fn demangled(name: &str) -> String {
    let symbol = cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
    symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or_else(|| name.to_owned())
}

/// The runtime picks from each bundle by itself: the device's own code, then its family's, then SPIR-V.
fn verdict(found: &[DeviceCode], device: TargetId) -> Result<(String, bool), std::fmt::Error> {
    let (mut text, mut all_run) = (String::new(), true);
    for bundle in found.chunk_by(|one, other| one.bundle == other.bundle) {
        let targets = bundle.iter().filter_map(|code| TargetId::parse(&code.target).ok());
        let fitting = targets.filter(|target| target.runs_on(device));
        match fitting.min_by_key(|target| (target.processor.is_spirv(), target.processor.is_generic())) {
            Some(target) => writeln!(text, "{}: runs on {device} with its code for {target}", title(&bundle[0]))?,
            None => {
                let has: Vec<&str> = bundle.iter().map(|code| code.target.as_str()).collect();
                let has = has.join(", ");
                writeln!(
                    text,
                    "{}: has code only for {has}; build it with --offload-arch={device}",
                    title(&bundle[0])
                )?;
                all_run = false;
            }
        }
    }
    Ok((text, all_run))
}

fn extract(found: &[DeviceCode], folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for (index, code) in found.iter().enumerate() {
        // The name comes from the file, which may be anyone's.
        let target = code.target.replace(|c: char| !c.is_ascii_alphanumeric() && !"+-".contains(c), "_");
        let extension = match code.format {
            Format::CodeObject => "co",
            Format::Spirv => "spv",
            Format::Bitcode => "bc",
            Format::Other => "bin",
        };
        let is_repeat = found[..index].iter().any(|other| other.bundle == code.bundle && other.target == code.target);
        let suffix = if is_repeat { format!("-{index}") } else { String::new() };
        spirefly_jobs::write_atomically(
            folder.join(format!("{}-{target}{suffix}.{extension}", code.bundle)),
            &code.data,
        )?;
    }
    Ok(())
}

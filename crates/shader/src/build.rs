//! Compiles a folder of shaders from a Cargo build script.
//!
//! ```no_run
//! // build.rs
//! use spirefly_shader::build::{BuildError, Shaders};
//!
//! fn main() -> Result<(), BuildError> {
//!     Shaders::in_folder("shaders").configure(|_, options| options.define("QUALITY", "2")).compile()
//! }
//! ```
//!
//! `shaders/post/blur.comp.hlsl` is then `include_bytes!(concat!(env!("OUT_DIR"), "/post/blur.comp.spv"))`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

use crate::{CompileError, Options, Severity, Stage, compile_file};

/// What stands before `.hlsl` in a shader's name: glslang's word for the stage, or the prefix of its profile.
const STAGES: [(&str, Stage); 9] = [
    ("vert vs", Stage::Vertex),
    ("frag ps", Stage::Pixel),
    ("comp cs", Stage::Compute),
    ("geom gs", Stage::Geometry),
    ("tesc hs", Stage::Hull),
    ("tese ds", Stage::Domain),
    ("mesh ms", Stage::Mesh),
    ("task as", Stage::Amplification),
    ("rgen rmiss rchit rahit rint rcall lib", Stage::Library),
];

#[derive(thiserror::Error)]
pub enum BuildError {
    /// With the errors of every shader that has any.
    #[error(transparent)]
    Compile(CompileError),
    #[error("there is no shader in `{}`: a name must give the stage, as `blur.comp.hlsl` does", .0.display())]
    NoShaders(PathBuf),
    #[error("`OUT_DIR` is not set: outside a build script, call `compile_into`")]
    NoOutputFolder,
    #[error("cannot use `{}`: {error}", .path.display())]
    File { path: PathBuf, error: io::Error },
}

/// As `Display`, because this is what Rust prints when `main` fails.
impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

type Configure<'a> = Box<dyn Fn(&Path, Options) -> Options + 'a>;

/// Every `NAME.STAGE.hlsl` in a folder and those below it. Other files are taken to be headers.
pub struct Shaders<'a> {
    folder: PathBuf,
    configure: Configure<'a>,
}

impl<'a> Shaders<'a> {
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Shaders { folder: folder.into(), configure: Box::new(|_, options| options) }
    }

    /// `configure` gets each shader's path within the folder, and [`Options::for_stage`] with the folder on the include
    /// path.
    pub fn configure(self, configure: impl Fn(&Path, Options) -> Options + 'a) -> Self {
        Shaders { configure: Box::new(configure), ..self }
    }

    /// Writes each module under `OUT_DIR`, and tells Cargo of the warnings and of the files to watch.
    pub fn compile(&self) -> Result<(), BuildError> {
        self.compile_into(Path::new(&env::var_os("OUT_DIR").ok_or(BuildError::NoOutputFolder)?), &mut io::stdout())
    }

    /// As [`Self::compile`], to another folder, with Cargo's instructions written to `cargo`.
    pub fn compile_into(&self, output_folder: &Path, cargo: &mut dyn Write) -> Result<(), BuildError> {
        let mut shaders = Vec::new();
        self.find(Path::new(""), &mut shaders)?;
        if shaders.is_empty() {
            return Err(BuildError::NoShaders(self.folder.clone()));
        }
        // Cargo watches a folder's whole tree, and so sees new shaders too.
        let mut watched = BTreeSet::from([self.folder.display().to_string()]);
        let (mut warnings, mut errors) = (String::new(), Vec::new());
        for (name, stage) in shaders {
            let options = (self.configure)(&name, Options::for_stage(stage).include_folder(&self.folder));
            let output = compile_file(self.folder.join(&name), &options);
            watched.extend(output.dependencies);
            let Some(words) = output.spirv else {
                errors.extend(output.messages.into_iter().filter(|message| message.severity == Severity::Error));
                continue;
            };
            warnings.extend(output.messages.iter().map(ToString::to_string));
            let path = output_folder.join(name).with_extension("spv");
            let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
            let written = fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, bytes));
            written.map_err(|error| BuildError::File { path, error })?;
        }
        let watches = watched.iter().flat_map(|path| path.lines()).map(|path| ("rerun-if-changed", path));
        watches
            .chain(warnings.lines().map(|line| ("warning", line)))
            .try_for_each(|(key, value)| writeln!(cargo, "cargo::{key}={value}"))
            .map_err(|error| BuildError::File { path: "standard output".into(), error })?;
        if errors.is_empty() { Ok(()) } else { Err(BuildError::Compile(CompileError { messages: errors })) }
    }

    fn find(&self, within: &Path, shaders: &mut Vec<(PathBuf, Stage)>) -> Result<(), BuildError> {
        let path = self.folder.join(within);
        let names = fs::read_dir(&path).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let names: BTreeSet<_> = names.map_err(|error| BuildError::File { path, error })?;
        for name in names.iter().map(|name| within.join(name)) {
            if self.folder.join(&name).is_dir() {
                self.find(&name, shaders)?;
            } else if let Some(stage) = stage_of(&name) {
                shaders.push((name, stage));
            }
        }
        Ok(())
    }
}

fn stage_of(path: &Path) -> Option<Stage> {
    let (_, word) = path.file_name()?.to_str()?.strip_suffix(".hlsl")?.rsplit_once('.')?;
    STAGES.iter().find(|(words, _)| words.split(' ').any(|known| known == word)).map(|row| row.1)
}

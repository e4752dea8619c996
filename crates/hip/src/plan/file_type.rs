//! Kinds of file, and the phases that take one to the next.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Preprocess,
    Compile,
    Backend,
    Assemble,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    Hip,
    PreprocessedHip,
    C,
    PreprocessedC,
    Cxx,
    PreprocessedCxx,
    AssemblyWithMacros,
    Assembly,
    Bitcode,
    IrText,
    LtoBitcode,
    LtoText,
    Object,
    Image,
    FatBinary,
    Dependencies,
    Nothing,
}

struct Row {
    file_type: FileType,
    /// As in `-x` and `-ccc-print-phases`.
    name: &'static str,
    /// The first is the one that outputs get.
    extensions: &'static [&'static str],
    first_phase: Phase,
}

const fn row(file_type: FileType, name: &'static str, extensions: &'static [&'static str], first_phase: Phase) -> Row {
    Row { file_type, name, extensions, first_phase }
}

/// In declaration order. Only the types up to `IrText` can be named by `-x`.
const ROWS: [Row; 17] = [
    row(FileType::Hip, "hip", &["hip"], Phase::Preprocess),
    row(FileType::PreprocessedHip, "hip-cpp-output", &["hipi"], Phase::Compile),
    row(FileType::C, "c", &["c"], Phase::Preprocess),
    row(FileType::PreprocessedC, "cpp-output", &["i"], Phase::Compile),
    row(FileType::Cxx, "c++", &["cpp", "cc", "cxx", "c++", "C", "cp", "CPP", "CC", "CXX"], Phase::Preprocess),
    row(FileType::PreprocessedCxx, "c++-cpp-output", &["ii"], Phase::Compile),
    row(FileType::AssemblyWithMacros, "assembler-with-cpp", &["S", "sx"], Phase::Preprocess),
    row(FileType::Assembly, "assembler", &["s", "asm"], Phase::Assemble),
    row(FileType::Bitcode, "ir", &["bc"], Phase::Compile),
    row(FileType::IrText, "ir", &["ll"], Phase::Compile),
    row(FileType::LtoBitcode, "lto-bc", &["o"], Phase::Link),
    row(FileType::LtoText, "lto-ir", &["s"], Phase::Link),
    row(FileType::Object, "object", &["o"], Phase::Link),
    row(FileType::Image, "image", &["out"], Phase::Link),
    row(FileType::FatBinary, "hip-fatbin", &["hipfb"], Phase::Link),
    row(FileType::Dependencies, "dependencies", &["d"], Phase::Link),
    row(FileType::Nothing, "none", &[""], Phase::Link),
];

const SOURCES: usize = FileType::IrText as usize + 1;

impl FileType {
    pub fn from_language(name: &str) -> Option<FileType> {
        ROWS[..SOURCES].iter().find(|row| row.name == name).map(|row| row.file_type)
    }

    /// Whatever is no source goes to the linker.
    pub fn from_extension(extension: &str) -> FileType {
        ROWS[..SOURCES]
            .iter()
            .find(|row| row.extensions.contains(&extension))
            .map_or(FileType::Object, |row| row.file_type)
    }

    pub fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    pub fn extension(self) -> &'static str {
        ROWS[self as usize].extensions[0]
    }

    pub fn first_phase(self) -> Phase {
        ROWS[self as usize].first_phase
    }

    pub fn is_hip(self) -> bool {
        matches!(self, FileType::Hip | FileType::PreprocessedHip)
    }

    /// What the preprocessor makes of it.
    pub fn preprocessed(self) -> FileType {
        match self {
            FileType::Hip => FileType::PreprocessedHip,
            FileType::C => FileType::PreprocessedC,
            FileType::Cxx => FileType::PreprocessedCxx,
            FileType::AssemblyWithMacros => FileType::Assembly,
            other => other,
        }
    }
}

//! Compares the device code in our objects with that in clang's.

use std::fs::read;
use std::path::Path;

use anyhow::{Result, ensure};
use object::{Object, ObjectSection};
use spirefly_offload::contents;

use super::build::{Compiler, Source};

/// How many code objects were compared. With `-g`, only what the GPU loads must be the same.
pub fn same_device_code(sources: &[Source]) -> Result<usize> {
    let mut count = 0;
    for source in sources {
        let has_debug_info = source.flags.iter().any(|flag| flag.starts_with("-g"));
        let [ours, theirs] = [Compiler::Ours, Compiler::Clang].map(|it| code(&source.object(it), has_debug_info));
        let (ours, theirs) = (ours?, theirs?);
        ensure!(ours == theirs, "the device code of {} differs from clang's", source.path.display());
        count += ours.len();
    }
    Ok(count)
}

/// How many whole objects were compared, the host's code included.
pub fn same_objects(sources: &[Source], ours: Compiler) -> Result<usize> {
    for source in sources {
        let is_same = read(source.object(ours))? == read(source.object(Compiler::Clang))?;
        ensure!(is_same, "the object of {} differs from clang's", source.path.display());
    }
    Ok(sources.len())
}

fn code(path: &Path, only_loaded: bool) -> Result<Vec<(String, Vec<u8>)>> {
    let mut found = contents::device_code(path, &read(path)?)?;
    found.sort_by(|one, other| one.target.cmp(&other.target));
    found.into_iter().map(|code| Ok((code.target, if only_loaded { loaded(&code.data)? } else { code.data }))).collect()
}

fn loaded(code_object: &[u8]) -> Result<Vec<u8>> {
    let file = object::File::parse(code_object)?;
    let sections = file.sections().filter(|section| section.address() != 0);
    Ok(sections.map(|section| section.data()).collect::<object::Result<Vec<_>>>()?.concat())
}

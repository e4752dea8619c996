//! Compares our outputs with clang's.

use std::fs::read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection, SectionFlags};
use spirefly_offload::{contents, fat_object};

use super::build::{Compiler, Source};
use super::debug_info;

/// How many code objects were compared. Objects must have the same bytes throughout. With `-g`, the host's side and
/// each device's must load the same bytes, and describe the same functions, lines and variables.
pub fn same_objects(sources: &[Source], ours: Compiler) -> Result<usize> {
    let (mut debug_files, mut facts) = (0, 0);
    let mut compare = |source: &Source| {
        let paths = [ours, Compiler::Clang].map(|compiler| source.object(compiler));
        let (ours, theirs) = (read(&paths[0])?, read(&paths[1])?);
        let (our_code, their_code) = (device_code(&paths[0])?, device_code(&paths[1])?);
        if !source.flags.iter().any(|flag| flag.starts_with("-g")) {
            ensure!(our_code == their_code, "the device code differs");
            ensure!(ours == theirs, "the host's code differs");
            return Ok(our_code.len());
        }
        ensure!(our_code.iter().map(|code| &code.0).eq(their_code.iter().map(|code| &code.0)), "the targets differ");
        for ((target, ours), (_, theirs)) in our_code.iter().zip(&their_code) {
            facts += same_but_for_debug_layout(ours, theirs).with_context(|| target.clone())?;
        }
        facts += same_but_for_debug_layout(&ours, &theirs).context("host")?;
        debug_files += 1;
        Ok(our_code.len())
    };
    let count = sources.iter().map(|source| compare(source).with_context(|| source.path.display().to_string()));
    let count = count.sum::<Result<usize>>()?;
    if debug_files > 0 {
        ensure!(facts > 0, "there is no debug info");
        eprintln!("{facts} functions, variables and rows of line tables are the same in {debug_files} files");
    }
    Ok(count)
}

/// As `same_objects`, for linked files, whose host side comes from another registration object than clang's.
pub fn same_device_code(sources: &[Source]) -> Result<usize> {
    let compare = |source: &Source| {
        let [ours, theirs] = [Compiler::Ours, Compiler::Clang].map(|compiler| device_code(&source.object(compiler)));
        let ours = ours?;
        ensure!(ours == theirs?, "the device code of {} differs from clang's", source.path.display());
        Ok(ours.len())
    };
    sources.iter().map(compare).sum()
}

/// How many facts of the debug info were compared.
fn same_but_for_debug_layout(ours: &[u8], theirs: &[u8]) -> Result<usize> {
    ensure!(loaded(ours)? == loaded(theirs)?, "the loaded sections differ");
    let (ours, theirs) = (debug_info::facts(ours)?, debug_info::facts(theirs)?);
    let first_extra =
        |all: &[String], other: &[String]| all.iter().find(|it| other.binary_search(it).is_err()).cloned();
    if ours != theirs {
        let (ours, theirs) = (first_extra(&ours, &theirs), first_extra(&theirs, &ours));
        bail!("the debug info differs: only ours has {ours:?}, and only clang's {theirs:?}");
    }
    Ok(ours.len())
}

/// Each target with its code object.
fn device_code(path: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let found = contents::device_code(path, &read(path)?)?;
    let mut code: Vec<_> = found.into_iter().map(|code| (code.target, code.data)).collect();
    code.sort();
    Ok(code)
}

/// Without the device code in a host object.
fn loaded(object: &[u8]) -> Result<Vec<&[u8]>> {
    let is_loaded = |section: &object::Section| {
        matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(object::elf::SHF_ALLOC))
            && section.name() != Ok(fat_object::FAT_BINARY_SECTION)
    };
    let file = object::File::parse(object)?;
    Ok(file.sections().filter(is_loaded).map(|section| section.data()).collect::<object::Result<_>>()?)
}

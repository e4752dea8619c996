//! `ar` archives.

use std::borrow::Cow;
use std::path::Path;

use object::read::archive::ArchiveFile;

use crate::Result;

pub struct Member<'a> {
    pub name: String,
    pub data: Cow<'a, [u8]>,
}

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::archive::MAGIC) || bytes.starts_with(&object::archive::THIN_MAGIC)
}

/// The members of the archive at `path`, or the file itself if it is no archive.
/// Those of a thin archive are read from beside it.
pub fn members<'a>(path: &Path, bytes: &'a [u8]) -> Result<Vec<Member<'a>>> {
    if !is_archive(bytes) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        return Ok(vec![Member { name, data: bytes.into() }]);
    }
    let members = ArchiveFile::parse(bytes)?.members().map(|member| {
        let member = member?;
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let data = if member.is_thin() {
            std::fs::read(path.with_file_name(&name))?.into()
        } else {
            member.data(bytes)?.into()
        };
        Ok(Member { name, data })
    });
    members.collect()
}

/// An archive with no symbol index and no times or owners.
pub fn write(members: &[Member]) -> Result<Vec<u8>> {
    if members.is_empty() {
        return Ok(object::archive::MAGIC.to_vec());
    }
    let names = members.iter().map(|member| member.name.clone().into_bytes());
    let mut builder = ar::GnuBuilder::new(Vec::new(), names.clone().collect());
    for (member, name) in members.iter().zip(names) {
        let mut header = ar::Header::new(name, member.data.len() as u64);
        header.set_mode(0o644);
        builder.append(&header, &*member.data)?;
    }
    Ok(builder.into_inner()?)
}

//! `IDxcIncludeHandler`: a caller's as our source of files, and the default one.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::ErrorKind;
use std::path::MAIN_SEPARATOR_STR;
use std::sync::Arc;

use spirefly_shader::{Disk, FileError, Files, NoFiles, SourceText, plain_path};

use crate::abi::{Hresult, Out, id};
use crate::blob::{Blob, Contents};
use crate::com::{Class, Interface, Ref, This, call, interface};
use crate::text::{WideText, to_wide};

pub fn files(handler: Option<&Ref>) -> Box<dyn Files + '_> {
    match handler {
        // Reading the disk ourselves sees through links and wrong letter case, as the command does.
        Some(handler) if handler.query(&id::DISK_HANDLER).is_ok() => Box::new(Disk),
        Some(handler) => Box::new(Handler(handler)),
        None => Box::new(NoFiles),
    }
}

/// Two paths that look alike may differ through a link, so the text is part of a file's identity.
pub fn source_text(path: &str, text: Arc<str>) -> SourceText {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&text);
    SourceText { text, identity: format!("{hash:x} {}", plain_path(path)) }
}

struct Handler<'a>(&'a Ref);

impl Files for Handler<'_> {
    fn read(&self, path: &str) -> Result<Option<SourceText>, FileError> {
        let (name, mut blob) = (to_wide(&as_dxc_spells(path)), None::<Ref>);
        // SAFETY: this is `LoadSource`.
        let status = unsafe { call!(self.0, 3, name.as_ptr(), &raw mut blob => Hresult) };
        // Handlers report a missing file in many ways, and DXC takes them all as that.
        let Some(blob) = blob.filter(|_| status.ok().is_ok()) else { return Ok(None) };
        let text = Contents::of(Some(&blob)).and_then(|contents| contents.text());
        let text = text.map_err(|_| FileError(format!("the include handler's blob for `{path}` has no buffer")))?;
        Ok(Some(source_text(path, text)))
    }
}

/// Handlers look names up in tables, so they must get DXC's: single native slashes, and `./` before a relative path.
fn as_dxc_spells(path: &str) -> String {
    let is_share = cfg!(windows) && (path.starts_with("//") || path.starts_with(r"\\"));
    let parts =
        path.split(['/', '\\']).enumerate().filter(|&(at, part)| !part.is_empty() || at <= usize::from(is_share));
    let mut parts: Vec<&str> = parts.map(|(_, part)| part).collect();
    if !matches!(parts[0].as_bytes(), [] | [b'.'] | [_, b':']) {
        parts.insert(0, ".");
    }
    parts.join(MAIN_SEPARATOR_STR)
}

pub struct DiskHandler;

impl Class for DiskHandler {
    const INTERFACES: &[Interface] = &[interface!([id::INCLUDE_HANDLER, id::DISK_HANDLER], [load_source])];
}

extern "system" fn load_source(_: This<DiskHandler>, path: WideText, out: Out<Option<Ref>>) -> Hresult {
    out.make(|| load_file(path, None))
}

pub fn load_file(path: WideText, page: Option<u32>) -> Result<Ref, Hresult> {
    match Disk::bytes(&path.read().ok_or(Hresult::NULL_POINTER)?) {
        Ok(bytes) => Ok(Blob::exact_copy(&bytes, page)),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Hresult::FILE_NOT_FOUND),
        Err(_) => Err(Hresult::FAILED),
    }
}

//! Where sources come from.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use spirefly_hlsl::{FileError, Files, SourceText};

const LARGEST_FILE: u64 = 256 << 20;

/// Text from a file's bytes: UTF-8, or UTF-16 after a byte-order mark. Stray bytes become U+FFFD, which is harmless in
/// a comment and an error anywhere else.
pub fn decode(bytes: &[u8]) -> Arc<str> {
    encoding_rs::UTF_8.decode(bytes).0.into()
}

/// For sources that include nothing but the built-in headers.
pub struct NoFiles;

impl Files for NoFiles {
    fn read(&self, _: &str) -> Result<Option<SourceText>, FileError> {
        Ok(None)
    }
}

/// Includes from a callback, which gives the text of a path or `None`.
///
/// It is offered the path beside each including file and then in each include folder, until it knows one. The paths
/// have `/` between their parts, and no `.` or `..` that could be left out.
pub struct Includes<F>(pub F);

impl<F: Fn(&str) -> Option<T>, T: Into<Arc<str>>> Files for Includes<F> {
    fn read(&self, path: &str) -> Result<Option<SourceText>, FileError> {
        let identity = plain_path(path);
        Ok(self.0(&identity).map(|text| SourceText { text: text.into(), identity }))
    }
}

/// One spelling for all paths to a file, where there are no links.
pub fn plain_path(path: &str) -> String {
    let mut parts = Vec::new();
    for (index, part) in path.split(['/', '\\']).enumerate() {
        match (part, parts.last()) {
            ("..", Some(&last)) if !matches!(last, "" | "..") => _ = parts.pop(),
            // An empty first part is the root.
            ("" | ".", _) if (index, part) != (0, "") => {}
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The file system.
pub struct Disk;

impl Disk {
    /// What is the same for every path to one file, if it exists.
    pub fn identity(path: &str) -> Option<String> {
        identity(path, &fs::metadata(path).ok()?).ok()
    }

    /// A file's bytes, unless it is too large to be a source.
    pub fn bytes(path: &str) -> io::Result<Vec<u8>> {
        Ok(read_bytes(path)?.0)
    }
}

impl Files for Disk {
    fn read(&self, path: &str) -> Result<Option<SourceText>, FileError> {
        match read(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory) =>
            {
                Ok(None)
            }
            result => result.map(Some).map_err(|error| FileError(format!("cannot read `{path}`: {error}"))),
        }
    }

    fn match_case(&self, path: &str) -> Result<Option<String>, FileError> {
        let mut found = vec![PathBuf::new()];
        for component in Path::new(path).components() {
            found = found.iter().flat_map(|folder| spellings(folder, component)).collect();
        }
        found.retain(|path| path.is_file());
        found.sort();
        match &found[..] {
            [first, second, ..] => Err(FileError(format!(
                "`{path}` could be `{}` or `{}`, which differ only in letter case",
                first.display(),
                second.display()
            ))),
            _ => Ok(found.first().map(|only| only.display().to_string())),
        }
    }
}

fn spellings(folder: &Path, component: Component) -> Vec<PathBuf> {
    let Component::Normal(name) = component else { return vec![folder.join(component)] };
    let wanted = name.to_string_lossy().to_lowercase();
    let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten().map(|entry| entry.file_name());
    entries.filter(|name| name.to_string_lossy().to_lowercase() == wanted).map(|name| folder.join(name)).collect()
}

fn read(path: &str) -> io::Result<SourceText> {
    let (bytes, metadata) = read_bytes(path)?;
    Ok(SourceText { text: decode(&bytes), identity: identity(path, &metadata)? })
}

fn read_bytes(path: &str) -> io::Result<(Vec<u8>, fs::Metadata)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let mut bytes = Vec::with_capacity(metadata.len().min(LARGEST_FILE) as usize + 1);
    if metadata.len() > LARGEST_FILE || file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
        return Err(io::Error::other(format!("it is larger than {} MiB", LARGEST_FILE >> 20)));
    }
    Ok((bytes, metadata))
}

#[cfg(unix)]
fn identity(_: &str, metadata: &fs::Metadata) -> io::Result<String> {
    use std::os::unix::fs::MetadataExt;
    Ok(format!("{}:{}", metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn identity(path: &str, _: &fs::Metadata) -> io::Result<String> {
    Ok(fs::canonicalize(path)?.display().to_string())
}

//! The compilation unit's ID, which keeps one file's static device variables apart from another's.
//!
//! It ends up in the code. Clang hashes every flag into it, so one more processor changes the code of all the others.
//! Ours leaves out the processors and the outputs, and takes paths from the project's root.

use std::path::{Component, Path, PathBuf};

use spirefly_jobs::cache::Key;

use crate::error::{Error, Result};
use crate::files;
use crate::options::{Id, Options, Route};

pub fn cuid(options: &Options, source: &str) -> Result<Option<String>> {
    if let Some(given) = options.value(Id::Cuid).filter(|given| !given.is_empty()) {
        return Ok(Some(given.to_owned()));
    }
    match options.value(Id::UseCuid).unwrap_or("hash") {
        "hash" => Ok(Some(hash(options, source))),
        "random" => Ok(Some(format!("{:016x}", fastrand::u64(..)))),
        "none" => Ok(None),
        other => Err(Error::invalid("-fuse-cuid", other)),
    }
}

fn hash(options: &Options, source: &str) -> String {
    let source = absolute(source);
    let root = files::variable("SPIREFLY_BASE_DIR").map(|root| absolute(&root)).or_else(|| {
        // The outermost, since two submodules may well hold files of one name.
        let is_repository = |folder: &&Path| [".git", ".hg"].iter().any(|name| folder.join(name).exists());
        source.ancestors().skip(1).filter(is_repository).last().map(Path::to_owned)
    });
    let root = root.map(files::text).filter(|root| root != "/");
    let from_root = |text: String| root.as_ref().map_or(text.clone(), |root| text.replace(root, "<root>"));

    let flags = options.args.iter().filter(|arg| matches!(arg.route, Route::Compile | Route::Both));
    let flags = flags.map(|arg| match arg.id {
        Id::HeaderPath => format!("{} {}", arg.name(), absolute(arg.value()).display()),
        _ => arg.words.join(" "),
    });
    let key = Key::unversioned("cuid").with(from_root(files::text(&source))).with_all(flags.map(from_root));
    key.finish().to_hex()[..16].to_owned()
}

/// Without `.` and `..`, and without asking the file system where links lead.
fn absolute(path: &str) -> PathBuf {
    let mut result = PathBuf::new();
    for component in std::path::absolute(path).unwrap_or_default().components() {
        if component == Component::ParentDir {
            result.pop();
        } else {
            result.push(component);
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::options;

    #[test]
    fn it_follows_the_source_and_the_flags_but_not_the_checkout() {
        let folder = tempfile::tempdir().unwrap();
        let id = |checkout: &str, source: &str, flags: &str| {
            let root = format!("{}/{checkout}", folder.path().display());
            std::fs::create_dir_all(format!("{root}/.git")).unwrap();
            hash(&options(&format!("-I{root}/include {flags}")), &format!("{root}/{source}"))
        };
        let usual = id("one", "a/u.hip", "-DX");
        assert_eq!(usual, id("two", "b/../a/u.hip", "-DX --offload-arch=gfx90a -c -o u.o -MD -MF u.d -lm"));
        assert_ne!(usual, id("one", "b/u.hip", "-DX"));
        assert_ne!(usual, id("one", "a/u.hip", "-DY"));
    }
}

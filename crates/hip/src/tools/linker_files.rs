//! Which objects and archives a linker's command line names.

use std::io::Read;

use spirefly_offload::{archive, bundle};

use crate::files;

/// Flags whose value is the next word, and may be the name of a file that is no input.
const WITH_VALUE: &[&str] =
    &["-o", "-plugin", "-dynamic-linker", "-T", "-soname", "-rpath", "-rpath-link", "-Map", "-m", "-z"];

/// Each file once, in order. Shared libraries and linker scripts hold no device code to link, and are left out.
pub fn find(args: &[String]) -> Vec<String> {
    let args: Vec<String> =
        args.iter().flat_map(|arg| from_response_file(arg).unwrap_or_else(|| vec![arg.clone()])).collect();
    let (mut folders, mut named, mut is_static) = (Vec::new(), Vec::new(), false);
    let mut words = args.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let mut value_of = |flag| {
            word.strip_prefix(flag).and_then(|joined| if joined.is_empty() { words.next() } else { Some(joined) })
        };
        if let Some(folder) = value_of("-L") {
            folders.push(folder);
        } else if let Some(library) = value_of("-l") {
            named.push((library, Some(is_static)));
        } else if WITH_VALUE.contains(&word) {
            words.next();
        } else if matches!(word, "-static" | "-Bstatic" | "-Bdynamic") {
            is_static = word != "-Bdynamic";
        } else if !word.starts_with('-') {
            named.push((word, None));
        }
    }
    let resolve = |(name, is_static): (&str, Option<bool>)| {
        let Some(is_static) = is_static else { return Some(name.to_owned()) };
        let names = match name.strip_prefix(':') {
            Some(exact) => vec![exact.to_owned()],
            None => {
                ["so", "a"][usize::from(is_static)..].iter().map(|extension| format!("lib{name}.{extension}")).collect()
            }
        };
        folders
            .iter()
            .flat_map(|folder| names.iter().map(move |name| format!("{folder}/{name}")))
            .find(|path| files::is_file(path))
    };
    let mut seen = rustc_hash::FxHashSet::default();
    named
        .into_iter()
        .filter_map(resolve)
        .filter(|path| is_relocatable(path) && seen.insert(files::canonical(path)))
        .collect()
}

fn from_response_file(arg: &str) -> Option<Vec<String>> {
    shlex::split(&std::fs::read_to_string(arg.strip_prefix('@')?).ok()?)
}

fn is_relocatable(path: &str) -> bool {
    const ELF_TYPE_OFFSET: usize = 16;
    let mut start = [0; 24];
    let is_read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    is_read
        && (archive::is_archive(&start)
            || bundle::is_binary(&start)
            || start.starts_with(spirefly_offload::binary::MAGIC)
            || start.starts_with(b"BC\xc0\xde")
            || (start.starts_with(b"\x7fELF") && start[ELF_TYPE_OFFSET] == 1)
            || files::extension(path) == "obj")
}

//! Where a compile looked for its headers. Clang lists the files that it read, but not the places where it found
//! nothing, and a new file in one of those changes the result just as much.

use std::collections::BTreeSet;
use std::time::SystemTime;

use spirefly_jobs::cache::{Manifest, Observer};

use super::search_path::{Names, SearchPath, beside, join};
use super::{flags, scan};
use crate::job::Cc1;
use crate::session::Session;

/// The manifest of a compile that began at `began` and read `headers`, or why it can have none.
pub fn observe(session: &Session, cc1: &Cc1, headers: &[&String], began: SystemTime) -> Result<Manifest, String> {
    observe_along(session, cc1, headers, began, &mut Names::new(), |_| SearchPath::of(cc1))
}

/// As `observe`. It adds to `names`, and then records them in the folders that `watched` gives for them.
pub fn observe_along(
    session: &Session,
    cc1: &Cc1,
    headers: &[&String],
    began: SystemTime,
    names: &mut Names,
    watched: impl FnOnce(&Names) -> SearchPath,
) -> Result<Manifest, String> {
    let search_path = SearchPath::of(cc1);
    let mut observer = Observer::new(&session.disk, began);
    let (mut places, mut computing) = (BTreeSet::new(), BTreeSet::new());

    let definitions = cc1.values("-D").chain(cc1.flags.iter().filter_map(|flag| flag.strip_prefix("-D")));
    let definitions: String = definitions.map(|it| format!("#define {}\n", it.replacen('=', " ", 1))).collect();
    let forced =
        ["-include", "-imacros"].iter().flat_map(|flag| cc1.values(flag)).map(|name| format!("#include \"{name}\"\n"));
    let command_line = Ok(("the command line", (definitions + &forced.collect::<String>()).into_bytes()));
    let texts =
        headers.iter().map(|path| Ok((path.as_str(), observer.read(path).map_err(|change| change.to_string())?)));
    for text in std::iter::once(command_line).chain(texts) {
        let (path, text) = text.map_err(|doubt: String| doubt)?;
        let mentions = scan::scan(&text);
        if let Some(word) = mentions.volatile {
            return Err(format!("{path} has {word}"));
        }
        names.extend(search_path.names_of(&[path]).map(str::to_owned));
        places.extend(mentions.quoted.iter().chain(&mentions.tested).map(|name| join(beside(path), name)));
        // A name that was found may have been listed under another spelling, by which it was found before.
        names.extend(mentions.tested);
        computing.extend(mentions.computes_include.then(|| beside(path)));
    }
    let (names, watched) = (&*names, watched(names));
    let folders = watched.folders().chain(computing);
    places.extend(folders.flat_map(|folder| names.iter().map(move |name| join(folder, name))));

    let looked_for = places.iter().try_for_each(|place| observer.look_for(place).map(drop));
    let read = flags::named_files(cc1).into_iter().try_for_each(|path| observer.read_if_present(path));
    looked_for.and(read).map_err(|change| change.to_string())?;
    Ok(observer.finish())
}

//! The names that include folders have in a precompiled header.
//!
//! It holds absolute paths, and files that reach one folder by different ways should share it. So a folder that is
//! relative or roundabout goes by an alias that nobody would write, `/src/include/../include/`, which is mapped back
//! wherever a path can show.

use serde::{Deserialize, Serialize};

use crate::files;
use crate::job::Cc1;

const MAPS: [&str; 2] = ["-fmacro-prefix-map=", "-fdebug-prefix-map="];

/// Both end in a slash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alias {
    pub alias: String,
    pub spelled: String,
}

#[derive(Debug)]
pub struct Aliases {
    pub all: Vec<Alias>,
    /// What the user's own prefix maps replace. Clang applies one map to a path, and for an alias that is ours.
    mapped: Vec<String>,
    /// Whether `./` is to stay in `__FILE__`. Clang takes any prefix map as a request to remove it.
    keeps_dots: bool,
}

impl Aliases {
    pub fn new(cc1: &Cc1) -> Aliases {
        let mapped =
            |flag: &String| Some(MAPS.iter().find_map(|map| flag.strip_prefix(map))?.split('=').next()?.to_owned());
        Aliases {
            all: Vec::new(),
            mapped: cc1.flags.iter().filter_map(mapped).collect(),
            keeps_dots: cc1.flag_like(&["-ffile-reproducible", "-ffile-compilation-dir", MAPS[0]]).is_none(),
        }
    }

    /// The folder's name, with its slash. `None` if a relative one is missing, mapped, or already has another spelling.
    pub fn add(&mut self, folder: &str) -> Option<String> {
        let spelled = format!("{}/", folder.trim_end_matches('/'));
        if !folder.starts_with('/') {
            return self.alias_for(&spelled);
        }
        let is_roundabout = ["/../", "/./", "//"].iter().any(|step| spelled.contains(step));
        let alias = is_roundabout.then(|| self.alias_for(&spelled)).flatten();
        alias.or(Some(spelled))
    }

    /// The name of the file that `name` leads to from `folder`. Files in other folders may come to the same.
    pub fn add_file(&mut self, folder: &str, name: &str) -> Option<String> {
        let path = format!("{folder}/{name}");
        let own_folder = name.contains("../").then(|| self.add(files::folder(&path))).flatten();
        own_folder.map(|alias| alias + files::name(name)).or_else(|| Some(self.add(folder)? + name))
    }

    fn alias_for(&mut self, spelled: &str) -> Option<String> {
        // An absolute prefix applies to no relative path.
        let may_apply = |prefix: &String| match spelled.starts_with('/') {
            true => spelled.starts_with(prefix) || prefix.starts_with(spelled),
            false => !prefix.starts_with('/'),
        };
        if self.mapped.iter().any(may_apply) {
            return None;
        }
        let real = files::canonical(spelled).filter(|real| real != "/" && !real.contains(['=', '"', '\\']))?;
        let alias = format!("{real}/../{}/", files::name(&real));
        match self.all.iter().find(|known| known.alias == alias) {
            Some(known) => (known.spelled == spelled).then_some(alias),
            None => {
                self.all.push(Alias { alias: alias.clone(), spelled: spelled.to_owned() });
                Some(alias)
            }
        }
    }

    /// For `__FILE__` and the debug info.
    pub fn flags(&self) -> Vec<String> {
        let maps = |Alias { alias, spelled }: &Alias| MAPS.map(|flag| format!("{flag}{alias}={spelled}"));
        let keep_dots = (self.keeps_dots && !self.all.is_empty()).then(|| "-fno-file-reproducible".to_owned());
        self.all.iter().flat_map(maps).chain(keep_dots).collect()
    }

    pub fn respell(&self, text: &str) -> String {
        self.all.iter().fold(text.to_owned(), |text, Alias { alias, spelled }| text.replace(alias, spelled))
    }

    /// As `respell`, for a file or a folder as a depfile would name it.
    pub fn respell_path(&self, path: &str) -> String {
        let respelled = self.respell(&format!("{path}/"));
        let respelled = respelled.strip_suffix('/').unwrap_or(&respelled);
        if respelled == "." { String::new() } else { respelled.trim_start_matches("./").to_owned() }
    }
}

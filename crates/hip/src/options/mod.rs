//! The command line as an ordered list of flags, each known by a row of the table.

mod hipcc;
mod table;

pub use hipcc::with_hipcc_habits;
use spirefly_target::TargetId;
pub use table::{Id, Route};
use table::{ROWS, Row, Shape};

use crate::error::{Error, Result};
use crate::files::words;

#[derive(Clone, Debug)]
pub struct Arg {
    pub id: Id,
    pub route: Route,
    /// As written: one word, or two.
    pub words: Vec<String>,
    /// How much of the first word is the flag's name.
    name_length: usize,
    /// False for the spellings that turn an option off.
    pub on: bool,
}

impl Arg {
    pub fn name(&self) -> &str {
        &self.words[0][..self.name_length]
    }

    /// What is joined to the name.
    pub fn joined(&self) -> &str {
        &self.words[0][self.name_length..]
    }

    pub fn value(&self) -> &str {
        self.words.get(1).map_or(self.joined(), String::as_str)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub args: Vec<Arg>,
}

impl Options {
    pub fn parse(words: &[String]) -> Result<Options> {
        let mut args = Vec::new();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let plain = |id, route, word: &String| Arg { id, route, words: words![word], name_length: 0, on: true };
            if word == "--" {
                args.extend(words.by_ref().map(|word| plain(Id::Input, Route::Plan, word)));
            } else if word == "-" || !word.starts_with('-') {
                args.push(plain(Id::Input, Route::Plan, word));
            } else if let Some((flag @ ("-MD" | "-MMD"), file)) =
                word.strip_prefix("-Wp,").and_then(|it| it.split_once(','))
            {
                args.extend(Options::parse(&words![flag, "-MF", file])?.args);
            } else if let Some((row, name, on)) = find_row(word) {
                let mut arg = Arg { name_length: name.len(), on, ..plain(row.id, row.route, word) };
                let takes_next = match row.shape {
                    Shape::Flag | Shape::Joined => false,
                    Shape::JoinedOrSeparate => word == name,
                    Shape::Separate | Shape::JoinedAndSeparate => true,
                };
                if takes_next {
                    arg.words.push(words.next().ok_or_else(|| Error::MissingValue(word.clone()))?.clone());
                }
                args.push(arg);
            } else {
                args.push(plain(Id::Other, Route::Both, word));
            }
        }
        Ok(Options { args })
    }

    pub fn all(&self, id: Id) -> impl DoubleEndedIterator<Item = &Arg> {
        self.args.iter().filter(move |arg| arg.id == id)
    }

    pub fn last(&self, id: Id) -> Option<&Arg> {
        self.all(id).next_back()
    }

    pub fn has(&self, id: Id) -> bool {
        self.last(id).is_some()
    }

    pub fn value(&self, id: Id) -> Option<&str> {
        self.last(id).map(Arg::value)
    }

    /// Whether the last mention of an option turns it on.
    pub fn switch(&self, id: Id) -> Option<bool> {
        self.last(id).map(|arg| arg.on)
    }

    /// As `switch`, for a pair of flags that has no row.
    pub fn switch_named(&self, on: &str, off: &str) -> Option<bool> {
        self.args.iter().rev().map(|arg| &arg.words[0]).find(|word| *word == on || *word == off).map(|word| word == on)
    }

    pub fn mentions(&self, flag: &str) -> bool {
        self.args.iter().any(|arg| arg.words[0] == flag)
    }

    /// The flags that clang gets for a compile.
    pub fn for_compiler(&self) -> impl Iterator<Item = &Arg> {
        self.args.iter().filter(|arg| matches!(arg.route, Route::Compile | Route::Cosmetic | Route::Both))
    }

    /// The words of the flags with one of these routes.
    pub fn routed(&self, routes: &[Route]) -> Vec<String> {
        self.args.iter().filter(|arg| routes.contains(&arg.route)).flat_map(|arg| arg.words.clone()).collect()
    }

    /// The flags as one device sees them, or the host for `None`: each `-Xarch_` is opened or dropped.
    pub fn for_side(&self, device: Option<TargetId>) -> Result<Options> {
        if !self.has(Id::Xarch) {
            return Ok(self.clone());
        }
        let applies = |side: &str| match device {
            None => side == "host",
            Some(target) => {
                side == "device"
                    || target.processor.triple().split('-').next() == Some(side)
                    || side == target.to_string()
            }
        };
        let mut words = Vec::new();
        for arg in &self.args {
            match arg.id {
                Id::Xarch if applies(arg.joined()) => words.push(arg.value().to_owned()),
                Id::Xarch => {}
                _ => words.extend_from_slice(&arg.words),
            }
        }
        Options::parse(&words)
    }
}

/// The row, the spelling, and whether that spelling turns the option on.
fn find_row(word: &str) -> Option<(&'static Row, &'static str, bool)> {
    let spellings = ROWS.iter().flat_map(|row| row.spellings.split(' ').map(move |spelling| (row, spelling)));
    spellings
        .map(|(row, spelling)| (row, spelling.trim_start_matches('!'), !spelling.starts_with('!')))
        .filter(|&(row, name, _)| match row.shape {
            Shape::Flag | Shape::Separate => word == name,
            _ => word.starts_with(name),
        })
        .max_by_key(|(_, name, _)| name.len())
}

/// The flags that the driver knows by name. Clang takes many more.
pub fn flags() -> impl Iterator<Item = &'static str> {
    table::ROWS.iter().flat_map(|row| row.spellings.split(' ')).map(|spelling| spelling.trim_start_matches('!'))
}

#[cfg(test)]
pub fn options(line: &str) -> Options {
    Options::parse(&shlex::split(line).unwrap()).unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_never_taken_for_inputs() {
        let parsed =
            options("-I inc -Iother -include-pch x.pch -MF a.d a.hip -Xlinker b.o -fnew-flag -o out -- -c.hip");
        assert_eq!(parsed.all(Id::Input).map(Arg::value).collect::<Vec<_>>(), ["a.hip", "-c.hip"]);
        assert_eq!(parsed.all(Id::HeaderPath).map(Arg::value).collect::<Vec<_>>(), ["inc", "other"]);
        assert_eq!(parsed.routed(&[Route::Both]), ["-fnew-flag"]);
        assert!(matches!(Options::parse(&words!["-o"]), Err(Error::MissingValue(_))));
    }

    #[test]
    fn the_last_of_a_pair_wins() {
        assert_eq!(options("-fgpu-rdc -fno-gpu-rdc").switch(Id::Rdc), Some(false));
        assert_eq!(options("-Wp,-MMD,a.d").switch(Id::Dependencies), Some(false));
    }

    #[test]
    fn xarch_reaches_only_its_side() {
        let parsed = options("-O1 -Xarch_device -O2 -Xarch_gfx90a -O3 -Xarch_host -Os");
        let level = |target: &str| {
            parsed.for_side(TargetId::parse(target).ok()).unwrap().value(Id::Optimize).unwrap().to_owned()
        };
        assert_eq!([level("gfx90a"), level("gfx1030"), level("host")], ["3", "2", "s"]);
    }
}

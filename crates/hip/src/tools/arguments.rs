//! Command lines in the manner of LLVM's tools: one dash or two, and a value after `=` or as the next word.

use crate::error::{Error, Result};

pub struct Arguments<'a> {
    flags: Vec<(&'a str, &'a str)>,
    /// What is no flag of this tool's, in order.
    pub rest: Vec<String>,
}

impl<'a> Arguments<'a> {
    pub fn parse(args: &'a [String], switches: &[&str], with_value: &[&str]) -> Result<Self> {
        let (mut flags, mut rest) = (Vec::new(), Vec::new());
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let bare = arg.strip_prefix("--").or(arg.strip_prefix('-')).unwrap_or_default();
            let (name, joined) = bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value)));
            if with_value.contains(&name) {
                let value = joined.or_else(|| args.next().map(String::as_str));
                flags.push((name, value.ok_or_else(|| Error::MissingValue(arg.clone()))?));
            } else if switches.contains(&name) {
                flags.push((name, joined.unwrap_or("true")));
            } else {
                rest.push(arg.clone());
            }
        }
        Ok(Arguments { flags, rest })
    }

    /// For a tool that takes nothing but its flags.
    pub fn complete(self) -> Result<Self> {
        self.rest.first().cloned().map_or(Ok(self), |unknown| Err(Error::UnknownArgument(unknown)))
    }

    pub fn all(&self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |flag| flag.0 == name).map(|flag| flag.1)
    }

    pub fn value(&self, name: &'a str) -> Option<&'a str> {
        self.all(name).last()
    }

    pub fn required(&self, name: &'a str) -> Result<&'a str> {
        self.value(name).ok_or_else(|| Error::MissingValue(format!("-{name}")))
    }

    pub fn is_on(&self, name: &'a str) -> bool {
        self.value(name).is_some_and(|value| !matches!(value, "false" | "0"))
    }

    pub fn number<T: std::str::FromStr>(&self, name: &'a str) -> Result<Option<T>> {
        self.value(name).map(|text| text.parse().map_err(|_| Error::invalid(&format!("-{name}"), text))).transpose()
    }
}

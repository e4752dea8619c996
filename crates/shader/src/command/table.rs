//! Reads a command line against a table of flags.

use spirefly_diagnostics::{WarningLevel, closest};
use spirefly_target::Profile;

use super::{Invocation, MessageFormat, UsageError};
use crate::SourceOptions;

/// An invocation being read, with what is settled only at the end.
pub struct Reading {
    pub invocation: Invocation,
    pub inputs: Vec<String>,
    pub profile: Option<Profile>,
    pub makes_spirv: bool,
    /// How many times the buffer layout was changed.
    pub layouts: usize,
    pub preprocesses: bool,
    pub wants_depfile: bool,
    pub triple: Option<String>,
}

impl Reading {
    pub fn source(&mut self) -> &mut SourceOptions {
        &mut self.invocation.options.source
    }

    pub fn define(&mut self, definition: &str) -> Applied {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        self.source().defines.push((name.to_owned(), value.to_owned()));
        Ok(())
    }

    pub fn message_format(&mut self, name: &str) -> Applied {
        set(&mut self.invocation.message_format, one_of(name, &MessageFormat::NAMES)?)
    }

    pub fn colour(&mut self, when: &str) -> Applied {
        let when = if when.is_empty() { "always" } else { when };
        set(
            &mut self.invocation.coloured,
            one_of(when, &[("always", Some(true)), ("never", Some(false)), ("auto", None)])?,
        )
    }

    /// What follows `-W`.
    pub fn warning(&mut self, flag: &str) -> Applied {
        const PREFIXES: [(&str, WarningLevel); 4] = [
            ("no-error=", WarningLevel::WarnOnly),
            ("error=", WarningLevel::Error),
            ("no-", WarningLevel::Ignore),
            ("", WarningLevel::Warn),
        ];
        let options = &mut self.invocation.options;
        match flag {
            "error" | "no-error" => options.warnings_are_errors = flag == "error",
            _ => options.warning_levels.extend(
                PREFIXES.iter().find_map(|&(prefix, level)| Some((flag.strip_prefix(prefix)?.to_owned(), level))),
            ),
        }
        Ok(())
    }
}

/// The error says why the value is no good.
pub type Applied = Result<(), String>;

#[derive(Clone, Copy)]
pub enum Effect {
    Switch(fn(&mut Reading)),
    /// Takes a value that is joined to the name, or is the next argument.
    Value(fn(&mut Reading, &str) -> Applied),
    /// Takes a value that is joined to the name.
    Joined(fn(&mut Reading, &str) -> Applied),
    /// Takes this many arguments after it.
    Values(usize, fn(&mut Reading, &[&str]) -> Applied),
    Refused(&'static str),
}

/// Names without their dash, with spaces between them, and what each does.
pub type Flags = &'static [(&'static str, Effect)];

/// Each name by itself, after its first byte, by which a search passes most without a look at their text.
type Index = [(u8, &'static str, Effect)];

pub fn each_name(flags: Flags) -> impl Iterator<Item = (&'static str, Effect)> {
    flags.iter().flat_map(|&(names, effect)| names.split(' ').map(move |name| (name, effect)))
}

/// The effect of the longest name that the argument starts with, and any joined value.
fn find<'a>(index: &Index, argument: &'a str) -> Option<(Effect, &'a str)> {
    let first = *argument.as_bytes().first()?;
    (index.iter().filter(|row| row.0 == first))
        .filter_map(|&(_, name, effect)| Some((effect, argument.strip_prefix(name)?)))
        .filter(|(effect, rest)| rest.is_empty() || matches!(effect, Effect::Value(_) | Effect::Joined(_)))
        .min_by_key(|(_, rest)| rest.len())
}

pub const IGNORED: Effect = Effect::Switch(|_| {});
pub const IGNORED_VALUE: Effect = Effect::Value(|_, _| Ok(()));

/// With `slashes`, a flag may start with `/`, unless the argument looks more like a path.
pub fn read(flags: Flags, arguments: &[String], slashes: bool) -> Result<Reading, UsageError> {
    let invocation = Invocation::new(SourceOptions::default().profile);
    let mut reading = Reading {
        invocation,
        inputs: Vec::new(),
        profile: None,
        makes_spirv: false,
        layouts: 0,
        preprocesses: false,
        wants_depfile: false,
        triple: None,
    };
    let index = Vec::from_iter(each_name(flags).map(|(name, effect)| (name.as_bytes()[0], name, effect)));
    // Build scripts leave empty arguments, and pass a flag and its value as one.
    let mut rest = arguments.iter().map(|argument| argument.trim()).filter(|argument| !argument.is_empty());
    while let Some(argument) = rest.next() {
        let is_path = argument.starts_with('/')
            && argument[1..].contains('/')
            && [".hlsl", ".fx"].iter().any(|ending| argument.ends_with(ending));
        let body = argument
            .strip_prefix('-')
            .or(argument.strip_prefix('/').filter(|_| slashes && !is_path))
            .filter(|body| !body.is_empty());
        let mut words = body.unwrap_or_default().split_whitespace();
        let first = words.next().filter(|first| Some(*first) != body).and_then(|name| find(&index, name));
        let several = first.filter(|(effect, _)| matches!(effect, Effect::Values(..)));
        let Some((effect, joined)) = several.or_else(|| find(&index, body?)) else {
            if let Some(name) = body.filter(|_| argument.starts_with('-')) {
                let names = each_name(flags).map(|(name, _)| name);
                let suggestion =
                    closest(&name[..name.find('=').map_or(name.len(), |at| at + 1)], names).map(str::to_owned);
                return Err(UsageError::UnknownFlag { flag: argument.to_owned(), suggestion });
            }
            reading.inputs.push(argument.to_owned());
            continue;
        };
        let flag = &argument[..argument.len() - joined.len()];
        let (count, mut values) = match effect {
            Effect::Values(count, _) => (count, words.collect()),
            Effect::Value(_) if joined.is_empty() => (1, Vec::new()),
            _ => (1, vec![joined.trim_start()]),
        };
        values.extend(rest.by_ref().take(count.saturating_sub(values.len())));
        let applied = match effect {
            _ if values.len() != count => return Err(UsageError::MissingValue { flag: flag.to_owned(), count }),
            Effect::Switch(apply) => {
                apply(&mut reading);
                Ok(())
            }
            Effect::Value(apply) | Effect::Joined(apply) => apply(&mut reading, values[0]),
            Effect::Values(_, apply) => apply(&mut reading, &values),
            Effect::Refused(reason) => return Err(UsageError::Unsupported { flag: flag.to_owned(), reason }),
        };
        applied.map_err(|reason| UsageError::BadValue { flag: flag.to_owned(), value: values.join(" "), reason })?;
    }
    // The older spelling is `-P output input`.
    if slashes && reading.preprocesses && reading.invocation.preprocessed.is_none() && reading.inputs.len() == 2 {
        let named = arguments.iter().skip_while(|argument| argument.get(1..) != Some("P")).nth(1);
        let output = reading.inputs.iter().position(|input| Some(input) == named).map(|at| reading.inputs.remove(at));
        reading.invocation.preprocessed = output.map(super::Destination::File);
    }
    // DXC takes the last. A stray word is passed over, as there, but a second source file is surely a mistake.
    reading.invocation.input = reading.inputs.pop();
    match (
        reading.inputs.iter().find(|other| other.contains('.') && Some(*other) != reading.invocation.input.as_ref()),
        &reading.invocation.input,
    ) {
        (Some(other), Some(input)) => Err(UsageError::TwoInputs(other.clone(), input.clone())),
        _ => Ok(reading),
    }
}

/// For a flag that only stores something.
pub fn set<T>(place: &mut T, value: impl Into<T>) -> Applied {
    *place = value.into();
    Ok(())
}

pub fn push<T>(list: &mut Vec<T>, value: impl Into<T>) -> Applied {
    list.push(value.into());
    Ok(())
}

pub fn one_of<T: Copy>(value: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|choice| choice.0 == value).map(|choice| choice.1);
    found.ok_or_else(|| expected(choices.iter().map(|choice| choice.0)))
}

pub fn expected<'a>(names: impl Iterator<Item = &'a str>) -> String {
    format!("expected one of {}", names.collect::<Vec<_>>().join(", "))
}

//! Asks clang what commands it would run. Ordinary C++ flags stay its business that way, whatever its version.

use std::process::Command;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Change, Observer};
use spirefly_target::{Feature, TargetId};

use crate::error::{Error, Result};
use crate::files::{self, words};
use crate::job::Invocation;
use crate::run::messages;
use crate::session::Session;

/// The variables that clang's driver reads.
const ENVIRONMENT: &[&str] = &[
    "CCC_OVERRIDE_OPTIONS",
    "CC_LOG_DIAGNOSTICS",
    "CC_PRINT_HEADERS",
    "CC_PRINT_HEADERS_FORMAT",
    "CLANG_NO_DEFAULT_CONFIG",
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "EXTERNAL_INCLUDE",
    "HOME",
    "INCLUDE",
    "OBJCPLUS_INCLUDE_PATH",
    "OBJC_INCLUDE_PATH",
    "PATH",
    "PWD",
    "RC_DEBUG_OPTIONS",
    "SDKROOT",
    "SOURCE_DATE_EPOCH",
    "VCToolsInstallDir",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// Each starts with its program.
    commands: Vec<Vec<String>>,
    pub warnings: String,
    configuration_files: Vec<String>,
}

/// What to ask about one HIP source.
pub struct Question<'a> {
    pub flags: Vec<String>,
    /// Values that the answer only repeats, each with the place in `flags` of the word that ends in it.
    pub passed_on: Vec<(usize, &'a str)>,
    pub cuid: Option<String>,
    pub output: Option<&'a str>,
    pub source: &'a str,
}

/// Stands for any file. Whatever clang names after it, or after the output, the CUID or a value, has `MARK` in it.
const ANY_SOURCE: &str = "/dev/null";
const MARK: &str = "null";

/// Flags whose values the driver only hands to the compiler.
pub const PASSED_ON: [&str; 6] = ["-D", "-U", "-I", "-isystem", "-iquote", "-idirafter"];

/// Flags whose values the plan replaces.
pub const PLANNED: &[&str] = &["-o", "-fcuda-include-gpubinary", "-fembed-offload-object=", "-dumpdir"];

impl Question<'_> {
    /// The files of a build mostly have the same flags but for folders and macros, and then share one answer.
    pub fn ask(&self, session: &Session) -> Result<Answer> {
        let (cuid, output) = (self.cuid.as_ref().map(|_| MARK), self.output.map(|_| MARK));
        let mut general = self.args(cuid, output, ANY_SOURCE);
        for (number, &(at, value)) in self.passed_on.iter().enumerate() {
            general[at] = format!("{}{MARK}{number}", &self.flags[at][..self.flags[at].len() - value.len()]);
        }
        // The user's own `-Xarch_host -Dnull0` must not be taken for a mark.
        let is_like_mark = |word: &str| word.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(MARK);
        let has_mark = |(at, word): (usize, &String)| is_like_mark(word) && self.passed_on.iter().all(|it| it.0 != at);
        let is_general = can_remember(session, &general) && !self.flags.iter().enumerate().any(has_mark);
        let answer = is_general.then(|| ask_once(session, &general).ok()).flatten();
        let particular = || ask_once(session, &self.args(self.cuid.as_deref(), self.output, self.source));
        answer.and_then(|answer| self.fill_in(answer)).map_or_else(particular, Ok)
    }

    fn args(&self, cuid: Option<&str>, output: Option<&str>, source: &str) -> Vec<String> {
        let cuid = cuid.map_or("-fuse-cuid=none".to_owned(), |id| format!("-cuid={id}"));
        let output = output.map_or(Vec::new(), |output| words!["-o", output]);
        [self.flags.clone(), vec![cuid], output, words!["-x", "hip", "--", source]].concat()
    }

    /// `None` if the flags make more of the answer depend on the file, as `-gsplit-dwarf` does.
    fn fill_in(&self, mut answer: Answer) -> Option<Answer> {
        for command in answer.commands.iter_mut().filter(|command| compiles_hip(command)) {
            // The last word is the input.
            for index in 1..command.len() - 1 {
                let (before, word) = (command[index - 1].as_str(), &command[index]);
                let is_planned =
                    |flag: &&str| if flag.ends_with('=') { word.starts_with(flag) } else { before == *flag };
                let number = word.strip_prefix(MARK).and_then(|number| number.parse::<usize>().ok());
                if let Some(number) = number.filter(|_| PASSED_ON.contains(&before)) {
                    command[index] = self.passed_on.get(number)?.1.to_owned();
                } else if before == "-main-file-name" {
                    command[index] = files::name(self.source).to_owned();
                } else if word.strip_prefix("-cuid=") == Some(MARK) {
                    command[index] = format!("-cuid={}", self.cuid.as_ref()?);
                } else if word.contains(MARK) && !PLANNED.iter().any(is_planned) && !self.flags.contains(word) {
                    return None;
                }
            }
        }
        (!answer.warnings.contains(MARK)).then_some(answer)
    }
}

fn compiles_hip(command: &[String]) -> bool {
    command.windows(2).any(|pair| pair[0] == "-x" && matches!(pair[1].as_str(), "hip" | "hip-cpp-output"))
}

fn can_remember(session: &Session, args: &[String]) -> bool {
    let looks_elsewhere = |arg: &String| arg.ends_with("=native") || arg.starts_with("-fprofile") || arg == "-MJ";
    session.store.is_some() && !args.iter().any(looks_elsewhere)
}

pub fn ask(session: &Session, args: &[String]) -> Result<Answer> {
    let clang = &session.llvm()?.clang;
    let mut command = Command::new(clang);
    command.args(["--driver-mode=g++", "-###", "-Qunused-arguments"]).args(args);
    let output = session.trace.span("clang -###", || spirefly_jobs::run_process(&mut command));
    let output = output.map_err(Error::io("run", clang))?;
    let text = String::from_utf8_lossy(&output.stderr);

    let mut answer = Answer { commands: Vec::new(), warnings: String::new(), configuration_files: Vec::new() };
    let (mut lines, mut failed) = (text.lines(), !output.status.success());
    while let Some(line) = lines.next() {
        if line.starts_with(" \"") {
            // An argument may hold a line break.
            let mut whole = line.to_owned();
            while shlex::split(&whole).is_none() {
                whole = format!("{whole}\n{}", lines.next().ok_or(Error::UnexpectedAnswer(line.to_owned()))?);
            }
            answer.commands.extend(shlex::split(&whole));
        } else if let Some(path) = line.strip_prefix("Configuration file: ") {
            answer.configuration_files.push(path.to_owned());
        } else if let Some((severity, message)) = messages::from_driver(line) {
            failed |= severity == "error";
            answer.warnings += &format!("spirefly: {severity}: {message}\n");
        }
    }
    if failed { Err(Error::Refused(messages::without_repeats(&answer.warnings))) } else { Ok(answer) }
}

/// As `ask`, but remembers the answer for as long as what clang looked at stays the same.
fn ask_once(session: &Session, args: &[String]) -> Result<Answer> {
    let Some(store) = session.store.as_ref().filter(|_| can_remember(session, args)) else {
        return ask(session, args);
    };
    let llvm = session.llvm()?;
    let here = std::env::current_dir().map(files::text).unwrap_or_default();
    let key = llvm.key("answer", &llvm.clang).with(here).with_environment(ENVIRONMENT).with_all(args).finish();
    if let Ok((_, answer)) = store.look_up(key, &session.disk) {
        return Ok(answer);
    }
    let began = SystemTime::now();
    let answer = ask(session, args)?;
    let mut observer = Observer::new(&session.disk, began);
    let includes_more =
        |path: &String| std::fs::read_to_string(path).is_ok_and(|it| it.contains('@') || it.contains("--config"));
    if !answer.configuration_files.iter().any(includes_more) && observe(&mut observer, &llvm.bin, args, &answer).is_ok()
    {
        store.remember(key, &observer.finish(), &answer);
    }
    Ok(answer)
}

/// Clang's driver reads configuration files, picks the newest GCC, and prefers a header's precompiled form.
fn observe(observer: &mut Observer, bin: &str, args: &[String], answer: &Answer) -> std::result::Result<(), Change> {
    let mut places =
        words![bin, format!("{bin}/../include"), "/etc/clang", "/opt/rh", "/usr/lib/gcc", "/usr/include/c++"];
    places.extend(dirs::config_dir().map(|folder| files::text(folder.join("clang"))));
    places.extend_from_slice(&answer.configuration_files);
    for word in answer.commands.iter().flatten() {
        if let Some((before, after)) = word.split_once("/gcc/") {
            places.extend([
                format!("{before}/gcc"),
                format!("{before}/gcc/{}", after.split('/').next().unwrap_or_default()),
            ]);
        }
        places.extend(word.split_once("/c++/").map(|(before, _)| format!("{before}/c++")));
    }
    for pair in args.windows(2).filter(|pair| pair[0] == "-include") {
        places.extend(["pch", "gch"].map(|extension| format!("{}.{extension}", pair[1])));
    }
    places.sort();
    places.dedup();
    places.iter().try_for_each(|place| observer.read_if_present(place))
}

impl Answer {
    /// The `-cc1` command that compiles the source for a device, or for the host.
    pub fn compile(&self, device: Option<TargetId>) -> Result<Invocation> {
        let is_it = |command: &&Vec<String>| {
            let has = |flag: &str, value: &str| command.windows(2).any(|pair| pair[0] == flag && pair[1] == value);
            let is_device = command.iter().any(|word| word == "-fcuda-is-device");
            let has_features = |target: TargetId| {
                let stated = |feature: Feature, sign| has("-target-feature", &format!("{sign}{}", feature.name()));
                target.settings().all(|(feature, on)| stated(feature, if on { '+' } else { '-' }))
            };
            compiles_hip(command)
                && device.map_or(!is_device, |target| {
                    let processor = target.processor;
                    is_device
                        && has("-triple", processor.triple())
                        && (processor.is_spirv() || (has("-target-cpu", processor.name) && has_features(target)))
                })
        };
        let missing = || Error::UnexpectedAnswer(device.map_or("the host".to_owned(), |target| target.to_string()));
        self.commands.iter().find(is_it).map(|command| invocation(command)).ok_or_else(missing)
    }

    pub fn link(&self) -> Result<Invocation> {
        self.commands.first().map(|command| invocation(command)).ok_or(Error::UnexpectedAnswer("the link".to_owned()))
    }
}

fn invocation(command: &[String]) -> Invocation {
    Invocation { program: command[0].clone(), args: command[1..].to_vec() }
}

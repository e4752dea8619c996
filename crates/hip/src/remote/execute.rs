//! Compiles and links as actions for a server's workers.
//!
//! A worker stages the inputs in a folder of its own choice, yet the paths of sources and headers show in the output.
//! So the files go by number, and an overlay has clang see each at the path that it has here, and see nothing else.

use rustc_hash::FxHashMap;
use serde_json::json;
use spirefly_jobs::cache::{Key, Store};
use spirefly_remote::{Action, Blob, Digest, Execution, Input};

use super::Remote;
use crate::files::{self, words};
use crate::job::{Cc1, Depfile, Invocation};
use crate::session::Session;

const OUTPUT: &str = "output";
const DEPFILE: &str = "output.d";
const OVERLAY: &str = "overlay.json";
const EMBEDDED: &str = "files/embedded";
/// Keeps the working folder apart from any absolute path, where a worker makes the inputs its root.
const FOLDER: &str = "spirefly-action";

/// The errors of its methods say why a job must run here.
#[derive(Clone, Copy)]
pub struct Workers<'a> {
    session: &'a Session,
    store: &'a Store,
    remote: &'a Remote,
}

pub struct Finished {
    pub output: Vec<u8>,
    pub stderr: String,
    /// For `--explain`.
    pub reason: String,
}

/// Why a job did not finish on a worker.
pub enum Setback {
    Declined(String),
    /// The job's own error, if it fails here too. Otherwise it is the worker's.
    Failed(String),
}

impl<T: Into<String>> From<T> for Setback {
    fn from(reason: T) -> Setback {
        Setback::Declined(reason.into())
    }
}

impl<'a> Workers<'a> {
    /// `None` unless the user has asked for them and the server answers.
    pub fn of(session: &'a Session) -> Option<Self> {
        let (store, remote) = session.store.as_ref().zip(session.remote.as_ref())?;
        (remote.executes() && remote.client(store).is_some()).then_some(Workers { session, store, remote })
    }

    /// Runs a program that reads only its `inputs`.
    pub fn link(self, invocation: &Invocation, inputs: &[String], output: &str) -> Result<Finished, Setback> {
        let mut action = Action { outputs: words![OUTPUT], ..Action::default() };
        for arg in &invocation.args {
            action.arguments.push(match arg {
                _ if arg == output => OUTPUT.to_owned(),
                _ if inputs.contains(arg) => add_input(&mut action.inputs, arg, &read(arg)?),
                _ => arg.clone(),
            });
        }
        self.run(&invocation.program, action).map(finished)
    }

    /// The action for a compile that reads `headers`, the source among them, and `libraries`.
    pub fn stage(cc1: &Cc1, headers: &[String], libraries: &[&str]) -> Result<Action, Setback> {
        let (mut inputs, mut places) = (Vec::<Input>::new(), FxHashMap::default());
        let (mut seen, mut overlay, mut depth) = (FxHashMap::default(), Vec::new(), 0);
        for path in headers.iter().map(String::as_str).chain(libraries.iter().copied()) {
            // One file under two names must stay one file, and two files two, for `#pragma once`.
            let identity = files::canonical(path).ok_or_else(|| format!("{path} is gone"))?;
            let place = match places.get(&identity) {
                Some(place) => String::clone(place),
                None => {
                    let bytes = read(path)?;
                    let place = add_input(&mut inputs, path, &bytes);
                    let (new, older) = inputs.split_last().expect("one was just added");
                    // A worker may link files of equal content to one.
                    if older.iter().any(|it| it.blob.digest == new.blob.digest) && has_pragma_once(&bytes) {
                        return Err(format!("{path} has #pragma once and a twin").into());
                    }
                    places.entry(identity.clone()).or_insert(place).clone()
                }
            };
            // The overlay resolves `..` without following links.
            let plain = without_dots(path);
            depth = depth.max(plain.iter().take_while(|step| **step == "..").count());
            match seen.insert(plain, identity.clone()) {
                None => overlay.push(json!({"type": "file", "name": path, "external-contents": place})),
                Some(other) if other == identity => {}
                Some(_) => return Err(format!("{path} leads out of a linked folder").into()),
            }
        }

        let depfile = Some(Depfile { path: DEPFILE.to_owned(), system_headers: true });
        let mut cc1 = Cc1 { output: OUTPUT.to_owned(), depfile, ..cc1.clone() };
        if let Some(embed) = &mut cc1.embed {
            let blob = Blob::new(read(&std::mem::replace(&mut embed.path, EMBEDDED.to_owned()))?);
            inputs.push(Input { path: EMBEDDED.to_owned(), blob, is_executable: false });
            overlay.push(json!({"type": "file", "name": EMBEDDED, "external-contents": EMBEDDED}));
        }
        // Clang crashes on `-include` unless it can see the working folder, which it can once that holds a file.
        overlay.push(json!({"type": "file", "name": OVERLAY, "external-contents": OVERLAY}));
        let overlay = json!({
            "version": 0,
            "case-sensitive": true,
            "use-external-names": false,
            "redirecting-with": "redirect-only",
            // Unlike the default, this allows for names that start with `..`.
            "root-relative": "overlay-dir",
            "roots": overlay,
        });
        let blob = Blob::new(overlay.to_string().into_bytes());
        inputs.push(Input { path: OVERLAY.to_owned(), blob, is_executable: false });
        cc1.flags.extend(words!["-ivfsoverlay", OVERLAY]);
        let (arguments, folder) = (cc1.invocation().args, vec![FOLDER; depth + 1].join("/"));
        Ok(Action { arguments, folder, inputs, outputs: words![OUTPUT, DEPFILE] })
    }

    /// `scanned` is the depfile that the compile gave here. The worker's must be the same.
    pub fn compile(self, clang: &str, action: Action, scanned: &[u8]) -> Result<Finished, Setback> {
        let execution = self.run(clang, action)?;
        let read_the_same = execution.digests[1] == Digest::of(scanned);
        read_the_same.then(|| finished(execution)).ok_or("the worker's depfile is not ours".into())
    }

    /// Gives up on the server, for a job that failed there and not here.
    pub fn blame(self, failure: &str) {
        self.remote.give_up(self.store, &format!("a job that succeeds here failed on a worker with {failure}"));
    }

    fn run(self, tool: &str, mut action: Action) -> Result<Execution, Setback> {
        let execution = self.remote.with_program(self.session, tool, |client, program| {
            action.arguments.splice(..0, program.command.clone());
            action.inputs.extend_from_slice(&program.files);
            client.execute(&action, || self.store.lock(Key::new("upload").finish()))
        });
        let execution = execution.ok_or("the server failed, or the tool is a script")?;
        if execution.exit_code != 0 || !execution.printed[0].is_empty() {
            let printed = String::from_utf8_lossy(&execution.printed[1]);
            let first_line = printed.lines().next().unwrap_or("no message");
            return Err(Setback::Failed(format!("status {} ({first_line})", execution.exit_code)));
        }
        Ok(execution)
    }
}

fn finished(execution: Execution) -> Finished {
    let Execution { output, printed: [_, stderr], uploaded_bytes, .. } = execution;
    let reason = format!("a worker ran it, after an upload of {uploaded_bytes} bytes");
    Finished { output, stderr: String::from_utf8_lossy(&stderr).into_owned(), reason }
}

fn read(path: &str) -> Result<Vec<u8>, Setback> {
    files::read(path).map_err(|error| error.to_string().into())
}

/// Gives the file's place in the action.
fn add_input(inputs: &mut Vec<Input>, path: &str, bytes: &[u8]) -> String {
    let (place, blob) = (format!("files/{}", inputs.len()), Blob::in_file(path, Digest::of(bytes)));
    inputs.push(Input { path: place.clone(), blob, is_executable: false });
    place
}

fn has_pragma_once(text: &[u8]) -> bool {
    ["pragma once", "Pragma(\"once", "#import"].iter().any(|it| memchr::memmem::find(text, it.as_bytes()).is_some())
}

/// An absolute path starts with an empty step.
fn without_dots(path: &str) -> Vec<&str> {
    let mut steps = if path.starts_with('/') { vec![""] } else { Vec::new() };
    for step in path.split('/') {
        match (step, steps.last()) {
            ("" | ".", _) | ("..", Some(&"")) => {}
            ("..", Some(&last)) if last != ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps
}

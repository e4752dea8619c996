//! A command with all its inputs, as the blobs that describe it to a server.

use std::collections::BTreeMap;

use prost::Message;

use crate::blob::{Blob, Digest};
use crate::proto::{self, Directory, Node, Platform, Property, Seconds};
use crate::settings::Settings;

/// All paths are relative to the working folder, and have no `.` or `..`. The environment is empty.
#[derive(Default)]
pub struct Action {
    pub arguments: Vec<String>,
    /// Inside the input root.
    pub folder: String,
    pub inputs: Vec<Input>,
    pub outputs: Vec<String>,
}

#[derive(Clone)]
pub struct Input {
    pub path: String,
    pub blob: Blob,
    pub is_executable: bool,
}

impl Action {
    /// The action's digest, and the messages that it stands for. With no `settings` it is only a name, never to be run.
    pub(crate) fn describe(&self, settings: Option<&Settings>) -> (Digest, Vec<Blob>) {
        let mut blobs = Vec::new();
        let steps =
            |path| Vec::from_iter(self.folder.split('/').chain(str::split(path, '/')).filter(|it| !it.is_empty()));
        let inputs: Vec<_> = self.inputs.iter().map(|input| (steps(&input.path), input)).collect();
        let root = tree(inputs.iter().map(|(steps, input)| (&steps[..], *input)).collect(), &mut blobs);

        let property = |(name, value): (&String, &String)| Property { name: name.clone(), value: value.clone() };
        let platform = settings.map(|it| Platform { properties: it.platform.iter().map(property).collect() });
        let mut outputs = self.outputs.clone();
        outputs.sort();
        // Servers before version 2.1 read `output_files`, and those before 2.2 the command's platform.
        let command = proto::Command {
            arguments: self.arguments.clone(),
            output_files: outputs.clone(),
            platform: platform.clone(),
            working_directory: self.folder.clone(),
            output_paths: outputs,
        };
        let action = proto::Action {
            command_digest: Some(add(&command, &mut blobs)),
            input_root_digest: Some(root),
            timeout: settings.map(|it| Seconds { seconds: it.action_timeout.as_secs().max(1) as i64 }),
            platform,
        };
        (add(&action, &mut blobs), blobs)
    }
}

fn add(message: &impl Message, blobs: &mut Vec<Blob>) -> Digest {
    blobs.push_mut(Blob::new(message.encode_to_vec())).digest.clone()
}

/// The folder that holds each input at the end of its steps.
fn tree(inputs: Vec<(&[&str], &Input)>, blobs: &mut Vec<Blob>) -> Digest {
    let (mut files, mut folders) = (BTreeMap::new(), BTreeMap::<&str, Vec<_>>::new());
    for (steps, input) in inputs {
        match steps {
            [] => unreachable!("an input has a name"),
            [name] => drop(files.insert(*name, input)),
            [name, rest @ ..] => folders.entry(name).or_default().push((rest, input)),
        }
    }
    let node = |name: &str, digest, is_executable| Node { name: name.to_owned(), digest: Some(digest), is_executable };
    let directory = Directory {
        files: files.into_iter().map(|(name, it)| node(name, it.blob.digest.clone(), it.is_executable)).collect(),
        directories: folders.into_iter().map(|(name, inputs)| node(name, tree(inputs, blobs), false)).collect(),
    };
    add(&directory, blobs)
}

//! The shared cache. A key leads to a few entries, each an output with a note that says when it is valid.
//!
//! They are the output files of an action that is never run, so that a server keeps and evicts them as it does any.

use crate::action::Action;
use crate::blob::{Blob, Digest};
use crate::client::Client;
use crate::error::{Result, unless_missing};
use crate::proto::{ActionResult, ActionResultRequest, Node};

const ENTRIES_PER_KEY: usize = 4;

pub struct Entry {
    pub note: Vec<u8>,
    pub output: Digest,
}

fn names() -> impl Iterator<Item = [String; 2]> {
    (0..ENTRIES_PER_KEY).map(|index| ["note", "output"].map(|part| format!("{index}.{part}")))
}

fn describe(key: &str) -> (Digest, Vec<Blob>) {
    let arguments = vec!["spirefly-cache-entry".to_owned(), key.to_owned()];
    Action { arguments, outputs: names().flatten().collect(), ..Action::default() }.describe(None)
}

impl ActionResult {
    pub(crate) fn output(&self, name: &str) -> Option<Digest> {
        self.output_files.iter().find(|file| file.name == name)?.digest.clone()
    }
}

impl Client {
    /// The newest first.
    pub fn entries(&self, key: &str) -> Result<Vec<Entry>> {
        let listed = self.list(describe(key).0)?;
        let notes = self.download(&listed.iter().map(|[note, _]| note).collect::<Vec<_>>())?;
        Ok(notes
            .into_iter()
            .zip(listed)
            .filter_map(|(note, [_, output])| Some(Entry { note: note?, output }))
            .collect())
    }

    pub fn add_entry(&self, key: &str, note: Vec<u8>, output: Vec<u8>) -> Result<()> {
        let ((action, messages), blobs) = (describe(key), [note, output].map(Blob::new));
        self.upload(&self.missing(&messages.iter().chain(&blobs).collect::<Vec<_>>())?)?;

        let newest = blobs.map(|blob| blob.digest);
        let mut listed = self.list(action.clone())?;
        listed.retain(|older| older[0] != newest[0]);
        listed.insert(0, newest);
        let files = names().flatten().zip(listed.into_iter().flatten());
        let output_files = files.map(|(name, digest)| Node { name, digest: Some(digest), is_executable: false });
        let result = ActionResult { output_files: output_files.collect(), ..ActionResult::default() };
        self.ask::<ActionResult>("ActionCache/UpdateActionResult", &self.request(action, Some(result))).map(drop)
    }

    /// The digests of each entry's note and output.
    fn list(&self, action: Digest) -> Result<Vec<[Digest; 2]>> {
        let result = self.ask("ActionCache/GetActionResult", &self.request(action, None));
        let result: ActionResult = unless_missing(result)?.unwrap_or_default();
        Ok(names().filter_map(|[note, output]| Some([result.output(&note)?, result.output(&output)?])).collect())
    }

    fn request(&self, action: Digest, action_result: Option<ActionResult>) -> ActionResultRequest {
        ActionResultRequest { instance_name: self.instance(), action_digest: Some(action), action_result }
    }
}

//! The files of one round. Each is read and lexed once, so all jobs see the same text, and the record is of exactly that text.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Digest, Key};
use spirefly_shader::{Disk, FileError, Files, Lexed, SourceText};

/// Something that a compile asked of the file system. A header that was looked for and not found counts too.
#[derive(Clone, Serialize, Deserialize)]
pub enum Question {
    Read(String),
    MatchCase(String),
}

type Answer<T> = Result<Option<T>, FileError>;

/// Computes each key's value once, without holding up threads that want another key.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<K: Eq + std::hash::Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(self.0.lock().unwrap().entry(key).or_default());
        cell.get_or_init(compute).clone()
    }
}

struct File {
    source: SourceText,
    digest: Digest,
    lexed: OnceLock<Arc<Lexed>>,
}

#[derive(Default)]
pub struct Inputs {
    by_path: Memo<String, Answer<Arc<File>>>,
    /// Several paths may lead to one file.
    by_identity: Mutex<HashMap<String, Arc<File>>>,
    spellings: Memo<String, Answer<String>>,
}

impl Inputs {
    fn file(&self, path: &str) -> Answer<Arc<File>> {
        let prepare = |source: SourceText| {
            let (identity, digest) = (source.identity.clone(), Key::new("text").with(&*source.text).finish());
            let file = Arc::new(File { source, digest, lexed: OnceLock::new() });
            Arc::clone(self.by_identity.lock().unwrap().entry(identity).or_insert(file))
        };
        self.by_path.get(path.to_owned(), || Ok(Disk.read(path)?.map(prepare)))
    }

    /// Stands for the questions and their answers. A compile that gets the same answers makes the same output.
    pub fn digest(&self, questions: &[Question]) -> Digest {
        // An inode changes whenever an editor saves. What counts is which paths lead to the same file.
        let mut first_seen = HashMap::new();
        let mut key = Key::new("answers");
        for (index, question) in questions.iter().enumerate() {
            key = match question {
                Question::MatchCase(path) => key.with(path).with(format!("{:?}", self.match_case(path))),
                Question::Read(path) => match self.file(path) {
                    Ok(Some(file)) => key
                        .with(path)
                        .with(file.digest.as_bytes())
                        .with(first_seen.entry(Arc::as_ptr(&file)).or_insert(index).to_le_bytes()),
                    Ok(None) => key.with(path).with("absent"),
                    Err(FileError(error)) => key.with(path).with(error),
                },
            };
        }
        key.finish()
    }

    /// Every path that was read or looked for.
    pub fn paths(&self) -> Vec<String> {
        self.by_path.0.lock().unwrap().keys().cloned().collect()
    }
}

impl Files for Inputs {
    fn read(&self, path: &str) -> Answer<SourceText> {
        Ok(self.file(path)?.map(|file| file.source.clone()))
    }

    fn lexed(&self, identity: &str) -> Option<Arc<Lexed>> {
        let file = Arc::clone(self.by_identity.lock().unwrap().get(identity)?);
        Some(Arc::clone(file.lexed.get_or_init(|| Lexed::new(file.source.text.clone()).into())))
    }

    fn match_case(&self, path: &str) -> Answer<String> {
        self.spellings.get(path.to_owned(), || Disk.match_case(path))
    }
}

/// Passes one job's questions on, and keeps them.
pub struct Recorder<'a> {
    pub inputs: &'a Inputs,
    pub questions: RefCell<Vec<Question>>,
}

impl Files for Recorder<'_> {
    fn read(&self, path: &str) -> Answer<SourceText> {
        self.questions.borrow_mut().push(Question::Read(path.to_owned()));
        self.inputs.read(path)
    }

    fn lexed(&self, identity: &str) -> Option<Arc<Lexed>> {
        self.inputs.lexed(identity)
    }

    fn match_case(&self, path: &str) -> Answer<String> {
        self.questions.borrow_mut().push(Question::MatchCase(path.to_owned()));
        self.inputs.match_case(path)
    }
}

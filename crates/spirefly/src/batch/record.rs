//! What the last round read and wrote. It goes by content alone: no clock can make a stale output look fresh.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Digest, Key};

use super::inputs::{Inputs, Question};

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    /// By the digest of their answers. Permutations mostly share one list.
    questions: HashMap<Digest, Arc<[Question]>>,
    /// By the job's key.
    results: HashMap<Digest, Trace>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Trace {
    pub answers: Digest,
    /// `None` if the job failed.
    pub outputs: Option<Digest>,
}

impl Record {
    pub fn add(&mut self, job: Digest, trace: Trace, questions: Arc<[Question]>) {
        self.questions.entry(trace.answers).or_insert(questions);
        self.results.insert(job, trace);
    }

    /// A new command reports its errors afresh, while a watching one does not repeat them.
    pub fn without_failures(mut self) -> Record {
        self.results.retain(|_, trace| trace.outputs.is_some());
        self
    }

    /// The last run of a job, if its questions still get the same answers.
    pub fn current(&self, job: Digest, inputs: &Inputs) -> Option<(Trace, Arc<[Question]>)> {
        let trace = *self.results.get(&job)?;
        let questions = self.questions.get(&trace.answers)?;
        (inputs.digest(questions) == trace.answers).then(|| (trace, Arc::clone(questions)))
    }
}

/// Stands for the contents of a job's outputs, in the order of `Invocation::destinations`.
pub fn digest_outputs(contents: impl IntoIterator<Item: AsRef<[u8]>>) -> Digest {
    Key::new("outputs").with_all(contents).finish()
}

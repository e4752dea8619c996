//! The results of earlier jobs: those in this machine's cache, and behind it those in the shared one.

use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};
use spirefly_jobs::cache::{Digest, Manifest, Miss, Store};

use super::checkout::Checkout;
use crate::error::Result;
use crate::session::Session;

/// What a job left beside its output.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub stderr: String,
    /// The files that a compile read, with NULs between.
    pub headers: String,
}

pub struct Hit {
    pub output: Vec<u8>,
    pub record: Record,
    /// For `--explain`.
    pub reason: &'static str,
}

/// The results of one job.
pub struct Results<'a> {
    session: &'a Session,
    store: &'a Store,
    checkout: &'a Checkout,
    tool: &'a str,
    /// Of all that is known of the job before it runs but the tool, which each cache identifies in its own way.
    job: Digest,
    local_key: Digest,
}

impl<'a> Results<'a> {
    pub fn new(
        session: &'a Session,
        store: &'a Store,
        checkout: &'a Checkout,
        tool: &'a str,
        job: Digest,
    ) -> Result<Self> {
        let local_key = session.llvm()?.key("result", tool).with(job.as_bytes()).finish();
        Ok(Results { session, store, checkout, tool, job, local_key })
    }

    /// Or why there is none.
    pub fn find_local(&self) -> std::result::Result<Hit, Miss> {
        let found = self.store.look_up_respelled(self.local_key, &self.session.disk, |path| self.checkout.show(path));
        let (_, (output, record)) = found?;
        Ok(self.hit(self.store.get_file(output).ok_or(Miss::Evicted)?, record, "hit"))
    }

    pub fn find_shared(&self) -> Option<Hit> {
        let accept = |note: &[u8]| {
            let (manifest, record): (Manifest, Record) = postcard::from_bytes(note).ok()?;
            let mut here = manifest.clone();
            here.respell(|path| self.checkout.show(path));
            here.check(&self.session.disk).ok().map(|()| (manifest, record))
        };
        let remote = self.session.remote.as_ref()?;
        let ((manifest, record), output) = remote.look_up(self.session, self.tool, self.job, accept)?;
        self.keep_local(&manifest, &record, &output);
        Some(self.hit(output, record, "hit in the shared cache"))
    }

    fn hit(&self, output: Vec<u8>, record: Record, reason: &'static str) -> Hit {
        self.session.hits.fetch_add(1, Ordering::Relaxed);
        Hit { output, record: Record { headers: self.checkout.show(&record.headers), ..record }, reason }
    }

    pub fn keep(&self, mut manifest: Manifest, mut record: Record, output: &[u8]) {
        manifest.respell(|path| self.checkout.hide(path));
        record.headers = self.checkout.hide(&record.headers);
        self.keep_local(&manifest, &record, output);
        if let Some(remote) = &self.session.remote {
            let note = || postcard::to_stdvec(&(manifest.without_stamps(), record)).expect("any value can be written");
            remote.share(self.session, self.tool, self.job, note, output);
        }
    }

    fn keep_local(&self, manifest: &Manifest, record: &Record, output: &[u8]) {
        if let Some(output) = self.store.put_file(output) {
            self.store.remember(self.local_key, manifest, &(output, record));
        }
    }
}

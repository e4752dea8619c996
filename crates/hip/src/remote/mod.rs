//! A server that holds a shared cache, and may have workers. Whatever goes wrong with it, the job runs here instead.

mod execute;
mod program;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;
use spirefly_jobs::cache::{Digest, Key, Store};
use spirefly_remote::{self as api, Client, Entry, Settings};

pub use self::execute::{Finished, Setback, Workers};
use self::program::Program;
use crate::error::{Error, Result};
use crate::files;
use crate::session::Session;

/// For this long after a failure, no compile on this machine tries the server.
const REST: Duration = Duration::from_secs(300);

pub struct Remote {
    settings: Settings,
    client: OnceLock<Option<Client>>,
    /// Set at the first failure, to its warning unless another compile has given one.
    failure: OnceLock<Option<String>>,
    programs: Mutex<FxHashMap<String, Option<Arc<Program>>>>,
}

impl Remote {
    /// Touches no network.
    pub fn from_environment() -> Result<Option<Remote>> {
        let settings = Settings::read(files::variable).map_err(Error::RemoteSetting)?;
        let (client, failure, programs) = Default::default();
        Ok(settings.map(|settings| Remote { settings, client, failure, programs }))
    }

    pub fn executes(&self) -> bool {
        self.settings.executes
    }

    pub fn warning(&self) -> Option<&str> {
        self.failure.get()?.as_deref()
    }

    /// Tries the server whether or not it is resting, and ends its rest if it answers.
    pub fn diagnose(&self, store: &Store) -> Result<String> {
        Client::connect(self.settings.clone()).map_err(|error| self.error(&error.to_string()))?;
        store.put(self.outage_key(), &SystemTime::UNIX_EPOCH);
        let access = if self.settings.writes { "is read and written" } else { "is only read" };
        let jobs = if self.settings.executes { "on its workers" } else { "here" };
        Ok(format!("{} answers; its cache {access}, and jobs run {jobs}", self.settings.url))
    }

    /// The output of the first entry for which `accept` gives something. `job` names what `tool` was asked to do.
    pub fn look_up<T>(
        &self,
        session: &Session,
        tool: &str,
        job: Digest,
        accept: impl Fn(&[u8]) -> Option<T>,
    ) -> Option<(T, Vec<u8>)> {
        self.with_program(session, tool, |client, program| {
            for Entry { note, output } in client.entries(&program.key(job))? {
                let Some(value) = accept(&note) else { continue };
                if let Some(bytes) = client.download(&[&output])?.remove(0) {
                    return Ok(Some((value, bytes)));
                }
            }
            Ok(None)
        })?
    }

    /// Does nothing unless the user has asked to write.
    pub fn share(&self, session: &Session, tool: &str, job: Digest, note: impl FnOnce() -> Vec<u8>, output: &[u8]) {
        if self.settings.writes {
            self.with_program(session, tool, |client, it| client.add_entry(&it.key(job), note(), output.to_vec()));
        }
    }

    /// `None` if the server has failed, now or lately, or if there is no telling which program `tool` is.
    fn with_program<T>(
        &self,
        session: &Session,
        tool: &str,
        work: impl FnOnce(&Client, &Program) -> api::Result<T>,
    ) -> Option<T> {
        let store = session.store.as_ref()?;
        let client = self.client(store)?;
        let mut programs = self.programs.lock().unwrap();
        let find = || Program::find(session, store, tool).map(Arc::new);
        let program = programs.entry(tool.to_owned()).or_insert_with(find).clone()?;
        drop(programs);
        self.unless_failed(store, session.trace.span("remote", || work(client, &program)))
    }

    fn client(&self, store: &Store) -> Option<&Client> {
        if self.failure.get().is_some() || self.time_since_failure(store) < REST {
            return None;
        }
        self.client.get_or_init(|| self.unless_failed(store, Client::connect(self.settings.clone()))).as_ref()
    }

    fn unless_failed<T>(&self, store: &Store, result: api::Result<T>) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            // These are not the server's fault.
            Err(api::Error::Interrupted | api::Error::File { .. }) => {}
            Err(error) => self.give_up(store, &error.to_string()),
        }
        None
    }

    fn give_up(&self, store: &Store, reason: &str) {
        self.failure.get_or_init(|| {
            let _lock = store.lock(self.outage_key());
            // A failure soon after a rest is the same outage, of which the user has heard.
            let is_news = self.time_since_failure(store) > 2 * REST;
            store.put(self.outage_key(), &SystemTime::now());
            let advice = "building here until it is back (`spirefly doctor` tries it at once)";
            is_news.then(|| format!("{}; {advice}", self.error(reason)))
        });
    }

    fn error(&self, reason: &str) -> Error {
        Error::Server { url: self.settings.url.clone(), reason: self.settings.printable(reason) }
    }

    fn time_since_failure(&self, store: &Store) -> Duration {
        store.get::<SystemTime>(self.outage_key()).and_then(|time| time.elapsed().ok()).unwrap_or(Duration::MAX)
    }

    fn outage_key(&self) -> Digest {
        let Settings { url, instance, writes, executes, .. } = &self.settings;
        Key::new("outage").with(url).with(instance).with([*writes, *executes].map(u8::from)).finish()
    }
}

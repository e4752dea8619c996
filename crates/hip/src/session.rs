//! What the jobs of one command share.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use spirefly_jobs::cache::{Disk, Store};
use spirefly_jobs::{Scratch, Slots, Trace};

use crate::error::{Error, Result};
use crate::files::{self, variable};
use crate::install::{Llvm, Rocm, found};
use crate::launcher::Launcher;
use crate::options::{Id, Options};
use crate::plan::Temporaries;
use crate::remote::Remote;

const DEFAULT_CAPACITY: u64 = 10 << 30;

/// The speed-ups, by their names in `SPIREFLY_DISABLE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpeedUp {
    Precompile,
    Splice,
    Reuse,
    StopEarly,
    Fork,
}

const SPEED_UPS: [(&str, SpeedUp); 5] = [
    ("precompile", SpeedUp::Precompile),
    ("splice", SpeedUp::Splice),
    ("reuse", SpeedUp::Reuse),
    ("stop-early", SpeedUp::StopEarly),
    ("fork", SpeedUp::Fork),
];

pub struct Session {
    pub options: Options,
    pub store: Option<Store>,
    /// It needs the store, so there is none without that.
    pub remote: Option<Remote>,
    pub disk: Disk,
    pub slots: Slots,
    pub launcher: Launcher,
    pub trace: Trace,
    pub temporaries: Temporaries,
    pub hits: AtomicU64,
    pub misses: AtomicU64,
    disabled: Vec<SpeedUp>,
    rocm: OnceLock<Rocm>,
    llvm: OnceLock<Llvm>,
    scratch: Scratch,
}

fn cache_folder() -> Option<PathBuf> {
    variable("SPIREFLY_CACHE_DIR").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("spirefly")))
}

fn cache_capacity() -> Result<u64> {
    let Some(size) = variable("SPIREFLY_CACHE_SIZE") else { return Ok(DEFAULT_CAPACITY) };
    size.parse().map(|size: bytesize::ByteSize| size.0).map_err(|_| Error::invalid("SPIREFLY_CACHE_SIZE", &size))
}

/// The cache that the environment names, whether or not it is turned on.
pub fn open_cache() -> Result<Store> {
    let folder = cache_folder().ok_or(Error::Usage("there is no cache folder; set HOME or SPIREFLY_CACHE_DIR"))?;
    Store::open(&folder, cache_capacity()?).map_err(Error::io("use the cache in", &folder))
}

pub fn cache_is_on() -> Result<bool> {
    match variable("SPIREFLY_CACHE").as_deref() {
        None | Some("on" | "1") => Ok(true),
        Some("off" | "0") => Ok(false),
        Some(other) => Err(Error::invalid("SPIREFLY_CACHE", other)),
    }
}

impl Session {
    /// A session that `runs_jobs` has a private folder for temporary files. Any other only prints their names.
    pub fn new(options: Options, runs_jobs: bool) -> Result<Session> {
        let jobserver = Slots::inherited_jobserver();
        let limit = match options.last(Id::Jobs) {
            Some(arg) if arg.value() != "jobserver" => {
                let count = arg.value().parse().ok().filter(|&count| count > 0);
                Some(count.ok_or_else(|| Error::invalid(arg.name(), arg.value()))?)
            }
            _ => None,
        };
        let names = variable("SPIREFLY_DISABLE").unwrap_or_default();
        let disabled = names.split(',').filter(|name| !name.is_empty()).map(|name| {
            SPEED_UPS
                .iter()
                .find(|row| row.0 == name)
                .map(|row| row.1)
                .ok_or_else(|| Error::invalid("SPIREFLY_DISABLE", name))
        });
        let disabled = disabled.collect::<Result<_>>()?;

        // A bad setting is the user's to mend, but a bad folder only costs time.
        cache_capacity()?;
        let store = open_cache().ok();
        let lock_folder = store.as_ref().map(|store| store.folder().to_owned());
        let scratch = Scratch::new("spirefly-").map_err(Error::io("write to", std::env::temp_dir()))?;
        let temporaries = match runs_jobs {
            true => Temporaries::new(files::text(scratch.folder()), 0),
            false => Temporaries::new(files::text(std::env::temp_dir()), fastrand::usize(..1 << 23)),
        };
        let store = if cache_is_on()? { store } else { None };
        Ok(Session {
            options,
            remote: Remote::from_environment()?.filter(|_| store.is_some()),
            store,
            disk: Disk::default(),
            slots: Slots::new(jobserver, lock_folder, limit),
            launcher: Launcher::default(),
            trace: Trace::default(),
            temporaries,
            hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
            disabled,
            rocm: OnceLock::new(),
            llvm: OnceLock::new(),
            scratch,
        })
    }

    pub fn allows(&self, speed_up: SpeedUp) -> bool {
        !self.disabled.contains(&speed_up)
    }

    /// Writes an output in one step, or a temporary file that nobody else can see the quick way.
    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        match self.temporaries.owns(path) {
            true => self.scratch.write(path.as_ref(), bytes).map_err(Error::io("write", path)),
            false => files::write(path, bytes),
        }
    }

    /// Reads a file that may be a temporary one.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.scratch.read(path.as_ref()).map_err(Error::io("read", path))
    }

    /// Comes before anything that reaches temporary files but through `read` and `write`.
    pub fn put_temporaries_on_disk(&self) -> Result<()> {
        self.scratch.put_on_disk().map_err(Error::io("write to", std::env::temp_dir()))
    }

    pub fn rocm(&self) -> Result<&Rocm> {
        found(&self.rocm, || Rocm::find(&self.options))
    }

    pub fn llvm(&self) -> Result<&Llvm> {
        found(&self.llvm, || Llvm::find(self.rocm().ok(), self.store.as_ref()))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let (hits, misses) = (self.hits.load(Ordering::Relaxed), self.misses.load(Ordering::Relaxed));
        if let Some(store) = self.store.as_ref().filter(|_| hits + misses > 0) {
            store.count(hits, misses);
        }
    }
}

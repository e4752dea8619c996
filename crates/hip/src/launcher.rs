//! Starts the processes of one command. A tool that several jobs run is started once, and forked for each.

use std::io;
use std::process::{Command, Output};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use spirefly_jobs::{ForkServer, Trace};
use spirefly_remote::CREDENTIALS_VARIABLE;

use crate::files;

/// A short compile spends a fifth of its time on page faults. This has glibc's allocator ask for huge pages, and keep
/// more freed blocks at hand.
const TUNABLES: &str = "GLIBC_TUNABLES";
const ALLOCATOR_SETTINGS: &str =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864:glibc.malloc.tcache_count=16384:glibc.malloc.mxfast=0";

/// A tool that cannot be a server prints its version. The other word is for whoever reads the list of processes.
const SERVER_ARGS: [&str; 2] = ["--version", "forked-by-spirefly"];

/// Empty until a job misses in the cache, and `None` if the tool cannot be one.
type LazyServer = Arc<OnceLock<Option<ForkServer>>>;

#[derive(Default)]
pub struct Launcher {
    servers: Mutex<FxHashMap<String, LazyServer>>,
}

impl Launcher {
    /// `programs` has one name for each job that may run.
    pub fn expect<'a>(&self, programs: impl Iterator<Item = &'a str>) {
        let mut seen = FxHashSet::default();
        for program in programs.filter(|program| !seen.insert(*program)) {
            self.servers.lock().unwrap().entry(program.to_owned()).or_default();
        }
    }

    /// Starts the program's server, if it is to have one. Call this before taking a slot, as all its jobs wait for it.
    pub fn prepare(&self, program: &str, trace: &Trace) {
        let start = || {
            let mut command = command(program);
            command.args(SERVER_ARGS);
            trace.span(&format!("starting {}", files::name(program)), || ForkServer::start(command).ok())
        };
        if let Some(server) = self.server(program) {
            server.get_or_init(start);
        }
    }

    pub fn run(&self, program: &str, args: &[String]) -> io::Result<Output> {
        let forked = self.server(program).and_then(|server| server.get()?.as_ref()?.run(args).ok());
        forked.map_or_else(|| spirefly_jobs::run_process(command(program).args(args)), Ok)
    }

    fn server(&self, program: &str) -> Option<LazyServer> {
        self.servers.lock().unwrap().get(program).cloned()
    }
}

fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command
        .env(TUNABLES, files::variable(TUNABLES).unwrap_or(ALLOCATOR_SETTINGS.to_owned()))
        .env_remove(CREDENTIALS_VARIABLE);
    command
}

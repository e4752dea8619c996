//! Real servers of the Remote Execution API, on loopback. `cargo xtask setup` installs them.

use std::net::{TcpListener, TcpStream};
use std::process::Child;
use std::time::Duration;

use crate::project::Project;

pub struct Server {
    process: Child,
    pub port: u16,
}

/// Blobs are files under `blobs`, so that a test can damage them.
const BUILDGRID: &str = "
server:
  - !channel
    address: 127.0.0.1:PORT
    SECURITY
storages:
  - !disk-storage &blobs
    path: blobs
caches:
  - !lru-action-cache &actions
    storage: *blobs
    max-cached-refs: 1000
instances:
  - name: team
    services:
      - !action-cache
        cache: *actions
      - !cas
        storage: *blobs
      - !bytestream
        storage: *blobs
thread-pool-size: 20
";

/// A worker that dies, or hangs, while a file of that name exists.
const WORKER: &str = r#"here=$(dirname "$0")
if [ -e "$here/die" ]; then kill -9 $$; fi
if [ -e "$here/hang" ]; then echo $$ > "$here/pid.$$"; mv "$here/pid.$$" "$here/hanging"; exec sleep 60; fi
exec buildbox-run "$@""#;

impl Server {
    /// A cache with the instance `team`. `security` continues the description of its port.
    pub fn buildgrid(project: &Project, security: &str) -> Server {
        Server::start(project, |port| {
            project.write("server.yml", BUILDGRID.replace("PORT", &port.to_string()).replace("SECURITY", security));
            "bgd server start server.yml".to_owned()
        })
    }

    /// A cache with workers, each of which sees nothing but its action's inputs.
    pub fn buildbox(project: &Project) -> Server {
        project.write_script("worker", WORKER);
        Server::start(project, |port| {
            // Without FUSE it links the inputs, as other servers do.
            format!(
                "env BUILDBOX_STAGER=copy-or-link buildbox-casd --bind 127.0.0.1:{port} --buildbox-run $PWD/worker \
                 --jobs 2 --reserved 1M --cache-failures=false $PWD/blobs"
            )
        })
    }

    fn start(project: &Project, command: impl Fn(u16) -> String) -> Server {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let line = format!("mkdir server-tmp; TMPDIR=$PWD/server-tmp exec {} > server.log 2>&1", command(port));
        let mut process = project.command(&line).spawn().unwrap();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(process.try_wait().unwrap().is_none(), "{}", project.text("server.log"));
            std::thread::sleep(Duration::from_millis(50));
        }
        Server { process, port }
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A test may have killed it already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

//! Keeps the Vulkan device in a process of its own, so that a driver that crashes or hangs fails one test only.
//!
//! The two sides exchange one line of JSON at a time. The worker starts by describing its device.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::pipeline::{Pipeline, Readback};
use crate::tools::Tools;
use crate::vulkan::{self, Device, DeviceFacts};

const USUAL_TIME_LIMIT: Duration = Duration::from_secs(120);
/// Marks our lines: a shader's `printf` and the driver write to the same stream.
const REPLY: &str = "reply: ";

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// The pipeline's YAML file.
    pub pipeline: PathBuf,
    pub modules: Vec<PathBuf>,
    /// How often to launch it. More than once is for timing.
    pub launches: u32,
}

/// The worker's side.
pub fn serve(loader: Option<&Path>) -> Result<()> {
    let device = Device::open(loader);
    reply(device.as_ref().map(Device::facts))?;
    let Ok(device) = device else { return Ok(()) };
    for line in std::io::stdin().lines() {
        reply(execute(&device, &serde_json::from_str(&line?)?).as_ref())?;
    }
    Ok(())
}

fn execute(device: &Device, request: &Request) -> Result<Readback> {
    let pipeline = Pipeline::read(&request.pipeline)?;
    let read = |path: &PathBuf| Ok(ash::util::read_spv(&mut std::fs::File::open(path)?)?);
    let modules = request.modules.iter().map(read).collect::<Result<Vec<_>>>()?;
    vulkan::execute(device, &pipeline, &modules, request.launches)
}

fn reply(result: Result<impl Serialize, &anyhow::Error>) -> Result<()> {
    println!("\n{REPLY}{}", serde_json::to_string(&result.map_err(|error| format!("{error:#}")))?);
    Ok(())
}

/// The caller's side. It starts a worker when it first needs one, and another after each loss.
pub struct Worker {
    command: Command,
    process: Option<(Process, DeviceFacts)>,
    /// For one pipeline.
    pub time_limit: Duration,
}

impl Worker {
    /// With `system_device`, the machine's own drivers serve in place of the installed lavapipe.
    pub fn new(tools: &Tools, system_device: bool) -> Worker {
        let mut command = Command::new(std::env::args_os().next().expect("a program has a name"));
        command.arg("worker").env("MESA_SHADER_CACHE_DISABLE", "true").stdin(Stdio::piped()).stdout(Stdio::piped());
        if let Some((loader, manifest)) = tools.lavapipe().filter(|_| !system_device) {
            command.arg(loader).env("VK_DRIVER_FILES", manifest);
        }
        Worker { command, process: None, time_limit: USUAL_TIME_LIMIT }
    }

    /// Turns off lavapipe's LLVM passes, which take most of the time of a shader that runs only once.
    pub fn without_optimizer(mut self) -> Worker {
        self.command.env("GALLIVM_PERF", "nopt");
        self
    }

    /// Runs work groups and tiles one after the other, so that racing writes end the same way each time.
    pub fn on_one_thread(mut self) -> Worker {
        self.command.env("LP_NUM_THREADS", "0");
        self
    }

    pub fn facts(&mut self) -> Result<&DeviceFacts> {
        Ok(&self.started()?.1)
    }

    pub fn execute(&mut self, request: &Request) -> Result<Readback> {
        let time_limit = self.time_limit;
        let (process, _) = self.started()?;
        let outcome = process.send(request).and_then(|()| process.receive(time_limit));
        if outcome.is_err() {
            self.process = None;
        }
        outcome
    }

    fn started(&mut self) -> Result<&mut (Process, DeviceFacts)> {
        if self.process.is_none() {
            let mut process = Process::start(&mut self.command)?;
            let facts = process.receive(USUAL_TIME_LIMIT).context("cannot open a Vulkan device")?;
            self.process = Some((process, facts));
        }
        Ok(self.process.as_mut().expect("just started"))
    }
}

struct Process {
    child: Child,
    replies: Receiver<String>,
}

impl Process {
    fn start(command: &mut Command) -> Result<Process> {
        let mut child = command.spawn().context("cannot start the Vulkan worker")?;
        let output = BufReader::new(child.stdout.take().expect("piped"));
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || {
            let lines = output.lines().map_while(Result::ok);
            lines.filter_map(|line| line.strip_prefix(REPLY).map(str::to_owned)).try_for_each(|line| sender.send(line))
        });
        Ok(Process { child, replies })
    }

    fn send(&mut self, request: &Request) -> Result<()> {
        Ok(writeln!(self.child.stdin.as_mut().expect("piped"), "{}", serde_json::to_string(request)?)?)
    }

    fn receive<Reply: DeserializeOwned>(&mut self, time_limit: Duration) -> Result<Reply> {
        match self.replies.recv_timeout(time_limit) {
            Ok(line) => serde_json::from_str::<Result<Reply, String>>(&line)?.map_err(|message| anyhow!(message)),
            Err(RecvTimeoutError::Timeout) => bail!("the Vulkan driver gave no answer in {time_limit:?}"),
            Err(RecvTimeoutError::Disconnected) => bail!("the Vulkan driver crashed ({})", self.child.wait()?),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only when the worker is gone already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_fails_one_request_and_the_next_gets_a_new_worker() {
        let script = r#"echo 'reply: {"Ok":{"name":"mock","is_gpu":false,"wave_size":4,"matrix_size":0,"features":[]}}'; read -r request
            case $request in *crash*) kill -KILL $$;; esac
            echo 'noise'; echo 'reply: {"Ok":{"buffers":{},"seconds":2.0}}'"#;
        let mut command = Command::new("sh");
        command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut worker = Worker { command, process: None, time_limit: USUAL_TIME_LIMIT };
        let request = |name: &str| Request { pipeline: name.into(), modules: Vec::new(), launches: 1 };
        let error = worker.execute(&request("crash")).err().expect("the worker died");
        assert!(error.to_string().starts_with("the Vulkan driver crashed"), "{error}");
        assert_eq!(worker.execute(&request("fine")).unwrap().seconds, 2.0);
    }
}

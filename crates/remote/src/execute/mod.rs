//! Runs an action on a worker.

use std::time::{Duration, Instant};

use prost::Message;

use crate::action::Action;
use crate::blob::{Blob, Digest};
use crate::client::{Client, method};
use crate::error::{Error, Result, check, code};
use crate::grpc::{Call, Patience, malformed};
use crate::proto::{
    ActionResult, EXECUTING, Empty, ExecuteOperationMetadata, ExecuteRequest, ExecuteResponse, Named, Operation,
};

/// An upload of this many bytes is worth making only once, though that keeps the other jobs waiting.
const LARGE_UPLOAD: i64 = 1 << 20;
const CANCELLING: Patience = Patience { limit: Duration::from_secs(1), ends_at_interrupt: false };

pub struct Execution {
    pub exit_code: i32,
    /// The action's first output. Empty if it failed.
    pub output: Vec<u8>,
    /// Of every output that the action declared. Whatever else the reply lists is ignored.
    pub digests: Vec<Digest>,
    /// Standard output, then standard error.
    pub printed: [Vec<u8>; 2],
    pub uploaded_bytes: i64,
}

/// An operation as last heard of.
struct Progress {
    name: Option<String>,
    is_executing: bool,
    since: Instant,
}

impl Client {
    /// `take_turn` waits until no other job of this machine makes a large upload, and gives what holds that turn.
    pub fn execute<Turn>(&self, action: &Action, take_turn: impl Fn() -> Turn) -> Result<Execution> {
        let (digest, messages) = action.describe(Some(self.settings()));
        let blobs: Vec<&Blob> = messages.iter().chain(action.inputs.iter().map(|input| &input.blob)).collect();
        let size = |blobs: &[&Blob]| blobs.iter().map(|blob| blob.digest.size).sum::<i64>();
        let (mut uploaded_bytes, mut is_repeat) = (0, false);
        // These two say that an input, an output or the operation itself has been evicted.
        let may_pass = |error: &Error| error.is(code::FAILED_PRECONDITION) || error.is(code::NOT_FOUND);
        self.retry(may_pass, || {
            let mut missing = self.missing(&blobs)?;
            let turn = (size(&missing) >= LARGE_UPLOAD).then(&take_turn);
            if turn.is_some() {
                missing = self.missing(&missing)?;
            }
            self.upload(&missing)?;
            uploaded_bytes += size(&missing);
            drop(turn);

            let skip_cache_lookup = std::mem::replace(&mut is_repeat, true);
            let action_digest = Some(digest.clone());
            let result =
                self.run(&ExecuteRequest { instance_name: self.instance(), skip_cache_lookup, action_digest })?;
            Ok(Execution { uploaded_bytes, ..self.collect(action, result)? })
        })
    }

    fn run(&self, request: &ExecuteRequest) -> Result<ActionResult> {
        let mut progress = Progress { name: None, is_executing: false, since: Instant::now() };
        let result = self.retry(Error::may_pass, || self.follow(request, &mut progress));
        if let Some(name) = progress.name {
            // Not every server can cancel, and there is nothing more to do about one that cannot.
            let _: Result<Empty> =
                self.channel.ask("google.longrunning.Operations/CancelOperation", &Named { name }, CANCELLING);
        }
        result
    }

    /// Starts the operation, or takes it up again.
    fn listen(&self, request: &ExecuteRequest, progress: &Progress) -> Result<Call<'_>> {
        match progress.name.clone() {
            None => self.channel.subscribe(&method("Execution/Execute"), request),
            Some(name) => self.channel.subscribe(&method("Execution/WaitExecution"), &Named { name }),
        }
    }

    fn follow(&self, request: &ExecuteRequest, progress: &mut Progress) -> Result<ActionResult> {
        let mut call = self.listen(request, progress)?;
        loop {
            match call.receive::<Operation>() {
                Ok(Some(operation)) if operation.done => {
                    progress.name = None;
                    check(operation.error)?;
                    let response = ExecuteResponse::decode(&operation.response.unwrap_or_default().value[..]);
                    let response = response.map_err(malformed)?;
                    check(response.status)?;
                    return response.result.ok_or(Error::Unfit("an action ended with no result"));
                }
                Ok(Some(operation)) => progress.note(operation)?,
                // A server may end the stream at any time, and then expects to be asked again.
                Ok(None) if progress.name.is_some() => {
                    self.channel.pause(Duration::from_millis(100))?;
                    call = self.listen(request, progress)?;
                }
                Ok(None) => return Err(Error::Unfit("an action was given no operation")),
                // Silence is usual while a worker compiles, so long as the server is still there.
                Err(Error::Timeout { .. }) => drop(self.capabilities()?),
                Err(error) => return Err(error),
            }
            let (what, limit) = match progress.is_executing {
                true => ("an action did not end", self.settings().action_timeout),
                false => ("no worker took an action", self.settings().queue_timeout),
            };
            if progress.since.elapsed() > limit {
                return Err(Error::Timeout { what, limit });
            }
        }
    }

    fn collect(&self, action: &Action, result: ActionResult) -> Result<Execution> {
        let declared = action.outputs.iter().filter(|_| result.exit_code == 0).map(|name| result.output(name));
        let digests: Vec<Digest> = declared.collect::<Option<_>>().ok_or(Error::Unfit("a worker left no output"))?;
        let empty = Digest::of(&[]);
        let streams = [(result.stdout_digest, result.stdout_raw), (result.stderr_digest, result.stderr_raw)];
        let [stdout, stderr] = streams.each_ref().map(|(digest, raw)| digest.as_ref().filter(|_| raw.is_empty()));
        let blobs = self.download(&[digests.first(), stdout, stderr].map(|digest| digest.unwrap_or(&empty)))?;
        let Ok([Some(output), Some(stdout), Some(stderr)]) = <[_; 3]>::try_from(blobs) else {
            return Err(Error::Status { code: code::NOT_FOUND, message: "an output has been evicted".to_owned() });
        };
        let [(_, raw_stdout), (_, raw_stderr)] = streams;
        let printed = [[raw_stdout, stdout].concat(), [raw_stderr, stderr].concat()];
        Ok(Execution { exit_code: result.exit_code, output, digests, printed, uploaded_bytes: 0 })
    }
}

impl Progress {
    /// An action whose worker was lost goes back to the queue, and its clock starts again.
    fn note(&mut self, operation: Operation) -> Result<()> {
        let metadata = ExecuteOperationMetadata::decode(&operation.metadata.unwrap_or_default().value[..]);
        // A server that gives no stage may be at any.
        let is_executing = matches!(metadata.map_err(malformed)?.stage, 0 | EXECUTING..);
        if is_executing != self.is_executing {
            (self.is_executing, self.since) = (is_executing, Instant::now());
        }
        self.name = Some(operation.name);
        Ok(())
    }
}

#[cfg(test)]
mod tests;

//! What real servers do rarely, from one on loopback that follows a script.

use std::sync::{Arc, Mutex};

use bytes::{BufMut, Bytes};
use http::{HeaderMap, HeaderValue, Response};

use super::*;
use crate::grpc::Channel;
use crate::proto::{Any, Capabilities};
use crate::settings::Settings;

const QUEUED: i32 = 2;

/// How the server answers one call for an operation.
#[derive(Clone, Copy)]
enum Answer {
    /// It names this stage, and ends the stream with this status.
    StageThenStatus(i32, i32),
    StageThenSilence(i32),
    Done,
}

fn frame(message: &impl Message) -> Bytes {
    let mut bytes = vec![0];
    bytes.put_u32(message.encoded_len() as u32);
    message.encode(&mut bytes).unwrap();
    bytes.into()
}

fn at_stage(stage: i32) -> Bytes {
    let metadata = Some(Any { value: ExecuteOperationMetadata { stage }.encode_to_vec() });
    frame(&Operation { name: "job".to_owned(), metadata, ..Operation::default() })
}

fn done() -> Bytes {
    let result = Some(ActionResult { exit_code: 7, ..ActionResult::default() });
    let response = Some(Any { value: ExecuteResponse { result, status: None }.encode_to_vec() });
    frame(&Operation { done: true, response, ..Operation::default() })
}

async fn serve(listener: std::net::TcpListener, script: Vec<Answer>, calls: Arc<Mutex<Vec<String>>>) {
    listener.set_nonblocking(true).unwrap();
    let (socket, _) = tokio::net::TcpListener::from_std(listener).unwrap().accept().await.unwrap();
    let mut connection = h2::server::handshake(socket).await.unwrap();
    let (mut script, mut open) = (script.into_iter(), Vec::new());
    while let Some(Ok((request, mut responder))) = connection.accept().await {
        let name = request.uri().path().rsplit('/').next().unwrap().to_owned();
        let (message, status) = match name.as_str() {
            "GetCapabilities" => (frame(&Capabilities::default()), Some(0)),
            "CancelOperation" => (frame(&Empty {}), Some(0)),
            _ => match script.next().unwrap() {
                Answer::StageThenStatus(stage, status) => (at_stage(stage), Some(status)),
                Answer::StageThenSilence(stage) => (at_stage(stage), None),
                Answer::Done => (done(), Some(0)),
            },
        };
        calls.lock().unwrap().extend((name != "GetCapabilities").then_some(name));
        let mut stream = responder.send_response(Response::new(()), false).unwrap();
        stream.send_data(message, false).unwrap();
        if let Some(status) = status {
            stream
                .send_trailers(HeaderMap::from_iter([("grpc-status".parse().unwrap(), HeaderValue::from(status))]))
                .unwrap();
        }
        open.push((request, stream));
    }
}

/// The action's exit code or the error, and the calls that the server had.
fn run(script: &[Answer], short_timeout: &str) -> (String, Vec<String>) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("grpc://{}", listener.local_addr().unwrap());
    let calls = Arc::default();
    let server = serve(listener, script.to_vec(), Arc::clone(&calls));
    std::thread::spawn(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(server));

    let values = [("SPIREFLY_REMOTE", url.as_str()), ("SPIREFLY_REMOTE_TIMEOUT", "2"), (short_timeout, "0.5")];
    let settings = Settings::read(|name| values.iter().find(|row| row.0 == name).map(|row| row.1.to_owned()));
    let client = Client { channel: Channel::new(settings.unwrap().unwrap()).unwrap(), batch_limit: 0 };
    let result = client.run(&ExecuteRequest::default());
    let calls = calls.lock().unwrap().clone();
    (result.map_or_else(|error| error.to_string(), |result| result.exit_code.to_string()), calls)
}

#[test]
fn a_stream_that_ends_or_breaks_is_taken_up_again() {
    let script =
        [Answer::StageThenStatus(QUEUED, 0), Answer::StageThenStatus(EXECUTING, code::UNAVAILABLE), Answer::Done];
    let (result, calls) = run(&script, "");
    assert_eq!(result, "7");
    assert_eq!(calls, ["Execute", "WaitExecution", "WaitExecution"]);
}

#[test]
fn an_action_that_waits_or_runs_too_long_is_cancelled() {
    for (stage, variable, message) in [
        (QUEUED, "SPIREFLY_REMOTE_QUEUE_TIMEOUT", "no worker took an action within 0.5 s"),
        (EXECUTING, "SPIREFLY_REMOTE_ACTION_TIMEOUT", "an action did not end within 0.5 s"),
    ] {
        let (result, calls) = run(&[Answer::StageThenSilence(stage)], variable);
        assert_eq!(result, message);
        assert_eq!(calls, ["Execute", "CancelOperation"]);
    }
}

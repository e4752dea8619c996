//! gRPC calls: messages with a length before each, on one stream of an HTTP/2 connection, and a status at the end.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::client::{ResponseFuture, SendRequest};
use h2::{RecvStream, SendStream};
use http::{HeaderMap, Request};
use prost::Message;
use tokio::runtime::Runtime;

use crate::connect::connect;
use crate::error::{Error, Result};
use crate::settings::Settings;

/// A byte that says whether the message is compressed, and its length.
const PREFIX: usize = 5;
const LARGEST_MESSAGE: usize = 64 << 20;
const INTERRUPT_LATENCY: Duration = Duration::from_millis(50);
const NO_ANSWER: &str = "there was no answer";

pub struct Channel {
    pub settings: Settings,
    connection: Mutex<Option<Result<SendRequest<Bytes>>>>,
    /// It has no threads: whichever caller waits drives the connection for all. It is `None` only while dropped.
    runtime: Option<Runtime>,
}

/// How long each step of a call may take.
#[derive(Clone, Copy)]
pub struct Patience {
    pub limit: Duration,
    /// False for the calls that clean up after Ctrl-C.
    pub ends_at_interrupt: bool,
}

/// Dropping a call resets its stream.
pub struct Call<'a> {
    channel: &'a Channel,
    patience: Patience,
    requests: SendStream<Bytes>,
    head: ResponseFuture,
    body: Option<RecvStream>,
    received: BytesMut,
}

impl Channel {
    /// Connects at the first call.
    pub fn new(settings: Settings) -> Result<Channel> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::connection)?;
        Ok(Channel { settings, connection: Mutex::default(), runtime: Some(runtime) })
    }

    pub fn patience(&self) -> Patience {
        Patience { limit: self.settings.timeout, ends_at_interrupt: true }
    }

    /// A call with one request and one reply.
    pub fn ask<R: Message + Default>(&self, method: &str, request: &impl Message, patience: Patience) -> Result<R> {
        let mut call = self.open(method, patience, true)?;
        call.send(request, true)?;
        call.only_reply()
    }

    /// A call with one request and a stream of replies.
    pub fn subscribe(&self, method: &str, request: &impl Message) -> Result<Call<'_>> {
        let mut call = self.open(method, self.patience(), false)?;
        call.send(request, true).map(|_| call)
    }

    /// A stream has no deadline that the server could be told, as it lasts for as long as it makes progress.
    pub fn open(&self, method: &str, patience: Patience, has_deadline: bool) -> Result<Call<'_>> {
        let scheme = if self.settings.uses_tls { "https" } else { "http" };
        let mut request = Request::post(format!("{scheme}://{}/{method}", self.settings.authority))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("user-agent", concat!("spirefly/", env!("CARGO_PKG_VERSION")));
        if has_deadline {
            request = request.header("grpc-timeout", format!("{}S", patience.limit.as_secs() + 1));
        }
        let request = self.settings.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let request = request.body(()).map_err(Error::connection)?;

        let mut connection = self.connection.lock().unwrap();
        let sender = connection.get_or_insert_with(|| self.wait(patience, connect(&self.settings))).clone();
        let opened = sender.and_then(|sender| {
            self.wait(patience, async {
                sender.ready().await.and_then(|mut it| it.send_request(request, false)).map_err(Error::connection)
            })
        });
        // A retry connects anew. Any other failure stays, so that the threads behind this one need not wait for it.
        let (head, requests) = opened.inspect_err(|error| drop(connection.take_if(|_| error.may_pass())))?;
        Ok(Call { channel: self, patience, requests, head, body: None, received: BytesMut::new() })
    }

    pub fn pause(&self, time: Duration) -> Result<()> {
        self.wait(Patience { limit: Duration::MAX, ends_at_interrupt: true }, async {
            tokio::time::sleep(time).await;
            Ok(())
        })
    }

    fn wait<T>(&self, patience: Patience, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.runtime.as_ref().expect("it is taken only on drop").block_on(async {
            let (mut work, start) = (pin!(work), Instant::now());
            while start.elapsed() < patience.limit {
                if patience.ends_at_interrupt && spirefly_jobs::is_interrupted() {
                    return Err(Error::Interrupted);
                }
                if let Ok(result) = tokio::time::timeout(INTERRUPT_LATENCY, &mut work).await {
                    return result;
                }
            }
            Err(Error::Timeout { what: NO_ANSWER, limit: patience.limit })
        })
    }
}

impl Drop for Channel {
    /// A name look-up that hangs must not hold up the exit.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Call<'_> {
    /// False if the server has stopped listening, in which case its reply says why.
    pub fn send(&mut self, message: &impl Message, is_last: bool) -> Result<bool> {
        let mut frame = BytesMut::with_capacity(PREFIX + message.encoded_len());
        frame.put_u8(0);
        frame.put_u32(message.encoded_len() as u32);
        message.encode(&mut frame).map_err(Error::connection)?;
        while !frame.is_empty() {
            self.requests.reserve_capacity(frame.len());
            let room = poll_fn(|context| match self.requests.capacity() {
                0 => self.requests.poll_capacity(context),
                room => std::task::Poll::Ready(Some(Ok(room))),
            });
            let Some(Ok(room)) = self.channel.wait(self.patience, async { Ok(room.await) })? else { return Ok(false) };
            let part = frame.split_to(room.min(frame.len())).freeze();
            if self.requests.send_data(part, is_last && frame.is_empty()).is_err() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn only_reply<R: Message + Default>(mut self) -> Result<R> {
        match (self.receive()?, self.receive::<R>()?) {
            (Some(reply), None) => Ok(reply),
            _ => Err(Error::Unfit("a call did not have exactly one reply")),
        }
    }

    /// `None` once the call has ended well. After a timeout it may be called again.
    pub fn receive<R: Message + Default>(&mut self) -> Result<Option<R>> {
        let (channel, patience) = (self.channel, self.patience);
        let body = match &mut self.body {
            Some(body) => body,
            None => {
                let head = channel.wait(patience, async { (&mut self.head).await.map_err(Error::connection) })?;
                // A call that ends at once has its status here.
                match status(head.headers()) {
                    Some(status) => return status.map(|()| None),
                    None if head.status().is_success() => self.body.insert(head.into_body()),
                    None => return Err(Error::Connection(format!("HTTP status {}", head.status()))),
                }
            }
        };
        loop {
            if let Some(&[is_compressed, ref length @ ..]) = self.received.first_chunk::<PREFIX>() {
                let length = u32::from_be_bytes(*length) as usize;
                if is_compressed != 0 || length > LARGEST_MESSAGE {
                    return Err(Error::Unfit("a reply is compressed or too large"));
                }
                if self.received.len() >= PREFIX + length {
                    self.received.advance(PREFIX);
                    return R::decode(self.received.split_to(length)).map(Some).map_err(malformed);
                }
            }
            let data = channel.wait(patience, async { body.data().await.transpose().map_err(Error::connection) })?;
            let Some(data) = data else { break };
            body.flow_control().release_capacity(data.len()).map_err(Error::connection)?;
            self.received.extend_from_slice(&data);
        }
        let trailers = channel.wait(patience, async { body.trailers().await.map_err(Error::connection) })?;
        trailers.as_ref().and_then(status).unwrap_or(Err(Error::Unfit("a call ended with no status"))).map(|()| None)
    }
}

pub fn malformed(_: prost::DecodeError) -> Error {
    Error::Unfit("a reply is malformed")
}

fn status(headers: &HeaderMap) -> Option<Result<()>> {
    let code = headers.get("grpc-status")?.to_str().ok()?.parse().ok()?;
    let message = headers.get("grpc-message").map_or(&[][..], |message| message.as_bytes());
    let message = percent_encoding::percent_decode(message).decode_utf8_lossy().into_owned();
    Some(if code == 0 { Ok(()) } else { Err(Error::Status { code, message }) })
}

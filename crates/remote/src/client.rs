//! A server whose capabilities are known, and calls to it that are tried again.

use std::time::Duration;

use prost::Message;

use crate::error::{Error, Result};
use crate::grpc::Channel;
use crate::proto::{Capabilities, Named, SHA256};
use crate::settings::Settings;

/// gRPC's usual limit on a message is 4 MiB, and not every server with that limit states one for batches.
const LARGEST_BATCH: i64 = 3 << 20;
const PAUSES: [Duration; 3] = [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(800)];

pub struct Client {
    pub(crate) channel: Channel,
    pub(crate) batch_limit: i64,
}

pub(crate) fn method(name: &str) -> String {
    format!("build.bazel.remote.execution.v2.{name}")
}

impl Client {
    /// Fails unless the server can do what the settings ask for.
    pub fn connect(settings: Settings) -> Result<Client> {
        let client = Client { channel: Channel::new(settings)?, batch_limit: LARGEST_BATCH };
        let capabilities = client.capabilities()?;
        let cache = capabilities.cache.unwrap_or_default();
        if capabilities.low_api_version.is_some_and(|version| version.major > 2) {
            return Err(Error::Unfit("it has dropped version 2 of the API"));
        }
        if !cache.digest_functions.contains(&SHA256) {
            return Err(Error::Unfit("it does not take SHA-256 digests"));
        }
        if client.settings().executes && !capabilities.execution.is_some_and(|it| it.exec_enabled) {
            return Err(Error::Unfit("it does not execute actions; unset SPIREFLY_REMOTE_EXECUTE"));
        }
        let stated = Some(cache.max_batch_total_size_bytes).filter(|limit| (1..LARGEST_BATCH).contains(limit));
        Ok(Client { batch_limit: stated.unwrap_or(LARGEST_BATCH), ..client })
    }

    pub fn settings(&self) -> &Settings {
        &self.channel.settings
    }

    pub(crate) fn instance(&self) -> String {
        self.settings().instance.clone()
    }

    pub(crate) fn capabilities(&self) -> Result<Capabilities> {
        self.ask("Capabilities/GetCapabilities", &Named { name: self.instance() })
    }

    pub(crate) fn ask<R: Message + Default>(&self, name: &str, request: &impl Message) -> Result<R> {
        self.retry(Error::may_pass, || self.channel.ask(&method(name), request, self.channel.patience()))
    }

    /// The pauses are jittered, so that the clients of a server that stumbled do not all come back at once.
    pub(crate) fn retry<T>(&self, may_pass: fn(&Error) -> bool, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        for pause in PAUSES {
            match attempt() {
                Err(error) if may_pass(&error) => self.channel.pause(pause.mul_f64(0.5 + fastrand::f64()))?,
                result => return result,
            }
        }
        attempt()
    }
}

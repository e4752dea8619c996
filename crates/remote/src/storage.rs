//! Blobs to and from the content-addressed storage: small ones in batches, large ones as streams.

use std::collections::{HashMap, HashSet};

use crate::blob::{Blob, Digest};
use crate::client::Client;
use crate::error::{Error, Result, check, unless_missing};
use crate::proto::{
    BatchReadResponse, BatchUpdateRequest, BatchUpdateResponse, BlobData, Digests, Named, ReadResponse, WriteRequest,
    WriteResponse,
};

/// What a blob adds to a batch beside its bytes.
const BATCH_OVERHEAD: i64 = 128;
const DIGESTS_PER_QUESTION: usize = 10_000;
const CHUNK: usize = 512 << 10;
const LARGEST_DOWNLOAD: i64 = 1 << 30;

const CORRUPT: Error = Error::Unfit("a blob does not match its digest");

impl Client {
    /// Those that the server lacks, each once.
    pub(crate) fn missing<'a>(&self, blobs: &[&'a Blob]) -> Result<Vec<&'a Blob>> {
        // Every server has the empty blob, though not every one admits it.
        let mut seen = HashSet::new();
        let mut blobs: Vec<_> =
            blobs.iter().copied().filter(|it| it.digest.size > 0 && seen.insert(&it.digest)).collect();
        let mut missing = HashSet::new();
        for part in blobs.chunks(DIGESTS_PER_QUESTION) {
            let digests = part.iter().map(|blob| blob.digest.clone()).collect();
            let request = Digests { instance_name: self.instance(), digests };
            missing.extend(self.ask::<Digests>("ContentAddressableStorage/FindMissingBlobs", &request)?.digests);
        }
        blobs.retain(|blob| missing.contains(&blob.digest));
        Ok(blobs)
    }

    pub(crate) fn upload(&self, blobs: &[&Blob]) -> Result<()> {
        let (batches, large) = self.batches(blobs, |blob| &blob.digest);
        for batch in batches {
            let data = |blob: &&Blob| {
                Ok(BlobData { digest: Some(blob.digest.clone()), data: blob.bytes()?.into_owned(), status: None })
            };
            let requests = batch.into_iter().map(data).collect::<Result<_>>()?;
            let request = BatchUpdateRequest { instance_name: self.instance(), requests };
            let reply: BatchUpdateResponse = self.ask("ContentAddressableStorage/BatchUpdateBlobs", &request)?;
            reply.responses.into_iter().try_for_each(|response| check(response.status))?;
        }
        large.into_iter().try_for_each(|blob| self.retry(Error::may_pass, || self.write_stream(blob)))
    }

    /// Each blob, checked against its digest, or `None` where it has been evicted.
    pub fn download(&self, digests: &[&Digest]) -> Result<Vec<Option<Vec<u8>>>> {
        let total = digests.iter().try_fold(0, |total: i64, it| total.checked_add(it.size).filter(|_| it.size >= 0));
        if total.is_none_or(|total| total > LARGEST_DOWNLOAD) {
            return Err(Error::Unfit("a result is larger than 1 GiB"));
        }
        let mut found = HashMap::from([(Digest::of(&[]), Vec::new())]);
        let wanted: Vec<&Digest> = digests.iter().copied().filter(|digest| digest.size > 0).collect();
        let (batches, large) = self.batches(&wanted, |digest| digest);
        for batch in batches {
            let digests = batch.into_iter().map(|&digest| digest.clone()).collect();
            let request = Digests { instance_name: self.instance(), digests };
            let reply: BatchReadResponse = self.ask("ContentAddressableStorage/BatchReadBlobs", &request)?;
            for BlobData { digest, data, status } in reply.responses {
                found.extend(unless_missing(check(status))?.and(digest).map(|digest| (digest, data)));
            }
        }
        for &digest in large {
            let bytes = unless_missing(self.retry(Error::may_pass, || self.read_stream(digest)))?;
            found.extend(bytes.map(|bytes| (digest.clone(), bytes)));
        }
        if found.iter().any(|(digest, bytes)| Digest::of(bytes) != *digest) {
            return Err(CORRUPT);
        }
        Ok(digests.iter().map(|&digest| found.get(digest).cloned()).collect())
    }

    /// Groups that each fit a batch, and the items that fit none.
    fn batches<'a, T>(&self, items: &'a [T], digest: fn(&T) -> &Digest) -> (Vec<Vec<&'a T>>, Vec<&'a T>) {
        let (mut batches, mut large, mut room) = (Vec::<Vec<&T>>::new(), Vec::new(), 0);
        for item in items {
            let size = digest(item).size + BATCH_OVERHEAD;
            match batches.last_mut() {
                _ if size > self.batch_limit => large.push(item),
                Some(batch) if size <= room => {
                    batch.push(item);
                    room -= size;
                }
                _ => {
                    batches.push(vec![item]);
                    room = self.batch_limit - size;
                }
            }
        }
        (batches, large)
    }

    fn resource(&self, upload: &str, Digest { hash, size }: &Digest) -> String {
        format!("{}/{upload}blobs/{hash}/{size}", self.settings().instance).trim_start_matches('/').to_owned()
    }

    fn write_stream(&self, blob: &Blob) -> Result<()> {
        let (bytes, mut name) = (blob.bytes()?, self.resource(&format!("uploads/{}/", random_uuid()), &blob.digest));
        let mut call = self.channel.open("google.bytestream.ByteStream/Write", self.channel.patience(), false)?;
        for (offset, data) in (0..).step_by(CHUNK).zip(bytes.chunks(CHUNK)) {
            let (resource_name, finish_write) = (std::mem::take(&mut name), offset + data.len() == bytes.len());
            let request = WriteRequest { resource_name, write_offset: offset as i64, finish_write, data: data.into() };
            // The server ends the call early if another client has just sent the same blob.
            if !call.send(&request, finish_write)? {
                break;
            }
        }
        let is_whole = call.only_reply::<WriteResponse>()?.committed_size == blob.digest.size;
        is_whole.then_some(()).ok_or(Error::Unfit("it kept only a part of a blob"))
    }

    fn read_stream(&self, digest: &Digest) -> Result<Vec<u8>> {
        let request = Named { name: self.resource("", digest) };
        let (mut call, mut bytes) =
            (self.channel.subscribe("google.bytestream.ByteStream/Read", &request)?, Vec::new());
        while let Some(ReadResponse { data }) = call.receive()? {
            bytes.extend(data);
            if bytes.len() as i64 > digest.size {
                return Err(CORRUPT);
            }
        }
        Ok(bytes)
    }
}

/// Of version 4.
fn random_uuid() -> String {
    let digits = |count| (0..count).map(|_| fastrand::digit(16)).collect::<String>();
    format!("{}-{}-4{}-8{}-{}", digits(8), digits(4), digits(3), digits(3), digits(12))
}

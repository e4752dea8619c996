//! Compressed bundles (`CCOB`): a short header, then one zstd or zlib stream.

use std::borrow::Cow;
use std::io::Read;

use md5::{Digest, Md5};
use zstd::zstd_safe::CParameter;

use crate::bytes::{Fields, push};
use crate::{Error, Result};

const MAGIC: &[u8] = b"CCOB";
const ZLIB: u64 = 0;
const ZSTD: u64 = 1;

/// The largest bundle that is expanded, in bytes.
pub(crate) const EXPANDED_LIMIT: u64 = 16 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Compression {
    /// Of the header: 2 has 32-bit lengths, 3 has 64-bit ones.
    pub version: u16,
    /// zstd's.
    pub level: i32,
}

struct Header<'a> {
    method: u64,
    expanded_length: u64,
    length: usize,
    /// Version 1 states no length, so its stream runs on to the end of the input.
    stream: &'a [u8],
}

pub fn is_compressed(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

pub fn compress(bundle: &[u8], how: Compression) -> Result<Vec<u8>> {
    let width = match how.version {
        2 if u32::try_from(bundle.len()).is_ok() => 4,
        2 => return Err(Error::Unsupported { what: "over 4 GiB, compressed bundle version", number: 2 }),
        3 => 8,
        other => return Err(Error::Unsupported { what: "compressed bundle version", number: other.into() }),
    };
    let mut compressor = zstd::bulk::Compressor::new(how.level)?;
    // The code objects of one bundle are much alike, and far apart.
    compressor.set_parameter(CParameter::EnableLongDistanceMatching(true))?;
    let stream = compressor.compress(bundle)?;

    let mut bytes = MAGIC.to_vec();
    push(&mut bytes, how.version.into(), 2);
    push(&mut bytes, ZSTD as usize, 2);
    push(&mut bytes, 16 + 2 * width + stream.len(), width);
    push(&mut bytes, bundle.len(), width);
    bytes.extend_from_slice(&Md5::digest(bundle)[..8]);
    bytes.extend_from_slice(&stream);
    Ok(bytes)
}

/// Bytes that are not compressed come back as they are.
pub fn expand(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    Ok(if is_compressed(bytes) { Cow::Owned(expand_stream(&header(bytes)?)?.0) } else { Cow::Borrowed(bytes) })
}

/// The length of the compressed bundle that starts `bytes`.
pub(crate) fn length(bytes: &[u8]) -> Result<usize> {
    let header = header(bytes)?;
    let unread = if bytes[4] == 1 { expand_stream(&header)?.1 } else { 0 };
    Ok(header.length + header.stream.len() - unread)
}

fn header(bytes: &[u8]) -> Result<Header<'_>> {
    let fields = Fields(bytes, "compressed bundle");
    let (length, total, expanded_length) = match fields.number(4, 2)? {
        1 => (20, bytes.len() as u64, fields.number(8, 4)?),
        2 => (24, fields.number(8, 4)?, fields.number(12, 4)?),
        3 => (32, fields.number(8, 8)?, fields.number(16, 8)?),
        number => return Err(Error::Unsupported { what: "compressed bundle version", number }),
    };
    let stream = fields.slice(length, total.checked_sub(length).ok_or(fields.damaged())?)?;
    Ok(Header { method: fields.number(6, 2)?, expanded_length, length: length as usize, stream })
}

/// The bundle, and how many bytes follow the stream.
fn expand_stream(header: &Header) -> Result<(Vec<u8>, usize)> {
    if header.expanded_length > EXPANDED_LIMIT {
        return Err(Error::TooLarge(header.expanded_length));
    }
    let (mut bundle, mut stream) = (Vec::new(), header.stream);
    let decoder: Box<dyn Read> = match header.method {
        ZLIB => Box::new(flate2::bufread::ZlibDecoder::new(&mut stream)),
        ZSTD => Box::new(zstd::Decoder::with_buffer(&mut stream)?.single_frame()),
        number => return Err(Error::Unsupported { what: "compression method", number }),
    };
    let read = decoder.take(header.expanded_length + 1).read_to_end(&mut bundle);
    match read {
        Ok(length) if length as u64 == header.expanded_length => Ok((bundle, stream.len())),
        _ => Err(Error::Damaged("compressed bundle")),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn version_1_with_zlib_is_measured_by_expanding_it() {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(b"hello").unwrap();
        let bundle = [b"CCOB\x01\0\0\0\x05\0\0\0________", &encoder.finish().unwrap()[..]].concat();
        assert_eq!(&*expand(&bundle).unwrap(), b"hello");
        assert_eq!(length(&bundle.repeat(2)).unwrap(), bundle.len());
    }

    #[test]
    fn a_claim_past_the_limit_is_refused() {
        let mut bundle = compress(b"hello", Compression { version: 3, level: 3 }).unwrap();
        bundle[21] = 1;
        assert!(matches!(expand(&bundle), Err(Error::TooLarge(_))));
    }
}

//! Little-endian fields, with bounds checked.

use crate::{Error, Result};

/// A container's bytes, and its name for the error when a field lies outside them.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8], pub &'static str);

impl<'a> Fields<'a> {
    pub fn damaged(self) -> Error {
        Error::Damaged(self.1)
    }

    pub fn slice(self, offset: u64, length: u64) -> Result<&'a [u8]> {
        let range = || Some(usize::try_from(offset).ok()?..usize::try_from(offset.checked_add(length)?).ok()?);
        range().and_then(|range| self.0.get(range)).ok_or(self.damaged())
    }

    pub fn number(self, offset: u64, width: u64) -> Result<u64> {
        Ok(self.slice(offset, width)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    pub fn text(self, offset: u64, length: u64) -> Result<&'a str> {
        str::from_utf8(self.slice(offset, length)?).map_err(|_| self.damaged())
    }

    pub fn nul_ended_text(self, offset: u64) -> Result<&'a str> {
        let rest = self.slice(offset, (self.0.len() as u64).saturating_sub(offset))?;
        self.text(offset, memchr::memchr(0, rest).ok_or(self.damaged())? as u64)
    }
}

pub fn push(bytes: &mut Vec<u8>, number: usize, width: usize) {
    bytes.extend_from_slice(&(number as u64).to_le_bytes()[..width]);
}

pub fn patch(bytes: &mut [u8], offset: usize, number: usize, width: usize) {
    bytes[offset..offset + width].copy_from_slice(&(number as u64).to_le_bytes()[..width]);
}

pub fn pad(bytes: &mut Vec<u8>, alignment: usize) {
    bytes.resize(bytes.len().next_multiple_of(alignment.max(1)), 0);
}

/// Splits a section in which a linker has put containers in a row, with zeros between them.
pub fn in_a_row(mut bytes: &[u8], length_of: impl Fn(&[u8]) -> Result<usize>) -> Result<Vec<&[u8]>> {
    let mut containers = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        let container;
        (container, bytes) = bytes[start..].split_at(length_of(&bytes[start..])?);
        containers.push(container);
    }
    Ok(containers)
}

//! A test's pipeline: its description, the data in its buffers, and the checks on them afterwards.

mod buffer;
pub mod description;
mod format;
mod results;
mod yaml;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use self::buffer::{Buffer, Contents, ImageSize, View};
pub use self::description::Pipeline;
pub use self::format::{Format, Kind};

/// What a run left in the buffers that it could write.
#[derive(Serialize, Deserialize)]
pub struct Readback {
    pub buffers: BTreeMap<String, Contents>,
    /// The time of the fastest launch.
    pub seconds: f64,
}

impl Pipeline {
    pub fn read(path: &Path) -> Result<Pipeline> {
        let name = path.file_name().unwrap_or_default().display();
        std::fs::read_to_string(path)
            .map_err(Into::into)
            .and_then(|text| Pipeline::parse(&text))
            .with_context(|| format!("in {name}"))
    }

    fn parse(text: &str) -> Result<Pipeline> {
        Ok(serde_json::from_value(yaml::parse(text)?)?)
    }

    pub fn buffer(&self, name: &str) -> Result<&Buffer> {
        self.buffers.iter().find(|buffer| buffer.name == name).with_context(|| format!("no buffer is named `{name}`"))
    }

    pub fn absorb(&mut self, mut written: BTreeMap<String, Contents>) {
        for buffer in &mut self.buffers {
            if let Some(contents) = written.remove(&buffer.name) {
                buffer.contents = contents;
            }
        }
    }

    pub fn check_results(&self) -> Result<()> {
        self.results.iter().try_for_each(|check| {
            check
                .compare(self.buffer(&check.actual)?, self.buffer(&check.expected)?)
                .with_context(|| format!("wrong result {}", check.result))
        })
    }

    /// The text that FileCheck reads.
    pub fn print_buffers(&self) -> String {
        self.buffers.iter().fold("Buffers:\n".to_owned(), |text, buffer| text + &buffer.to_string())
    }
}

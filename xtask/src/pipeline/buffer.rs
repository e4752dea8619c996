//! A named block of data, or an array of them.

use std::fmt;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Format;
use super::description::{OneOrMany, one};

#[derive(Deserialize)]
#[serde(try_from = "Declaration")]
pub struct Buffer {
    pub name: String,
    pub format: Format,
    pub channels: u32,
    stride: Option<u32>,
    pub image: Option<ImageSize>,
    pub contents: Contents,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    /// The bytes behind each descriptor of the array.
    pub elements: Vec<Vec<u8>>,
    pub counters: Vec<u32>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ImageSize {
    pub width: u32,
    pub height: u32,
    #[serde(default = "one")]
    pub mip_levels: u32,
    /// The faces of cubes, and the slices of a volume, count as layers.
    #[serde(default = "one")]
    pub layers: u32,
    #[serde(default)]
    pub view: View,
}

/// In the order of `VkImageViewType`.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub enum View {
    #[serde(rename = "1D")]
    Line,
    #[default]
    #[serde(rename = "2D")]
    Plane,
    #[serde(rename = "3D")]
    Volume,
    Cube,
    #[serde(rename = "1DArray")]
    Lines,
    #[serde(rename = "2DArray")]
    Planes,
    #[serde(rename = "CubeArray")]
    Cubes,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Declaration {
    name: String,
    format: Format,
    #[serde(default = "one")]
    channels: u32,
    stride: Option<u32>,
    #[serde(default = "one")]
    array_size: u32,
    data: Option<OneOrMany<Vec<String>>>,
    file: Option<std::path::PathBuf>,
    #[serde(default)]
    fill_size: usize,
    fill_value: Option<String>,
    output_props: Option<ImageSize>,
}

impl TryFrom<Declaration> for Buffer {
    type Error = anyhow::Error;

    fn try_from(declared: Declaration) -> Result<Buffer> {
        let Declaration { name, format, channels, stride, .. } = declared;
        let elements: Vec<_> = match &declared.data {
            Some(lists) => lists.iter().map(|values| format.encode(values)).collect::<Result<_>>()?,
            None if let Some(file) = &declared.file => {
                let bytes = std::fs::read(file)?;
                bytes.chunks((bytes.len() / declared.array_size.max(1) as usize).max(1)).map(Vec::from).collect()
            }
            None => {
                let value = format.encode(&[declared.fill_value.as_deref().unwrap_or("0")])?;
                vec![value.into_iter().cycle().take(declared.fill_size).collect(); declared.array_size as usize]
            }
        };
        ensure!(elements.len() == declared.array_size as usize, "the Data of `{name}` does not match its ArraySize");
        ensure!(elements.first().is_some_and(|bytes| !bytes.is_empty()), "`{name}` has neither Data nor a FillSize");
        let contents = Contents { elements, counters: Vec::new() };
        Ok(Buffer { name, format, channels, stride, image: declared.output_props, contents })
    }
}

impl Buffer {
    /// The data of a buffer that is not an array.
    pub fn bytes(&self) -> &[u8] {
        &self.contents.elements[0]
    }
}

impl fmt::Display for Buffer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Contents { elements, counters } = &self.contents;
        let list = |bytes: &[u8]| {
            let values: Vec<_> = self.format.decode(bytes).map(|bits| self.format.print(bits)).collect();
            format!("[ {} ]", values.join(", "))
        };
        let counters: Vec<_> = counters.iter().map(u32::to_string).collect();
        let is_array = elements.len() > 1;
        let rows = || elements.iter().map(|bytes| format!("\n      - {}", list(bytes))).collect();
        let fields = [
            ("Format:", Some(format!("{:?}", self.format))),
            ("Channels:", (self.channels != 1).then(|| self.channels.to_string())),
            ("Stride:", self.stride.map(|stride| stride.to_string())),
            ("ArraySize:", is_array.then(|| elements.len().to_string())),
            ("Counter:", counters.first().filter(|_| !is_array).cloned()),
            ("Counters:", (counters.len() > 1).then(|| format!("[ {} ]", counters.join(", ")))),
            ("Data:", Some(if is_array { rows() } else { list(self.bytes()) })),
        ];
        writeln!(out, "  - {:17}{}", "Name:", self.name)?;
        fields
            .iter()
            .try_for_each(|(key, value)| value.iter().try_for_each(|value| writeln!(out, "    {key:17}{value}")))
    }
}

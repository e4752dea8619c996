//! What an AMDGPU code object says of itself.

use object::LittleEndian;
use object::elf::{EM_AMDGPU, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// `NT_AMDGPU_METADATA`: a MessagePack map, since code object version 3.
const METADATA_NOTE: u32 = 32;

#[derive(Debug, Deserialize)]
pub struct Metadata {
    /// A triple and a target ID, like `amdgcn-amd-amdhsa--gfx90a`.
    #[serde(rename = "amdhsa.target", default)]
    pub target: String,
    #[serde(rename = "amdhsa.kernels", default)]
    pub kernels: Vec<Kernel>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Kernel {
    #[serde(rename(deserialize = ".name"))]
    pub name: String,
    #[serde(rename(deserialize = ".sgpr_count"))]
    pub scalar_registers: u32,
    #[serde(rename(deserialize = ".vgpr_count"))]
    pub vector_registers: u32,
    #[serde(rename(deserialize = ".sgpr_spill_count"))]
    pub scalar_spills: u32,
    #[serde(rename(deserialize = ".vgpr_spill_count"))]
    pub vector_spills: u32,
    #[serde(rename(deserialize = ".private_segment_fixed_size"))]
    pub scratch_bytes: u64,
    #[serde(rename(deserialize = ".group_segment_fixed_size"))]
    pub shared_bytes: u64,
    #[serde(rename(deserialize = ".wavefront_size"))]
    pub wave_size: u32,
}

/// `None` for anything but an AMDGPU ELF file with metadata.
pub fn metadata(bytes: &[u8]) -> Result<Option<Metadata>> {
    let header = FileHeader64::<LittleEndian>::parse(bytes).ok();
    let Some(header) = header.filter(|header| header.e_machine(LittleEndian) == EM_AMDGPU) else { return Ok(None) };
    let mut found: Option<Metadata> = None;
    for section in header.section_headers(LittleEndian, bytes)? {
        for note in section.notes(LittleEndian, bytes)?.into_iter().flatten() {
            let note = note?;
            if note.name() != b"AMDGPU" || note.n_type(LittleEndian).0 != METADATA_NOTE {
                continue;
            }
            // A link that was split into partitions leaves a note for each.
            let mut metadata: Metadata =
                rmp_serde::from_slice(note.desc()).map_err(|_| Error::Damaged("code object's metadata"))?;
            metadata.kernels.splice(..0, found.into_iter().flat_map(|earlier| earlier.kernels));
            found = Some(metadata);
        }
    }
    Ok(found)
}

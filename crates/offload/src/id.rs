//! The names of a bundle's entries.

use std::fmt;

use spirefly_target::TargetId;

use crate::{Error, Result};

/// An offload kind, a triple and perhaps a target ID: `hipv4-amdgcn-amd-amdhsa--gfx90a`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryId {
    pub kind: String,
    /// Always in four parts, of which the last may be empty.
    pub triple: String,
    /// Empty for a host.
    pub target: String,
}

impl EntryId {
    pub fn parse(text: &str) -> Result<EntryId> {
        let parts: Vec<&str> = text.splitn(5, '-').collect();
        let (&[kind @ ("host" | "hip" | "hipv4" | "openmp"), arch, vendor, os], rest) =
            parts.split_at(parts.len().min(4))
        else {
            return Err(Error::BadId(text.to_owned()));
        };
        let rest = rest.first().copied().unwrap_or_default();
        // LLVM 19 leaves an empty environment out, so a target ID may come right after the OS.
        let (environment, target) =
            if TargetId::parse(rest).is_ok() { ("", rest) } else { rest.split_once('-').unwrap_or((rest, "")) };
        let environment = if environment == "unknown" { "" } else { environment };
        let triple = format!("{arch}-{vendor}-{os}-{environment}");
        Ok(EntryId { kind: kind.to_owned(), triple, target: target.to_owned() })
    }

    pub fn is_host(&self) -> bool {
        self.kind == "host"
    }

    pub fn is_hip(&self) -> bool {
        self.kind.starts_with("hip")
    }

    pub fn target_id(&self) -> Option<TargetId> {
        TargetId::parse(&self.target).ok()
    }

    /// Whether this entry may be handed to one who asks for `wanted`.
    pub fn serves(&self, wanted: &EntryId, hip_is_openmp: bool) -> bool {
        let both_devices = !self.is_host() && !wanted.is_host();
        let kinds = self.kind == wanted.kind || (self.is_hip() && wanted.is_hip()) || (hip_is_openmp && both_devices);
        kinds
            && match (self.target_id(), wanted.target_id()) {
                // The processor implies the triple, which clang does not always spell rightly for amdgcnspirv.
                (Some(target), Some(wanted)) => target.links_into(wanted),
                _ => self.triple == wanted.triple && self.target == wanted.target,
            }
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.kind, self.triple, self.target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(text: &str) -> EntryId {
        EntryId::parse(text).unwrap()
    }

    #[test]
    fn every_spelling_has_one_written_form() {
        for environment in ["-", "--", "-unknown-"] {
            let parsed = id(&format!("hip-amdgcn-amd-amdhsa{environment}gfx9-generic:xnack-"));
            assert_eq!(parsed.to_string(), "hip-amdgcn-amd-amdhsa--gfx9-generic:xnack-");
        }
        assert_eq!(id("host-x86_64-unknown-linux-gnu").to_string(), "host-x86_64-unknown-linux-gnu-");
        assert_eq!(id("host-x86_64-unknown-linux").to_string(), "host-x86_64-unknown-linux--");
        assert!(EntryId::parse("cuda-a-b-c").is_err() && EntryId::parse("hip-amdgcn").is_err());
    }

    #[test]
    fn an_entry_serves_a_stricter_request() {
        let (any, on) = (id("hip-amdgcn-amd-amdhsa--gfx90a"), id("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+"));
        assert!(any.serves(&on, false) && !on.serves(&any, false));
        let openmp = id("openmp-amdgcn-amd-amdhsa--gfx90a");
        assert!(openmp.serves(&any, true) && !openmp.serves(&any, false));
    }
}

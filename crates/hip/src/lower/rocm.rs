//! ROCm's part of a compile: its headers and its device libraries.

use spirefly_target::TargetId;

use super::Lowerer;
use crate::error::Result;
use crate::install::device_libs::{self, DeviceCompile, DeviceLibs};
use crate::install::{found, headers};
use crate::job::Cc1;
use crate::options::Id;

impl Lowerer<'_> {
    /// The version to ask for, if the device libraries lack the one that clang would take.
    pub(super) fn older_code_object_version(&self) -> Option<u32> {
        let has_processors = self.request.targets.iter().any(|target| !target.processor.is_spirv());
        if self.options.has(Id::CodeObjectVersion)
            || self.options.switch(Id::DeviceLibs) == Some(false)
            || !has_processors
        {
            return None;
        }
        let version = self.usual_device_libs().ok()?.code_object_version(self.llvm.traits);
        Some(version).filter(|&version| version < self.llvm.traits.code_object_version)
    }

    pub(super) fn device_libraries(&self, cc1: &Cc1, target: TargetId) -> Result<Vec<String>> {
        let options = self.options.for_side(Some(target))?;
        if options.switch(Id::DeviceLibs) == Some(false) {
            return Ok(Vec::new());
        }
        if options.has(Id::DeviceLib) {
            return device_libs::named_flags(&options);
        }
        let traits = self.llvm.traits;
        let stated = cc1.flags.iter().find_map(|flag| flag.strip_prefix("-mcode-object-version=")?.parse().ok());
        let sanitizers =
            cc1.flags.iter().filter_map(|flag| flag.strip_prefix("-fsanitize=")).flat_map(|list| list.split(','));
        let compile = DeviceCompile {
            target,
            traits,
            code_object_version: stated.unwrap_or(traits.code_object_version),
            sanitizes_addresses: sanitizers.into_iter().any(|name| name == "address"),
        };
        if self.options.has(Id::Xarch) {
            return DeviceLibs::find(&options, self.llvm)?.flags(&options, compile);
        }
        self.usual_device_libs()?.flags(&options, compile)
    }

    fn usual_device_libs(&self) -> Result<&DeviceLibs> {
        found(&self.device_libs, || DeviceLibs::find(self.options, self.llvm))
    }

    pub(super) fn add_headers(&self, cc1: &mut Cc1, device: Option<TargetId>) -> Result<()> {
        if self.options.switch(Id::Includes) == Some(false) {
            return Ok(());
        }
        let rocm = self.session.rocm()?;
        headers::add(&mut cc1.flags, self.options, rocm)?;
        let size_of = |target| Ok(device_libs::wave_size(&self.options.for_side(Some(target))?, target));
        let wave_size = match device {
            Some(target) if target.processor.is_spirv() => None,
            Some(target) => Some(size_of(target)?),
            // The processors' common size, or else the larger.
            None => self
                .request
                .targets
                .iter()
                .map(|&target| size_of(target))
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .max(),
        };
        let adaptations = headers::adapt(rocm, self.llvm, wave_size, cc1)?;
        cc1.flags.extend(adaptations);
        Ok(())
    }
}

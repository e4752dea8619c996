//! What is installed, what was chosen and why, and how to get what is missing.

use spirefly_target::{Processor, TargetId};

use crate::error::Result;
use crate::install::device_libs::DeviceLibs;
use crate::install::{Llvm, cmake, headers};
use crate::options::Options;
use crate::plan::Pipeline;
use crate::session::{Session, cache_is_on, open_cache};

pub struct Finding {
    pub subject: &'static str,
    /// What was found, or why nothing was.
    pub result: Result<String>,
    /// Whether an ordinary HIP program cannot be built without it.
    pub is_needed: bool,
}

/// `args` may hold flags such as `--rocm-path`.
pub fn diagnose(args: &[String]) -> Result<Vec<Finding>> {
    let session = Session::new(Options::parse(args)?, false)?;
    let mut findings = Vec::new();
    let mut add = |subject, is_needed, result| findings.push(Finding { subject, result, is_needed });

    add("clang", true, session.llvm().map(|llvm| describe_clang(&session, llvm)));
    if let Ok(llvm) = session.llvm() {
        let tool = |name| llvm.tool(name).ok_or_else(|| llvm.missing_tool(name));
        add("lld", true, tool("lld"));
        add("llvm-link", false, tool("llvm-link"));
        let backend = Ok("LLVM's back end".to_owned());
        add("SPIR-V", false, if llvm.traits.spirv_backend { backend } else { tool("llvm-spirv") });
        add(
            "device libraries",
            true,
            DeviceLibs::find(&session.options, llvm).map(|found| describe_libraries(&found, llvm)),
        );
        let names = |targets: Vec<TargetId>| targets.iter().map(TargetId::to_string).collect::<Vec<_>>().join(" ");
        add(
            "GPUs",
            false,
            Ok(llvm.native_targets(None).map_or("none found; name processors with --offload-arch".to_owned(), names)),
        );
    }
    add(
        "HIP",
        true,
        session.rocm().map(|rocm| format!("{} in {}, since {}", rocm.version_text(), rocm.root, rocm.reason)),
    );
    if let Ok(rocm) = session.rocm() {
        add("HIP runtime", true, rocm.runtime());
        add("CMake prefix", false, session.llvm().and_then(|llvm| cmake::root(rocm, llvm)));
        let adaptations = session.llvm().map(|llvm| headers::describe_adaptations(rocm, llvm)).unwrap_or_default();
        adaptations.into_iter().for_each(|text| add("adapted", false, Ok(text.to_owned())));
    }
    let cache = if cache_is_on()? {
        open_cache().map(|store| store.folder().display().to_string())
    } else {
        Ok("off".to_owned())
    };
    add("cache", false, cache);
    if let Some((remote, store)) = session.remote.as_ref().zip(session.store.as_ref()) {
        add("remote", false, remote.diagnose(store));
    }
    Ok(findings)
}

fn describe_clang(session: &Session, llvm: &Llvm) -> String {
    let mut others: Vec<String> =
        Llvm::candidates(session.rocm().ok()).map(|(clang, _)| clang).filter(|it| *it != llvm.clang).collect();
    others.sort();
    others.dedup();
    let others = if others.is_empty() { String::new() } else { format!("\nalso found: {}", others.join(", ")) };
    let pipeline = if llvm.traits.pipeline == Pipeline::New { "new" } else { "classic" };
    format!("{}, since {}\n{}, with the {pipeline} offload driver{others}", llvm.clang, llvm.reason, llvm.banner)
}

fn describe_libraries(libraries: &DeviceLibs, llvm: &Llvm) -> String {
    let is_supported = |name: &&str| TargetId::parse(name).is_ok_and(|target| libraries.supports(target));
    let names: Vec<&str> = Processor::all().iter().map(|processor| processor.name).filter(is_supported).collect();
    format!(
        "{}\ncode object version {}\nfor {}",
        libraries.folder,
        libraries.code_object_version(llvm.traits),
        names.join(" ")
    )
}

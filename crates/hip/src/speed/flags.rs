//! What the flags of a `-cc1` command mean for the speed-ups.

use spirefly_jobs::cache::{Digest, Key};

use super::checkout::Checkout;
use crate::error::Result;
use crate::files;
use crate::job::Cc1;
use crate::plan::FileType;
use crate::session::Session;

/// Flags, by prefix, that write other files, print what differs from run to run, or ask for another action.
const SIDE_EFFECTS: &[&str] = &[
    "-H",
    "-MG",
    "-add-plugin",
    "-analyze",
    "-ast-",
    "-coverage-",
    "-debug-only",
    "-dependency-",
    "-diagnostic-log-file",
    "-dump",
    "-emit-",
    "-fdump",
    "-fixit",
    "-fpass-plugin",
    "-fthin-link-bitcode",
    "-ftime-",
    "-gen-",
    "-header-include-file",
    "-load",
    "-opt-record",
    "-plugin-opt=-print",
    "-plugin-opt=-stats",
    "-plugin-opt=-time",
    "-print-",
    "-rewrite",
    "-save-temps",
    "-serialize-diagnostic",
    "-split-dwarf",
    "-stack-usage-file",
    "-stats",
    "-time-passes",
];

/// Flags that read files which no depfile lists, or that look for headers in ways that we do not follow.
const UNSEEN_INPUTS: &[&str] = &[
    "-F",
    "--embed-dir",
    "-fimplicit-module",
    "-fmodule",
    "-fms-compatibility",
    "-fprebuilt-module",
    "-fprofile-",
    "-fthinlto-index",
    "-iframework",
    "-include-pch",
    "-iprefix",
    "-ivfsoverlay",
    "-iwith",
    "-vfsoverlay",
    "-working-directory",
];

/// Flags under which code generation asks the language's options, which a back end that starts from bitcode lacks,
/// or reports on the source.
const NEED_ONE_PIECE: &[&str] = &[
    "--hipstdpar",
    "-R",
    "-exception-model",
    "-fapprox-func",
    "-fembed-bitcode",
    "-ffast-math",
    "-ffinite-math-only",
    "-ffp-contract=fast",
    "-ffat-lto",
    "-flto",
    "-fno-signed-zeros",
    "-fsanitize",
    "-funsafe-math",
    "-menable-no-",
    "-mreassociate",
    "-mthread-model",
];

/// Flags under which the IR changes with every edit or command, or the back end reports on single statements.
const NO_FINGERPRINT: &[&str] = &["-R", "-debug-info-kind", "-fembed-bitcode"];

/// Flags that put the command line or the names of headers in the output.
const NO_PRECOMPILING: &[&str] = &[
    "-fembed-bitcode",
    "-fsanitize",
    "-fcoverage-mapping",
    "-debug-info-macro",
    "-remap-file",
    "-imacros",
    "-fopenmp",
];

/// Flags under which the working folder shows in the output.
const SHOW_FOLDER: &[&str] =
    &["-debug-info-kind", "-fembed-bitcode", "-fcoverage-mapping", "-fdiagnostics-absolute-paths", "-R"];

/// Flags under which a worker's own command line or folder would show in the output.
const SHOW_WORKER: &[&str] = &["-fembed-bitcode", "-fcoverage-mapping", "-fdiagnostics-absolute-paths", "-gcodeview"];

pub const MACROS: &[&str] = &["-D", "-U"];
pub const WORKING_FOLDER: &[&str] = &["-fdebug-compilation-dir=", "-fcoverage-compilation-dir="];
pub const DEVICE_LIBRARIES: &[&str] = &["-mlink-builtin-bitcode", "-mlink-bitcode-file"];

pub fn has_side_effects(args: &[String]) -> bool {
    let is_action = |arg: &str| matches!(arg, "-emit-obj" | "-emit-llvm-bc" | "-emit-llvm-uselists");
    args.iter().any(|arg| !is_action(arg) && (arg == "-v" || SIDE_EFFECTS.iter().any(|prefix| arg.starts_with(prefix))))
}

/// Why a compile must be left as it is.
pub fn obstacle(session: &Session, cc1: &Cc1) -> Option<String> {
    let flag = cc1.flag_like(SIDE_EFFECTS).or(cc1.flag_like(UNSEEN_INPUTS));
    let is_odd = |flag: &&String| {
        let is_joined = ["-include", "--include", "-imacros"].iter().any(|name| flag.starts_with(name) && flag != name);
        is_joined || flag.ends_with(".hmap") || flag.starts_with('=') || matches!(flag.as_str(), "-v" | "-plugin")
    };
    if let Some(flag) = flag.or(cc1.flags.iter().find(is_odd).map(String::as_str)) {
        return Some(format!("of {flag}"));
    }
    let is_compile = cc1.language == FileType::Hip && !matches!(cc1.output.as_str(), "" | "-") && cc1.action[0] != "-E";
    let is_users = files::is_file(&cc1.source) && !session.temporaries.owns(&cc1.source);
    (!is_compile || !is_users).then(|| "it does not compile a HIP file to a file".to_owned())
}

pub fn has_back_end(cc1: &Cc1) -> bool {
    cc1.action[0] != "-emit-llvm" && cc1.action.len() <= 2
}

/// Bitcode from a back end on its own has the same code, but keeps names that clang drops.
pub fn can_split(cc1: &Cc1) -> bool {
    !cc1.keeps_bitcode && cc1.flag_like(NEED_ONE_PIECE).is_none()
}

pub fn can_fingerprint(cc1: &Cc1) -> bool {
    cc1.flag_like(NO_FINGERPRINT).is_none()
}

pub fn against_precompiling(cc1: &Cc1) -> Option<&str> {
    cc1.flag_like(NO_PRECOMPILING)
}

/// A flag, or a file that LLVM may read past the overlay, that keeps a compile from running on a worker.
pub fn against_workers(cc1: &Cc1) -> Option<&str> {
    let is_library = |path: &&str| DEVICE_LIBRARIES.iter().any(|flag| cc1.values(flag).any(|value| value == *path));
    cc1.flag_like(SHOW_WORKER).or(named_files(cc1).into_iter().find(|path| !is_library(path)))
}

pub fn has_debug_info(cc1: &Cc1) -> bool {
    cc1.flag_like(&["-debug-info-kind"]).is_some()
}

pub fn optimizes(cc1: &Cc1) -> bool {
    cc1.flags.iter().rfind(|flag| flag.starts_with("-O")).is_some_and(|level| level != "-O0")
}

/// Without the working folder, if it makes no difference, so that another checkout has the same command.
pub fn portable(mut cc1: Cc1) -> Cc1 {
    if cc1.flag_like(SHOW_FOLDER).is_none() {
        cc1.remove(WORKING_FOLDER);
    }
    cc1
}

/// The files that options of LLVM's own passes name.
pub fn files_for_llvm(args: &[String]) -> impl Iterator<Item = &str> {
    let after_flag = args.windows(2).filter(|pair| pair[0] == "-mllvm").map(|pair| &pair[1]);
    let options = after_flag.chain(args.iter().filter(|arg| arg.starts_with("-plugin-opt=")));
    options.filter_map(|option| Some(option.rsplit_once('=')?.1)).filter(|path| files::is_file(path))
}

/// The files that a compile reads besides its source and headers.
pub fn named_files(cc1: &Cc1) -> Vec<&str> {
    let joined =
        cc1.flags.iter().filter(|flag| flag.starts_with("-f")).filter_map(|flag| Some(flag.split_once('=')?.1));
    let libraries = DEVICE_LIBRARIES.iter().flat_map(|flag| cc1.values(flag));
    libraries.chain(joined.filter(|path| files::is_file(path))).chain(files_for_llvm(&cc1.flags)).collect()
}

/// Covers all that is known of a compile before it runs, but for which clang runs it and where its outputs go.
pub fn job_digest(session: &Session, cc1: &Cc1, checkout: &Checkout) -> Result<Digest> {
    let key = Key::new("compile").with_all(checkout.hide_in_flags(&portable(cc1.clone()).flags)).with_all(&cc1.action);
    let key = match &cc1.embed {
        Some(embed) => key.with(embed.section()).with(session.read(&embed.path)?),
        None => key,
    };
    // The folder in the debug info may have been mapped to another, so the true one counts as well.
    let folder = cc1.flag_like(SHOW_FOLDER).and(std::env::current_dir().ok()).map(files::text);
    Ok(key.with(checkout.hide(&cc1.source)).with(checkout.hide(&folder.unwrap_or_default())).finish())
}

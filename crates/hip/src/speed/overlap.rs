//! Lets the host pass run beside the device passes. It waits for their result only to copy it into a section, so it
//! is given a placeholder, and the real bytes are spliced in afterwards. That also caches it apart from them.

use super::flags;
use crate::error::Result;
use crate::files::words;
use crate::job::{Cc1, Embed, Job, Step};
use crate::session::{Session, SpeedUp};
use crate::tools::Tool;

const PLACEHOLDER: &[u8] = b"device code here";

/// Flags under which the section's size shows elsewhere in the object.
const SHOW_SIZE: &[&str] = &["-fsanitize", "-fembed-bitcode", "-ffat-lto"];

fn writes_plain_elf(cc1: &Cc1) -> bool {
    let is_elf = |triple: &str| {
        triple.contains("linux")
            && ["x86_64", "aarch64", "powerpc64le", "riscv64"].iter().any(|it| triple.starts_with(it))
    };
    cc1.action == ["-emit-obj"]
        && cc1.values("-triple").all(is_elf)
        && cc1.values("-triple").all(|triple| !triple.ends_with("x32"))
        && cc1.flag_like(SHOW_SIZE).is_none()
        && !flags::has_side_effects(&cc1.flags)
}

pub fn overlap_host_passes(session: &Session, jobs: Vec<Job>) -> Result<Vec<Job>> {
    let (mut hosts, mut rest) = (Vec::new(), Vec::<Job>::new());
    for job in jobs {
        let Step::Compile(cc1 @ Cc1 { embed: Some(embed), .. }) = &job.step else {
            rest.push(job);
            continue;
        };
        if !session.allows(SpeedUp::Splice) || !writes_plain_elf(cc1) {
            rest.push(job);
            continue;
        }
        let (placeholder, object) =
            (session.temporaries.name("placeholder", "bin"), session.temporaries.name("host", "o"));
        session.write(&placeholder, PLACEHOLDER)?;
        let mut args = words!["-o", cc1.output, "--object", object, "--section", embed.section()];
        args.extend(words!["--placeholder", placeholder, "--content", embed.path]);
        let splice =
            Job::new("splice".to_owned(), Step::Builtin(Tool::Splice, args), words![object, embed.path], &cc1.output);
        let embed = Some(Embed { path: placeholder, is_finished: embed.is_finished });
        let host = Job::compile(job.label.clone(), Cc1 { output: object, embed, ..cc1.clone() });
        let waits_for_source = rest.iter().any(|other| other.outputs.contains(&cc1.source));
        if waits_for_source { &mut rest } else { &mut hosts }.push(host);
        rest.push(splice);
    }
    // The host pass is usually the longest, so it starts first.
    Ok([hosts, rest].concat())
}

//! Writes the C source of the host object that holds a linked fat binary.
//!
//! The classic driver's objects register their own kernels, and need the fat binary and a handle under names of their
//! own. The new driver's only list their kernels, for this object to register. Both share the one handle, so a program
//! made of both kinds loads its device code once, and has one copy of each device variable.

use std::collections::BTreeSet;

use spirefly_offload::{archive, fat_object};

use super::arguments::Arguments;
use crate::error::{Error, Result};
use crate::session::Session;

pub const USAGE: &str = "-o FILE --host-triple=TRIPLE --fat-binary=FILE [--relocatable] HOST-FILE...";

const ENTRIES_SECTION: &str = "llvm_offload_entries";
const REGISTER_ENTRIES: &str = include_str!("registration.c");

pub fn run(session: &Session, args: &[String]) -> Result<()> {
    let arguments = Arguments::parse(args, &["relocatable"], &["o", "host-triple", "fat-binary"])?;
    session.put_temporaries_on_disk()?;
    let (mut used, mut defined, mut has_entries) = (BTreeSet::new(), BTreeSet::new(), false);
    for path in &arguments.rest {
        let bytes = session.read(path)?;
        for member in archive::members(path.as_ref(), &bytes).map_err(Error::container(path))? {
            let host = fat_object::without_device_code(&member.data).map_err(Error::container(path))?;
            has_entries |= fat_object::section(&host, ENTRIES_SECTION).is_some();
            for (name, is_used) in fat_object::symbols(&host, "__hip_") {
                if is_used { &mut used } else { &mut defined }.insert(name);
            }
        }
    }
    let is_windows = arguments.required("host-triple")?.contains("windows");
    if has_entries && (arguments.is_on("relocatable") || is_windows) {
        return Err(Error::Usage(
            "objects from --offload-new-driver can be linked only into an ELF program or shared library",
        ));
    }

    let labels = |prefix: &str, own: &str| {
        let is_name =
            |name: &&String| name.starts_with(prefix) && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric());
        let visibility = |name| if is_windows { String::new() } else { format!(".protected {name}\n") };
        let names = used
            .difference(&defined)
            .filter(is_name)
            .map(|name| format!(".globl {name}\n{}{name}:\n", visibility(name)));
        format!("{}{own}:\n", names.collect::<String>())
    };
    let (handle_flags, code_flags) = if is_windows { ("dw", "dr") } else { ("aw", "a") };
    let assembly = format!(
        ".section .hip_gpubin_handle,\"{handle_flags}\"\n.p2align 3\n{}.zero 8\n\
         .section {},\"{code_flags}\"\n.p2align 12\n{}.incbin {}\n.text\n",
        labels("__hip_gpubin_handle", "spirefly_handle"),
        fat_object::FAT_BINARY_SECTION,
        labels("__hip_fatbin", "spirefly_fat_binary"),
        quoted(arguments.required("fat-binary")?),
    );
    let source = format!("__asm__({});\n{}", quoted(&assembly), if has_entries { REGISTER_ENTRIES } else { "" });
    session.write(arguments.required("o")?, source.as_bytes())
}

/// A string literal that C and the assembler read alike.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

//! Puts device code in a host object that was compiled with a placeholder for it.

use spirefly_offload::fat_object;

use super::arguments::Arguments;
use crate::error::{Error, Result};
use crate::session::Session;

pub const USAGE: &str = "-o FILE --object=FILE --section=NAME --placeholder=FILE --content=FILE";

pub fn run(session: &Session, args: &[String]) -> Result<()> {
    let arguments = Arguments::parse(args, &[], &["o", "object", "section", "placeholder", "content"])?.complete()?;
    let [object, placeholder, content] =
        ["object", "placeholder", "content"].map(|name| session.read(arguments.required(name)?));
    let output = arguments.required("o")?;
    let spliced = fat_object::splice(&object?, arguments.required("section")?, &placeholder?, &content?);
    session.write(output, &spliced.map_err(Error::container(output))?)
}

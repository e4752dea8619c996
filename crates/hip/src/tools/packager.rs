//! `llvm-offload-binary`, for packing.

use spirefly_offload::binary::{self, Image};

use super::arguments::Arguments;
use crate::error::{Error, Result};
use crate::files;
use crate::session::Session;

pub const USAGE: &str = "-o FILE --image=file=FILE,triple=TRIPLE,arch=TARGET,kind=hip...";

pub fn run(session: &Session, args: &[String]) -> Result<()> {
    let arguments = Arguments::parse(args, &[], &["o", "image"])?.complete()?;
    let images = arguments.all("image").map(|description| image(session, description)).collect::<Result<Vec<_>>>()?;
    session.write(arguments.required("o")?, &binary::write(&images))
}

fn image(session: &Session, description: &str) -> Result<Image> {
    let mut strings: Vec<(String, String)> = Vec::new();
    for part in description.split(',') {
        let is_key = |key: &str| key.chars().all(|c| c.is_ascii_lowercase());
        match (part.split_once('=').filter(|(key, _)| is_key(key)), strings.last_mut()) {
            (Some((key, value)), _) => strings.push((key.to_owned(), value.to_owned())),
            // A comma in a file's name.
            (None, Some((_, value))) => *value = format!("{value},{part}"),
            (None, None) => return Err(Error::invalid("--image", description)),
        }
    }
    let mut take = |key| strings.iter().position(|pair| pair.0 == key).map(|index| strings.remove(index).1);
    let (Some(file), Some("hip") | None) = (take("file"), take("kind").as_deref()) else {
        return Err(Error::invalid("--image", description));
    };
    let kind = Image::kind_for_extension(files::extension(&file));
    Ok(Image { kind, producer: binary::HIP, strings, data: session.read(&file)? })
}

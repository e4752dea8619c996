//! `spirefly cache`.

use std::process::ExitCode;

use bytesize::ByteSize;

use crate::Outcome;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Prints the cache's place and size, and how often it has hit
    Stats,
    /// Removes everything in the cache
    Clear,
}

pub fn run(action: Action) -> Outcome {
    let store = spirefly_hip::open_cache()?;
    let folder = store.folder().display();
    match action {
        Action::Stats => {
            let statistics = store.statistics();
            println!("folder: {folder}\nsize: {}\nlimit: {}", ByteSize(statistics.bytes), ByteSize(store.capacity()));
            println!("hits: {}\nmisses: {}", statistics.hits, statistics.misses);
        }
        Action::Clear => store.clear().map_err(|error| format!("cannot clear '{folder}': {error}"))?,
    }
    Ok(ExitCode::SUCCESS)
}

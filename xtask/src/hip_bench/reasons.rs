//! Counts what `--explain` said over a whole build.

use std::collections::BTreeMap;

/// Each reason with how many jobs gave it, and the sizes of the uploads to a server.
pub fn summary(explanations: &str) -> String {
    let (mut counts, mut uploads) = (BTreeMap::<String, usize>::new(), Vec::<u64>::new());
    let reasons = explanations.lines().filter_map(|line| Some(line.strip_prefix("spirefly: ")?.split_once(": ")?.1));
    for reason in reasons {
        uploads
            .extend(reason.split_once("upload of ").and_then(|(_, size)| size.split(' ').next()?.parse::<u64>().ok()));
        let words = reason.split(' ').map(|word| if word.parse::<u64>().is_ok() { "N" } else { word });
        *counts.entry(words.collect::<Vec<_>>().join(" ")).or_default() += 1;
    }
    let mut text: String = counts.iter().map(|(reason, count)| format!("{count:6} {reason}\n")).collect();
    uploads.sort();
    if let Some(largest) = uploads.last() {
        let (median, total) = (uploads[uploads.len() / 2], uploads.iter().sum::<u64>());
        text += &format!("uploads, in bytes: median {median}, largest {largest}, in all {total}\n");
    }
    text
}

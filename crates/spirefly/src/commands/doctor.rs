//! `spirefly doctor`.

use std::process::ExitCode;

use crate::Outcome;

const SUBJECT_WIDTH: usize = 18;

pub fn run(flags: &[String]) -> Outcome {
    let findings = spirefly_hip::diagnose(flags)?;
    for finding in &findings {
        let text = match &finding.result {
            Ok(found) => found.clone(),
            Err(error) if finding.is_needed => format!("MISSING: {error}"),
            Err(error) => format!("optional: {error}"),
        };
        let indented = text.replace('\n', &format!("\n{:SUBJECT_WIDTH$}", ""));
        println!("{:SUBJECT_WIDTH$}{indented}", finding.subject);
    }
    let is_ready = findings.iter().all(|finding| finding.result.is_ok() || !finding.is_needed);
    println!(
        "\n{}",
        if is_ready {
            "HIP programs can be built."
        } else {
            "HIP programs cannot be built yet. Shaders need none of this."
        }
    );
    Ok(if is_ready { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

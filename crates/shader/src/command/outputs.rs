//! The text files that a command line can ask for.

use std::fmt::Write;

use super::{Destination, Invocation};

/// A C array of the module's bytes.
pub fn header(invocation: &Invocation, module: &[u8]) -> String {
    let default_name =
        || format!("g_{}", invocation.options.source.entry_point.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
    let mut text =
        format!("const unsigned char {}[] = {{", invocation.header_variable.clone().unwrap_or_else(default_name));
    for line in module.chunks(12) {
        text += "\n ";
        line.iter().for_each(|byte| _ = write!(text, " 0x{byte:02x},"));
    }
    text + "\n};\n"
}

/// A rule that make and ninja both read. The error is a sentence about a path that no rule can hold.
pub fn depfile(invocation: &Invocation, dependencies: &[String]) -> Result<String, String> {
    let Invocation { module, header, preprocessed, listing, reflection, input, .. } = invocation;
    let outputs = [module, header, preprocessed, listing, reflection];
    let target = outputs.into_iter().flatten().find_map(Destination::path).or(input.as_deref());
    let mut rule = escape(target.unwrap_or_default())? + ":";
    for path in dependencies {
        _ = write!(rule, " \\\n  {}", escape(path)?);
    }
    Ok(rule + "\n")
}

fn escape(path: &str) -> Result<String, String> {
    let mut escaped = String::new();
    for (at, letter) in path.char_indices() {
        match letter {
            '\n' | '\r' | '\t' => {
                return Err(format!("a depfile cannot name {path:?}, which holds a line break or a tab"));
            }
            // Backslashes are doubled only where they would otherwise escape the space.
            ' ' => escaped += &"\\".repeat(1 + escaped.len() - escaped.trim_end_matches('\\').len()),
            ':' if at == 1 && path[2..].starts_with(['/', '\\']) => {} // A drive.
            '#' | ':' => escaped.push('\\'),
            '$' => escaped.push('$'),
            _ => {}
        }
        escaped.push(letter);
    }
    Ok(escaped)
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn paths_stay_one_word_for_make() {
        assert_eq!(escape(r"my dir\ $a#1:2.h").unwrap(), r"my\ dir\\\ $$a\#1\:2.h");
        assert_eq!(escape(r"C:\shaders\a.h").unwrap(), r"C:\shaders\a.h");
        assert!(escape("a\nall: b").is_err());
    }
}

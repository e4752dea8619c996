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

/// A rule that make and ninja both read.
pub fn depfile(invocation: &Invocation, dependencies: &[String]) -> String {
    let file = |destination: &'_ Option<Destination>| match destination {
        Some(Destination::File(path)) => Some(path.clone()),
        _ => None,
    };
    let target = [&invocation.module, &invocation.header, &invocation.preprocessed]
        .into_iter()
        .find_map(file)
        .or(invocation.input.clone());
    let listed: String = dependencies.iter().map(|path| format!(" \\\n  {}", escape(path))).collect();
    format!("{}:{listed}\n", escape(&target.unwrap_or_default()))
}

fn escape(path: &str) -> String {
    let mut escaped = String::new();
    for letter in path.chars() {
        match letter {
            // Backslashes are doubled only where they would otherwise escape the space.
            ' ' => escaped += &"\\".repeat(1 + escaped.len() - escaped.trim_end_matches('\\').len()),
            '#' => escaped.push('\\'),
            '$' => escaped.push('$'),
            _ => {}
        }
        escaped.push(letter);
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_stay_one_word_for_make() {
        assert_eq!(super::escape(r"my dir\ $a#1.h"), r"my\ dir\\\ $$a\#1.h");
    }
}

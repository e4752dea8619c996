//! Clang's messages. Every pass over a file repeats most of them, and the user needs each once.

use rustc_hash::FxHashSet;

const SEVERITIES: [&str; 4] = ["fatal error", "error", "warning", "remark"];

fn without_color(line: &str) -> String {
    anstream::adapter::strip_str(line).to_string()
}

/// The severity and text of a line that clang's driver printed.
pub fn from_driver(line: &str) -> Option<(&'static str, String)> {
    let line = without_color(line);
    let (_, message) = line.split_once(": ")?;
    ["error", "warning", "note"]
        .into_iter()
        .find_map(|it| Some((it, message.strip_prefix(it)?.strip_prefix(": ")?.to_owned())))
}

/// Whether a line is like "2 warnings generated when compiling for gfx90a."
pub fn is_summary(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit()) && line.contains(" generated") && line.trim_end().ends_with('.')
}

fn starts_message(line: &str) -> bool {
    let has = |severity: &&str| line.starts_with(&format!("{severity}: ")) || line.contains(&format!(": {severity}: "));
    !line.starts_with(' ') && SEVERITIES.iter().any(has)
}

pub fn is_in_include_stack(line: &str) -> bool {
    without_color(line).starts_with("In file included from ")
}

/// Drops each message that an earlier pass gave, with its notes, and the summary of a pass that said nothing new.
pub fn without_repeats(text: &str) -> String {
    /// The lines of one message, and the same without the stacks of includes, which clang prints only when they change.
    #[derive(Default)]
    struct Message<'a> {
        lines: Vec<&'a str>,
        identity: String,
    }
    let (mut messages, mut stack) = (vec![Message::default()], Vec::new());
    for line in text.split_inclusive('\n') {
        if is_in_include_stack(line) {
            stack.push(line);
            continue;
        }
        let plain = without_color(line);
        // A command from -v belongs to no message.
        let stands_alone = is_summary(&plain) || plain.starts_with(" \"");
        if starts_message(&plain) || stands_alone {
            messages.push(Message::default());
        }
        let last = messages.len() - 1;
        messages[last].lines.append(&mut stack);
        messages[last].lines.push(line);
        messages[last].identity += &plain;
        messages.extend(stands_alone.then(Message::default));
    }

    let (mut result, mut seen, mut has_news) = (String::new(), FxHashSet::default(), false);
    for Message { lines, identity } in messages {
        let is_kept = if is_summary(&identity) {
            std::mem::take(&mut has_news)
        } else if starts_message(identity.lines().next().unwrap_or_default()) {
            let is_new = seen.insert(identity);
            has_news |= is_new;
            is_new
        } else {
            true
        };
        result.extend(lines.into_iter().filter(|_| is_kept));
    }
    result.extend(stack);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_message_shows_once_with_its_notes() {
        let shared = "In file included from a.hip:1:\n\x1b[1ma.h:2:3: \x1b[35mwarning: \x1b[0mold\n    2 | f();\nb.h:1:1: note: here\n";
        let own = "a.hip:9:1: error: only here\n";
        let summary = |side| format!("1 warning generated when compiling for {side}.\n");
        let passes = [shared, &summary("gfx90a"), shared, &summary("gfx908"), shared, own, &summary("host")].concat();
        assert_eq!(without_repeats(&passes), [shared, &summary("gfx90a"), own, &summary("host")].concat());
    }
}

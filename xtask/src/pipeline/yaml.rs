//! YAML to a tree that serde can read.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex_lite::{Captures, Regex};
use saphyr_parser::{Event, Parser};
use serde_json::{Map, Value};

use super::format::parse_integer;

/// Under these keys a scalar's meaning depends on a `Format` beside it, so it stays text.
const TEXT_KEYS: [&str; 4] = ["Data", "FillValue", "Value", "Result"];

pub fn parse(text: &str) -> Result<Value> {
    let text = tidy_lists(text);
    let events = Parser::new_from_str(&text).map(|event| Ok(event?.0)).collect::<Result<Vec<_>>>()?;
    let mut events = events.into_iter().skip_while(|event| !matches!(event, Event::MappingStart(..)));
    node(&mut events, false)?.context("the pipeline is empty")
}

/// LLVM's reader allows two things in a `[…]` list that YAML forbids: an empty item, and any indentation.
fn tidy_lists(text: &str) -> String {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)(^| )#.*").expect("a valid pattern"));
    static LIST: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[[^\[\]]*\]").expect("a valid pattern"));
    let tidy = |list: &Captures| list[0].replace(",,", ",").replace('\n', &format!("\n{:32}", ""));
    LIST.replace_all(&COMMENT.replace_all(text, ""), tidy).into_owned()
}

/// The next node, or nothing at the end of the enclosing one.
fn node<'a>(events: &mut impl Iterator<Item = Event<'a>>, as_text: bool) -> Result<Option<Value>> {
    Ok(Some(match events.next() {
        Some(Event::Scalar(text, ..)) if as_text => text.as_ref().into(),
        Some(Event::Scalar(text, ..)) => typed_scalar(&text),
        Some(Event::SequenceStart(..)) => {
            std::iter::from_fn(|| node(events, as_text).transpose()).collect::<Result<_>>()?
        }
        Some(Event::MappingStart(..)) => {
            let mut map = Map::new();
            while let Some(Value::String(key)) = node(events, true)? {
                let value = node(events, TEXT_KEYS.contains(&key.as_str()))?;
                // A key with nothing after it takes its default.
                map.extend(value.filter(|value| value != "" && value != "~").map(|value| (key, value)));
            }
            map.into()
        }
        Some(Event::Alias(_)) => bail!("aliases are not part of the test format"),
        _ => return Ok(None),
    }))
}

fn typed_scalar(text: &str) -> Value {
    let integer = parse_integer(text).ok().and_then(|value| i64::try_from(value).ok()).map(Value::from);
    let float = || text.parse::<f64>().ok().filter(|value| value.is_finite()).map(Value::from);
    let boolean = || text.parse::<bool>().ok().map(Value::from);
    integer.or_else(float).or_else(boolean).unwrap_or_else(|| text.into())
}

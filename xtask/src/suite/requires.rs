//! Evaluates a `REQUIRES:` line against the device's features.

use std::iter::Peekable;

use anyhow::{Result, bail, ensure};
use regex_lite::Regex;

/// `features` names every feature that a test may ask for, and whether the device has it. Any other name is an
/// error, so that a misspelling cannot skip a test.
pub fn holds(requirement: &str, features: &[(String, bool)]) -> Result<bool> {
    let token = Regex::new(r"[\w-]+|&&|\|\||\S")?;
    let mut parser = Parser { tokens: token.find_iter(requirement).map(|token| token.as_str()).peekable(), features };
    let value = parser.binary(0)?;
    ensure!(parser.tokens.next().is_none(), "cannot read the requirement `{requirement}`");
    Ok(value)
}

/// From the loosest to the tightest.
const OPERATORS: [&str; 3] = [",", "||", "&&"];

struct Parser<'a, Tokens: Iterator> {
    tokens: Peekable<Tokens>,
    features: &'a [(String, bool)],
}

impl<'a, Tokens: Iterator<Item = &'a str>> Parser<'a, Tokens> {
    fn binary(&mut self, level: usize) -> Result<bool> {
        let Some(operator) = OPERATORS.get(level) else { return self.operand() };
        let mut value = self.binary(level + 1)?;
        while self.tokens.next_if_eq(operator).is_some() {
            let right = self.binary(level + 1)?;
            value = if *operator == "||" { value || right } else { value && right };
        }
        Ok(value)
    }

    fn operand(&mut self) -> Result<bool> {
        match self.tokens.next().unwrap_or_default() {
            "!" => Ok(!self.operand()?),
            "(" => {
                let value = self.binary(0)?;
                ensure!(self.tokens.next() == Some(")"), "a requirement lacks its `)`");
                Ok(value)
            }
            name => match self.features.iter().find(|(known, _)| known == name) {
                Some((_, present)) => Ok(*present),
                None => bail!("`{name}` is not a device feature"),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_precedence_and_refuses_unknown_names() {
        let features = [("yes".to_owned(), true), ("no-way".to_owned(), false)];
        let holds = |text| holds(text, &features).ok();
        assert_eq!(holds("yes || no-way && no-way"), Some(true));
        assert_eq!(holds("yes || no-way, no-way"), Some(false));
        assert_eq!(holds("yes && (!yes || !no-way)"), Some(true));
        assert_eq!(holds("yes && maybe"), None);
        assert_eq!(holds("(yes"), None);
    }
}

//! What the spellings of literals mean.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// `longs` counts the `l`s in the suffix.
    Integer {
        value: u64,
        unsigned: bool,
        longs: u8,
        decimal: bool,
    },
    Float {
        value: f64,
        suffix: FloatSuffix,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatSuffix {
    None,
    Half,
    Native16,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadNumber {
    Malformed,
    TooLarge,
}

impl BadNumber {
    pub fn describe(self, text: &str) -> String {
        match self {
            BadNumber::Malformed => format!("`{text}` is not a valid number"),
            BadNumber::TooLarge => format!("`{text}` does not fit in 64 bits"),
        }
    }
}

pub fn number(text: &str) -> Result<Number, BadNumber> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] if text.contains(['p', 'P']) => return float(text, hexadecimal_float),
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ if text.contains(['.', 'e', 'E', 'f', 'F', 'h', 'H']) => return float(text, |body| body.parse().ok()),
        [b'0', b'0'..=b'9', ..] => (8, text),
        _ => (10, text),
    };
    let body = digits.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffix = &digits[body.len()..];
    let unsigned = suffix.matches(['u', 'U']).count();
    if unsigned > 1 || suffix.len() - unsigned > 2 {
        return Err(BadNumber::Malformed);
    }
    let value = u64::from_str_radix(body, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => BadNumber::TooLarge,
        _ => BadNumber::Malformed,
    })?;
    Ok(Number::Integer { value, unsigned: unsigned == 1, longs: (suffix.len() - unsigned) as u8, decimal: radix == 10 })
}

fn float(text: &str, parse: fn(&str) -> Option<f64>) -> Result<Number, BadNumber> {
    let (body, suffix) = match text.as_bytes() {
        [.., b'f' | b'F', b'1', b'6'] => (&text[..text.len() - 3], FloatSuffix::Native16),
        [.., b'f' | b'F', b'3', b'2'] => (&text[..text.len() - 3], FloatSuffix::Float),
        [.., b'f' | b'F', b'6', b'4'] => (&text[..text.len() - 3], FloatSuffix::Double),
        [.., b'#', b'I', b'N', b'F'] => (text, FloatSuffix::None),
        [.., b'f' | b'F'] => (&text[..text.len() - 1], FloatSuffix::Float),
        [.., b'h' | b'H'] => (&text[..text.len() - 1], FloatSuffix::Half),
        [.., b'l' | b'L'] => (&text[..text.len() - 1], FloatSuffix::Double),
        _ => (text, FloatSuffix::None),
    };
    let value = match suffix {
        _ if body == "1.#INF" => Some(f64::INFINITY),
        // Rounding to a double first could land on a tie that the decimal number is not on.
        FloatSuffix::Float => body.parse::<f32>().ok().map(f64::from).or_else(|| parse(body)),
        _ => parse(body),
    };
    Ok(Number::Float { value: value.ok_or(BadNumber::Malformed)?, suffix })
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text[2..].split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * fraction.len() as i32)?;
    // In two steps, as the whole power may be out of range when the product is not.
    Some(digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// The text between the quotes of a string or character literal, with its escapes resolved.
pub fn unquote(literal: &str) -> String {
    let mut rest = literal[1..literal.len() - 1].chars().peekable();
    let mut text = String::new();
    while let Some(letter) = rest.next() {
        if letter != '\\' {
            text.push(letter);
            continue;
        }
        let (radix, most) = if rest.next_if_eq(&'x').is_some() { (16, 2) } else { (8, 3) };
        let digits = std::iter::from_fn(|| rest.next_if(|c| c.is_digit(radix))?.to_digit(radix)).take(most);
        text.extend(match digits.reduce(|value, digit| value * radix + digit) {
            Some(code) => char::from_u32(code),
            None => rest.next().map(|escape| match "abfnrtv".find(escape) {
                Some(index) => b"\x07\x08\x0c\n\r\t\x0b"[index] as char,
                None => escape,
            }),
        });
    }
    text
}

pub fn character(literal: &str) -> u64 {
    unquote(literal).chars().fold(0, |value, letter| value << 8 | letter as u64)
}

pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_take_every_radix_and_suffix() {
        assert_eq!(number("0x1Fu"), Ok(Number::Integer { value: 31, unsigned: true, longs: 0, decimal: false }));
        assert_eq!(number("017ll"), Ok(Number::Integer { value: 15, unsigned: false, longs: 2, decimal: false }));
        assert_eq!(number("18446744073709551616"), Err(BadNumber::TooLarge));
        assert_eq!(number("09"), Err(BadNumber::Malformed));
        assert_eq!(number("1uu"), Err(BadNumber::Malformed));
    }

    #[test]
    fn floats_take_every_form() {
        assert_eq!(number("1.h"), Ok(Number::Float { value: 1.0, suffix: FloatSuffix::Half }));
        assert_eq!(number(".5e1L"), Ok(Number::Float { value: 5.0, suffix: FloatSuffix::Double }));
        assert_eq!(number("0x1.8p-1f"), Ok(Number::Float { value: 0.75, suffix: FloatSuffix::Float }));
        assert_eq!(number("1.#INF"), Ok(Number::Float { value: f64::INFINITY, suffix: FloatSuffix::None }));
        assert_eq!(number("1.0q"), Err(BadNumber::Malformed));
    }

    #[test]
    fn quoting_round_trips_and_escapes_resolve() {
        assert_eq!(unquote(&quote("a\\b\"c\n")), "a\\b\"c\n");
        assert_eq!(unquote(r#""\x41\101\t""#), "AA\t");
        assert_eq!(character("'a'"), 97);
    }
}

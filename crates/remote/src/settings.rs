//! The settings, from environment variables.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue, Uri};

use crate::error::{Error, Result};

const SERVER_VARIABLE: &str = "SPIREFLY_REMOTE";
/// The one variable that holds secrets. Child processes have no need of it.
pub const CREDENTIALS_VARIABLE: &str = "SPIREFLY_REMOTE_HEADERS";

/// It has no `Debug`, as it holds credentials.
#[derive(Clone)]
pub struct Settings {
    /// As the user gave it, which is never with a password.
    pub url: String,
    pub instance: String,
    pub writes: bool,
    pub executes: bool,
    pub(crate) authority: String,
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) uses_tls: bool,
    /// In the order that the specification asks for.
    pub(crate) platform: BTreeMap<String, String>,
    pub(crate) headers: HeaderMap,
    pub(crate) authorities_file: Option<String>,
    pub(crate) identity_file: Option<String>,
    /// The longest silence in a call.
    pub(crate) timeout: Duration,
    pub(crate) queue_timeout: Duration,
    pub(crate) action_timeout: Duration,
}

impl Settings {
    /// `None` if no server is named. `value` reads the environment.
    pub fn read(value: impl Fn(&str) -> Option<String>) -> Result<Option<Settings>> {
        let Some(url) = value(SERVER_VARIABLE) else { return Ok(None) };
        let invalid = |variable, problem| Error::Setting { variable, problem };
        let (uses_tls, host, port) = parse_url(&url).ok_or(invalid(SERVER_VARIABLE, "must be grpc[s]://HOST:PORT"))?;
        let switch = |variable| match value(variable).as_deref() {
            None | Some("off" | "0") => Ok(false),
            Some("on" | "1") => Ok(true),
            Some(_) => Err(invalid(variable, "must be on or off")),
        };
        let seconds = |variable, usual: f64| {
            let seconds = value(variable).map_or(Some(usual), |text| text.parse().ok());
            let seconds = seconds.filter(|seconds| (0.001..1e7).contains(seconds));
            seconds.map(Duration::from_secs_f64).ok_or(invalid(variable, "must be a positive number of seconds"))
        };
        let pairs = |variable| {
            parse_pairs(&value(variable).unwrap_or_default()).ok_or(invalid(variable, "must be NAME=VALUE,NAME=VALUE"))
        };

        let mut headers = HeaderMap::new();
        for (name, text) in pairs(CREDENTIALS_VARIABLE)? {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(text).ok());
            let (name, mut text) = header.ok_or(invalid(CREDENTIALS_VARIABLE, "has a character that HTTP forbids"))?;
            text.set_sensitive(true);
            headers.insert(name, text);
        }
        let bare_host = host.trim_matches(['[', ']']);
        let is_loopback = bare_host == "localhost" || bare_host.parse().is_ok_and(|it: IpAddr| it.is_loopback());
        if !uses_tls && !is_loopback && !headers.is_empty() {
            return Err(invalid(CREDENTIALS_VARIABLE, "would be sent in the clear; use grpcs:// in SPIREFLY_REMOTE"));
        }
        Ok(Some(Settings {
            url,
            instance: value("SPIREFLY_REMOTE_INSTANCE").unwrap_or_default(),
            writes: switch("SPIREFLY_REMOTE_WRITE")?,
            executes: switch("SPIREFLY_REMOTE_EXECUTE")?,
            authority: format!("{host}:{port}"),
            host: bare_host.to_owned(),
            port,
            uses_tls,
            platform: pairs("SPIREFLY_REMOTE_PLATFORM")?,
            headers,
            authorities_file: value("SPIREFLY_REMOTE_CA"),
            identity_file: value("SPIREFLY_REMOTE_IDENTITY"),
            timeout: seconds("SPIREFLY_REMOTE_TIMEOUT", 10.0)?,
            queue_timeout: seconds("SPIREFLY_REMOTE_QUEUE_TIMEOUT", 120.0)?,
            action_timeout: seconds("SPIREFLY_REMOTE_ACTION_TIMEOUT", 1800.0)?,
        }))
    }

    /// A message that quotes a server, as one line and without any credential that the server may have echoed.
    pub fn printable(&self, message: &str) -> String {
        let values = self.headers.values().map(|value| String::from_utf8_lossy(value.as_bytes()));
        let hide = |text: String, value: &str| value.split_whitespace().fold(text, |it, word| it.replace(word, "***"));
        values.fold(message.to_owned(), |text, value| hide(text, &value)).replace(char::is_control, " ")
    }
}

fn parse_url(url: &str) -> Option<(bool, String, u16)> {
    let uri: Uri = url.parse().ok().filter(|_| !url.contains(['@', '?', '#']))?;
    let uses_tls = ["grpc", "grpcs"].iter().position(|&scheme| uri.scheme_str() == Some(scheme))? == 1;
    let host = uri.host().filter(|host| !host.is_empty() && uri.path().len() <= 1)?;
    let has_port = uri.authority()?.as_str() != host;
    let port = if has_port { uri.port_u16()? } else { [80, 443][usize::from(uses_tls)] };
    Some((uses_tls, host.to_owned(), port))
}

fn parse_pairs(list: &str) -> Option<BTreeMap<String, String>> {
    let pairs = list.split([',', '\n']).filter(|pair| !pair.trim().is_empty()).map(|pair| pair.split_once('='));
    pairs.map(|pair| pair.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(url: &str, headers: &str) -> Result<Settings> {
        let values = [(SERVER_VARIABLE, url), (CREDENTIALS_VARIABLE, headers)];
        Settings::read(|name| values.iter().find(|row| row.0 == name).map(|row| row.1.to_owned())).map(Option::unwrap)
    }

    #[test]
    fn credentials_need_tls_beyond_loopback() {
        for url in ["grpcs://cache.example", "grpc://localhost:1", "grpc://127.0.0.2:1", "grpc://[::1]:1/"] {
            assert!(read(url, "authorization=Bearer a==").is_ok(), "{url}");
        }
        assert!(read("grpc://cache.example:1", "").is_ok_and(|settings| !settings.writes && !settings.executes));
        assert!(read("grpc://cache.example:1", "x-key=1").is_err_and(|it| it.to_string().contains("in the clear")));
    }

    #[test]
    fn no_message_holds_a_secret() {
        for (url, headers) in [
            ("grpcs://me:secret@cache.example", ""),
            ("grpcs://cache.example?secret", ""),
            ("grpcs://cache.example:secret", ""),
            ("https://secret", ""),
            ("grpcs://cache.example", "secret"),
            ("grpcs://cache.example", "a b=secret"),
        ] {
            assert!(read(url, headers).is_err_and(|error| !error.to_string().contains("secret")), "{url} {headers}");
        }
        let settings = read("grpcs://cache.example", "authorization=Bearer secret, x-key=other").unwrap();
        assert_eq!(settings.printable("no secret\nor other"), "no *** or ***");
    }
}

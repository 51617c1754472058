//! Where a field build may send its captures.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use http::Uri;
use http::uri::Scheme;

/// An HTTPS URL, or an HTTP one on loopback.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UploadUrl(Uri);

impl UploadUrl {
    /// Whether its host is the machine that the app runs on.
    pub fn is_loopback(&self) -> bool {
        let host = self.0.host().unwrap_or_default();
        host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

impl FromStr for UploadUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Self(text.trim().parse().map_err(|error| format!("not a URL: {error}"))?);
        let (Some(authority), Some(scheme)) = (url.0.authority(), url.0.scheme()) else {
            return Err("give the whole upload URL that the collector prints, from `https://` on".into());
        };
        // `java.net.URI` refuses the rest, and the app would never send.
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-._~/?=&+,:%".contains(letter);
        let has_sound_port = authority.as_str() == authority.host() || authority.port_u16().is_some();
        if *scheme != Scheme::HTTPS && !(*scheme == Scheme::HTTP && url.is_loopback()) {
            Err("captures are sent only by HTTPS, or by HTTP to a loopback address".into())
        } else if authority.as_str().contains('@') || authority.host().is_empty() || !has_sound_port {
            Err("the URL must have a host, perhaps a port, and no user name or password".into())
        } else if !url.0.path_and_query().is_none_or(|rest| rest.as_str().chars().all(is_plain)) {
            Err("the URL's path has a character that must be percent-encoded".into())
        } else {
            Ok(url)
        }
    }
}

impl fmt::Display for UploadUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

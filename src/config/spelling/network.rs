//! Addresses to listen on, and web origins.

use std::net::{Ipv6Addr, SocketAddr, ToSocketAddrs};

/// The origin that browsers send for a local file, and for any sandboxed page.
pub const SANDBOXED_ORIGIN: &str = "null";

/// Browsers leave these ports out of an origin.
const DEFAULT_PORTS: [(&str, &str); 2] = [("http", ":80"), ("https", ":443")];

/// Reads a host and a port. With no host, or `*`, it is every address.
pub fn parse_listen_address(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim();
    if let Ok(port) = text.parse::<u16>() {
        return Err(format!(
            r#"want an address and a port: "127.0.0.1:{port}" for this host alone, or ":{port}" for every address"#
        ));
    }
    let address = match text.rsplit_once(':') {
        Some(("" | "*", port)) => port.parse().ok().map(|port| SocketAddr::from((Ipv6Addr::UNSPECIFIED, port))),
        _ => text.to_socket_addrs().ok().and_then(Iterator::min),
    };
    address.ok_or_else(|| r#"want an address and a port, such as "127.0.0.1:7604" or ":7604""#.into())
}

/// Returns the origin as a browser sends it: in lower case, with no path and no default port.
pub fn parse_origin(text: &str) -> Result<String, String> {
    let origin = normalize_origin(text);
    if origin.starts_with("file:") {
        return Err(format!(r#"{text:?} is no origin; a page in a local file sends "{SANDBOXED_ORIGIN}""#));
    }
    let is_host = |host: &str| !host.is_empty() && !host.contains(['/', '*', ' ']);
    match origin.split_once("://") {
        Some((scheme, host)) if is_host(host) => Ok(format!("{scheme}://{}", without_default_port(scheme, host))),
        None if origin == "*" || origin == SANDBOXED_ORIGIN => Ok(origin),
        None if is_host(&origin) => Err(describe_missing_scheme(text, &origin)),
        _ => Err(format!(r#"{text:?} is no origin; want the likes of "https://example.com", or "*""#)),
    }
}

/// Returns a source for a content security policy. It is an origin, whose subdomain or port may be `*`.
pub fn parse_frame_ancestor(text: &str) -> Result<String, String> {
    let source = normalize_origin(text);
    match source.trim_matches('\'') {
        "*" => return Ok("*".into()),
        "self" => return Ok("'self'".into()),
        "none" => return Err(format!("{text:?} is no origin; to let no other site frame the widget, list none")),
        _ => {}
    }
    if source == SANDBOXED_ORIGIN || source.starts_with("file:") {
        return Err(format!(r#"{text:?} is no origin; a local file or a sandboxed page needs "*""#));
    }
    // Anything else could end the policy's directive, or would never match.
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let is_host = |host: &str| {
        let (name, port) = host.split_once(':').unwrap_or((host, "*"));
        let is_name = name.strip_prefix("*.").unwrap_or(name).split('.').all(is_word);
        is_name && (port == "*" || port.parse::<u16>().is_ok())
    };
    match source.split_once("://") {
        Some((scheme, host)) if scheme.split(['+', '.']).all(is_word) && is_host(host) => Ok(source),
        None if is_host(&source) => Err(describe_missing_scheme(text, &source)),
        _ => Err(format!(
            r#"{text:?} is no origin; want the likes of "https://example.com" or "https://*.example.com", or "*""#
        )),
    }
}

fn normalize_origin(text: &str) -> String {
    text.trim().trim_end_matches('/').to_ascii_lowercase()
}

fn describe_missing_scheme(text: &str, host: &str) -> String {
    format!(r#"{text:?} is no origin; want "https://{host}" or "http://{host}""#)
}

fn without_default_port<'a>(scheme: &str, host: &'a str) -> &'a str {
    let default_port = DEFAULT_PORTS.iter().find(|(known, _)| *known == scheme);
    default_port.and_then(|(_, port)| host.strip_suffix(port)).unwrap_or(host)
}

//! The daemon's own tables, with their defaults.

use std::collections::BTreeMap;
use std::time::Duration;

use super::keys::Keys;
use super::layers::RawValue;
use super::model::{Admin, Cluster, DEFAULT_ADMIN_ADDRESS, DEFAULT_PUBLIC_ADDRESS, Identity, Server, Sync};
use super::spelling::{SANDBOXED_ORIGIN, parse_frame_ancestor, parse_origin};
use super::tokens;
use super::values::{address, duration, flag, integer, list, span, text};
use crate::clock::{Span, WorldSettings};
use crate::locale::{LocaleSettings, Tag};

pub fn server(keys: &mut Keys) -> Server {
    let seconds = Duration::from_secs;
    Server {
        listen: keys.get("server.listen", address).unwrap_or(DEFAULT_PUBLIC_ADDRESS),
        heartbeat: keys.get("server.heartbeat", duration("100ms", "24h")).unwrap_or(seconds(30)),
        shutdown_grace: keys.get("server.shutdown_grace", duration("0s", "1h")).unwrap_or(seconds(5)),
        handshake_timeout: keys.get("server.handshake_timeout", duration("100ms", "1h")).unwrap_or(seconds(10)),
        keepalive: keys.get("server.keepalive", duration("100ms", "2h")).unwrap_or(seconds(60)),
        max_subscribers: keys.get("server.max_subscribers", integer(1..=100_000_000)).unwrap_or(200_000),
        max_streams_per_connection: keys
            .get("server.max_streams_per_connection", integer(1..=1_000_000))
            .unwrap_or(4_096),
        max_health_watches: keys.get("server.max_health_watches", integer(1..=100_000_000)).unwrap_or(10_000),
        allowed_origins: allowed_origins(keys),
        frame_ancestors: keys.get("server.frame_ancestors", frame_ancestors).unwrap_or_default(),
        tls: identity(keys, "server.tls"),
    }
}

pub fn admin(keys: &mut Keys, worlds: &BTreeMap<String, WorldSettings>) -> Admin {
    let admin = Admin {
        listen: keys.get("admin.listen", address).unwrap_or(DEFAULT_ADMIN_ADDRESS),
        token_files: tokens::read(keys, worlds),
        tls: identity(keys, "admin.tls"),
    };
    if admin.is_exposed() {
        keys.reject("admin.listen", "an address beyond loopback needs admin.token_file, or a named admin token");
    }
    admin
}

pub fn sync(keys: &mut Keys) -> Sync {
    Sync {
        stale_after: keys.get("sync.stale_after", span("100ms", "3650d")).unwrap_or(Span::MINUTE * 30),
        required: keys.get("sync.required", flag).unwrap_or(false),
        max_step: keys.get("sync.max_step", span("1ms", "40000d")),
    }
}

pub fn locales(keys: &mut Keys) -> LocaleSettings {
    LocaleSettings {
        dir: keys.path("locales.dir"),
        fallback: keys.get("locales.fallback", tags).unwrap_or_default(),
        bidi_isolation: keys.get("locales.bidi_isolation", flag).unwrap_or(false),
    }
}

pub fn cluster(keys: &mut Keys) -> Option<Cluster> {
    let cluster = Cluster {
        nats_urls: nats_urls(keys),
        name: keys.get("cluster.name", nats_name).unwrap_or_else(|| "shichen".to_owned()),
        copies: keys.get("cluster.copies", integer(1..=5)),
        max_bytes: keys.get("cluster.max_bytes", integer(1 << 20..=1 << 30)),
        domain: keys.get("cluster.domain", nats_name),
        credentials_file: keys.path("cluster.credentials_file"),
        token_file: keys.path("cluster.token_file"),
        user: keys.get("cluster.user", |raw| text(raw).map(str::to_owned)),
        password_file: keys.path("cluster.password_file"),
        ca_file: keys.path("cluster.ca_file"),
        tls: identity(keys, "cluster.tls"),
        tls_first: keys.get("cluster.tls_first", flag).unwrap_or(false),
    };
    if cluster.user.is_some() != cluster.password_file.is_some() {
        keys.reject("cluster.user", "want both cluster.user and cluster.password_file, or neither");
    }
    if !keys.given_keys().any(|key| key == "cluster" || key.starts_with("cluster.")) {
        return None;
    }
    if cluster.nats_urls.is_empty() {
        keys.reject_without_value("cluster.nats_urls", r#"want one URL or more, such as ["nats://127.0.0.1:4222"]"#);
    }
    Some(cluster)
}

/// A URL may hold a password, so no message repeats one.
fn nats_urls(keys: &mut Keys) -> Vec<String> {
    // A value that is no list counts as empty here, and `cluster` reports that without showing it.
    let read = |raw: &RawValue| Ok(list(raw).unwrap_or_default());
    let urls: Vec<String> = keys.get("cluster.nats_urls", read).unwrap_or_default();
    for (number, url) in (1..).zip(&urls) {
        let why = match url.parse::<async_nats::ServerAddr>() {
            Ok(address) if address.has_user_pass() => {
                "holds credentials; want them in cluster.user and cluster.password_file"
            }
            Ok(address) if !address.is_websocket() => continue,
            _ => r#"is no NATS address; want the likes of "nats://127.0.0.1:4222" or "tls://host:4222""#,
        };
        keys.reject_without_value("cluster.nats_urls", format_args!("URL {number} {why}"));
    }
    urls
}

fn nats_name(raw: &RawValue) -> Result<String, String> {
    let name = text(raw)?;
    let is_valid =
        (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if !is_valid {
        return Err("want up to 64 ASCII letters, digits, - and _".into());
    }
    Ok(name.to_owned())
}

fn identity(keys: &mut Keys, table: &str) -> Option<Identity> {
    let cert_setting = format!("{table}.cert");
    let key_setting = format!("{table}.key");
    let cert = keys.path(&cert_setting);
    let key = keys.path(&key_setting);
    let has_cert = keys.layer(&cert_setting).is_some();
    let has_key = keys.layer(&key_setting).is_some();
    let has_table = has_cert || has_key || keys.layer(table).is_some();
    if has_table && !(has_cert && has_key) {
        keys.reject_without_value(table, r#"want both files: { cert = "…", key = "…" }"#);
    }
    Some(Identity { cert: cert?, key: key? })
}

fn tags(raw: &RawValue) -> Result<Vec<Tag>, String> {
    let tag = |text: String| {
        Tag::parse(&text).ok_or_else(|| format!("{text:?} is no language tag; want the likes of \"pt-BR\""))
    };
    list(raw)?.into_iter().map(tag).collect()
}

fn allowed_origins(keys: &mut Keys) -> Vec<String> {
    const KEY: &str = "server.allowed_origins";
    let read = |raw: &RawValue| list(raw)?.iter().map(|text| parse_origin(text)).collect();
    let origins: Vec<String> = keys.get(KEY, read).unwrap_or_default();
    if origins.iter().any(|origin| origin == SANDBOXED_ORIGIN) {
        keys.warn(KEY, format_args!("any sandboxed page matches {SANDBOXED_ORIGIN:?}, whatever site it is from"));
    }
    origins
}

fn frame_ancestors(raw: &RawValue) -> Result<Vec<String>, String> {
    list(raw)?.iter().map(|text| parse_frame_ancestor(text)).collect()
}

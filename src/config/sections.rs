//! The daemon's own tables, with their defaults.

use std::time::Duration;

use super::keys::Keys;
use super::layers::Given;
use super::model::{Admin, Cluster, DEFAULT_ADMIN_ADDRESS, DEFAULT_PUBLIC_ADDRESS, Identity, Server, Sync};
use super::values::{address, count, duration, flag, list, span, text};
use crate::clock::Span;
use crate::locale::{LocaleSettings, Tag};

pub fn server(keys: &mut Keys) -> Server {
    let seconds = Duration::from_secs;
    Server {
        listen: keys.get("server.listen", address).unwrap_or(DEFAULT_PUBLIC_ADDRESS),
        heartbeat: keys.get("server.heartbeat", duration("100ms", "24h")).unwrap_or(seconds(30)),
        shutdown_grace: keys.get("server.shutdown_grace", duration("0s", "1h")).unwrap_or(seconds(5)),
        handshake_timeout: keys.get("server.handshake_timeout", duration("100ms", "1h")).unwrap_or(seconds(10)),
        keepalive: keys.get("server.keepalive", duration("100ms", "2h")).unwrap_or(seconds(60)),
        max_subscribers: keys.get("server.max_subscribers", count(1..=100_000_000)).unwrap_or(200_000),
        max_streams_per_connection: keys
            .get("server.max_streams_per_connection", count(1..=1_000_000))
            .unwrap_or(4_096),
        allowed_origins: keys.get("server.allowed_origins", origins).unwrap_or_default(),
        tls: identity(keys, "server.tls"),
    }
}

pub fn admin(keys: &mut Keys) -> Admin {
    let admin = Admin {
        listen: keys.get("admin.listen", address).unwrap_or(DEFAULT_ADMIN_ADDRESS),
        token_file: keys.path("admin.token_file"),
        ingest_token_file: keys.path("admin.ingest_token_file"),
        tls: identity(keys, "admin.tls"),
    };
    if admin.is_exposed() {
        keys.refuse("admin.listen", "an address beyond loopback needs admin.token_file");
    }
    if admin.ingest_token_file.is_some() && admin.token_file.is_none() {
        keys.refuse("admin.ingest_token_file", "needs admin.token_file too, or anyone could do more than it allows");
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
        name: keys.get("cluster.name", bucket_name).unwrap_or_else(|| "shichen".to_owned()),
        copies: keys.get("cluster.copies", count(1..=5)),
        credentials_file: keys.path("cluster.credentials_file"),
        token_file: keys.path("cluster.token_file"),
        user: keys.get("cluster.user", |given| text(given).map(str::to_owned)),
        password_file: keys.path("cluster.password_file"),
        ca_file: keys.path("cluster.ca_file"),
        tls: identity(keys, "cluster.tls"),
    };
    if cluster.user.is_some() != cluster.password_file.is_some() {
        keys.refuse("cluster.user", "want both cluster.user and cluster.password_file, or neither");
    }
    let is_given = keys.given().any(|key| key == "cluster" || key.starts_with("cluster."));
    if is_given && cluster.nats_urls.is_empty() {
        keys.refuse_unshown("cluster.nats_urls", r#"want one URL or more, such as ["nats://127.0.0.1:4222"]"#);
    }
    is_given.then_some(cluster)
}

/// A URL may hold a password, so no message repeats one.
fn nats_urls(keys: &mut Keys) -> Vec<String> {
    let read = |given: &Given| Ok(list(given).unwrap_or_default().into_iter().map(str::to_owned).collect());
    let urls: Vec<String> = keys.get("cluster.nats_urls", read).unwrap_or_default();
    for (number, url) in (1..).zip(&urls) {
        let why = match url.parse::<async_nats::ServerAddr>() {
            Ok(address) if address.has_user_pass() => {
                "holds credentials; want them in cluster.user and cluster.password_file"
            }
            Ok(address) if !address.is_websocket() => continue,
            _ => r#"is no NATS address; want the likes of "nats://127.0.0.1:4222" or "tls://host:4222""#,
        };
        keys.refuse_unshown("cluster.nats_urls", format_args!("URL {number} {why}"));
    }
    urls
}

fn bucket_name(given: &Given) -> Result<String, String> {
    let name = text(given)?;
    let is_plain =
        (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_plain.then(|| name.to_owned()).ok_or_else(|| "want up to 64 ASCII letters, digits, - and _".into())
}

fn identity(keys: &mut Keys, table: &str) -> Option<Identity> {
    let (cert_key, key_key) = (format!("{table}.cert"), format!("{table}.key"));
    let (cert, key) = (keys.path(&cert_key), keys.path(&key_key));
    let is_given = [table, &cert_key, &key_key].iter().any(|key| keys.layer(key).is_some());
    if is_given && (keys.layer(&cert_key).is_none() || keys.layer(&key_key).is_none()) {
        keys.refuse_unshown(table, r#"want both files: { cert = "…", key = "…" }"#);
    }
    Some(Identity { cert: cert?, key: key? })
}

fn tags(given: &Given) -> Result<Vec<Tag>, String> {
    let tag =
        |text| Tag::parse(text).ok_or_else(|| format!("{text:?} is no language tag; want the likes of \"pt-BR\""));
    list(given)?.into_iter().map(tag).collect()
}

/// As a browser sends them: in lower case, with no path.
fn origins(given: &Given) -> Result<Vec<String>, String> {
    let origin = |text: &str| {
        let origin = text.trim_end_matches('/').to_ascii_lowercase();
        let host = origin.split_once("://").map(|(_, host)| host);
        let is_origin = origin == "*" || host.is_some_and(|host| !host.contains(['/', '*', ' ']));
        is_origin
            .then_some(origin)
            .ok_or_else(|| format!(r#"{text:?} is no origin; want the likes of "https://example.com", or "*""#))
    };
    list(given)?.into_iter().map(origin).collect()
}

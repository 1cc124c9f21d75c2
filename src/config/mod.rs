//! Checked settings: the defaults, then a file, then the environment.
//!
//! [`sources`] merges the file and the environment into one tree, and [`tree`] reads it into serde structs, one for
//! each table. To add a key, add a field to its table's struct. [`values`] has the readers that fields name.

mod admin;
mod calendar;
mod events;
mod hints;
mod sources;
mod spelling;
mod tables;
#[cfg(test)]
mod tests;
mod tree;
mod values;
mod weather;
mod world;

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};

use self::admin::AdminTable;
pub use self::admin::{Admin, Rights, Role, TokenFile};
use self::hints::keys_of;
pub use self::sources::Sources;
use self::spelling::{SANDBOXED_ORIGIN, parse_frame_ancestor, parse_listen_address, parse_origin};
pub use self::spelling::{parse_bias_minutes, parse_rate, parse_span, parse_time, parse_time_of_day};
pub use self::tables::WorldTables;
use self::tree::{ConfigTree, Node, defaults};
pub use self::values::MAX_NAME_CHARS;
use self::values::{Count, DAY, HOUR, SpanMillis, WaitMillis, each_parsed, number, parsed, path, seconds};
pub use self::world::check_world_name;
use self::world::{WorldName, WorldTable};
use crate::clock::{DEFAULT_WORLD, Span, default_first};
use crate::diagnostics::Diagnostics;
use crate::locale::{LocaleSettings, Tag};
use crate::rules::WorldSettings;

pub const DEFAULT_PUBLIC_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7604);
pub const DEFAULT_ADMIN_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7605);

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub worlds: BTreeMap<String, WorldSettings>,
    pub tables: WorldTables,
    pub server: Server,
    pub admin: Admin,
    pub sync: Sync,
    pub locales: LocaleSettings,
    /// `None` means the platform's default folder.
    pub state_dir: Option<PathBuf>,
    pub cluster: Option<Cluster>,
}

impl Config {
    pub fn cluster_name(&self) -> Option<&str> {
        Some(&self.cluster.as_ref()?.name)
    }

    /// Reads every key, so that `diagnostics` gets every error. An invalid key gets its default.
    pub fn parse(sources: &Sources, file_text: &str, diagnostics: &mut Diagnostics) -> Self {
        Self::parse_after(None, sources, file_text, diagnostics)
    }

    /// The same for a daemon that may be serving `running`, and so cannot take every change.
    pub fn parse_after(
        running: Option<&Self>,
        sources: &Sources,
        file_text: &str,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let known_keys = known_keys();
        hints::warn_of_ignored_variables(sources, &known_keys, diagnostics);
        let tree = ConfigTree::new(sources, file_text, known_keys, std::mem::take(diagnostics));
        let root = tree.root();
        let RootTable { clock, worlds, server, admin, sync, locales, state, cluster } =
            root.read().unwrap_or_else(defaults);

        let worlds = world::build_all(&root, clock, worlds.into_keys());
        let tables = WorldTables::of(&root, worlds.keys().filter(|&name| name != DEFAULT_WORLD));
        let admin = admin.build(&root.get("admin"), &worlds, running.map(|running| &running.admin));
        if server.listen == admin.listen && admin.listen.port() != 0 {
            root.get("admin").get("listen").reject("server.listen has that address; want one for each");
        }
        if server.allowed_origins.iter().any(|origin| origin == SANDBOXED_ORIGIN) {
            let why = format!("any sandboxed page matches {SANDBOXED_ORIGIN:?}, whatever site it is from");
            root.get("server").get("allowed_origins").warn(why);
        }
        if let Some(cluster) = &cluster {
            cluster.check(&root.get("cluster"));
        }
        *diagnostics = tree.into_diagnostics();
        let mut config = Self { worlds, tables, server, admin, sync, locales, state_dir: state.dir, cluster };
        if let Some(running) = running.filter(|_| diagnostics.errors.is_empty()) {
            for key in config.keep_fixed_settings_of(running) {
                diagnostics.warn(format_args!("{key}: the change needs a restart"));
            }
        }
        config
    }

    /// "default" first, then the others by name.
    pub fn world_names(&self) -> impl Iterator<Item = &str> {
        default_first(self.worlds.keys().map(String::as_str), self.worlds.contains_key(DEFAULT_WORLD))
    }

    /// Puts back the settings that a running daemon cannot change, and names those that differed.
    fn keep_fixed_settings_of(&mut self, running: &Self) -> Vec<&'static str> {
        fn put_back<T: Clone + PartialEq>(setting: &mut T, running: &T) -> bool {
            std::mem::replace(setting, running.clone()) != *running
        }
        let settings = [
            ("server.listen", put_back(&mut self.server.listen, &running.server.listen)),
            ("admin.listen", put_back(&mut self.admin.listen, &running.admin.listen)),
            ("state.dir", put_back(&mut self.state_dir, &running.state_dir)),
            ("cluster", put_back(&mut self.cluster, &running.cluster)),
        ];
        settings.into_iter().filter_map(|(key, differed)| differed.then_some(key)).collect()
    }
}

/// The top of the file.
#[derive(Deserialize)]
struct RootTable {
    #[serde(default)]
    clock: WorldTable,
    /// Each world is read apart, so that a mistake in one does not make us read thousands of others again.
    #[serde(default)]
    worlds: BTreeMap<WorldName, IgnoredAny>,
    #[serde(default = "defaults")]
    server: Server,
    #[serde(default = "defaults")]
    admin: AdminTable,
    #[serde(default = "defaults")]
    sync: Sync,
    #[serde(default, with = "LocalesTable")]
    locales: LocaleSettings,
    #[serde(default = "defaults")]
    state: StateTable,
    cluster: Option<Cluster>,
}

/// The keys that have a fixed place, such as `server.tls.cert`. Hints point to them.
fn known_keys() -> Vec<String> {
    let tables = [
        ("clock", keys_of(WorldTable::deserialize)),
        ("clock.calendar", keys_of(calendar::CalendarTable::deserialize)),
        ("server", keys_of(Server::deserialize)),
        ("admin", keys_of(AdminTable::deserialize)),
        ("sync", keys_of(Sync::deserialize)),
        ("locales", keys_of(LocalesTable::deserialize)),
        ("state", keys_of(StateTable::deserialize)),
        ("cluster", keys_of(Cluster::deserialize)),
    ];
    let identities = ["server.tls", "admin.tls", "cluster.tls"].map(|table| (table, keys_of(Identity::deserialize)));
    let tables = tables.into_iter().chain(identities);
    tables.flat_map(|(table, keys)| keys.iter().map(move |key| format!("{table}.{key}"))).collect()
}

/// `[server]`: the public port, and the limits of both ports.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Server {
    #[serde(default = "public_address", deserialize_with = "listen_address")]
    pub listen: SocketAddr,
    /// The longest that a stream stays silent.
    #[serde(default = "seconds::<30>", with = "WaitMillis::<100, DAY>")]
    pub heartbeat: Duration,
    /// The longest that the daemon takes to exit.
    #[serde(default = "seconds::<5>", with = "WaitMillis::<0, HOUR>")]
    pub shutdown_grace: Duration,
    /// The time that a new connection has to send its first request, and that any request has to arrive whole.
    #[serde(default = "seconds::<10>", with = "WaitMillis::<100, HOUR>")]
    pub handshake_timeout: Duration,
    /// A peer that has been silent for this long is pinged.
    #[serde(default = "seconds::<60>", with = "WaitMillis::<100, { 2 * HOUR }>")]
    pub keepalive: Duration,
    #[serde(default = "number::<200_000>", with = "Count::<1, 100_000_000>")]
    pub max_subscribers: usize,
    #[serde(default = "number::<4_096>", with = "Count::<1, 1_000_000>")]
    pub max_streams_per_connection: usize,
    #[serde(default = "number::<10_000>", with = "Count::<1, 100_000_000>")]
    pub max_health_watches: usize,
    /// Of those that are created at run time.
    #[serde(default = "number::<1_000_000>", with = "Count::<0, 100_000_000>")]
    pub max_worlds: usize,
    /// The origins whose pages may read the clock, as browsers send them.
    #[serde(default, deserialize_with = "origins")]
    pub allowed_origins: Vec<String>,
    /// Who may frame the widget, beside its own origin, as a content security policy spells them.
    #[serde(default, deserialize_with = "frame_ancestors")]
    pub frame_ancestors: Vec<String>,
    pub tls: Option<Identity>,
}

impl Server {
    /// Whether a page of this origin may read the clock.
    pub fn allows_origin(&self, origin: &str) -> bool {
        self.allowed_origins.iter().any(|allowed| allowed == "*" || allowed == origin)
    }
}

fn public_address() -> SocketAddr {
    DEFAULT_PUBLIC_ADDRESS
}

fn listen_address<'de, D: Deserializer<'de>>(value: D) -> Result<SocketAddr, D::Error> {
    parsed(value, parse_listen_address)
}

fn origins<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    each_parsed(value, parse_origin)
}

fn frame_ancestors<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    each_parsed(value, parse_frame_ancestor)
}

/// A TLS certificate and its private key, as PEM files.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(expecting = r#"both files: { cert = "…", key = "…" }"#)]
pub struct Identity {
    #[serde(deserialize_with = "path")]
    pub cert: PathBuf,
    #[serde(deserialize_with = "path")]
    pub key: PathBuf,
}

/// `[sync]`: how the game server's reports are trusted.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Sync {
    /// With no report for this long, the sync is in holdover.
    #[serde(default = "half_an_hour", with = "SpanMillis::<100, { 3_650 * DAY }>")]
    pub stale_after: Span,
    /// Whether the daemon is ready only after its first report.
    #[serde(default)]
    pub required: bool,
    /// The furthest that a report may step the clock without force.
    #[serde(default, with = "SpanMillis::<1, { 40_000 * DAY }>")]
    pub max_step: Option<Span>,
}

fn half_an_hour() -> Span {
    Span::MINUTE * 30
}

#[derive(Deserialize)]
#[serde(remote = "LocaleSettings")]
struct LocalesTable {
    #[serde(default, deserialize_with = "path")]
    dir: Option<PathBuf>,
    #[serde(default, deserialize_with = "tags")]
    fallback: Vec<Tag>,
    #[serde(default)]
    bidi_isolation: Option<bool>,
}

fn tags<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<Tag>, D::Error> {
    each_parsed(value, |text| {
        Tag::parse(text).ok_or_else(|| format!(r#"{text:?} is no language tag; want the likes of "pt-BR""#))
    })
}

#[derive(Deserialize)]
struct StateTable {
    #[serde(default, deserialize_with = "path")]
    dir: Option<PathBuf>,
}

/// `[cluster]`: the NATS bucket that replicas share.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Cluster {
    #[serde(default)]
    pub nats_urls: Vec<String>,
    /// The bucket's name.
    #[serde(default = "default_bucket", deserialize_with = "nats_name")]
    pub name: String,
    /// How many NATS nodes keep the bucket. `None` means three, or all of them if there are fewer.
    #[serde(default, with = "Count::<1, 5>")]
    pub copies: Option<usize>,
    /// The size of a bucket that we make. `None` means no limit, unless the account requires one.
    #[serde(default, with = "Count::<{ 1 << 20 }, { 1 << 30 }>")]
    pub max_bytes: Option<usize>,
    /// The JetStream domain that has the bucket.
    #[serde(default, deserialize_with = "nats_name")]
    pub domain: Option<String>,
    #[serde(default, deserialize_with = "path")]
    pub credentials_file: Option<PathBuf>,
    #[serde(default, deserialize_with = "path")]
    pub token_file: Option<PathBuf>,
    pub user: Option<String>,
    #[serde(default, deserialize_with = "path")]
    pub password_file: Option<PathBuf>,
    #[serde(default, deserialize_with = "path")]
    pub ca_file: Option<PathBuf>,
    pub tls: Option<Identity>,
    /// Whether to begin with TLS, before NATS's greeting.
    #[serde(default)]
    pub tls_first: bool,
}

impl Cluster {
    /// The secret files that are set, each with its key. The client certificate is not among them.
    pub fn secret_files(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let all = [
            ("cluster.credentials_file", &self.credentials_file),
            ("cluster.token_file", &self.token_file),
            ("cluster.password_file", &self.password_file),
            ("cluster.ca_file", &self.ca_file),
        ];
        all.into_iter().filter_map(|(key, path)| Some((key, path.as_ref()?)))
    }

    fn check(&self, table: &Node) {
        if table.get("user").is_given() != table.get("password_file").is_given() {
            table.get("user").reject("want both cluster.user and cluster.password_file, or neither");
        }
        let urls = table.get("nats_urls");
        if self.nats_urls.is_empty() && !urls.has_errors() {
            urls.reject(r#"want one URL or more, such as ["nats://127.0.0.1:4222"]"#);
        }
        for (number, url) in (1..).zip(&self.nats_urls) {
            let why = match url.parse::<async_nats::ServerAddr>() {
                Ok(address) if address.has_user_pass() => {
                    "holds credentials; want them in cluster.user and cluster.password_file"
                }
                Ok(address) if !address.is_websocket() => continue,
                _ => r#"is no NATS address; want the likes of "nats://127.0.0.1:4222" or "tls://host:4222""#,
            };
            urls.reject(format_args!("URL {number} {why}"));
        }
    }
}

fn default_bucket() -> String {
    "shichen".to_owned()
}

fn nats_name<'de, D: Deserializer<'de>, T: From<String>>(value: D) -> Result<T, D::Error> {
    let name = String::deserialize(value)?;
    if !(1..=64).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err(D::Error::custom("want up to 64 ASCII letters, digits, - and _"));
    }
    Ok(name.into())
}

//! The settings, as types.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use super::tokens::TokenFile;
use crate::clock::{Span, WorldSettings, default_first};
use crate::locale::LocaleSettings;

pub const DEFAULT_PUBLIC_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7604);
pub const DEFAULT_ADMIN_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7605);

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub worlds: BTreeMap<String, WorldSettings>,
    pub server: Server,
    pub admin: Admin,
    pub sync: Sync,
    pub locales: LocaleSettings,
    /// `None` means the platform's default folder.
    pub state_dir: Option<PathBuf>,
    pub cluster: Option<Cluster>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    pub listen: SocketAddr,
    pub heartbeat: Duration,
    pub shutdown_grace: Duration,
    pub handshake_timeout: Duration,
    pub keepalive: Duration,
    pub max_subscribers: usize,
    pub max_streams_per_connection: usize,
    pub max_health_watches: usize,
    pub allowed_origins: Vec<String>,
    /// Who may frame the widget, beside its own origin, as a content security policy spells them.
    pub frame_ancestors: Vec<String>,
    pub tls: Option<Identity>,
}

impl Server {
    /// Whether a page of this origin may read the clock.
    pub fn allows_origin(&self, origin: &str) -> bool {
        self.allowed_origins.iter().any(|allowed| allowed == "*" || allowed == origin)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Admin {
    pub listen: SocketAddr,
    pub token_files: Vec<TokenFile>,
    pub tls: Option<Identity>,
}

/// A TLS certificate and its private key, as PEM files.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub cert: PathBuf,
    pub key: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sync {
    pub stale_after: Span,
    pub required: bool,
    pub max_step: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    pub nats_urls: Vec<String>,
    pub name: String,
    /// How many NATS nodes keep the bucket. `None`: three if NATS has as many, else one.
    pub copies: Option<usize>,
    /// The size of a bucket that we make. `None`: no limit, unless the account requires one.
    pub max_bytes: Option<usize>,
    /// The JetStream domain that has the bucket.
    pub domain: Option<String>,
    pub credentials_file: Option<PathBuf>,
    pub token_file: Option<PathBuf>,
    pub user: Option<String>,
    pub password_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    pub tls: Option<Identity>,
    pub tls_first: bool,
}

impl Config {
    /// "default" first, then the others by name.
    pub fn worlds_in_order(&self) -> impl Iterator<Item = (&str, &WorldSettings)> {
        default_first(&self.worlds)
    }

    /// Puts back the settings that a running daemon cannot change, and names those that differed.
    pub fn keep_fixed_settings_of(&mut self, running: &Self) -> Vec<&'static str> {
        let mut changed = Vec::new();
        if self.server.listen != running.server.listen {
            self.server.listen = running.server.listen;
            changed.push("server.listen");
        }
        if self.admin.listen != running.admin.listen {
            self.admin.listen = running.admin.listen;
            changed.push("admin.listen");
        }
        if self.state_dir != running.state_dir {
            self.state_dir = running.state_dir.clone();
            changed.push("state.dir");
        }
        if self.cluster != running.cluster {
            self.cluster = running.cluster.clone();
            changed.push("cluster");
        }
        changed
    }
}

impl Cluster {
    /// Those that are set, each with its key. The client certificate is not among them.
    pub fn secret_files(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let all = [
            ("cluster.credentials_file", &self.credentials_file),
            ("cluster.token_file", &self.token_file),
            ("cluster.password_file", &self.password_file),
            ("cluster.ca_file", &self.ca_file),
        ];
        all.into_iter().filter_map(|(key, path)| Some((key, path.as_ref()?)))
    }
}

impl Admin {
    /// Whether other hosts could control the clock without a token.
    pub fn is_exposed(&self) -> bool {
        self.token_files.is_empty() && !self.listen.ip().to_canonical().is_loopback()
    }
}

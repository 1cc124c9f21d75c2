//! `[admin]`: the admin port, its files of tokens, and what each may do.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::path::PathBuf;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::tree::Node;
use super::values::{ChosenName, TablesByName, parsed, path};
use super::{DEFAULT_ADMIN_ADDRESS, Identity, listen_address};
use crate::rules::WorldSettings;

#[derive(Clone, Debug, PartialEq)]
pub struct Admin {
    pub listen: SocketAddr,
    pub token_files: Vec<TokenFile>,
    /// It stays so until a restart, because whoever removes the last token does not mean to let everyone in.
    pub needs_a_token: bool,
    pub tls: Option<Identity>,
}

/// A file of tokens, and what they may do.
#[derive(Clone, Debug, PartialEq)]
pub struct TokenFile {
    /// The setting that gives the path.
    pub key: String,
    /// Only those in `[admin.tokens]` have one.
    pub name: Option<String>,
    pub path: PathBuf,
    pub rights: Rights,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rights {
    pub role: Role,
    /// Names, of which each may end in `*`. `None` means all worlds, and also what affects them all.
    pub worlds: Option<BTreeSet<String>>,
}

impl Rights {
    pub const ALL: Self = Self { role: Role::Admin, worlds: None };

    pub fn cover(&self, world: &str) -> bool {
        self.worlds.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| matches(pattern, world)))
    }

    /// What both allow.
    pub fn shared_with(&self, other: &Self) -> Self {
        let worlds = match (&self.worlds, &other.worlds) {
            (Some(ours), Some(theirs)) => {
                // Of two patterns that overlap, one matches the other.
                Some(
                    ours.union(theirs).filter(|pattern| self.cover(pattern) && other.cover(pattern)).cloned().collect(),
                )
            }
            (ours, theirs) => ours.as_ref().or(theirs.as_ref()).cloned(),
        };
        Self { role: self.role.min(other.role), worlds }
    }
}

fn matches(pattern: &str, world: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == world, |prefix| world.starts_with(prefix))
}

/// What a caller may do. The greater role includes the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Report time, without force.
    Ingest,
    Admin,
}

#[derive(Deserialize)]
pub struct AdminTable {
    #[serde(default = "admin_address", deserialize_with = "listen_address")]
    listen: SocketAddr,
    #[serde(default, deserialize_with = "path")]
    token_file: Option<PathBuf>,
    #[serde(default, deserialize_with = "path")]
    ingest_token_file: Option<PathBuf>,
    tokens: Option<TablesByName<TokenTable, 1_000>>,
    tls: Option<Identity>,
}

impl AdminTable {
    /// At a reload, `running` is what the daemon has.
    pub fn build(self, table: &Node, worlds: &BTreeMap<String, WorldSettings>, running: Option<&Admin>) -> Admin {
        let unnamed = |key, path: Option<PathBuf>, role| {
            let rights = Rights { role, worlds: None };
            Some(TokenFile { key: table.get(key).key, name: None, path: path?, rights })
        };
        let mut token_files = Vec::from_iter(unnamed("token_file", self.token_file, Role::Admin));
        token_files.extend(unnamed("ingest_token_file", self.ingest_token_file, Role::Ingest));
        let tokens = table.get("tokens");
        for (ChosenName(name), token) in self.tokens.into_iter().flat_map(|named| named.0) {
            // A token whose `worlds` is invalid must not count as one for all worlds.
            let token_table = tokens.get(&name);
            token_files.extend((!token_table.has_errors()).then(|| token.build(&token_table, name, worlds)));
        }
        let has_needed_a_token = running.is_some_and(|running| running.needs_a_token);
        let needs_a_token = has_needed_a_token || !token_files.is_empty();
        let admin = Admin { listen: self.listen, token_files, needs_a_token, tls: self.tls };

        // An admin token that has an error is not in the list, but it is not missing either.
        if table.get("token_file").has_errors() || tokens.has_errors() {
            return admin;
        }
        match admin.token_files.iter().map(|file| file.rights.role).max() {
            Some(Role::Admin) => {}
            // An error would leave the last good config, and with it the token that was to be revoked.
            _ if has_needed_a_token => table.warn("no admin token is left, so commands are refused until one is added"),
            Some(Role::Ingest) => {
                let why = "an ingest token needs admin.token_file too, or a named admin token";
                table.reject(format_args!("{why}, or anyone could do more than it allows"));
            }
            None if admin.listen.ip().to_canonical().is_loopback() => {}
            None => {
                table.get("listen").reject("an address beyond loopback needs admin.token_file, or a named admin token");
            }
        }
        admin
    }
}

fn admin_address() -> SocketAddr {
    DEFAULT_ADMIN_ADDRESS
}

#[derive(Deserialize)]
#[serde(expecting = "a table [admin.tokens.NAME], with `file` and `role`")]
struct TokenTable {
    #[serde(deserialize_with = "path")]
    file: PathBuf,
    #[serde(deserialize_with = "role")]
    role: Role,
    #[serde(default, deserialize_with = "world_names")]
    worlds: Option<BTreeSet<String>>,
}

impl TokenTable {
    fn build(self, table: &Node, name: String, known_worlds: &BTreeMap<String, WorldSettings>) -> TokenFile {
        let Self { file, role, worlds } = self;
        let is_unknown = |world: &&String| !world.ends_with('*') && !known_worlds.contains_key(*world);
        for unknown in worlds.iter().flatten().filter(is_unknown) {
            table.get("worlds").warn(format_args!("no world is named {unknown:?} in the config"));
        }
        if role == Role::Ingest && worlds.is_some() {
            let why = "a report moves all worlds, so this ingest token can do nothing; leave `worlds` out";
            table.get("worlds").warn(why);
        }
        TokenFile { key: table.get("file").key, name: Some(name), path: file, rights: Rights { role, worlds } }
    }
}

fn role<'de, D: Deserializer<'de>>(value: D) -> Result<Role, D::Error> {
    parsed(value, |text| match text.trim().to_lowercase().as_str() {
        "admin" => Ok(Role::Admin),
        "ingest" => Ok(Role::Ingest),
        _ => Err(r#"want "admin" or "ingest""#),
    })
}

fn world_names<'de, D: Deserializer<'de>>(value: D) -> Result<Option<BTreeSet<String>>, D::Error> {
    let names = BTreeSet::<String>::deserialize(value)?;
    if names.iter().any(|name| name.strip_suffix('*').unwrap_or(name).contains('*')) {
        return Err(D::Error::custom(r#"want a * only at the end of a name, as in "dungeon-*""#));
    }
    if names.is_empty() {
        let why = "this could mean no world or all of them; want one world or more, or no such key for all";
        return Err(D::Error::custom(why));
    }
    Ok(Some(names))
}

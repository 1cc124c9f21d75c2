//! The tokens of the admin port: `admin.token_file`, `admin.ingest_token_file` and `[admin.tokens.*]`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::keys::Keys;
use super::layers::RawValue;
use super::{names, values};
use crate::clock::WorldSettings;

const TABLE: &str = "admin.tokens";
const MAX_NAMED_TOKENS: usize = 1_000;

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
    /// `None` means all worlds, and also what affects them all.
    pub worlds: Option<BTreeSet<String>>,
}

/// What a caller may do. The greater role includes the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Report time, without force.
    Ingest,
    Admin,
}

impl Rights {
    pub const ALL: Self = Self { role: Role::Admin, worlds: None };

    /// What both allow.
    pub fn shared_with(&self, other: &Self) -> Self {
        let worlds = match (&self.worlds, &other.worlds) {
            (Some(ours), Some(theirs)) => Some(ours & theirs),
            (Some(only), None) | (None, Some(only)) => Some(only.clone()),
            (None, None) => None,
        };
        Self { role: self.role.min(other.role), worlds }
    }
}

pub fn read(keys: &mut Keys, worlds: &BTreeMap<String, WorldSettings>) -> Vec<TokenFile> {
    let errors_before = keys.error_count();
    let mut files = Vec::new();
    files.extend(unnamed(keys, "admin.token_file", Role::Admin));
    files.extend(unnamed(keys, "admin.ingest_token_file", Role::Ingest));
    for name in given_names(keys) {
        files.extend(named(keys, name, worlds));
    }
    // An admin token that has an error is not in the list, but it is not missing either.
    let lacks_admin = keys.error_count() == errors_before && files.iter().all(|file| file.rights.role == Role::Ingest);
    if lacks_admin && let Some(ingest) = files.first() {
        let why = "needs admin.token_file too, or a named admin token, or anyone could do more than it allows";
        keys.reject(&ingest.key, why);
    }
    files
}

fn unnamed(keys: &mut Keys, key: &str, role: Role) -> Option<TokenFile> {
    Some(TokenFile { key: key.to_owned(), name: None, path: keys.path(key)?, rights: Rights { role, worlds: None } })
}

fn given_names(keys: &mut Keys) -> BTreeSet<String> {
    if !require_table(keys, TABLE) {
        return BTreeSet::new();
    }
    // A name may have dots, as a mail address does.
    let name_in = |key: &String| {
        let within_table = &key[TABLE.len() + 1..];
        within_table.rsplit_once('.').map_or(within_table, |(name, _)| name).to_owned()
    };
    let names: BTreeSet<String> = keys.given_in(TABLE).map(name_in).collect();
    if names.len() > MAX_NAMED_TOKENS {
        keys.reject_without_value(TABLE, format_args!("it has {} names; want at most {MAX_NAMED_TOKENS}", names.len()));
    }
    names.into_iter().take(MAX_NAMED_TOKENS).collect()
}

fn named(keys: &mut Keys, name: String, known_worlds: &BTreeMap<String, WorldSettings>) -> Option<TokenFile> {
    let table = format!("{TABLE}.{name}");
    if !require_table(keys, &table) {
        return None;
    }
    if let Err(why) = names::check(&name) {
        keys.reject_without_value(&table, why);
    }
    let key = format!("{table}.file");
    if keys.layer(&key).is_none() {
        keys.reject_without_value(&key, "missing; want the file that holds the token");
    }
    let path = keys.path(&key);
    let role = keys.require(&format!("{table}.role"), r#""admin" or "ingest""#, role);

    let worlds_key = format!("{table}.worlds");
    let worlds = keys.get(&worlds_key, world_names);
    for unknown in worlds.iter().flatten().filter(|world| !known_worlds.contains_key(*world)) {
        keys.warn(&worlds_key, format_args!("no world is named {unknown:?}"));
    }
    if role == Some(Role::Ingest) && worlds.is_some() {
        keys.warn(&worlds_key, "a report moves all worlds, so this ingest token can do nothing; leave `worlds` out");
    }
    Some(TokenFile { key, name: Some(name), path: path?, rights: Rights { role: role?, worlds } })
}

/// Any other value here is likely to be a token, so the error does not repeat it.
fn require_table(keys: &mut Keys, key: &str) -> bool {
    keys.get(key, |_| Ok(()));
    let is_table = keys.is_table(key);
    if !is_table {
        keys.reject_without_value(key, format_args!("want a table [{TABLE}.NAME], with `file` and `role`"));
    }
    is_table
}

fn role(raw: &RawValue) -> Result<Role, String> {
    match values::unquoted(raw).trim().to_lowercase().as_str() {
        "admin" => Ok(Role::Admin),
        "ingest" => Ok(Role::Ingest),
        _ => Err(r#"want "admin" or "ingest""#.into()),
    }
}

fn world_names(raw: &RawValue) -> Result<BTreeSet<String>, String> {
    let names = values::list(raw)?;
    if names.is_empty() {
        return Err("this could mean no world or all of them; want one world or more, or no such key for all".into());
    }
    Ok(names.into_iter().collect())
}

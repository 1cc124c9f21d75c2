//! Where settings come from, flattened to dotted keys.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ::config::{Environment, File, FileFormat, Map, Source, Value, ValueKind};

use super::pasted::as_plain_toml;
use super::shape;
use crate::diagnostics::Diagnostics;

/// It has two underscores, so that we ignore variables such as `SHICHEN_PORT`, which Kubernetes injects.
pub const PREFIX: &str = "SHICHEN__";
/// For an image or a package, whose settings must give way to the user's file.
const DEFAULTS_PREFIX: &str = "SHICHEN_DEFAULT__";
/// Each key repeats its table's name. No table of ours has one this long, so such a table is one unknown key.
const MAX_TABLE_NAME_BYTES: usize = 512;

#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub file: Option<PathBuf>,
    pub environment: Map<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    EnvironmentDefaults,
    File,
    Environment,
}

/// One key's value, before it is validated.
#[derive(Clone, Debug)]
pub struct RawValue {
    pub value: ValueKind,
    pub layer: Layer,
}

impl Sources {
    pub fn with_process_environment(file: Option<PathBuf>) -> Self {
        let environment = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
            .collect();
        Self { file, environment }
    }

    /// The text is empty if no file was named.
    pub fn read_file(&self) -> Result<String, String> {
        match &self.file {
            Some(path) => crate::text::read_file(path),
            None => Ok(String::new()),
        }
    }

    pub fn file_name(&self) -> String {
        self.file.as_deref().unwrap_or(Path::new("config")).display().to_string()
    }

    /// Names the file or variable that gives `key`, for an error message.
    pub(super) fn locate(&self, key: &str, layer: Layer) -> String {
        match layer {
            Layer::EnvironmentDefaults => format!("{}: {key}", variable_name(key).replacen(PREFIX, DEFAULTS_PREFIX, 1)),
            Layer::File => format!("{}: {key}", self.file_name()),
            Layer::Environment => format!("{}: {key}", variable_name(key)),
        }
    }

    /// Every key that is given, each from the last layer that gives it.
    pub(super) fn flatten(&self, file_text: &str, diagnostics: &mut Diagnostics) -> BTreeMap<String, RawValue> {
        let mut keys = BTreeMap::new();
        // Valid TOML is never rewritten.
        match parse_toml(file_text).or_else(|_| parse_toml(&as_plain_toml(file_text))) {
            Ok(table) => flatten_table("", table, Layer::File, &mut keys),
            Err(why) => diagnostics.error(format_args!("{}: {why}", self.file_name())),
        }

        for (key, value) in self.variables(PREFIX, diagnostics) {
            let key = restore_world_name_case(key, &keys);
            keys.insert(key, RawValue { value: value.kind, layer: Layer::Environment });
        }
        for (key, value) in self.variables(DEFAULTS_PREFIX, diagnostics) {
            let key = restore_world_name_case(key, &keys);
            keys.entry(key).or_insert(RawValue { value: value.kind, layer: Layer::EnvironmentDefaults });
        }
        keys
    }

    fn variables(&self, prefix: &str, diagnostics: &mut Diagnostics) -> Map<String, Value> {
        let unquoted = self.environment.iter().map(|(name, value)| (name.clone(), unquote(value).to_owned())).collect();
        let environment = Environment::with_prefix(prefix).prefix_separator("").separator("__");
        diagnostics.ok_or_record(environment.source(Some(unquoted)).collect()).unwrap_or_default()
    }
}

pub fn parse_toml(text: &str) -> Result<Map<String, Value>, String> {
    shape::check(text)?;
    File::from_str(text, FileFormat::Toml).collect().map_err(|error| one_line(&error.to_string()))
}

/// Docker's `--env-file` passes a value's quotes on.
fn unquote(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}

/// The environment variable that gives `key`.
pub fn variable_name(key: &str) -> String {
    // One variable gives a whole list.
    let key = key.split_once('[').map_or(key, |(list, _)| list);
    format!("{PREFIX}{}", key.replace('.', "__").to_uppercase())
}

fn flatten_table(prefix: &str, table: Map<String, Value>, layer: Layer, keys: &mut BTreeMap<String, RawValue>) {
    for (name, value) in table {
        flatten_value(format!("{prefix}{name}"), RawValue { value: value.kind, layer }, keys);
    }
}

/// An empty table stays as a value, because `[worlds.x]` alone makes a world.
pub fn flatten_value(key: String, raw: RawValue, keys: &mut BTreeMap<String, RawValue>) {
    match raw.value {
        ValueKind::Table(inner) if !inner.is_empty() && key.len() <= MAX_TABLE_NAME_BYTES => {
            flatten_table(&format!("{key}."), inner, raw.layer, keys);
        }
        _ => _ = keys.insert(key, raw),
    }
}

/// The range of the keys within `table`, at any depth.
pub fn keys_in(table: &str) -> Range<String> {
    // A slash comes next after a dot.
    format!("{table}.")..format!("{table}/")
}

/// The name in a `worlds.<name>` key.
pub fn world_name(key: &str) -> Option<&str> {
    key.strip_prefix("worlds.")?.split('.').next()
}

/// Variables' names have no letter case, but worlds' names do.
fn restore_world_name_case(key: String, keys: &BTreeMap<String, RawValue>) -> String {
    let Some(name) = world_name(&key) else { return key };
    let mut known_names = keys.keys().filter_map(|key| world_name(key));
    match known_names.find(|known| known.to_lowercase() == name) {
        Some(known) => key.replacen(&format!(".{name}"), &format!(".{known}"), 1),
        None => key,
    }
}

/// Joins the lines of a TOML error, without those that underline its place.
fn one_line(message: &str) -> String {
    let is_underline = |line: &&str| line.trim_start().starts_with('|');
    message.lines().filter(|line| !is_underline(line)).map(str::trim).collect::<Vec<_>>().join(": ")
}

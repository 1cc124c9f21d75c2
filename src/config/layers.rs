//! Where settings come from, flattened to dotted keys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ::config::{Environment, File, FileFormat, Map, Source, Value, ValueKind};

use crate::findings::Findings;

/// Two underscores, so that the likes of `SHICHEN_PORT`, which Kubernetes injects, are not ours.
const PREFIX: &str = "SHICHEN__";

#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub file: Option<PathBuf>,
    pub environment: Map<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    File,
    Environment,
}

/// One key's value.
#[derive(Clone, Debug)]
pub struct Given {
    pub value: ValueKind,
    pub layer: Layer,
}

impl Sources {
    pub fn with_process_environment(file: Option<PathBuf>) -> Self {
        let variables =
            std::env::vars_os().map(|pair| <[_; 2]>::from(pair).map(|text| text.to_string_lossy().into_owned()));
        Self { file, environment: variables.map(Into::into).collect() }
    }

    /// Empty if there is no file.
    pub fn read_file(&self) -> Result<String, String> {
        self.file.as_deref().map_or(Ok(String::new()), crate::text::read_file)
    }

    pub fn file_name(&self) -> String {
        self.file.as_deref().unwrap_or(Path::new("config")).display().to_string()
    }

    /// How to point a reader at `key`.
    pub(super) fn locate(&self, key: &str, layer: Layer) -> String {
        match layer {
            Layer::File => format!("{}: {key}", self.file_name()),
            Layer::Environment => format!("{PREFIX}{}: {key}", key.replace('.', "__").to_uppercase()),
        }
    }

    /// Every key that is given, each from the last layer that gives it.
    pub(super) fn flatten(&self, file_text: &str, findings: &mut Findings) -> BTreeMap<String, Given> {
        let mut keys = BTreeMap::new();
        let file = File::from_str(file_text, FileFormat::Toml).collect();
        let file = file.map_err(|error| format!("{}: {}", self.file_name(), one_line(&error.to_string())));
        flatten_table("", findings.ok_or_record(file).unwrap_or_default(), &mut keys);

        let environment = Environment::with_prefix(PREFIX).prefix_separator("").separator("__");
        let variables = findings.ok_or_record(environment.source(Some(self.environment.clone())).collect());
        for (key, value) in variables.unwrap_or_default() {
            let key = with_the_files_world_name(key, &keys);
            keys.insert(key, Given { value: value.kind, layer: Layer::Environment });
        }
        keys
    }
}

/// An empty table stays as a value, because `[worlds.x]` alone makes a world.
fn flatten_table(prefix: &str, table: Map<String, Value>, keys: &mut BTreeMap<String, Given>) {
    for (name, value) in table {
        match value.kind {
            ValueKind::Table(inner) if !inner.is_empty() => flatten_table(&format!("{prefix}{name}."), inner, keys),
            value => _ = keys.insert(format!("{prefix}{name}"), Given { value, layer: Layer::File }),
        }
    }
}

/// The name in a `worlds.<name>` key.
pub fn world_name(key: &str) -> Option<&str> {
    key.strip_prefix("worlds.")?.split('.').next()
}

/// Variables' names have no letter case, but worlds' names do.
fn with_the_files_world_name(key: String, keys: &BTreeMap<String, Given>) -> String {
    let renamed = world_name(&key).and_then(|name| {
        let cased = keys.keys().filter_map(|key| world_name(key)).find(|known| known.to_lowercase() == name)?;
        Some(key.replacen(&format!(".{name}"), &format!(".{cased}"), 1))
    });
    renamed.unwrap_or(key)
}

/// TOML errors come with a drawing of the line.
fn one_line(message: &str) -> String {
    let is_drawing = |line: &&str| line.trim_start().starts_with('|');
    message.lines().filter(|line| !is_drawing(line)).map(str::trim).collect::<Vec<_>>().join(": ")
}

//! Reads keys one at a time, and records each error with the key, what was given and what is wanted.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use ::config::{Map, ValueKind};

use super::layers::{Layer, RawValue, Sources, flatten_value, keys_in};
use super::near_misses::warn_of_near_misses;
use super::typos::meant_key;
use super::values;
use crate::diagnostics::Diagnostics;

pub struct Keys<'a> {
    sources: &'a Sources,
    given: BTreeMap<String, RawValue>,
    /// Every key that was asked for, given or not.
    known: BTreeSet<String>,
    diagnostics: &'a mut Diagnostics,
    /// Also of those that `diagnostics` leaves out.
    error_count: usize,
}

impl<'a> Keys<'a> {
    pub fn new(sources: &'a Sources, file_text: &str, diagnostics: &'a mut Diagnostics) -> Self {
        Self {
            sources,
            given: sources.flatten(file_text, diagnostics),
            known: BTreeSet::new(),
            diagnostics,
            error_count: 0,
        }
    }

    pub fn given_keys(&self) -> impl Iterator<Item = &str> {
        self.given.keys().map(String::as_str)
    }

    /// The keys that are given within `table`, at any depth.
    pub fn given_in(&self, table: &str) -> impl Iterator<Item = &String> + use<'_> {
        self.given.range(keys_in(table)).map(|(key, _)| key)
    }

    pub fn layer(&self, key: &str) -> Option<Layer> {
        self.given.get(key).map(|raw| raw.layer)
    }

    /// The last layer that gives `key`, or anything within it.
    pub fn layer_of_any_in(&self, key: &str) -> Option<Layer> {
        self.given.range(keys_in(key)).map(|(_, raw)| raw.layer).chain(self.layer(key)).max()
    }

    /// `None` if the key is not given, or is invalid.
    pub fn get<T>(&mut self, key: &str, read: impl FnOnce(&RawValue) -> Result<T, String>) -> Option<T> {
        self.known.insert(key.to_owned());
        let raw = self.given.get(key)?;
        read(raw).inspect_err(|why| self.reject(key, why)).ok()
    }

    /// Like `get`, but a key that is not given is an error. `wanted` says what it is for.
    pub fn require<T>(
        &mut self,
        key: &str,
        wanted: &str,
        read: impl FnOnce(&RawValue) -> Result<T, String>,
    ) -> Option<T> {
        if self.layer(key).is_none() {
            self.reject_without_value(key, format_args!("missing; want {wanted}"));
        }
        self.get(key, read)
    }

    /// `forms` are keys that give one setting, each with its value. A later layer's form replaces an earlier one's, and
    /// two in one layer are an error.
    pub fn one_of<T, const N: usize>(&mut self, forms: [(String, Option<T>); N]) -> Option<T> {
        let last_layer = forms.iter().filter_map(|(key, _)| self.layer_of_any_in(key)).max()?;
        let mut chosen: Option<(String, Option<T>)> = None;
        for (key, value) in forms {
            if self.layer_of_any_in(&key) != Some(last_layer) {
                continue;
            }
            match &chosen {
                Some((first, _)) => self.reject(&key, format_args!("{first} is the same setting; want one of the two")),
                None => chosen = Some((key, value)),
            }
        }
        chosen?.1
    }

    /// Whether `key` is given as a table, even an empty one. Any other value is an error.
    pub fn take_table(&mut self, key: &str) -> bool {
        let is_table = self.is_table(key);
        self.get(key, |_| if is_table { Ok(()) } else { Err("want a table".to_owned()) });
        is_table && self.layer_of_any_in(key).is_some()
    }

    /// Whether `key` has no value of another kind.
    pub fn is_table(&self, key: &str) -> bool {
        self.given.get(key).is_none_or(|raw| matches!(raw.value, ValueKind::Table(_)))
    }

    /// `None`, and an error, if the item at `key` is anything else.
    pub fn require_table(&mut self, key: &str, example: &str) -> Option<()> {
        if self.is_table(key) {
            return Some(());
        }
        self.get(key, |_| Err(format!("want a table, such as {example}")))
    }

    /// Gives a key that the layers hold only inside another's value.
    pub fn give(&mut self, key: &str, raw: RawValue) {
        flatten_value(key.to_owned(), raw, &mut self.given);
    }

    /// Puts the keys of one table under another's name, and leaves the first empty.
    pub fn move_table(&mut self, from: &str, to: &str) {
        let Some(layer) = self.layer_of_any_in(from) else { return };
        for key in Vec::from_iter(self.given_in(from).cloned()) {
            if let Some(raw) = self.given.remove(&key) {
                self.given.insert(key.replacen(from, to, 1), raw);
            }
        }
        // It stays given, so that it still counts against the other forms of its setting.
        self.given.insert(from.to_owned(), RawValue { value: ValueKind::Table(Map::new()), layer });
        self.known.insert(from.to_owned());
    }

    /// A path in the file is relative to the file.
    pub fn path(&mut self, key: &str) -> Option<PathBuf> {
        let folder = self.sources.file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        self.get(key, |raw| {
            let path = match values::text(raw) {
                Ok("") | Err(_) => return Err("want a path, in quotes".to_owned()),
                Ok(path) => path,
            };
            if path.starts_with("~/") {
                return Err("~ is not expanded; want the whole path".to_owned());
            }
            match raw.layer {
                Layer::File => Ok(folder.join(path)),
                Layer::Environment | Layer::EnvironmentDefaults => Ok(path.into()),
            }
        })
    }

    pub fn reject(&mut self, key: &str, why: impl Display) {
        let Some(raw) = self.given.get(key) else { return self.reject_without_value(key, why) };
        let place = self.sources.locate(key, raw.layer);
        self.diagnostics.error(format_args!("{place} = {}: {why}", values::show(&raw.value)));
        self.error_count += 1;
    }

    /// Leaves the value out of the message, because it may be a secret.
    pub fn reject_without_value(&mut self, key: &str, why: impl Display) {
        let place = self.place_of(key);
        self.diagnostics.error(format_args!("{place}: {why}"));
        self.error_count += 1;
    }

    pub fn error_count(&self) -> usize {
        self.error_count
    }

    pub fn warn(&mut self, key: &str, what: impl Display) {
        let place = self.place_of(key);
        self.diagnostics.warn(format_args!("{place}: {what}"));
    }

    fn place_of(&self, key: &str) -> String {
        // A key that is missing belongs where its table is.
        let table = key.rsplit_once('.').map_or(key, |(table, _)| table);
        let layer = self.layer(key).or_else(|| self.layer_of_any_in(table).filter(|_| table.ends_with(']')));
        self.sources.locate(key, layer.unwrap_or(Layer::File))
    }

    /// Rejects each key that was given but never asked for, and warns of variables that nearly give one.
    pub fn reject_unknown(mut self) {
        warn_of_near_misses(self.sources, &self.known, self.diagnostics);
        let unknown = self.given.iter().filter(|(key, _)| !self.known.contains(*key));
        let unknown: Vec<_> =
            unknown.map(|(key, raw)| (key.clone(), matches!(raw.value, ValueKind::Table(_)))).collect();
        for (key, is_table) in unknown {
            if self.diagnostics.has_too_many_errors() {
                return;
            }
            let names_a_table = key == "worlds" || self.known.range(keys_in(&key)).next().is_some();
            if !names_a_table {
                let meant = meant_key(&key, &self.known, |known| self.given.contains_key(known));
                let hint = meant.map(|known| format!("; did you mean {known}?"));
                self.reject_without_value(&key, format!("unknown key{}", hint.unwrap_or_default()));
            } else if !is_table {
                self.reject(&key, "want a table");
            }
        }
    }
}

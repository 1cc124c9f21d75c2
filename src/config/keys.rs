//! Reads keys one at a time, and notes each fault with the key, what was given and what is wanted.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use ::config::ValueKind;

use super::layers::{Given, Layer, Sources};
use super::values;
use crate::findings::Findings;

pub struct Keys<'a> {
    sources: &'a Sources,
    given: BTreeMap<String, Given>,
    /// Every key that was asked for, given or not.
    known: BTreeSet<String>,
    findings: &'a mut Findings,
}

impl<'a> Keys<'a> {
    pub fn new(sources: &'a Sources, file_text: &str, findings: &'a mut Findings) -> Self {
        Self { sources, given: sources.flatten(file_text, findings), known: BTreeSet::new(), findings }
    }

    pub fn given(&self) -> impl Iterator<Item = &str> {
        self.given.keys().map(String::as_str)
    }

    pub fn layer(&self, key: &str) -> Option<Layer> {
        self.given.get(key).map(|given| given.layer)
    }

    /// `None` if the key is not given, or is at fault.
    pub fn get<T>(&mut self, key: &str, read: impl FnOnce(&Given) -> Result<T, String>) -> Option<T> {
        self.known.insert(key.to_owned());
        read(self.given.get(key)?).map_err(|why| self.refuse(key, why)).ok()
    }

    /// A path in the file is relative to the file.
    pub fn path(&mut self, key: &str) -> Option<PathBuf> {
        let folder = self.sources.file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        self.get(key, |given| match (values::text(given), given.layer) {
            (Ok("") | Err(_), _) => Err("want a path, in quotes".to_owned()),
            (Ok(path), _) if path.starts_with("~/") => Err("~ is not expanded; want the whole path".to_owned()),
            (Ok(path), Layer::File) => Ok(folder.join(path)),
            (Ok(path), Layer::Environment) => Ok(path.into()),
        })
    }

    pub fn refuse(&mut self, key: &str, why: impl Display) {
        let given = self.given.get(key);
        let place = self.sources.locate(key, given.map_or(Layer::File, |given| given.layer));
        match given {
            Some(given) => self.findings.error(format_args!("{place} = {}: {why}", values::show(&given.value))),
            None => self.findings.error(format_args!("{place}: {why}")),
        }
    }

    /// For a key whose value may be a secret.
    pub fn refuse_unshown(&mut self, key: &str, why: impl Display) {
        let place = self.sources.locate(key, self.layer(key).unwrap_or(Layer::File));
        self.findings.error(format_args!("{place}: {why}"));
    }

    pub fn refuse_the_unread(mut self) {
        for (key, given) in self.given.clone() {
            let inside = format!("{key}.");
            let is_table = key == "worlds" || self.known.iter().any(|known| known.starts_with(&inside));
            match given.value {
                _ if self.known.contains(&key) || self.findings.has_too_many_errors() => {}
                ValueKind::Table(_) if is_table => {}
                _ if is_table => self.refuse(&key, "want a table"),
                _ => self.refuse_unshown(&key, format!("unknown key{}", self.suggestion(&key))),
            }
        }
    }

    /// A known key that is spelled much the same, or that has this name in another table.
    fn suggestion(&self, key: &str) -> String {
        let key = key.to_lowercase();
        let name = |key: &str| key.rsplit('.').next().map(str::to_owned);
        let distance = |known: &&String| strsim::damerau_levenshtein(known, &key);
        let near =
            self.known.iter().filter(|known| key.len() < 100 && (distance(known) <= 3 || name(known) == name(&key)));
        near.min_by_key(distance).map(|known| format!("; did you mean {known}?")).unwrap_or_default()
    }
}

//! Lists whose items may be tables. Each item gets a key of its own, such as `months[2]`, so that errors can name it.

use std::ops::RangeInclusive;

use ::config::{Map, ValueKind};

use super::keys::Keys;
use super::layers::{Layer, RawValue, flatten_value, parse_toml};
use super::values;

impl Keys<'_> {
    /// Calls `read` with the key of each item. `None` if the list is not given, or if it or any item is invalid.
    pub fn list<T>(
        &mut self,
        key: &str,
        counts: RangeInclusive<usize>,
        plural: &str,
        mut read: impl FnMut(&mut Self, &str) -> Option<T>,
    ) -> Option<Vec<T>> {
        // A list of one needs no brackets.
        if self.given_in(key).next().is_some() && self.layer(key).is_none() {
            let item_key = format!("{key}[1]");
            self.move_table(key, &item_key);
            return Some(vec![read(self, &item_key)?]);
        }
        let items = self.get(key, items)?;
        if !counts.contains(&items.len()) {
            let (least, most) = counts.into_inner();
            self.reject_without_value(key, format_args!("it has {} {plural}; want {least} to {most}", items.len()));
            return None;
        }
        let mut results = Vec::new();
        for (number, item) in (1..).zip(items) {
            let item_key = format!("{key}[{number}]");
            flatten_value(item_key.clone(), item, &mut self.given);
            results.push(read(self, &item_key));
        }
        results.into_iter().collect()
    }

    fn move_table(&mut self, from: &str, to: &str) {
        for key in Vec::from_iter(self.given_in(from).cloned()) {
            if let Some(raw) = self.given.remove(&key) {
                self.given.insert(key.replacen(from, to, 1), raw);
            }
        }
        // The list itself stays given, so that it still counts against the other forms of its setting.
        self.given.insert(from.to_owned(), RawValue { value: ValueKind::Table(Map::new()), layer: Layer::File });
        self.known.insert(from.to_owned());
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
}

fn items(raw: &RawValue) -> Result<Vec<RawValue>, String> {
    let item = |value: ValueKind| RawValue { value, layer: raw.layer };
    match &raw.value {
        ValueKind::Array(items) => Ok(items.iter().map(|value| item(value.kind.clone())).collect()),
        // The environment has only text, so there a list of tables is written as in the file.
        ValueKind::String(text) if text.contains('{') => items(&item(parse_value(text)?)),
        ValueKind::String(_) => Ok(values::list(raw)?.into_iter().map(|text| item(text.into())).collect()),
        single => Ok(vec![item(single.clone())]),
    }
}

fn parse_value(text: &str) -> Result<ValueKind, String> {
    let value = parse_toml(&format!("list = {text}"))?.remove("list").map(|value| value.kind);
    value.filter(|value| !matches!(value, ValueKind::String(_))).ok_or_else(|| "want a list".into())
}

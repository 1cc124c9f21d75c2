//! Lists whose items may be tables. Each item gets a key of its own, such as `months[2]`, so that errors can name it.

use std::ops::RangeInclusive;

use ::config::ValueKind;

use super::keys::Keys;
use super::layers::{RawValue, parse_toml};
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
            self.give(&item_key, item);
            results.push(read(self, &item_key));
        }
        results.into_iter().collect()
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

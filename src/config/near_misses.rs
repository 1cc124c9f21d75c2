//! Environment variables that are meant as settings, but that lack the double underscores.

use std::collections::BTreeSet;

use super::layers::{PREFIX, Sources, variable_name};
use crate::diagnostics::Diagnostics;

/// `keys` are all that the config has.
pub fn warn_of_near_misses(sources: &Sources, keys: &BTreeSet<String>, diagnostics: &mut Diagnostics) {
    let names: BTreeSet<&String> = sources.environment.keys().collect();
    for name in names {
        if let Some(key) = key_meant_by(name, keys) {
            diagnostics.warn(format_args!("{name} is ignored; did you mean {}?", variable_name(&key)));
        }
    }
}

fn key_meant_by(name: &str, keys: &BTreeSet<String>) -> Option<String> {
    if name.to_uppercase().starts_with(PREFIX) {
        return None;
    }
    let name = with_single_underscores(name);
    let setting = name.strip_prefix("shichen_")?;
    let in_clock = format!("clock_{setting}");
    let known = keys.iter().find(|key| [setting, &in_clock].contains(&with_single_underscores(key).as_str()));
    known.cloned().or_else(|| key_of_new_world(setting, keys))
}

/// A variable may be the only mention of its world.
fn key_of_new_world(setting: &str, keys: &BTreeSet<String>) -> Option<String> {
    let world_and_key = setting.strip_prefix("worlds_")?;
    keys.iter().filter_map(|key| key.strip_prefix("clock.")).find_map(|key| {
        let world = world_and_key.strip_suffix(key)?.strip_suffix('_')?;
        Some(format!("worlds.{world}.{key}"))
    })
}

fn with_single_underscores(name: &str) -> String {
    name.to_lowercase().replace("__", "_").replace('.', "_")
}

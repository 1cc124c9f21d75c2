//! A world's tables as text, which the state keeps for the worlds that are like it and outlive it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::sources::Sources;
use super::tree::{ConfigTree, Node};
use super::world::{self, WorldName};
use crate::diagnostics::Diagnostics;
use crate::rules::WorldSettings;

/// The state has what these keys give, and only the layer of each told which of two counts.
const FORMULA_KEYS: [&str; 7] =
    ["time_scale", "day_length", "pace", "timezone_bias", "epoch", "game_offset", "frozen_at"];

/// `[clock]` and each `[worlds.*]` as JSON, with what the environment has set in them.
#[derive(Clone, Debug, Default)]
pub struct WorldTables {
    clock: Arc<str>,
    worlds: Arc<BTreeMap<String, String>>,
}

impl WorldTables {
    pub(super) fn of<'a>(root: &Node, names: impl Iterator<Item = &'a String>) -> Self {
        let text = |table: Node| {
            let mut keys = table.to_json().unwrap_or_default();
            keys.retain(|key, _| !FORMULA_KEYS.contains(&key.as_str()));
            Value::Object(keys).to_string()
        };
        let tables = root.get("worlds");
        let worlds = names.map(|name| (name.clone(), text(tables.get(name)))).collect();
        Self { clock: text(root.get("clock")).into(), worlds: Arc::new(worlds) }
    }

    /// A config that has only this world, and what it inherits.
    pub fn write(&self, world: &str) -> Option<String> {
        Some(format!(r#"{{"clock":{},"worlds":{{{}:{}}}}}"#, self.clock, json!(world), self.worlds.get(world)?))
    }

    /// The settings in what `write` gave, apart from the formula.
    pub fn read(world: &str, text: &str) -> Option<WorldSettings> {
        let sources = Sources::default();
        let tree = ConfigTree::of(&sources, serde_json::from_str(text).ok()?, Vec::new(), Diagnostics::default());
        let (root, name) = (tree.root(), WorldName::try_from(world.to_owned()).ok()?);
        world::build_all(&root, root.get("clock").read()?, [name].into_iter()).remove(world)
    }
}

/// They only spell the settings, and those are compared.
impl PartialEq for WorldTables {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

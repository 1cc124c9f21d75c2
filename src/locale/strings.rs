//! The strings that one subscriber sees: each from the first locale in its order that has it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::table::Table;
use super::variables::{TemplateInput, Variable};
use crate::clock::{BRANCHES, Labels, LocalizedAlmanac, Period, TimeOfDay, builtin_text};
use crate::lock::lock;

/// Clients choose their lists of locales, so the cache must have a bound. Real use stays far below it.
const MAX_CACHED_CHAINS: usize = 512;

#[derive(Clone)]
pub struct Strings {
    /// The tag of the first locale that was found, or "und".
    pub locale: String,
    pub labels: Arc<Labels>,
    pub almanac: Option<LocalizedAlmanac>,
}

/// Renders each chain of locales once, since a day of labels may take thousands of Fluent calls.
#[derive(Default)]
pub(super) struct LabelCache {
    rendered: Mutex<HashMap<Key, Arc<Labels>>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    /// Of the chain's tables.
    fingerprints: Vec<u64>,
    /// Only if a template uses it. Otherwise all worlds share one rendering.
    world: Option<String>,
}

impl LabelCache {
    /// A copy with the chains whose tables are all among `fingerprints`.
    pub fn for_tables(&self, fingerprints: &HashSet<u64>) -> Self {
        let mut rendered = lock(&self.rendered).clone();
        rendered.retain(|key, _| key.fingerprints.iter().all(|fingerprint| fingerprints.contains(fingerprint)));
        Self { rendered: Mutex::new(rendered) }
    }

    pub fn labels(&self, order: &[&Table], world: &str) -> Arc<Labels> {
        let chain = Chain::new(order);
        let key = Key {
            fingerprints: chain.0.iter().map(|table| table.fingerprint).collect(),
            world: chain.0.iter().any(|table| table.uses(Variable::World)).then(|| world.to_owned()),
        };
        if let Some(labels) = lock(&self.rendered).get(&key) {
            return labels.clone();
        }
        // Render outside the lock, so that other chains need not wait.
        let labels = Arc::new(chain.render(world));
        let mut rendered = lock(&self.rendered);
        if rendered.len() == MAX_CACHED_CHAINS
            && let Some(any) = rendered.keys().next().cloned()
        {
            rendered.remove(&any);
        }
        rendered.insert(key, labels.clone());
        labels
    }
}

/// The locales that supply a string, best first.
struct Chain<'a>(Vec<&'a Table>);

impl<'a> Chain<'a> {
    /// Leaves out the locales that add nothing, so that most lists come to the same few chains.
    fn new(order: &[&'a Table]) -> Self {
        let mut chain = Self(Vec::new());
        for &table in order {
            if chain.gains_from(table) {
                chain.0.push(table);
            }
        }
        chain
    }

    fn gains_from(&self, table: &Table) -> bool {
        let adds_branch = |index| self.branch_name(index).is_none() && table.branch_name(index).is_some();
        (0..BRANCHES.len()).any(adds_branch) || self.gains_text_from(table)
    }

    fn gains_text_from(&self, table: &Table) -> bool {
        let is_covered = |earlier: &&Table| earlier.has_every_text() || earlier.fingerprint == table.fingerprint;
        if !table.has_template() || self.0.iter().any(is_covered) {
            return false;
        }
        let has_text = |time, period| self.0.iter().any(|earlier| earlier.has_text(time, period) == Some(true));
        let adds_text = |time, period| table.has_text(time, period) != Some(false) && !has_text(time, period);
        TimeOfDay::all().any(|time| Period::ALL.into_iter().any(|period| adds_text(time, period)))
    }

    fn branch_name(&self, index: usize) -> Option<&str> {
        self.0.iter().find_map(|table| table.branch_name(index))
    }

    fn text(&self, input: TemplateInput) -> String {
        let translated = self.0.iter().find_map(|table| table.text(input));
        translated.unwrap_or_else(|| builtin_text(input.branch_name, input.time))
    }

    fn render(&self, world: &str) -> Labels {
        let branch_names = std::array::from_fn(|index| self.branch_name(index).unwrap_or(BRANCHES[index]).to_owned());
        let by_the_minute = self.0.iter().any(|table| table.uses_minutes());
        Labels::render(branch_names, by_the_minute, |branch_name, time, period| {
            self.text(TemplateInput { branch_name, time, period, world })
        })
    }
}

//! What replicas tell each other, beside the bucket: that they are there, their settings, and when to look.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::clock::{Monotonic, Span, WorldSettings};
use crate::config::Config;
use crate::state::Notice;

/// Each replica sends a notice every second.
const FORGET_AFTER: Span = Span::seconds(5);

#[derive(Default)]
pub struct Peers(HashMap<u64, (Monotonic, BTreeMap<String, WorldSettings>)>);

impl Peers {
    pub fn hear(&mut self, notice: Notice, now: Monotonic) {
        self.0.retain(|_, (heard, _)| now - *heard < FORGET_AFTER);
        self.0.insert(notice.replica, (now, notice.worlds));
    }

    fn present(&self, now: Monotonic) -> impl Iterator<Item = &BTreeMap<String, WorldSettings>> {
        self.0.values().filter(move |(heard, _)| now - *heard < FORGET_AFTER).map(|(_, worlds)| worlds)
    }

    /// This replica included.
    pub fn count(&self, now: Monotonic) -> usize {
        1 + self.present(now).count()
    }

    pub fn worlds_that_differ<'a>(&'a self, config: &'a Config, now: Monotonic) -> BTreeSet<&'a String> {
        let ours = &config.worlds;
        let differing = |theirs: &'a BTreeMap<_, _>| {
            ours.keys().chain(theirs.keys()).filter(|&name| ours.get(name) != theirs.get(name))
        };
        self.present(now).flat_map(differing).collect()
    }
}

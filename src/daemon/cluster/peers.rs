//! The other replicas, as known from their notices: which are running, and with what settings.

use std::collections::{BTreeSet, HashMap};

use crate::clock::{Monotonic, Span};
use crate::state::{Notice, SettingsDigest};

/// Each replica sends a notice every second.
pub const PEER_TIMEOUT: Span = Span::seconds(5);

struct Peer {
    last_seen: Monotonic,
    notice: Notice,
}

impl Peer {
    fn is_alive(&self, now: Monotonic) -> bool {
        now - self.last_seen < PEER_TIMEOUT
    }
}

/// The key is the replica's id.
#[derive(Default)]
pub struct Peers(HashMap<u64, Peer>);

impl Peers {
    pub fn record(&mut self, notice: Notice, now: Monotonic) {
        self.0.retain(|_, peer| peer.is_alive(now));
        self.0.insert(notice.replica, Peer { last_seen: now, notice });
    }

    fn alive(&self, now: Monotonic) -> impl Iterator<Item = &Notice> {
        self.0.values().filter(move |peer| peer.is_alive(now)).map(|peer| &peer.notice)
    }

    /// The count includes this replica.
    pub fn count(&self, now: Monotonic) -> usize {
        1 + self.alive(now).count()
    }

    pub fn differ_from(&self, ours: &SettingsDigest, now: Monotonic) -> bool {
        self.alive(now).any(|notice| notice.settings.of_all != ours.of_all)
    }

    /// As far as their notices tell.
    pub fn worlds_that_differ<'a>(&'a self, ours: &'a SettingsDigest, now: Monotonic) -> BTreeSet<&'a String> {
        let mut differing = BTreeSet::new();
        for notice in self.alive(now) {
            let (Some(ours), Some(theirs)) = (&ours.by_world, &notice.settings.by_world) else { continue };
            let names = ours.keys().chain(theirs.keys());
            differing.extend(names.filter(|&name| ours.get(name) != theirs.get(name)));
        }
        differing
    }
}

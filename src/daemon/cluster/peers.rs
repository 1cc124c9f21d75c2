//! The other replicas, as known from their notices: which are running, and with what settings.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::clock::{Monotonic, Span, WorldSettings};
use crate::config::Config;
use crate::state::Notice;

/// Each replica sends a notice every second.
const PEER_TIMEOUT: Span = Span::seconds(5);

struct Peer {
    last_seen: Monotonic,
    worlds: BTreeMap<String, WorldSettings>,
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
        self.0.insert(notice.replica, Peer { last_seen: now, worlds: notice.worlds });
    }

    fn alive(&self, now: Monotonic) -> impl Iterator<Item = &Peer> {
        self.0.values().filter(move |peer| peer.is_alive(now))
    }

    /// The count includes this replica.
    pub fn count(&self, now: Monotonic) -> usize {
        1 + self.alive(now).count()
    }

    pub fn worlds_that_differ<'a>(&'a self, config: &'a Config, now: Monotonic) -> BTreeSet<&'a String> {
        let mut differing = BTreeSet::new();
        for peer in self.alive(now) {
            let names = config.worlds.keys().chain(peer.worlds.keys());
            differing.extend(names.filter(|&name| config.worlds.get(name) != peer.worlds.get(name)));
        }
        differing
    }
}

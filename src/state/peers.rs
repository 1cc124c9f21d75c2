//! What replicas know of each other: which are running, and with what settings.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::clock::{Daylight, Monotonic, Span, TimeOfDay, stable_hash};
use crate::rules::{ClockText, WorldSettings};

/// The other replicas, by their ids, each with its last notice and the time at which that came.
#[derive(Default)]
pub struct Peers(HashMap<u64, (Notice, Monotonic)>);

impl Peers {
    /// A replica that has sent no notice for this long is taken to be gone.
    pub const TIMEOUT: Span = Span::seconds(5);

    pub fn record(&mut self, notice: Notice, now: Monotonic) {
        self.0.retain(|_, (_, heard_at)| now - *heard_at < Self::TIMEOUT);
        self.0.insert(notice.replica, (notice, now));
    }

    fn alive(&self, now: Monotonic) -> impl Iterator<Item = &Notice> {
        self.0.values().filter(move |(_, heard_at)| now - *heard_at < Self::TIMEOUT).map(|(notice, _)| notice)
    }

    /// The count includes this replica.
    pub fn count(&self, now: Monotonic) -> usize {
        1 + self.alive(now).count()
    }

    /// Whether each of the others has merged the bucket up to this revision.
    pub fn have_merged(&self, revision: u64, now: Monotonic) -> bool {
        self.alive(now).all(|notice| notice.merged_revision >= revision)
    }

    pub fn differ_from(&self, ours: &SettingsDigest, now: Monotonic) -> bool {
        self.alive(now).any(|notice| notice.settings.of_all != ours.of_all)
    }

    /// Names the worlds whose settings differ on any replica. `None` if a notice says only that some do.
    pub fn worlds_that_differ(&self, ours: &SettingsDigest, now: Monotonic) -> Option<BTreeSet<String>> {
        let mut differing = BTreeSet::new();
        for notice in self.alive(now).filter(|notice| notice.settings.of_all != ours.of_all) {
            let (ours, theirs) = (ours.by_world.as_ref()?, notice.settings.by_world.as_ref()?);
            let names = ours.keys().chain(theirs.keys());
            differing.extend(names.filter(|&name| ours.get(name) != theirs.get(name)).cloned());
        }
        Some(differing)
    }
}

/// What each replica tells the others every second.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub replica: u64,
    /// Whether the sender has just stored something. If the notice is lost, the others find it at their next exchange.
    pub wrote: bool,
    /// The bucket's last revision when the sender last read it.
    pub merged_revision: u64,
    pub settings: SettingsDigest,
}

/// Hashes of the worlds' settings, which come out the same in every release.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SettingsDigest {
    pub of_all: u64,
    /// A notice has these only while replicas differ, and only if they fit.
    pub by_world: Option<BTreeMap<String, u64>>,
}

impl SettingsDigest {
    pub fn of(worlds: &BTreeMap<String, WorldSettings>) -> Self {
        let by_world: BTreeMap<_, _> = worlds.iter().map(|(name, world)| (name.clone(), digest(name, world))).collect();
        let of_all = stable_hash(&Vec::from_iter(by_world.values().map(|&digest| i128::from(digest))));
        Self { of_all, by_world: Some(by_world) }
    }
}

pub(super) fn digest(name: &str, WorldSettings { formula, is_mirror, text, daylight, almanac }: &WorldSettings) -> u64 {
    let Daylight { dawn, dusk, sunrise, sunset } = *daylight;
    let nanos = |time: TimeOfDay| time.since_midnight().0;
    let mut parts = formula.numbers();
    parts.extend(dawn.into_iter().chain(dusk).chain([sunrise, sunset]).map(nanos));
    parts.extend(name.bytes().map(i128::from));
    parts.extend(almanac.as_ref().map(|almanac| i128::from(almanac.digest)));
    parts.extend(is_mirror.then_some(1));
    parts.extend((*text == ClockText::Time).then_some(2));
    stable_hash(&parts)
}

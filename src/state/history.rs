//! Who did what to a world.

use std::collections::VecDeque;
use std::sync::Arc;

use super::model::State;
use crate::clock::{GameTime, Span, UnixTime};

/// Who gave a command, and why. Each may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attribution {
    pub caller: String,
    pub request_id: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub server_time: UnixTime,
    /// By the wall clock. It puts entries in order where server time has stepped back between them.
    pub logged_at: UnixTime,
    pub attribution: Attribution,
    /// In words.
    pub command: String,
    /// The command's digest, or 0 if it is no command.
    pub digest: u64,
    /// Before and after.
    pub game_times: Option<[GameTime; 2]>,
}

/// One world's last commands, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History(Arc<VecDeque<Entry>>);

impl History {
    const MAX_ENTRIES: usize = 256;

    pub fn entries(&self) -> &VecDeque<Entry> {
        &self.0
    }

    pub(super) fn find(&self, request_id: &str) -> Option<&Entry> {
        self.0.iter().rfind(|entry| entry.attribution.request_id == request_id).filter(|_| !request_id.is_empty())
    }

    pub(super) fn push(&mut self, entry: Entry) {
        // Another replica's wall clock may be ahead of ours.
        let after_the_last = self.0.back().map(|last| last.logged_at + Span(1));
        let logged_at = entry.logged_at.max(after_the_last.unwrap_or(entry.logged_at));
        let entries = Arc::make_mut(&mut self.0);
        entries.push_back(Entry { logged_at, ..entry });
        entries.drain(..entries.len().saturating_sub(Self::MAX_ENTRIES));
    }

    /// For a store with little room. Returns false if only the newest entry was left.
    pub fn drop_oldest_quarter(&mut self) -> bool {
        let count = self.0.len().saturating_sub(1).div_ceil(4);
        Arc::make_mut(&mut self.0).drain(..count);
        count > 0
    }
}

impl FromIterator<Entry> for History {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Self(Arc::new(entries.into_iter().collect()))
    }
}

/// An entry, as it is for one world.
pub struct Listed<'a> {
    pub world: &'a str,
    pub entry: &'a Entry,
    pub game_times: Option<[GameTime; 2]>,
}

impl State {
    /// The last `count` commands and adjustments of `worlds`, newest first.
    pub fn history<'a>(&'a self, worlds: &[&'a str], count: usize) -> Vec<Listed<'a>> {
        let mut listed = Vec::new();
        for &world in worlds {
            let commands = self.worlds.get(world).into_iter().flat_map(|record| record.history.entries());
            listed.extend(commands.map(|entry| Listed { world, entry, game_times: entry.game_times }));
            for adjustment in &self.adjustments.recent {
                let game_times = adjustment.moves.get(world).copied();
                // A world that it has no times for may not have moved, so that is listed only if it is asked for.
                if game_times.is_some() || (adjustment.moved_more && worlds.len() == 1) {
                    listed.push(Listed { world, entry: &adjustment.entry, game_times });
                }
            }
        }
        listed.sort_by_key(|listed| std::cmp::Reverse(listed.entry.logged_at));
        listed.truncate(count);
        listed
    }
}

//! The worlds as the bucket has them. It is read whole once, and from then on only what was written since.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::bucket::{Bucket, Entry, History, Summary};
use crate::clock::UnixTime;
use crate::state::{AllWorlds, Stored, WorldRecord, Worlds};

/// Format 1 kept all worlds under this key.
const ALL_WORLDS_KEY: &str = "worlds";
const WORLD_KEYS: &str = "worlds.*";
const CALLS_AT_ONCE: usize = 32;
/// New revisions are read one after the other. Past this many, it is quicker to read all keys at once.
const MAX_REVISIONS_BEHIND: u64 = 1_000;

#[derive(Default)]
pub struct StoredWorlds {
    pub records: Arc<Worlds>,
    /// By the world's name.
    revisions: HashMap<String, u64>,
    /// Of the bucket, just before the last reading.
    summary: Option<Summary>,
}

impl StoredWorlds {
    pub async fn refresh(&mut self, bucket: &Bucket, now: UnixTime) -> anyhow::Result<()> {
        let summary = bucket.summary().await?;
        let can_follow = |earlier: &Summary| {
            !summary.may_have_lost_data_since(earlier)
                && summary.last_revision - earlier.last_revision <= MAX_REVISIONS_BEHIND
        };
        match self.summary.filter(can_follow) {
            Some(earlier) => self.read_after(bucket, earlier.last_revision).await?,
            None => self.read_all(bucket, now).await?,
        }
        self.summary = Some(summary);
        Ok(())
    }

    async fn read_after(&mut self, bucket: &Bucket, mut revision: u64) -> anyhow::Result<()> {
        while let Some(entry) = bucket.read_next(WORLD_KEYS, revision).await? {
            revision = entry.revision;
            self.remember(entry);
        }
        Ok(())
    }

    async fn read_all(&mut self, bucket: &Bucket, now: UnixTime) -> anyhow::Result<()> {
        *self = Self::default();
        // Another replica marks this key after it has imported it. So it is read first, or we could miss both.
        let (mut all_worlds, mut revision) = (Vec::new(), 0);
        while let Some(entry) = bucket.read_next::<AllWorlds>(ALL_WORLDS_KEY, revision).await? {
            all_worlds.extend(entry.value);
            revision = entry.revision;
        }

        let keys = stream::iter(bucket.keys(WORLD_KEYS).await?);
        let mut entries = keys.map(async |key: String| bucket.read(&key).await).buffer_unordered(CALLS_AT_ONCE).boxed();
        while let Some(entry) = entries.try_next().await? {
            self.remember(entry);
        }

        if let Some(last) = all_worlds.last().filter(|last| !last.is_imported) {
            // A lost race leaves the winner's record here, which may still be older than what we import.
            while !self.replace(bucket, AllWorlds::import(&all_worlds, &self.records, now)).await? {}
            let marked = AllWorlds { is_imported: true, command: None, ..last.clone() };
            bucket.replace(ALL_WORLDS_KEY, &marked, revision, History::Drop).await?;
        }
        Ok(())
    }

    fn remember(&mut self, Entry { key, value, revision }: Entry<WorldRecord>) {
        let Some(name) = name_in(&key) else { return };
        let records = Arc::make_mut(&mut self.records);
        match value {
            Some(record) => records.insert(name.clone(), record),
            None => records.remove(&name),
        };
        self.revisions.insert(name, revision);
    }

    /// Stores each record by compare-and-set. Returns whether all were stored.
    pub async fn replace(&mut self, bucket: &Bucket, records: Worlds) -> anyhow::Result<bool> {
        let writes = records.into_iter().map(|(name, record)| {
            let revision = self.revisions.get(&name).copied().unwrap_or(0);
            replace_one(bucket, key_of(&name), record, revision)
        });
        let writes: Vec<_> = writes.collect();
        let mut results = stream::iter(writes).buffer_unordered(CALLS_AT_ONCE).boxed();
        let mut has_stored_all = true;
        while let Some((entry, is_ours)) = results.try_next().await? {
            self.remember(entry);
            has_stored_all &= is_ours;
        }
        Ok(has_stored_all)
    }

    /// Deletes some of the keys. The rest are left for the next exchange.
    pub async fn purge(&mut self, bucket: &Bucket, names: Vec<String>) -> anyhow::Result<()> {
        for name in names.into_iter().take(CALLS_AT_ONCE) {
            bucket.purge(&key_of(&name), self.revisions.remove(&name).unwrap_or(0)).await?;
            Arc::make_mut(&mut self.records).remove(&name);
        }
        Ok(())
    }
}

/// Returns what the key holds afterwards, and whether that is `record`.
async fn replace_one(
    bucket: &Bucket,
    key: String,
    mut record: WorldRecord,
    revision: u64,
) -> anyhow::Result<(Entry<WorldRecord>, bool)> {
    // A long history must not keep a world's state out of the bucket.
    while bucket.check_size(record.encode()?).is_err() && record.history.drop_oldest_quarter() {}
    match bucket.replace(&key, &record, revision, History::Drop).await? {
        Some(revision) => Ok((Entry { key, value: Some(record), revision }, true)),
        None => Ok((bucket.read(&key).await?, false)),
    }
}

/// A key has only ASCII letters, digits and a few signs, so any other name is written in hex after `=`.
fn key_of(name: &str) -> String {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_');
    if is_plain && !name.is_empty() { format!("worlds.{name}") } else { format!("worlds.={}", hex::encode(name)) }
}

fn name_in(key: &str) -> Option<String> {
    let name = key.strip_prefix("worlds.")?;
    match name.strip_prefix('=') {
        Some(digits) => String::from_utf8(hex::decode(digits).ok()?).ok(),
        None => Some(name.to_owned()),
    }
}

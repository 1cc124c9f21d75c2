//! The worlds' records as the bucket has them. All are read once, and from then on only those written since.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::bail;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::MAX_ATTEMPTS;
use super::bucket::{Bucket, BucketSummary, EarlierRevisions, KeyValue};
use crate::clock::UnixTime;
use crate::state::{AllWorlds, Records, Stored, WorldRecord};

/// Format 1 kept all worlds under this key.
const ALL_WORLDS_KEY: &str = "worlds";
const WORLD_KEYS: &str = "worlds.*";
/// By NATS's clock, the last end of a world whose key has been deleted.
const PURGED_KEY: &str = "purged";
const CALLS_AT_ONCE: usize = 32;
/// Commands wait meanwhile.
const PURGES_AT_A_TIME: usize = 64;
/// New revisions are read one after the other. Past this many, and past a share of the keys, it is quicker to read all keys.
const MAX_REVISIONS_BEHIND: u64 = 1_000;

#[derive(Default)]
pub struct StoredRecords {
    pub records: Records,
    /// What that key held when all records were last read.
    pub purged_until: Option<UnixTime>,
    /// The revision of each world's key, by the world's name.
    revisions: HashMap<String, u64>,
    /// The bucket as it was just before the last reading.
    summary: Option<BucketSummary>,
    /// How many of the records are of worlds that have ended, and how many of those we have deleted since that reading.
    ended: u64,
    purged: u64,
}

impl StoredRecords {
    /// Reads what is new. `now` is server time, which an import of format 1 needs to tell which holds are to come.
    pub async fn refresh(&mut self, bucket: &Bucket, now: UnixTime) -> anyhow::Result<()> {
        let summary = bucket.summary().await?;
        let can_follow = |earlier: &BucketSummary| {
            !summary.may_have_lost_data_since(earlier, self.ended + self.purged)
                && summary.last_revision - earlier.last_revision
                    <= MAX_REVISIONS_BEHIND.max(self.revisions.len() as u64 / 8)
        };
        match self.summary.filter(can_follow) {
            Some(earlier) => self.read_after(bucket, earlier.last_revision).await?,
            None => self.read_all(bucket, now).await?,
        }
        (self.summary, self.purged) = (Some(summary), 0);
        Ok(())
    }

    /// Everything up to this revision has been read.
    pub fn read_revision(&self) -> u64 {
        self.summary.map_or(0, |summary| summary.last_revision)
    }

    pub fn revision_of(&self, world: &str) -> u64 {
        self.revisions.get(world).copied().unwrap_or(0)
    }

    async fn read_after(&mut self, bucket: &Bucket, mut revision: u64) -> anyhow::Result<()> {
        while let Some(read) = bucket.read_next(WORLD_KEYS, revision).await? {
            revision = read.revision;
            self.remember(read);
        }
        Ok(())
    }

    async fn read_all(&mut self, bucket: &Bucket, now: UnixTime) -> anyhow::Result<()> {
        *self = Self::default();
        // Another replica marks this key after it has imported it. So it is read first, or we could miss both.
        let (mut all_worlds, mut revision) = (Vec::new(), 0);
        while let Some(read) = bucket.read_next::<AllWorlds>(ALL_WORLDS_KEY, revision).await? {
            all_worlds.extend(read.value);
            revision = read.revision;
        }

        let keys = stream::iter(bucket.keys(WORLD_KEYS).await?);
        let mut reads = keys.map(async |key: String| bucket.read(&key).await).buffer_unordered(CALLS_AT_ONCE).boxed();
        while let Some(read) = reads.try_next().await? {
            self.remember(read);
        }
        // It is written before a key is deleted, so it is read after.
        self.purged_until = bucket.read(PURGED_KEY).await?.value;

        let Some(last) = all_worlds.last().filter(|last| !last.is_imported) else { return Ok(()) };
        for _ in 0..MAX_ATTEMPTS {
            // A lost race leaves the winner's record here, which may still be older than what we import.
            if self.replace(bucket, AllWorlds::import(&all_worlds, &self.records, now)).await? {
                let marked = AllWorlds { is_imported: true, command: None, ..last.clone() };
                return bucket.replace(ALL_WORLDS_KEY, &marked, revision, EarlierRevisions::Drop).await.map(drop);
            }
        }
        bail!("the bucket keeps refusing the worlds of format 1")
    }

    fn remember(&mut self, KeyValue { key, value, revision }: KeyValue<WorldRecord>) {
        let Some(name) = name_in(&key) else { return };
        self.put(&name, value);
        self.revisions.insert(name, revision);
    }

    fn put(&mut self, name: &str, record: Option<WorldRecord>) {
        self.ended += u64::from(record.as_ref().is_some_and(WorldRecord::has_ended));
        let replaced = match record {
            Some(record) => self.records.insert(name.into(), record.into()),
            None => self.records.remove(name),
        };
        self.ended -= u64::from(replaced.is_some_and(|replaced| replaced.has_ended()));
    }

    /// Stores each record by compare-and-set. Returns whether all were stored.
    pub async fn replace(&mut self, bucket: &Bucket, records: Records) -> anyhow::Result<bool> {
        let writes = Vec::from_iter(records.into_iter().map(|(name, record)| (self.revision_of(&name), name, record)));
        let write = |(revision, name, record): (_, Arc<str>, _)| {
            replace_one(bucket, key_of(&name), Arc::unwrap_or_clone(record), revision)
        };
        let mut results = stream::iter(writes).map(write).buffer_unordered(CALLS_AT_ONCE).boxed();
        let mut has_stored_all = true;
        while let Some((read, is_ours)) = results.try_next().await? {
            self.remember(read);
            has_stored_all &= is_ours;
        }
        Ok(has_stored_all)
    }

    /// Deletes some of the keys. The rest are left for the next exchange.
    pub async fn purge(&mut self, bucket: &Bucket, names: impl Iterator<Item = &Arc<str>>) -> anyhow::Result<()> {
        let names = Vec::from_iter(names.take(PURGES_AT_A_TIME));
        let ends = names.iter().filter_map(|&name| Some(self.records.get(name)?.created.as_ref()?.end?.nats_time));
        if let Some(last_end) = ends.max() {
            let KeyValue { value, revision, .. } = bucket.read::<UnixTime>(PURGED_KEY).await?;
            if value < Some(last_end)
                && bucket.replace(PURGED_KEY, &last_end, revision, EarlierRevisions::Drop).await?.is_none()
            {
                return Ok(());
            }
        }
        for name in names {
            bucket.purge(&key_of(name), self.revisions.remove(&**name).unwrap_or(0)).await?;
            self.put(name, None);
            self.purged += 1;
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
) -> anyhow::Result<(KeyValue<WorldRecord>, bool)> {
    // A long history must not keep a world's course out of the bucket.
    while !bucket.fits(&record.encode()?) && record.forget_some() {}
    match bucket.replace(&key, &record, revision, EarlierRevisions::Drop).await? {
        Some(revision) => Ok((KeyValue { key, value: Some(record), revision }, true)),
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

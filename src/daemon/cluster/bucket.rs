//! One connection to NATS, and the keys in our bucket.
//!
//! All reads go to the stream's leader. A key-value client's may be answered by a node that is behind.

use std::error::Error;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::anyhow;
use async_nats::header::NATS_ROLLUP;
use async_nats::jetstream::context::{PublishError, PublishErrorKind};
use async_nats::jetstream::message::{PublishMessage, StreamMessage};
use async_nats::jetstream::stream::{RawMessageError, RawMessageErrorKind, Stream};
use async_nats::jetstream::{self, ErrorCode};
use async_nats::{Client, Subscriber};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};

use super::connect::{connect, open_or_make_stream};
use super::nats_clock::Probe;
use crate::clock::UnixTime;
use crate::config;
use crate::host::HostClock;
use crate::state::{Notice, Stored, Unreadable};

const PROBE_KEY: &str = "clock";
/// A message's headers count towards NATS's `max_payload`.
const HEADER_BYTES: usize = 1_024;

pub struct Entry<T> {
    pub key: String,
    /// `None` if the key is absent, deleted or damaged.
    pub value: Option<T>,
    pub revision: u64,
}

/// What becomes of a key's earlier revisions at a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum History {
    Keep,
    Drop,
}

/// Enough about the whole bucket to tell whether it may have lost data.
#[derive(Clone, Copy)]
pub struct Summary {
    created: i128,
    connections: u64,
    keys: u64,
    pub last_revision: u64,
}

impl Summary {
    pub fn may_have_lost_data_since(&self, earlier: &Self) -> bool {
        self.created != earlier.created
            || self.connections != earlier.connections
            || self.keys < earlier.keys
            || self.last_revision < earlier.last_revision
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{bytes} bytes are more than NATS's max_payload of {limit} allows")]
pub struct TooLarge {
    bytes: usize,
    limit: usize,
}

pub struct Bucket {
    client: Client,
    context: jetstream::Context,
    stream: Stream,
    /// What precedes a key in its subject.
    key_prefix: String,
    /// What precedes that subject in a write, which is how a write finds another domain.
    write_prefix: String,
    notices: Subscriber,
    notice_subject: String,
}

impl Bucket {
    /// Makes the bucket if it is not there.
    pub async fn open(settings: &config::Cluster) -> anyhow::Result<Self> {
        let (client, context) = connect(settings).await?;
        let notice_subject = format!("shichen.{}.notices", settings.name);
        Ok(Self {
            notices: client.subscribe(notice_subject.clone()).await?,
            stream: open_or_make_stream(settings, &client, &context).await?,
            key_prefix: format!("$KV.{}.", settings.name),
            write_prefix: settings.domain.as_ref().map(|domain| format!("$JS.{domain}.API.")).unwrap_or_default(),
            client,
            context,
            notice_subject,
        })
    }

    pub async fn summary(&self) -> anyhow::Result<Summary> {
        let info = self.stream.get_info().await?;
        Ok(Summary {
            created: info.created.unix_timestamp_nanos(),
            connections: self.client.statistics().connects.load(Relaxed),
            keys: info.state.subjects_count,
            last_revision: info.state.last_sequence,
        })
    }

    pub async fn keys(&self, pattern: &str) -> anyhow::Result<Vec<String>> {
        let subjects = self.stream.info_with_subjects(self.subject_of(pattern)).await?;
        Ok(subjects.map_ok(|(subject, _)| self.key_of(&subject)).try_collect().await?)
    }

    pub async fn read<T: Stored>(&self, key: &str) -> anyhow::Result<Entry<T>> {
        let read = self.stream.raw_message_builder().last_by_subject(self.subject_of(key)).send().await;
        Ok(self.decode(read)?.unwrap_or_else(|| Entry { key: key.to_owned(), value: None, revision: 0 }))
    }

    /// The first revision after `revision` of any key that matches `pattern`.
    pub async fn read_next<T: Stored>(&self, pattern: &str, revision: u64) -> anyhow::Result<Option<Entry<T>>> {
        self.decode(self.stream.get_first_raw_message_by_subject(self.subject_of(pattern), revision + 1).await)
    }

    fn decode<T: Stored>(&self, read: Result<StreamMessage, RawMessageError>) -> anyhow::Result<Option<Entry<T>>> {
        let message = match read {
            Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => return Ok(None),
            read => read?,
        };
        let key = self.key_of(&message.subject);
        match T::decode(&message.payload) {
            Err(newer @ Unreadable::Newer { .. }) => Err(anyhow!("the key {key} cannot be read: {newer}")),
            decoded => Ok(Some(Entry { key, value: decoded.ok(), revision: message.sequence })),
        }
    }

    /// Compare-and-set. Returns the new revision, or `None` if someone else has written since `revision`.
    pub async fn replace<T: Stored>(
        &self,
        key: &str,
        value: &T,
        revision: u64,
        history: History,
    ) -> anyhow::Result<Option<u64>> {
        let payload = self.check_size(value.encode()?)?;
        let mut write = PublishMessage::build().payload(payload).expected_last_subject_sequence(revision);
        if history == History::Drop {
            write = write.header(NATS_ROLLUP, "sub");
        }
        // A cluster of NATS 2.9 may let two racing writes both pass that check. It does drop
        // a message whose id it has seen, so the id names the revision that is being replaced.
        let needs_id = !self.client.is_server_compatible(2, 10, 0);
        let mut replaced = revision;
        loop {
            let write = if needs_id { write.clone().message_id(format!("{key}@{replaced}")) } else { write.clone() };
            let acknowledgement = match self.context.send_publish(self.write_subject_of(key), write).await?.await {
                Err(error) if is_lost_race(&error) => return Ok(None),
                acknowledgement => acknowledgement?,
            };
            if !acknowledgement.duplicate {
                return Ok(Some(acknowledgement.sequence));
            }
            if revision != 0 || acknowledgement.sequence <= replaced || self.read::<T>(key).await?.revision != 0 {
                return Ok(None);
            }
            // The key was made and then purged, so the revision that it had is what we replace.
            replaced = acknowledgement.sequence;
        }
    }

    /// Deletes a key, unless it has been written since `revision`.
    pub async fn purge(&self, key: &str, revision: u64) -> anyhow::Result<()> {
        self.stream.purge().filter(self.subject_of(key)).sequence(revision + 1).await?;
        Ok(())
    }

    pub async fn probe(&self, host: HostClock) -> anyhow::Result<Probe> {
        let sent = host.now();
        let sequence = self.context.publish(self.write_subject_of(PROBE_KEY), Bytes::new()).await?.await?.sequence;
        let acknowledged = host.now();
        let stamp = self.stream.get_raw_message(sequence).await?.time.unix_timestamp_nanos();
        Ok(Probe { sent, stamp: UnixTime(stamp), acknowledged })
    }

    pub fn check_size(&self, payload: Vec<u8>) -> Result<Bytes, TooLarge> {
        let limit = self.client.max_payload();
        let bytes = payload.len() + HEADER_BYTES;
        if bytes > limit { Err(TooLarge { bytes, limit }) } else { Ok(payload.into()) }
    }

    pub async fn announce(&self, notice: Bytes) -> anyhow::Result<()> {
        Ok(self.client.publish(self.notice_subject.clone(), notice).await?)
    }

    /// `None` once the connection is gone.
    pub async fn next_notice(&mut self) -> Option<Notice> {
        loop {
            let message = self.notices.next().await?;
            if let Ok(notice) = Notice::decode(&message.payload) {
                return Some(notice);
            }
        }
    }

    fn subject_of(&self, key: &str) -> String {
        format!("{}{key}", self.key_prefix)
    }

    fn write_subject_of(&self, key: &str) -> String {
        format!("{}{}{key}", self.write_prefix, self.key_prefix)
    }

    fn key_of(&self, subject: &str) -> String {
        subject.strip_prefix(&self.key_prefix).unwrap_or(subject).to_owned()
    }
}

/// Since 2.11, a cluster has a code of its own for a race with a write that is still under way.
fn is_lost_race(error: &PublishError) -> bool {
    let code = error.source().and_then(|source| source.downcast_ref()).map(jetstream::Error::error_code);
    error.kind() == PublishErrorKind::WrongLastSequence || code == Some(ErrorCode::STREAM_WRONG_LAST_SEQUENCE_CONSTANT)
}

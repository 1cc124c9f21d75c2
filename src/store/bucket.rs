//! One connection to NATS, and the keys in the cluster's bucket.
//!
//! All reads go to the stream's leader. A key-value client's may be answered by a node that is behind.

use std::error::Error;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{anyhow, bail, ensure};
use async_nats::header::NATS_ROLLUP;
use async_nats::jetstream::context::{CreateStreamError, CreateStreamErrorKind, PublishError, PublishErrorKind};
use async_nats::jetstream::message::{PublishMessage, StreamMessage};
use async_nats::jetstream::stream::{self, RawMessageError, RawMessageErrorKind, Stream};
use async_nats::jetstream::{self, ErrorCode};
use async_nats::{Client, ConnectOptions, Event, Subscriber};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use tracing::{info, warn};

use super::nats_clock::ClockProbe;
use crate::clock::UnixTime;
use crate::config;
use crate::host::HostClock;
use crate::state::{Notice, Stored, SyncRecord, Unreadable};
use crate::text::{printable, read_secret};

const SYNC_KEY: &str = "sync";
const PROBE_KEY: &str = "clock";
/// A message's headers count towards NATS's `max_payload`.
const HEADER_BYTES: usize = 1_024;
/// The longest wait for any one answer.
const CALL_TIMEOUT: Duration = Duration::from_secs(1);
/// This covers the whole handshake with one server, which with TLS takes five round trips.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// All replicas write their probes to one key, which must remember each until it has been read back.
const MAX_MESSAGES_PER_KEY: i64 = 64;
/// For an account that requires a size. It holds about 25,000 worlds.
const DEFAULT_MAX_BYTES: i64 = 32 << 20;

/// One revision of a key.
pub struct KeyValue<T> {
    pub key: String,
    /// `None` if the key is absent, deleted or damaged.
    pub value: Option<T>,
    pub revision: u64,
}

/// What becomes of a key's earlier revisions at a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EarlierRevisions {
    Keep,
    Drop,
}

/// Enough about the whole bucket to tell whether it may have lost data.
#[derive(Clone, Copy)]
pub struct BucketSummary {
    created: i128,
    connections: u64,
    keys: u64,
    pub last_revision: u64,
}

impl BucketSummary {
    /// Other replicas may have deleted up to `disposable` keys on purpose.
    pub fn may_have_lost_data_since(&self, earlier: &Self, disposable: u64) -> bool {
        self.created != earlier.created
            || self.connections != earlier.connections
            || self.keys + disposable < earlier.keys
            || self.last_revision < earlier.last_revision
    }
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

    pub async fn summary(&self) -> anyhow::Result<BucketSummary> {
        let info = self.stream.get_info().await?;
        Ok(BucketSummary {
            created: info.created.unix_timestamp_nanos(),
            connections: self.client.statistics().connects.load(Relaxed),
            keys: info.state.subjects_count,
            last_revision: info.state.last_sequence,
        })
    }

    pub async fn read_sync(&self) -> anyhow::Result<KeyValue<SyncRecord>> {
        self.read(SYNC_KEY).await
    }

    /// Returns false if another replica has written since `revision`.
    pub async fn replace_sync(&self, record: &SyncRecord, revision: u64) -> anyhow::Result<bool> {
        Ok(self.replace(SYNC_KEY, record, revision, EarlierRevisions::Keep).await?.is_some())
    }

    pub async fn keys(&self, pattern: &str) -> anyhow::Result<Vec<String>> {
        let subjects = self.stream.info_with_subjects(self.subject_of(pattern)).await?;
        Ok(subjects.map_ok(|(subject, _)| self.key_of(&subject)).try_collect().await?)
    }

    pub async fn read<T: Stored>(&self, key: &str) -> anyhow::Result<KeyValue<T>> {
        let read = self.stream.raw_message_builder().last_by_subject(self.subject_of(key)).send().await;
        Ok(self.decode(read)?.unwrap_or_else(|| KeyValue { key: key.to_owned(), value: None, revision: 0 }))
    }

    /// The first revision after `revision` of any key that matches `pattern`.
    pub async fn read_next<T: Stored>(&self, pattern: &str, revision: u64) -> anyhow::Result<Option<KeyValue<T>>> {
        self.decode(self.stream.get_first_raw_message_by_subject(self.subject_of(pattern), revision + 1).await)
    }

    fn decode<T: Stored>(&self, read: Result<StreamMessage, RawMessageError>) -> anyhow::Result<Option<KeyValue<T>>> {
        let message = match read {
            Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => return Ok(None),
            read => read?,
        };
        let key = self.key_of(&message.subject);
        match T::decode(&message.payload) {
            Err(newer @ Unreadable::Newer { .. }) => Err(anyhow!("the key {key} cannot be read: {newer}")),
            decoded => Ok(Some(KeyValue { key, value: decoded.ok(), revision: message.sequence })),
        }
    }

    /// Compare-and-set. Returns the new revision, or `None` if someone else has written since `revision`.
    pub async fn replace<T: Stored>(
        &self,
        key: &str,
        value: &T,
        revision: u64,
        earlier: EarlierRevisions,
    ) -> anyhow::Result<Option<u64>> {
        let payload = Bytes::from(value.encode()?);
        ensure!(
            self.fits(&payload),
            "the {} bytes of the key {key} are more than NATS's max_payload allows",
            payload.len()
        );
        let mut write = PublishMessage::build().payload(payload).expected_last_subject_sequence(revision);
        if earlier == EarlierRevisions::Drop {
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

    pub async fn probe(&self, host: HostClock) -> anyhow::Result<ClockProbe> {
        let sent = host.now();
        let sequence = self.context.publish(self.write_subject_of(PROBE_KEY), Bytes::new()).await?.await?.sequence;
        let acknowledged = host.now();
        let stamp = self.stream.get_raw_message(sequence).await?.time.unix_timestamp_nanos();
        Ok(ClockProbe { sent, stamp: UnixTime(stamp), acknowledged })
    }

    /// Whether NATS takes a message with this payload.
    pub fn fits(&self, payload: &[u8]) -> bool {
        payload.len() + HEADER_BYTES <= self.client.max_payload()
    }

    pub async fn announce(&self, mut notice: Notice) -> anyhow::Result<()> {
        if !self.fits(&notice.encode()?) {
            notice.settings.by_world = None;
        }
        Ok(self.client.publish(self.notice_subject.clone(), notice.encode()?.into()).await?)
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

async fn connect(settings: &config::Cluster) -> anyhow::Result<(Client, jetstream::Context)> {
    let client = options(settings)?.connect(settings.nats_urls.as_slice()).await?;
    let mut context = match &settings.domain {
        Some(domain) => jetstream::with_domain(client.clone(), domain),
        None => jetstream::new(client.clone()),
    };
    context.set_timeout(CALL_TIMEOUT);
    Ok((client, context))
}

async fn open_or_make_stream(
    settings: &config::Cluster,
    client: &Client,
    context: &jetstream::Context,
) -> anyhow::Result<Stream> {
    let may_be_clustered = client.server_info().cluster.is_some() || settings.domain.is_some();
    let mut config = stream_config(settings, if may_be_clustered { 3 } else { 1 });
    loop {
        let error = match context.get_or_create_stream(config.clone()).await {
            Ok(stream) => return Ok(stream),
            Err(error) => error,
        };
        let code = match error.kind() {
            CreateStreamErrorKind::JetStream(error) => Some(error.error_code()),
            _ => None,
        };
        match code {
            // A leaf node says that it is in a cluster, whatever the server behind it is.
            Some(ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED) if settings.copies.is_none() && config.num_replicas > 1 => {
                config.num_replicas = 1;
            }
            Some(ErrorCode::CLUSTER_NO_PEERS)
                if settings.copies.is_none()
                    && config.num_replicas > 2
                    && has_only_two_nodes(settings, client, &error) =>
            {
                warn!("NATS has only two nodes, so the bucket gets two copies, and commands need both nodes");
                config.num_replicas = 2;
            }
            Some(ErrorCode::STREAM_MAX_BYTES_REQUIRED) if config.max_bytes <= 0 => config.max_bytes = DEFAULT_MAX_BYTES,
            _ => bail!("cannot open or make the bucket {}: {error}", settings.name),
        }
    }
}

/// A larger cluster with a node away refuses three copies too. That passes, and must not cost the bucket a copy for good.
fn has_only_two_nodes(settings: &config::Cluster, client: &Client, refusal: &CreateStreamError) -> bool {
    let known_nodes = settings.nats_urls.len().max(client.server_info().connect_urls.len());
    known_nodes <= 2 && !refusal.to_string().contains("offline")
}

/// The stream that NATS's own tools make for a bucket. `create_key_value` would first ask for account details that
/// NATS 2.9 does not have, and fail.
fn stream_config(settings: &config::Cluster, default_copies: usize) -> stream::Config {
    let name = &settings.name;
    stream::Config {
        name: format!("KV_{name}"),
        subjects: vec![format!("$KV.{name}.>")],
        max_messages_per_subject: MAX_MESSAGES_PER_KEY,
        max_bytes: settings.max_bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or(-1),
        num_replicas: settings.copies.unwrap_or(default_copies),
        discard: stream::DiscardPolicy::New,
        allow_rollup: true,
        allow_direct: true,
        deny_delete: true,
        ..stream::Config::default()
    }
}

fn options(settings: &config::Cluster) -> anyhow::Result<ConnectOptions> {
    let secret = |path: &Option<PathBuf>| path.as_deref().map(read_secret).transpose().map_err(anyhow::Error::msg);
    // The client would keep an unsent write for as long as it tries to reconnect, and then send it. So it gets one
    // try at each server, and the replicator makes a new client after that.
    let mut options = ConnectOptions::new()
        .name("shichen")
        .no_echo()
        .connection_timeout(CONNECT_TIMEOUT)
        .request_timeout(Some(CALL_TIMEOUT))
        .max_reconnects(settings.nats_urls.len())
        .reconnect_delay_callback(|_| Duration::ZERO)
        .event_callback(async |event| log_event(&event));
    if let Some(credentials) = secret(&settings.credentials_file)? {
        options = options
            .credentials(&format!("{credentials}\n"))
            .map_err(|error| anyhow!("cluster.credentials_file: {error}"))?;
    }
    if let Some(token) = secret(&settings.token_file)? {
        options = options.token(token);
    }
    if let (Some(user), Some(password)) = (&settings.user, secret(&settings.password_file)?) {
        options = options.user_and_password(user.clone(), password);
    }
    if let Some(authority) = &settings.ca_file {
        options = options.add_root_certificates(authority.clone()).require_tls(true);
    }
    if let Some(identity) = &settings.tls {
        options = options.add_client_certificate(identity.cert.clone(), identity.key.clone()).require_tls(true);
    }
    if settings.tls_first {
        options = options.tls_first();
    }
    Ok(options)
}

/// A missing permission shows only here. The call that lacks it just gets no answer.
fn log_event(event: &Event) {
    let text = printable(&event.to_string());
    match event {
        Event::Connected | Event::Closed | Event::Draining => info!(event = text, "NATS connection"),
        // These come at each try while NATS is away, and the replicator logs the first.
        Event::ClientError(_) => {}
        _ => warn!(event = text, "NATS connection"),
    }
}

//! One connection to NATS, and the keys in our bucket.

use std::time::Duration;

use anyhow::anyhow;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::kv::Store;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::stream::{self, LastRawMessageErrorKind};
use async_nats::{Client, ConnectOptions, Subscriber, jetstream};
use futures_util::StreamExt;

use super::nats_clock::Probe;
use crate::clock::UnixTime;
use crate::config;
use crate::daemon::secrets::read_secret;
use crate::host::HostClock;
use crate::state::{Notice, Stored, SyncRecord, Unreadable, Worlds};

/// The longest wait for any one answer.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(1);
/// All replicas write their probes to one key, which must remember each until it has been read back.
const MAX_MESSAGES_PER_KEY: i64 = 64;
const PROBE_KEY: &str = "clock";

pub trait Record: Stored {
    const KEY: &str;
}

impl Record for SyncRecord {
    const KEY: &str = "sync";
}

impl Record for Worlds {
    const KEY: &str = "worlds";
}

pub struct Entry<T> {
    /// `None` if the key is absent, deleted or damaged.
    pub value: Option<T>,
    pub revision: u64,
}

pub struct Bucket {
    client: Client,
    context: jetstream::Context,
    store: Store,
    notices: Subscriber,
    notice_subject: String,
}

impl Bucket {
    /// Makes the bucket if it is not there.
    pub async fn open(settings: &config::Cluster) -> anyhow::Result<Self> {
        let client = connect_options(settings)?.connect(settings.nats_urls.as_slice()).await?;
        let notice_subject = format!("shichen.{}.notices", settings.name);
        let notices = client.subscribe(notice_subject.clone()).await?;
        let mut context = jetstream::new(client.clone());
        context.set_timeout(CALL_TIMEOUT);
        let copies = settings.copies.unwrap_or(if client.server_info().cluster.is_some() { 3 } else { 1 });
        let stream = context.get_or_create_stream(stream_config(&settings.name, copies)).await;
        stream.map_err(|error| anyhow!("cannot open or make the bucket {}: {error}", settings.name))?;
        let store = context.get_key_value(&settings.name).await?;
        Ok(Self { client, context, store, notices, notice_subject })
    }

    /// Reads from the stream's leader. `Store::entry` may be answered by a node that is behind.
    pub async fn read<T: Record>(&self) -> anyhow::Result<Entry<T>> {
        let message = match self.store.stream.get_last_raw_message_by_subject(&self.subject_of::<T>()).await {
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => {
                return Ok(Entry { value: None, revision: 0 });
            }
            read => read?,
        };
        match T::decode(&message.payload) {
            Err(newer @ Unreadable::Newer(_)) => Err(anyhow!("the key {} cannot be read: {newer}", T::KEY)),
            decoded => Ok(Entry { value: decoded.ok(), revision: message.sequence }),
        }
    }

    /// Compare-and-set. Returns false if someone else has written since `revision`.
    pub async fn replace<T: Record>(&self, value: &T, revision: u64) -> anyhow::Result<bool> {
        let mut write =
            PublishMessage::build().payload(value.encode()?.into()).expected_last_subject_sequence(revision);
        // A cluster of NATS 2.9 may let two racing writes both pass that check. It does drop
        // a message whose id it has seen, so the id names the revision that is being replaced.
        if revision != 0 && !self.client.is_server_compatible(2, 10, 0) {
            write = write.message_id(format!("{}@{revision}", T::KEY));
        }
        let acknowledgement = self.context.send_publish(self.subject_of::<T>(), write).await?;
        match acknowledgement.await {
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
            written => Ok(!written?.duplicate),
        }
    }

    fn subject_of<T: Record>(&self) -> String {
        format!("{}{}", self.store.prefix, T::KEY)
    }

    pub async fn probe(&self, host: HostClock) -> anyhow::Result<Probe> {
        let sent = host.now();
        let sequence = self.store.put(PROBE_KEY, bytes::Bytes::new()).await?;
        let acknowledged = host.now();
        let stamp = self.store.stream.get_raw_message(sequence).await?.time.unix_timestamp_nanos();
        Ok(Probe { sent, stamp: UnixTime(stamp), acknowledged })
    }

    pub async fn announce(&self, notice: &Notice) -> anyhow::Result<()> {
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
}

/// The stream that NATS's own tools make for a bucket. `create_key_value` would first ask for account details that
/// NATS 2.9 does not have, and fail.
fn stream_config(name: &str, copies: usize) -> stream::Config {
    stream::Config {
        name: format!("KV_{name}"),
        subjects: vec![format!("$KV.{name}.>")],
        max_messages_per_subject: MAX_MESSAGES_PER_KEY,
        num_replicas: copies,
        discard: stream::DiscardPolicy::New,
        allow_rollup: true,
        allow_direct: true,
        deny_delete: true,
        ..stream::Config::default()
    }
}

fn connect_options(settings: &config::Cluster) -> anyhow::Result<ConnectOptions> {
    let secret =
        |path: &Option<std::path::PathBuf>| path.as_deref().map(read_secret).transpose().map_err(anyhow::Error::msg);
    // The client would keep an unsent write for as long as it tries to reconnect, and then send it. So it gets one
    // try at each server, and the replicator makes a new client after that.
    let mut options = ConnectOptions::new()
        .name("shichen")
        .no_echo()
        .connection_timeout(CALL_TIMEOUT)
        .request_timeout(Some(CALL_TIMEOUT))
        .max_reconnects(settings.nats_urls.len())
        .reconnect_delay_callback(|_| Duration::ZERO);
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
    Ok(options)
}

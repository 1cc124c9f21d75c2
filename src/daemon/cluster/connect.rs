//! Logging in to NATS, and finding or making our bucket there.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{anyhow, bail};
use async_nats::jetstream::context::CreateStreamErrorKind;
use async_nats::jetstream::stream::{self, Stream};
use async_nats::jetstream::{self, ErrorCode};
use async_nats::{Client, ConnectOptions, Event};
use tracing::{info, warn};

use crate::config;
use crate::daemon::secrets::read_secret;
use crate::text::printable;

/// The longest wait for any one answer.
const CALL_TIMEOUT: Duration = Duration::from_secs(1);
/// All replicas write their probes to one key, which must remember each until it has been read back.
const MAX_MESSAGES_PER_KEY: i64 = 64;
/// For an account that requires a size. It holds about 50,000 worlds.
const DEFAULT_MAX_BYTES: i64 = 32 << 20;

pub async fn connect(settings: &config::Cluster) -> anyhow::Result<(Client, jetstream::Context)> {
    let client = options(settings)?.connect(settings.nats_urls.as_slice()).await?;
    let mut context = match &settings.domain {
        Some(domain) => jetstream::with_domain(client.clone(), domain),
        None => jetstream::new(client.clone()),
    };
    context.set_timeout(CALL_TIMEOUT);
    Ok((client, context))
}

pub async fn open_or_make_stream(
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
            Some(ErrorCode::STREAM_MAX_BYTES_REQUIRED) if config.max_bytes <= 0 => config.max_bytes = DEFAULT_MAX_BYTES,
            _ => bail!("cannot open or make the bucket {}: {error}", settings.name),
        }
    }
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
        .connection_timeout(CALL_TIMEOUT)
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

//! Connects to the daemon and calls it. Errors name the address that was tried.

use std::error::Error;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::anyhow;
use axum::http::{self, StatusCode};
use tonic::body::Body;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::Channel;
use tonic::{Request, Response, Status};
use tonic_health::pb::health_client;
use tower::BoxError;
use tower::util::MapResult;

use super::args::{Admin, Remote};
use super::unreachable::{self, NotGrpc};
use crate::client::connection::{describe_status, parse_endpoint};
use crate::config::{DEFAULT_ADMIN_ADDRESS, DEFAULT_PUBLIC_ADDRESS};
use crate::daemon::{read_secret, read_tokens};
use crate::proto::admin_service_client::AdminServiceClient;
use crate::proto::clock_service_client::ClockServiceClient;
use crate::proto::ingest_service_client::IngestServiceClient;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const CALL_TIMEOUT: Duration = Duration::from_secs(15);

type Reply<E> = Result<http::Response<Body>, E>;
/// A channel that takes only gRPC's replies. tonic would try to decode a proxy's error page.
pub type GrpcChannel = MapResult<Channel, fn(Reply<tonic::transport::Error>) -> Reply<BoxError>>;

pub type ClockClient = ClockServiceClient<GrpcChannel>;
pub type IngestClient = IngestServiceClient<GrpcChannel>;
pub type AdminClient = AdminServiceClient<GrpcChannel>;
pub type HealthClient = health_client::HealthClient<GrpcChannel>;

/// One of tonic's generated clients, which have no trait in common.
pub trait GrpcClient {
    fn on(channel: GrpcChannel) -> Self;
}

macro_rules! grpc_clients {
    ($($client:ty),*) => {$(
        impl GrpcClient for $client {
            fn on(channel: GrpcChannel) -> Self {
                // A reply such as the status grows with the config, so no fixed limit fits all.
                Self::new(channel).max_decoding_message_size(usize::MAX)
            }
        }
    )*};
}

grpc_clients!(ClockClient, IngestClient, AdminClient, HealthClient);

pub struct Connection {
    channel: Channel,
    address: String,
    authorization: Option<AsciiMetadataValue>,
}

/// The daemon's own refusal, as opposed to not reaching it.
#[derive(Debug, thiserror::Error)]
#[error("{}", describe_status(.0))]
pub struct Refused(pub Status);

impl Remote {
    pub fn public_address(&self) -> String {
        self.address_or(DEFAULT_PUBLIC_ADDRESS)
    }

    fn address_or(&self, default: SocketAddr) -> String {
        self.addr.clone().unwrap_or_else(|| default.to_string())
    }

    pub fn read_ca_file(&self) -> anyhow::Result<Option<String>> {
        self.ca_file.as_deref().map(read_secret).transpose().map_err(|why| anyhow!("--ca-file: {why}"))
    }

    pub async fn connect(&self) -> anyhow::Result<Connection> {
        self.connect_to(&self.public_address()).await
    }

    async fn connect_to(&self, address: &str) -> anyhow::Result<Connection> {
        let ca_pem = self.read_ca_file()?;
        let endpoint = parse_endpoint(address, ca_pem.as_deref().map(str::as_bytes))?;
        let channel = match tokio::time::timeout(CONNECT_TIMEOUT, endpoint.connect()).await {
            Ok(Ok(channel)) => channel,
            Ok(Err(error)) => return Err(unreachable::explain(address, &error)),
            Err(elapsed) => return Err(unreachable::explain(address, &elapsed)),
        };
        Ok(Connection { channel, address: address.to_owned(), authorization: None })
    }
}

impl Admin {
    pub async fn connect(&self) -> anyhow::Result<Connection> {
        let authorization = self.read_authorization()?;
        let address = self.remote.address_or(DEFAULT_ADMIN_ADDRESS);
        let connection = self.remote.connect_to(&address).await?;
        Ok(Connection { authorization, ..connection })
    }

    fn read_authorization(&self) -> anyhow::Result<Option<AsciiMetadataValue>> {
        let Some(path) = &self.token_file else { return Ok(None) };
        let tokens = read_tokens(path).map_err(|why| anyhow!("--token-file: {why}"))?;
        Ok(tokens.first().map(|token| format!("Bearer {token}").parse()).transpose()?)
    }
}

impl Connection {
    /// Sends `message` with `method`, such as `ClockClient::get_clock`.
    pub async fn call<C: GrpcClient, M, R>(
        &self,
        method: impl AsyncFnOnce(&mut C, Request<M>) -> Result<Response<R>, Status>,
        message: M,
    ) -> anyhow::Result<R> {
        let mut request = Request::new(message);
        if let Some(authorization) = &self.authorization {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        let mut client = C::on(GrpcChannel::new(self.channel.clone(), require_grpc));
        match tokio::time::timeout(CALL_TIMEOUT, method(&mut client, request)).await {
            Ok(Ok(response)) => Ok(response.into_inner()),
            // Only a status that was made from a transport error has a source.
            Ok(Err(status)) if status.source().is_none() => Err(Refused(status).into()),
            Ok(Err(status)) => Err(unreachable::explain_failed_call(&self.address, &status)),
            Err(elapsed) => Err(unreachable::explain(&self.address, &elapsed)),
        }
    }
}

fn require_grpc(reply: Reply<tonic::transport::Error>) -> Reply<BoxError> {
    let response = reply?;
    match response.status() {
        StatusCode::OK => Ok(response),
        other => Err(NotGrpc(other).into()),
    }
}

//! The gRPC services of each port, and the limits on all their calls.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::middleware::{Next, from_fn, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::time::{Instant, timeout_at};
use tonic::Status;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::server::NamedService;
use tonic_health::pb::health_server::HealthServer;
use tonic_web::GrpcWebLayer;
use tower::Service;
use tower::util::MapResponseLayer;

use super::admin::AdminApi;
use super::clock::ClockApi;
use super::health::HealthApi;
use super::requests::MAX_REQUEST_BYTES;
use super::response::{NOT_BUFFERED, trailers};
use super::{PeerConnection, streams};
use crate::daemon::{Daemon, RejectReason, StreamLimit, StreamPermit};
use crate::proto::servers::admin_service_server::{self, AdminServiceServer};
use crate::proto::servers::clock_service_server::{self, ClockServiceServer};
use crate::proto::servers::ingest_service_server::{self, IngestServiceServer};

const ADMIN_SERVICES: [&str; 2] = [ingest_service_server::SERVICE_NAME, admin_service_server::SERVICE_NAME];
/// Only people's tools use reflection, and each stream may hold a few unread descriptors.
const MAX_REFLECTION_STREAMS: usize = 256;
/// gRPC allows a timeout no more digits than this.
const MAX_TIMEOUT_DIGITS: usize = 8;

/// Lets a service take gzip, and limits its requests both before and after that. tonic's servers share no trait.
macro_rules! limited {
    ($server:expr) => {
        route($server.accept_compressed(Gzip).max_decoding_message_size(MAX_REQUEST_BYTES))
    };
}

pub fn public(daemon: &Arc<Daemon>) -> anyhow::Result<Router> {
    let clock_service = clock_service(daemon).route_layer(MapResponseLayer::new(streams::attach_grpc_body));
    Ok(health_and_reflection(daemon, &[clock_service_server::SERVICE_NAME])?.merge(clock_service))
}

pub fn admin(daemon: &Arc<Daemon>) -> anyhow::Result<Router> {
    Ok(health_and_reflection(daemon, &ADMIN_SERVICES)?.merge(admin_services(daemon)))
}

/// The admin port's services by the Connect protocol.
pub fn connect(daemon: &Arc<Daemon>) -> Router {
    super::connect::routes(&ADMIN_SERVICES, admin_services(daemon))
}

fn admin_services(daemon: &Arc<Daemon>) -> Router {
    let api = AdminApi(daemon.clone());
    with_deadlines(limited!(IngestServiceServer::new(api.clone())).merge(limited!(AdminServiceServer::new(api))))
}

/// `ClockService` over gRPC-Web.
pub fn web(daemon: &Arc<Daemon>) -> Router {
    let unbuffered = async |response: Response| (NOT_BUFFERED, streams::attach_grpc_body(response));
    clock_service(daemon).route_layer(GrpcWebLayer::new()).route_layer(map_response(unbuffered))
}

fn clock_service(daemon: &Arc<Daemon>) -> Router {
    with_deadlines(limited!(ClockServiceServer::new(ClockApi(daemon.clone()))))
}

/// The services that both ports have. `names` are the port's other services.
fn health_and_reflection(daemon: &Arc<Daemon>, names: &[&'static str]) -> anyhow::Result<Router> {
    let reflection = || {
        let others = [
            "grpc.health.v1.Health",
            "grpc.reflection.v1.ServerReflection",
            "grpc.reflection.v1alpha.ServerReflection",
        ];
        let mut builder = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(crate::proto::servers::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET);
        for name in names.iter().chain(&others) {
            builder = builder.with_service_name(*name);
        }
        builder
    };
    let health = HealthApi::start(daemon, names);
    let wrong_port = "no such service on this port: ClockService is on the public one, IngestService and AdminService on the admin one";
    let routes = limited!(HealthServer::new(health))
        .merge(limited!(reflection().build_v1()?))
        .merge(limited!(reflection().build_v1alpha()?));
    let counts = ServiceStreams { daemon: daemon.clone(), health: Default::default(), reflection: Default::default() };
    Ok(with_deadlines(routes.route_layer(from_fn_with_state(Arc::new(counts), count_stream)))
        .fallback(async move || Status::unimplemented(wrong_port).into_http::<Body>()))
}

fn route<S>(service: S) -> Router
where
    S: Service<Request, Error = Infallible, Response: IntoResponse, Future: Send>
        + NamedService
        + Clone
        + Send
        + Sync
        + 'static,
{
    Router::new().route_service(&format!("/{}/{{method}}", S::NAME), service)
}

/// A port's health watches and reflection streams. They are counted apart from subscribers, so that neither crowds out
/// the other.
struct ServiceStreams {
    daemon: Arc<Daemon>,
    health: StreamLimit,
    reflection: StreamLimit,
}

impl ServiceStreams {
    fn acquire(&self, request: &Request) -> Result<Vec<StreamPermit>, Status> {
        let of_port = match request.uri().path().rsplit('/').next() {
            Some("Watch") => {
                let limit = self.daemon.snapshots.files().config.server.max_health_watches;
                self.health.acquire("server.max_health_watches", limit)?
            }
            Some("ServerReflectionInfo") => self.reflection.acquire("reflection", MAX_REFLECTION_STREAMS)?,
            _ => return Ok(Vec::new()),
        };
        Ok(vec![of_port, PeerConnection::of(request.extensions())?.open_stream(&self.daemon)?])
    }
}

async fn count_stream(State(counts): State<Arc<ServiceStreams>>, request: Request, next: Next) -> Response {
    let permits = match counts.acquire(&request) {
        Ok(permits) => permits,
        Err(refusal) => {
            counts.daemon.metrics.count_refusal(RejectReason::service_streams);
            return refusal.into_http();
        }
    };
    let hold_permits = move |frame| {
        let _held_by_the_body = &permits;
        frame
    };
    next.run(request).await.map(|body| Body::new(body.map_frame(hold_permits)))
}

/// Enforces `grpc-timeout`. A proxy may not pass on a caller's hang-up, so the daemon ends the call itself.
fn with_deadlines(routes: Router) -> Router {
    routes.route_layer(from_fn(enforce_deadline))
}

async fn enforce_deadline(request: Request, next: Next) -> Response {
    let Some(deadline) = deadline(request.headers()) else { return next.run(request).await };
    match timeout_at(deadline, next.run(request)).await {
        Ok(response) if response.body().is_end_stream() => response,
        Ok(response) => response.map(|body| end_at(deadline, body, |status| Frame::trailers(trailers(status)))),
        Err(_) => deadline_exceeded().into_http(),
    }
}

/// The deadline of a call that begins now.
pub fn deadline(headers: &HeaderMap) -> Option<Instant> {
    let timeout = parse_timeout(headers.get("grpc-timeout")?.to_str().ok()?)?;
    Instant::now().checked_add(timeout)
}

pub fn deadline_exceeded() -> Status {
    Status::deadline_exceeded("the call's grpc-timeout has passed")
}

/// `end` makes the last frame.
pub fn end_at(deadline: Instant, body: Body, end: fn(Status) -> Frame<Bytes>) -> Body {
    let frames = futures_util::stream::unfold(Some(body), move |open| async move {
        let mut body = open?;
        match timeout_at(deadline, body.frame()).await {
            Ok(frame) => Some((frame?, Some(body))),
            Err(_) => Some((Ok(end(deadline_exceeded())), None)),
        }
    });
    Body::new(StreamBody::new(frames))
}

/// Reads the likes of `500m`. tonic has this parser too, but keeps it private.
fn parse_timeout(text: &str) -> Option<Duration> {
    let (digits, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    if digits.len() > MAX_TIMEOUT_DIGITS {
        return None;
    }
    Some(unit * digits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeout_is_read_in_each_unit_and_no_other() {
        let seconds = |text| parse_timeout(text).map(|timeout| timeout.as_secs_f64());
        let valid = ["99999999H", "2M", "0S", "500m", "250000u", "1n"];
        assert_eq!(valid.map(seconds), [359_999_996_400.0, 120.0, 0.0, 0.5, 0.25, 1e-9].map(Some));
        assert_eq!(["", "S", "5", "5s", "-1S", "123456789S", "1é"].map(seconds), [None; 7]);
    }
}

//! The gRPC services of each port.

mod admin;
mod auth;
mod clock;
mod counted;
pub mod deadline;
mod health;
mod ingest;
mod log_limit;

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::middleware::{from_fn, map_response};
use axum::response::{IntoResponse, Response};
pub use clock::ClockApi;
use tonic::Status;
use tonic::server::NamedService;
use tonic_health::pb::health_server::HealthServer;
use tonic_web::GrpcWebLayer;
use tower::Service;

use super::requests::MAX_REQUEST_BYTES;
use super::response::NOT_BUFFERED;
use crate::daemon::Daemon;
use crate::proto::servers::admin_service_server::{self, AdminServiceServer};
use crate::proto::servers::clock_service_server::{self, ClockServiceServer};
use crate::proto::servers::ingest_service_server::{self, IngestServiceServer};

pub fn public(daemon: &Arc<Daemon>) -> anyhow::Result<Router> {
    Ok(health_and_reflection(daemon, &[clock_service_server::SERVICE_NAME])?.merge(clock_service(daemon)))
}

pub fn admin(daemon: &Arc<Daemon>) -> anyhow::Result<Router> {
    let ingest =
        IngestServiceServer::new(ingest::IngestApi(daemon.clone())).max_decoding_message_size(MAX_REQUEST_BYTES);
    let admin = AdminServiceServer::new(admin::AdminApi(daemon.clone())).max_decoding_message_size(MAX_REQUEST_BYTES);
    let names = [ingest_service_server::SERVICE_NAME, admin_service_server::SERVICE_NAME];
    Ok(health_and_reflection(daemon, &names)?.merge(with_deadlines(route(ingest).merge(route(admin)))))
}

pub fn web(daemon: &Arc<Daemon>) -> Router {
    let unbuffered = async |response: Response| (NOT_BUFFERED, response);
    clock_service(daemon).route_layer(GrpcWebLayer::new()).route_layer(map_response(unbuffered))
}

fn clock_service(daemon: &Arc<Daemon>) -> Router {
    let service = ClockServiceServer::new(ClockApi(daemon.clone())).max_decoding_message_size(MAX_REQUEST_BYTES);
    with_deadlines(route(service).route_layer(tower::util::MapResponseLayer::new(clock::attach_stream)))
}

fn with_deadlines(routes: Router) -> Router {
    routes.route_layer(from_fn(deadline::enforce))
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
    let health = health::HealthApi::start(daemon, names);
    let wrong_port = "no such service on this port: ClockService is on the public one, IngestService and AdminService on the admin one";
    let routes = route(HealthServer::new(health).max_decoding_message_size(MAX_REQUEST_BYTES))
        .merge(route(reflection().build_v1()?.max_decoding_message_size(MAX_REQUEST_BYTES)))
        .merge(route(reflection().build_v1alpha()?.max_decoding_message_size(MAX_REQUEST_BYTES)));
    Ok(with_deadlines(counted::count_streams(daemon, routes))
        .fallback(async move || Status::unimplemented(wrong_port).into_http::<axum::body::Body>()))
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

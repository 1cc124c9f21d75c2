//! The gRPC services of each port.

mod admin;
mod auth;
mod clock;
mod health;
mod ingest;

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::response::IntoResponse;
pub use clock::ClockApi;
use tonic::Status;
use tonic::server::NamedService;
use tonic_health::pb::health_server::HealthServer;
use tonic_web::GrpcWebLayer;
use tower::Service;

use crate::daemon::Daemon;
use crate::proto::servers::admin_service_server::{self, AdminServiceServer};
use crate::proto::servers::clock_service_server::{self, ClockServiceServer};
use crate::proto::servers::ingest_service_server::{self, IngestServiceServer};

const MAX_REQUEST_BYTES: usize = 64 * 1024;

pub fn public(daemon: &Arc<Daemon>) -> anyhow::Result<Router> {
    Ok(health_and_reflection(daemon, &[clock_service_server::SERVICE_NAME])?.merge(clock_service(daemon)))
}

pub fn admin(daemon: &Arc<Daemon>) -> anyhow::Result<Router> {
    let ingest =
        IngestServiceServer::new(ingest::IngestApi(daemon.clone())).max_decoding_message_size(MAX_REQUEST_BYTES);
    let admin = AdminServiceServer::new(admin::AdminApi(daemon.clone())).max_decoding_message_size(MAX_REQUEST_BYTES);
    let names = [ingest_service_server::SERVICE_NAME, admin_service_server::SERVICE_NAME];
    Ok(health_and_reflection(daemon, &names)?.merge(route(ingest)).merge(route(admin)))
}

pub fn web(daemon: &Arc<Daemon>) -> Router {
    clock_service(daemon).route_layer(GrpcWebLayer::new())
}

fn clock_service(daemon: &Arc<Daemon>) -> Router {
    let service = ClockServiceServer::new(ClockApi(daemon.clone())).max_decoding_message_size(MAX_REQUEST_BYTES);
    route(service).route_layer(tower::util::MapResponseLayer::new(clock::attach_stream))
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
    let health = health::HealthApi { daemon: daemon.clone(), services: names.to_vec() };
    let wrong_port = "no such service on this port: ClockService is on the public one, IngestService and AdminService on the admin one";
    Ok(route(HealthServer::new(health).max_decoding_message_size(MAX_REQUEST_BYTES))
        .merge(route(reflection().build_v1()?.max_decoding_message_size(MAX_REQUEST_BYTES)))
        .merge(route(reflection().build_v1alpha()?.max_decoding_message_size(MAX_REQUEST_BYTES)))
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

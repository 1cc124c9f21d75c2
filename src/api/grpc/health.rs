//! `grpc.health.v1`. tonic's own service must be told of each change, and so could not report a stall.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_server};

use crate::daemon::{Daemon, Health, Refusal};
use crate::proto::servers::clock_service_server;

/// Nothing signals a stall, so a watch has to poll.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

pub struct HealthApi {
    pub daemon: Arc<Daemon>,
    /// The services on this port.
    pub services: Vec<&'static str>,
}

type Probe = fn(Health) -> bool;

impl HealthApi {
    fn probe_for(&self, service: &str) -> Option<Probe> {
        if service == "liveness" {
            Some(Health::is_live)
        } else if service.is_empty()
            || service == clock_service_server::SERVICE_NAME
            || self.services.contains(&service)
        {
            Some(Health::is_ready)
        } else {
            None
        }
    }
}

fn run_probe(probe: Option<Probe>, health: Health) -> HealthCheckResponse {
    let status = match probe.map(|probe| probe(health)) {
        Some(true) => ServingStatus::Serving,
        Some(false) => ServingStatus::NotServing,
        None => ServingStatus::ServiceUnknown,
    };
    HealthCheckResponse { status: status.into() }
}

#[tonic::async_trait]
impl health_server::Health for HealthApi {
    async fn check(&self, request: Request<HealthCheckRequest>) -> Result<Response<HealthCheckResponse>, Status> {
        let probe = self.probe_for(&request.get_ref().service);
        if probe.is_none() {
            return Err(Status::not_found(r#"no such service; want "" for readiness, or "liveness""#));
        }
        Ok(run_probe(probe, self.daemon.health()).into())
    }

    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn watch(&self, request: Request<HealthCheckRequest>) -> Result<Response<Self::WatchStream>, Status> {
        let probe = self.probe_for(&request.get_ref().service);
        let initial_state = (self.daemon.clone(), self.daemon.view.changes(), None);
        let responses = stream::unfold(initial_state, move |(daemon, mut changes, last_sent)| async move {
            loop {
                let health = daemon.health();
                let response = run_probe(probe, health);
                if last_sent != Some(response) {
                    return Some((Ok(response), (daemon, changes, Some(response))));
                }
                if health == Health::ShuttingDown {
                    return None;
                }
                _ = tokio::time::timeout(POLL_INTERVAL, changes.next()).await;
            }
        });
        // tonic drops messages that it has not yet flushed if an error follows at once.
        let end = stream::once(async {
            tokio::task::yield_now().await;
            Err(Refusal::ShuttingDown.into())
        });
        Ok(Response::new(responses.chain(end).boxed()))
    }
}

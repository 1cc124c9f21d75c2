//! Counts health watches and reflection streams, apart from the subscribers so that neither crowds out the other.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use http_body_util::BodyExt;
use tonic::Status;

use crate::api::peer::Peer;
use crate::daemon::{Daemon, Refusal, RejectReason, StreamLimit, StreamPermit};

/// Only people's tools use reflection, and each stream may hold a few unread descriptors.
const MAX_REFLECTION_STREAMS: usize = 256;

struct Counts {
    daemon: Arc<Daemon>,
    health: StreamLimit,
    reflection: StreamLimit,
}

pub fn count_streams(daemon: &Arc<Daemon>, routes: Router) -> Router {
    let counts = Counts { daemon: daemon.clone(), health: StreamLimit::default(), reflection: StreamLimit::default() };
    routes.route_layer(from_fn_with_state(Arc::new(counts), intercept))
}

async fn intercept(State(counts): State<Arc<Counts>>, request: Request, next: Next) -> Response {
    let permits = match counts.acquire(&request) {
        Ok(permits) => permits,
        Err(refusal) => {
            counts.daemon.metrics.count_refusal(RejectReason::ServiceStream);
            return Status::from(refusal).into_http();
        }
    };
    let hold_permits = move |frame| {
        let _held_by_the_body = &permits;
        frame
    };
    next.run(request).await.map(|body| Body::new(body.map_frame(hold_permits)))
}

impl Counts {
    fn acquire(&self, request: &Request) -> Result<Vec<StreamPermit>, Refusal> {
        let of_port = match request.uri().path().rsplit('/').next() {
            Some("Watch") => {
                let limit = self.daemon.snapshots.files().config.server.max_health_watches;
                self.health.acquire("server.max_health_watches", limit)?
            }
            Some("ServerReflectionInfo") => self.reflection.acquire("reflection", MAX_REFLECTION_STREAMS)?,
            _ => return Ok(Vec::new()),
        };
        let of_connection = Peer::of(request.extensions()).map(|peer| peer.open_stream(&self.daemon)).transpose()?;
        Ok([of_port].into_iter().chain(of_connection).collect())
    }
}

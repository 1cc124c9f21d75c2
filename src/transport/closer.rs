//! When a connection is closed: at a shutdown, or at its deadline if it has sent no request by then.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;

use super::service::{Event, Service};

/// How long a connection that has sent no request is given to close by itself.
const GRACE: Duration = Duration::from_millis(200);

pub struct Closer<'a, S> {
    service: &'a S,
    shutdown: &'a CancellationToken,
    deadline: Instant,
    has_request: AtomicBool,
    has_failed: AtomicBool,
}

impl<'a, S: Service> Closer<'a, S> {
    pub fn new(service: &'a S, shutdown: &'a CancellationToken) -> Self {
        let deadline = Instant::now() + service.limits().handshake_timeout;
        Self { service, shutdown, deadline, has_request: false.into(), has_failed: false.into() }
    }

    pub fn note_request(&self) {
        self.has_request.store(true, Relaxed);
    }

    /// A connection counts once, though each of its stages may find it late.
    pub fn note_failed_handshake(&self) {
        if !self.has_failed.swap(true, Relaxed) {
            self.service.observe(Event::HandshakeFailed);
        }
    }

    /// Returns when the connection should close, once its open requests are answered.
    pub async fn wait_until_due(&self) {
        if self.shutdown.is_cancelled() {
            // A probe that comes during the shutdown gets time to ask.
            sleep(GRACE).await;
        } else if timeout_at(self.deadline, self.shutdown.cancelled()).await.is_err() {
            if self.has_request.load(Relaxed) {
                self.shutdown.cancelled().await;
            } else {
                self.note_failed_handshake();
            }
        }
    }

    /// For after `wait_until_due`. Returns when it must close at once, which is never if it has sent a request.
    pub async fn wait_until_overdue(&self) {
        sleep(GRACE).await;
        if self.has_request.load(Relaxed) {
            std::future::pending().await
        }
    }

    /// Runs a step that comes before any request. `None` if the connection must close first.
    pub async fn in_time<T>(&self, step: impl Future<Output = T>) -> Option<T> {
        let overdue = async {
            self.wait_until_due().await;
            self.wait_until_overdue().await;
        };
        tokio::select! {
            biased;
            output = step => Some(output),
            () = overdue => None,
        }
    }
}

//! Sends a command to a world so that it acts once: with a request id, and again if no answer comes.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use anyhow::anyhow;
use tokio::time::{Instant, sleep};
use tonic::{Code, Request, Response, Status};

use super::args::{Admin, Target};
use super::output::print_diagnostic;
use super::remote::AdminClient;
use super::remote::{Connection, Refused};
use crate::daemon::NOTHING_CHANGED;

/// No try starts later than this after the first.
const RETRY_FOR: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub struct Delivery<'a> {
    admin: &'a Admin,
    request_id: String,
    /// Some try may have acted, though it was not answered with success.
    may_have_acted: bool,
}

/// Why one try failed.
enum Failure {
    Transient(anyhow::Error),
    Permanent(anyhow::Error),
}

impl<'a> Delivery<'a> {
    pub fn to(target: &'a Target) -> Self {
        let request_id = target.request_id.clone().unwrap_or_else(random_request_id);
        Self { admin: &target.admin, request_id, may_have_acted: false }
    }

    pub fn request_id(&self) -> String {
        self.request_id.clone()
    }

    /// `message` must carry this delivery's request id.
    pub async fn send<M: Clone, R>(
        mut self,
        method: impl AsyncFn(&mut AdminClient, Request<M>) -> Result<Response<R>, Status>,
        message: M,
    ) -> anyhow::Result<R> {
        let last_start = Instant::now() + RETRY_FOR;
        // If no daemon is there at all, the address is probably wrong, and the user should hear that at once.
        let connection = self.admin.connect().await?;
        let mut result = self.try_once(&connection, &method, message.clone()).await;
        let mut has_warned = false;
        loop {
            match result {
                Ok(response) => return Ok(response),
                Err(Failure::Transient(error)) if Instant::now() + RETRY_PAUSE < last_start => {
                    if !has_warned {
                        let id = &self.request_id;
                        print_diagnostic("warning", format_args!("{error:#}; trying again as request {id}"));
                        has_warned = true;
                    }
                }
                Err(Failure::Transient(error) | Failure::Permanent(error)) => return Err(self.give_up(error)),
            }
            sleep(RETRY_PAUSE).await;
            result = match self.admin.connect().await {
                Ok(connection) => self.try_once(&connection, &method, message.clone()).await,
                Err(error) => Err(Failure::Transient(error)),
            };
        }
    }

    async fn try_once<M, R>(
        &mut self,
        connection: &Connection,
        method: impl AsyncFnOnce(&mut AdminClient, Request<M>) -> Result<Response<R>, Status>,
        message: M,
    ) -> Result<R, Failure> {
        let result = connection.call(method, message).await;
        self.may_have_acted |= result.as_ref().is_err_and(leaves_outcome_unknown);
        Ok(result?)
    }

    fn give_up(&self, error: anyhow::Error) -> anyhow::Error {
        if !self.may_have_acted {
            return error;
        }
        let id = &self.request_id;
        anyhow!("{error:#}. The command may have taken effect: to repeat it safely, add --request-id {id}")
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        if is_transient(&error) { Self::Transient(error) } else { Self::Permanent(error) }
    }
}

/// A lost connection, or one of the codes with which the daemon or a proxy reports that a call broke off.
fn is_transient(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_none_or(|Refused(status)| {
        matches!(
            status.code(),
            Code::Unavailable | Code::DeadlineExceeded | Code::Cancelled | Code::Unknown | Code::Internal
        )
    })
}

fn leaves_outcome_unknown(error: &anyhow::Error) -> bool {
    let says_nothing_changed = |Refused(status): &Refused| status.metadata().contains_key(NOTHING_CHANGED);
    is_transient(error) && !error.downcast_ref().is_some_and(says_nothing_changed)
}

/// The hasher's keys come from the operating system, so commands that start together still differ.
fn random_request_id() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}

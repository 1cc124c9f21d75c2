//! The log and the counts of what callers asked for.
//!
//! A handler is dropped when its caller hangs up, so a request is recorded by the store that carries it out.

use std::fmt::Display;
use std::sync::Arc;

use tracing::{debug, info, warn};

use crate::clock::{Outcome, Span};
use crate::daemon::metrics::Metrics;
use crate::daemon::refusal::Refusal;
use crate::state::Request;

/// A request, and who sent it.
#[derive(Clone, Debug)]
pub struct Submission {
    /// For the log.
    pub caller: String,
    /// For the history.
    pub caller_name: String,
    pub request: Request,
}

/// How a command that was not refused went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accepted {
    CarriedOut,
    /// The history has its request id, so nothing was done.
    Repeated,
}

/// What a request did.
#[derive(Clone, Copy, Debug)]
pub struct Receipt {
    /// Only a report has one.
    pub outcome: Option<Outcome>,
    /// The estimate of server time minus the host's clock.
    pub host_offset: Span,
    /// Server time stepped, or the bias changed.
    pub has_stepped: bool,
    pub accepted: Accepted,
}

#[derive(Clone)]
pub struct RequestLog {
    metrics: Arc<Metrics>,
}

impl RequestLog {
    pub(super) fn new(metrics: Arc<Metrics>) -> Self {
        Self { metrics }
    }

    pub(super) fn record(&self, submission: &Submission, result: &Result<Receipt, Refusal>) {
        match (&submission.request, result) {
            (Request::Report(report), Ok(receipt)) => self.record_report(&submission.caller, report.force, receipt),
            (Request::Report(_), Err(refusal)) => self.record_refused_report(&submission.caller, refusal),
            _ => self.record_command(submission, result.as_ref().map(|receipt| receipt.accepted)),
        }
    }

    pub fn record_command(&self, Submission { caller, request, .. }: &Submission, result: Result<Accepted, &Refusal>) {
        let (command, world, attribution) = match request {
            // A client chooses the name, so it is cut short.
            Request::Command { world, command, attribution } => {
                (command.to_string(), Some(format!("{world:.80}")), Some(attribution))
            }
            Request::ResetSync => ("reset the sync".to_owned(), None, None),
            _ => return,
        };
        let if_given = |text: &String| (!text.is_empty()).then(|| text.clone());
        let request_id = attribution.and_then(|attribution| if_given(&attribution.request_id));
        let reason = attribution.and_then(|attribution| if_given(&attribution.reason));
        self.metrics.count_command(result.is_ok());
        // The command is in the message too, where the first release had it and people search for it.
        match result.map_err(Refusal::to_string) {
            Ok(Accepted::Repeated) => info!(caller, world, command, request_id, "command repeated, to no effect"),
            Ok(Accepted::CarriedOut) => info!(caller, world, command, request_id, reason, "command: {command}"),
            Err(error) => warn!(caller, world, command, request_id, reason, error, "command refused: {command}"),
        }
    }

    pub fn record_refused_report(&self, caller: &str, reason: impl Display) {
        self.metrics.count_report(None);
        warn!(caller, error = reason.to_string(), "report refused");
    }

    fn record_report(&self, caller: &str, force: bool, receipt: &Receipt) {
        // A new bias makes worlds jump, however close the report's time is.
        let outcome = if receipt.has_stepped { Some(Outcome::Stepped) } else { receipt.outcome };
        self.metrics.count_report(outcome);
        match outcome {
            Some(Outcome::Stepped) => info!(caller, force, "report applied at once"),
            Some(Outcome::Held) => info!(caller, "report held, because it may only be late"),
            Some(Outcome::Adjusted) | None => debug!(caller, "report adjusted"),
        }
    }
}

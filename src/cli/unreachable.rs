//! Says why a call did not reach the daemon, and what to do about it.

use std::error::Error;
use std::{io, iter};

use anyhow::anyhow;
use axum::http::StatusCode;
use tokio_rustls::rustls::{self, CertificateError};

use crate::client::connection::root_cause;
use crate::clock::{Span, UnixTime};
use crate::proto::Timestamp;

type Cause<'a> = &'a (dyn Error + 'static);

/// The daemon answers each call with HTTP 200, so this comes from something in front of it.
#[derive(Debug, thiserror::Error)]
#[error("the answer is HTTP {0}, not gRPC")]
pub struct NotGrpc(pub StatusCode);

pub fn explain(address: &str, error: Cause) -> anyhow::Error {
    match causes(error).find_map(certificate_error) {
        Some(fault) => anyhow!("the certificate of {address} is refused: {}", describe_fault(fault)),
        None => anyhow!("no daemon serves at {address}: {}", root_cause(error)),
    }
}

/// For a call on a connection that did open.
pub fn explain_failed_call(address: &str, error: Cause) -> anyhow::Error {
    let advice = if causes(error).any(|cause| cause.is::<NotGrpc>()) {
        "check that the proxy there passes gRPC, and reaches the daemon"
    } else {
        "if that port speaks TLS, use https://; if it is a proxy, it must pass gRPC"
    };
    anyhow!("{}; {advice}", explain(address, error))
}

fn causes(error: Cause<'_>) -> impl Iterator<Item = Cause<'_>> {
    iter::successors(Some(error), |&error| error.source())
}

/// An `io::Error` does not give the error that it wraps as its source.
fn certificate_error(error: Cause<'_>) -> Option<&CertificateError> {
    match error.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref()? {
        rustls::Error::InvalidCertificate(fault) => Some(fault),
        _ => None,
    }
}

fn describe_fault(fault: &CertificateError) -> String {
    match fault {
        CertificateError::ExpiredContext { not_after, .. } => format!("it expired at {}", timestamp(*not_after)),
        CertificateError::NotValidYetContext { not_before, .. } => {
            format!("it is not valid until {}", timestamp(*not_before))
        }
        CertificateError::UnknownIssuer | CertificateError::BadSignature => {
            "no trusted authority has signed it; name yours with --ca-file".to_owned()
        }
        other => other.to_string(),
    }
}

fn timestamp(time: rustls::pki_types::UnixTime) -> Timestamp {
    let since_epoch = std::time::Duration::from_secs(time.as_secs());
    Timestamp::from(UnixTime(0) + Span::from(since_epoch))
}

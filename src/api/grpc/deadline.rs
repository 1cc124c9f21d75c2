//! `grpc-timeout`. A proxy may not pass on a caller's hang-up, so the daemon ends the call itself.

use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::Response;
use http_body_util::{BodyExt, StreamBody};
use tokio::time::{Instant, timeout_at};
use tonic::Status;

use crate::api::errors::trailers;

const MAX_DIGITS: usize = 8;

pub async fn enforce(request: Request, next: Next) -> Response {
    let Some(deadline) = of(request.headers()) else { return next.run(request).await };
    match timeout_at(deadline, next.run(request)).await {
        Ok(response) if http_body::Body::is_end_stream(response.body()) => response,
        Ok(response) => response.map(|body| end_at(deadline, body)),
        Err(_) => exceeded().into_http(),
    }
}

/// The deadline of a call that begins now.
pub fn of(headers: &HeaderMap) -> Option<Instant> {
    let timeout = parse_timeout(headers.get("grpc-timeout")?.to_str().ok()?)?;
    Instant::now().checked_add(timeout)
}

pub fn exceeded() -> Status {
    Status::deadline_exceeded("the call's grpc-timeout has passed")
}

fn end_at(deadline: Instant, body: Body) -> Body {
    let frames = futures_util::stream::unfold(Some(body), move |open| async move {
        let mut body = open?;
        match timeout_at(deadline, body.frame()).await {
            Ok(frame) => Some((frame?, Some(body))),
            Err(_) => Some((Ok(trailers(exceeded())), None)),
        }
    });
    Body::new(StreamBody::new(frames))
}

/// Such as `500m`. tonic has this parser too, but keeps it private.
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
    if digits.len() > MAX_DIGITS {
        return None;
    }
    Some(unit * digits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_unit_and_nothing_else() {
        let seconds = |text| parse_timeout(text).map(|timeout| timeout.as_secs_f64());
        let valid = ["99999999H", "2M", "0S", "500m", "250000u", "1n"];
        assert_eq!(valid.map(seconds), [359_999_996_400.0, 120.0, 0.0, 0.5, 0.25, 1e-9].map(Some));
        assert_eq!(["", "S", "5", "5s", "-1S", "123456789S", "1é"].map(seconds), [None; 7]);
    }
}

//! The headers that plain HTTP responses have, and a status as a response in the protocol that the request spoke.

use axum::http::header::{ACCEPT, ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use tonic::{Code, Status};

use crate::daemon::NOTHING_CHANGED;

/// Without this header, nginx holds a stream back until its buffer is full.
pub const NOT_BUFFERED: [(&str, &str); 1] = [("x-accel-buffering", "no")];

pub const EVENT_STREAM: &str = "text/event-stream";

pub fn respond(status: StatusCode, content_type: &'static str, body: impl IntoResponse) -> Response {
    let headers = [(CONTENT_TYPE, content_type), (CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    (status, headers, body).into_response()
}

/// Remembers how to refuse a request, after it has been passed on.
pub enum Protocol {
    /// gRPC or gRPC-Web, as its content type says.
    Grpc(HeaderValue),
    /// A browser's `EventSource`, or whatever else asks for nothing but server-sent events.
    EventSource,
    Connect,
    Json,
}

impl Protocol {
    pub fn of(uri: &Uri, headers: &HeaderMap) -> Self {
        match headers.get(CONTENT_TYPE) {
            Some(value) if value.as_bytes().starts_with(b"application/grpc") => Self::Grpc(value.clone()),
            _ if uri.path().starts_with("/shichen.v1.") => Self::Connect,
            _ if headers.get(ACCEPT).is_some_and(|value| value == EVENT_STREAM) => Self::EventSource,
            _ => Self::Json,
        }
    }

    pub fn refuse(self, status: Status) -> Response {
        match (self, status.code()) {
            (Self::Grpc(content_type), _) => {
                let mut response: Response = status.into_http();
                response.headers_mut().insert(CONTENT_TYPE, content_type);
                response
            }
            (Self::Connect, _) => connect_error(status),
            // It gives up for good at an HTTP error, or an answer that its page may not read. After a stream it comes back.
            (Self::EventSource, Code::Unavailable | Code::ResourceExhausted | Code::DeadlineExceeded) => {
                respond(StatusCode::OK, EVENT_STREAM, ([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")], end_event(status)))
            }
            // Before a handler has run, only the request's size can be out of range.
            (_, Code::OutOfRange) => (StatusCode::PAYLOAD_TOO_LARGE, ErrorResponse(status)).into_response(),
            _ => ErrorResponse(status).into_response(),
        }
    }
}

/// A status with the name and the HTTP status that the Connect protocol gives its code.
pub fn connect_error(status: Status) -> Response {
    let (code, http_status) = match status.code() {
        Code::InvalidArgument => ("invalid_argument", StatusCode::BAD_REQUEST),
        Code::FailedPrecondition => ("failed_precondition", StatusCode::BAD_REQUEST),
        Code::OutOfRange => ("out_of_range", StatusCode::BAD_REQUEST),
        Code::Unauthenticated => ("unauthenticated", StatusCode::UNAUTHORIZED),
        Code::PermissionDenied => ("permission_denied", StatusCode::FORBIDDEN),
        Code::NotFound => ("not_found", StatusCode::NOT_FOUND),
        Code::AlreadyExists => ("already_exists", StatusCode::CONFLICT),
        Code::ResourceExhausted => ("resource_exhausted", StatusCode::TOO_MANY_REQUESTS),
        Code::Unimplemented => ("unimplemented", StatusCode::NOT_IMPLEMENTED),
        Code::Unavailable => ("unavailable", StatusCode::SERVICE_UNAVAILABLE),
        Code::DeadlineExceeded => ("deadline_exceeded", StatusCode::GATEWAY_TIMEOUT),
        _ => ("internal", StatusCode::INTERNAL_SERVER_ERROR),
    };
    let nothing_changed = status.metadata().contains_key(NOTHING_CHANGED).then_some([(NOTHING_CHANGED, "true")]);
    let json = serde_json::json!({ "code": code, "message": status.message() }).to_string();
    respond(http_status, "application/json", (nothing_changed, json))
}

/// The last of a stream's server-sent events.
pub fn end_event(status: Status) -> String {
    format!("event: end\ndata: {}\n\n", ErrorResponse(status).json())
}

/// The end of a gRPC stream.
pub fn trailers(status: Status) -> HeaderMap {
    let mut trailers = HeaderMap::new();
    // This fails only on details or metadata, and ours have neither.
    _ = status.add_header(&mut trailers);
    trailers
}

/// A status for a client that speaks JSON.
pub struct ErrorResponse(pub Status);

impl ErrorResponse {
    /// The JSON has the form of `google.rpc.Status`.
    pub fn json(&self) -> String {
        serde_json::json!({ "code": i32::from(self.0.code()), "message": self.0.message() }).to_string()
    }
}

impl From<Status> for ErrorResponse {
    fn from(status: Status) -> Self {
        Self(status)
    }
}

impl IntoResponse for ErrorResponse {
    fn into_response(self) -> Response {
        let status = match self.0.code() {
            Code::InvalidArgument | Code::OutOfRange => StatusCode::BAD_REQUEST,
            Code::PermissionDenied => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::DeadlineExceeded => StatusCode::REQUEST_TIMEOUT,
            Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        respond(status, "application/json", self.json())
    }
}

//! Unary calls by the Connect protocol, which needs only a plain POST. Each is passed on as a gRPC call.

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use http_body_util::BodyExt;
use prost_reflect::MessageDescriptor;
use tonic::{Code, Status};
use tower::ServiceExt;

use super::requests::invalid;
use super::response::{connect_error, respond};
use crate::proto::json;

/// A gRPC message comes after a byte of flags and four of its length.
const PREFIX_BYTES: usize = 5;

/// Serves the named services, which `grpc` has.
pub fn routes(services: &[&str], grpc: Router) -> Router {
    let add = |router: Router<_>, service| router.route(&format!("/{service}/{{method}}"), post(answer));
    services.iter().fold(Router::new(), add).with_state(grpc)
}

/// No form can send either of these, and no script may send them to another origin unasked.
#[derive(Clone, Copy)]
enum Codec {
    Json,
    Protobuf,
}

impl Codec {
    fn of(headers: &HeaderMap) -> Option<Self> {
        let media_type = headers.get(CONTENT_TYPE)?.to_str().ok()?.split(';').next()?.trim();
        [Self::Json, Self::Protobuf].into_iter().find(|codec| media_type.eq_ignore_ascii_case(codec.media_type()))
    }

    fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Protobuf => "application/proto",
        }
    }

    fn read(self, message: MessageDescriptor, body: Bytes) -> Result<Bytes, Status> {
        let Self::Json = self else { return Ok(body) };
        let name = message.name().to_owned();
        // The cause may repeat the client's text, so it is cut short.
        let refuse = |why| invalid("the body", format_args!("no {name} in JSON"), format_args!("{why:.200}"));
        json::to_protobuf(message, &body).map(Bytes::from).map_err(|error| refuse(error.to_string()))
    }

    fn write(self, message: MessageDescriptor, protobuf: Bytes) -> Result<Bytes, Status> {
        let Self::Json = self else { return Ok(protobuf) };
        json::from_protobuf(message, &protobuf).map(Bytes::from).map_err(|error| Status::internal(error.to_string()))
    }
}

async fn answer(State(grpc): State<Router>, request: Request) -> Response {
    let Some(codec) = Codec::of(request.headers()) else {
        let refusal = connect_error(Status::invalid_argument("want content-type: application/json"));
        return (StatusCode::UNSUPPORTED_MEDIA_TYPE, refusal).into_response();
    };
    call(grpc, codec, request)
        .await
        .map_or_else(connect_error, |reply| respond(StatusCode::OK, codec.media_type(), reply))
}

async fn call(grpc: Router, codec: Codec, request: Request) -> Result<Bytes, Status> {
    let (mut head, body) = request.into_parts();
    let method = json::method(head.uri.path()).filter(|method| !method.is_server_streaming());
    let method = method.ok_or_else(|| Status::unimplemented("this service has no such unary method"))?;
    head.headers = grpc_headers(&head.headers)?;

    let broken = |error: axum::Error| Status::internal(error.to_string());
    let message = codec.read(method.input(), body.collect().await.map_err(broken)?.to_bytes())?;
    let framed = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
    let Ok(response) = grpc.oneshot(Request::from_parts(head, Body::from(framed))).await;

    let (head, body) = response.into_parts();
    let reply = body.collect().await.map_err(broken)?;
    match Status::from_header_map(reply.trailers().unwrap_or(&head.headers)) {
        Some(status) if status.code() == Code::Ok => {
            codec.write(method.output(), reply.to_bytes().slice(PREFIX_BYTES..))
        }
        status => Err(status.unwrap_or_else(|| Status::internal("the call has no status"))),
    }
}

fn grpc_headers(connect: &HeaderMap) -> Result<HeaderMap, Status> {
    if connect.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        return Err(Status::unimplemented("the request is compressed; want content-encoding: identity"));
    }
    let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/grpc"))]);
    headers.extend(connect.get(AUTHORIZATION).map(|token| (AUTHORIZATION, token.clone())));
    if let Some(millis) = connect.get("connect-timeout-ms")
        && let Ok(timeout) = HeaderValue::from_bytes(&[millis.as_bytes(), b"m"].concat())
    {
        headers.insert("grpc-timeout", timeout);
    }
    Ok(headers)
}

//! Streams over HTTP/1.1, as Unity and browsers read them.

use axum::body::Body;
use axum::http::Request;
use axum::http::request::Builder;
use futures_util::TryStreamExt;
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tokio::net::TcpStream;
use tokio_util::io::StreamReader;

use super::within;

pub type ResponseBody = Box<dyn AsyncBufRead + Unpin>;

pub async fn open(address: &str, path: &str) -> ResponseBody {
    send(address, Request::get(path), Body::empty()).await
}

/// Calls a streaming method with an empty request.
pub async fn open_grpc_web(address: &str, method: &str, extra_headers: &[(&str, &str)]) -> ResponseBody {
    let mut request = Request::post(format!("/shichen.v1.ClockService/{method}"));
    for &(name, value) in [("content-type", "application/grpc-web+proto")].iter().chain(extra_headers) {
        request = request.header(name, value);
    }
    send(address, request, Body::from(vec![0; 5])).await
}

async fn send(address: &str, request: Builder, body: Body) -> ResponseBody {
    let socket = TokioIo::new(TcpStream::connect(address).await.unwrap());
    let (mut sender, connection) = hyper::client::conn::http1::handshake(socket).await.unwrap();
    tokio::spawn(connection);
    let request = request.header("host", "clock").body(body).unwrap();
    let response = within("a response", sender.send_request(request)).await.unwrap();
    assert_eq!(response.status(), 200);
    Box::new(StreamReader::new(response.into_data_stream().map_err(std::io::Error::other)))
}

pub async fn line(body: &mut ResponseBody) -> String {
    let mut line = String::new();
    assert_ne!(within("a line", body.read_line(&mut line)).await.unwrap(), 0);
    line.trim_end().to_owned()
}

/// Its flags and its message.
pub async fn grpc_web_frame(body: &mut ResponseBody) -> (u8, Vec<u8>) {
    let flags = body.read_u8().await.unwrap();
    let mut message = vec![0; body.read_u32().await.unwrap() as usize];
    body.read_exact(&mut message).await.unwrap();
    (flags, message)
}

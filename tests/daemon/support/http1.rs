//! Streams over HTTP/1, read by hand.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::within;

/// Sends a request, and skips the response's head.
pub async fn open(address: &str, request: &[u8]) -> BufReader<TcpStream> {
    let mut socket = BufReader::new(TcpStream::connect(address).await.unwrap());
    socket.write_all(request).await.unwrap();
    assert!(line(&mut socket).await.contains(" 200"));
    while !line(&mut socket).await.is_empty() {}
    socket
}

pub async fn line(socket: &mut BufReader<TcpStream>) -> String {
    let mut line = String::new();
    assert_ne!(within("a line", socket.read_line(&mut line)).await.unwrap(), 0);
    line.trim_end().to_owned()
}

/// Calls a streaming method with an empty request. Each of `extra_headers` ends with CRLF.
pub async fn open_grpc_web(address: &str, method: &str, extra_headers: &str) -> BufReader<TcpStream> {
    let headers = "host: clock\r\ncontent-type: application/grpc-web+proto\r\ncontent-length: 5";
    let request =
        format!("POST /shichen.v1.ClockService/{method} HTTP/1.0\r\n{headers}\r\n{extra_headers}\r\n\0\0\0\0\0");
    open(address, request.as_bytes()).await
}

/// Its flags and its message.
pub async fn grpc_web_frame(body: &mut BufReader<TcpStream>) -> (u8, Vec<u8>) {
    let flags = body.read_u8().await.unwrap();
    let mut message = vec![0; body.read_u32().await.unwrap() as usize];
    body.read_exact(&mut message).await.unwrap();
    (flags, message)
}

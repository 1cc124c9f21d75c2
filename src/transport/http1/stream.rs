//! The body of a long-lived HTTP/1 response, written straight to its socket.

use std::io::{self, Write};

use axum::body::Body;
use http_body_util::BodyExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::transport::socket::Socket;

/// Each chunk is a copy, and so this is the most that is held for a reader that has stopped.
const MAX_CHUNK_BYTES: usize = 16 * 1024;
/// A length in hex, and two line ends.
const CHUNK_FRAMING_BYTES: usize = 8;
/// A peer has nothing more to say. One that goes on past this is dropped.
const MAX_IGNORED_BYTES: usize = 16 * 1024;

pub struct ResponseBody {
    pub frames: Body,
    /// HTTP/1.0 has no chunks: its body ends when the connection does.
    pub is_chunked: bool,
}

pub struct ResponseStream {
    pub socket: Socket,
    pub body: ResponseBody,
}

impl ResponseStream {
    /// Returns when the body ends, or the peer hangs up.
    pub async fn send(mut self) -> io::Result<()> {
        let mut ignored = [0; 32];
        let mut ignored_bytes = 0;
        loop {
            let frame = tokio::select! {
                biased;
                frame = self.body.frames.frame() => frame,
                read = self.socket.read(&mut ignored) => {
                    let length = read?;
                    ignored_bytes += length;
                    if length == 0 || ignored_bytes > MAX_IGNORED_BYTES {
                        return Ok(());
                    }
                    continue;
                }
            };
            let Some(frame) = frame else { break };
            // gRPC-Web has made data of its trailers by now, and nothing else has any.
            let Ok(data) = frame.map_err(io::Error::other)?.into_data() else { continue };
            for piece in data.chunks(MAX_CHUNK_BYTES) {
                self.write(piece).await?;
            }
        }
        // An empty chunk ends the body.
        self.write(&[]).await?;
        self.socket.shutdown().await
    }

    async fn write(&mut self, data: &[u8]) -> io::Result<()> {
        if self.body.is_chunked {
            self.socket.write_all(&chunk_of(data)?).await?;
        } else {
            self.socket.write_all(data).await?;
        }
        self.socket.flush().await
    }
}

fn chunk_of(data: &[u8]) -> io::Result<Vec<u8>> {
    let mut chunk = Vec::with_capacity(data.len() + CHUNK_FRAMING_BYTES);
    write!(chunk, "{:X}\r\n", data.len())?;
    chunk.extend_from_slice(data);
    chunk.extend_from_slice(b"\r\n");
    Ok(chunk)
}

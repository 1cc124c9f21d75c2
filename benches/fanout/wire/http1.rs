//! A stream in the body of one HTTP/1.1 response: gRPC-Web, or server-sent events.

use anyhow::{Result, ensure};

use super::grpc::{WATCH_CLOCK, framed, split_message, watch_clock_request};
use super::{Deliver, Wire, split_before_crlf, split_line};
use crate::recording::LOCALE;

/// The first byte of the frame that ends a gRPC-Web stream.
const TRAILERS: u8 = 0x80;

pub struct Http1 {
    format: Format,
    expected: Part,
    is_chunked: bool,
    /// The start of a message that spans chunks.
    partial: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Format {
    GrpcWeb,
    ServerSentEvents,
}

#[derive(Clone, Copy)]
enum Part {
    Status,
    Header,
    Body,
}

impl Http1 {
    pub fn grpc_web() -> Self {
        Self::new(Format::GrpcWeb)
    }

    pub fn server_sent_events() -> Self {
        Self::new(Format::ServerSentEvents)
    }

    fn new(format: Format) -> Self {
        Self { format, expected: Part::Status, is_chunked: false, partial: Vec::new() }
    }

    fn read_status(&mut self, line: &[u8]) -> Result<()> {
        ensure!(line.starts_with(b"HTTP/1.1 200"), "the server says {}", line.escape_ascii());
        self.expected = Part::Header;
        Ok(())
    }

    fn read_header(&mut self, line: &[u8]) {
        if line.is_empty() {
            self.expected = Part::Body;
        }
        self.is_chunked |= line.eq_ignore_ascii_case(b"transfer-encoding: chunked");
    }

    fn read_body<'a>(&mut self, input: &'a [u8], deliver: Deliver) -> Result<Option<&'a [u8]>> {
        let piece = if self.is_chunked { split_chunk(input)? } else { input.split_at_checked(input.len().max(1)) };
        let Some((bytes, rest)) = piece else { return Ok(None) };
        self.partial.extend(bytes);
        let unread = match self.format {
            Format::GrpcWeb => deliver_messages(&self.partial, deliver)?,
            Format::ServerSentEvents => deliver_events(&self.partial, deliver)?,
        };
        self.partial.drain(..self.partial.len() - unread.len());
        Ok(Some(rest))
    }
}

impl Wire for Http1 {
    fn subscribe(&mut self, out: &mut Vec<u8>) {
        match self.format {
            Format::GrpcWeb => {
                let body = framed(&watch_clock_request(""));
                let head = format!(
                    "POST {WATCH_CLOCK} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/grpc-web+proto\r\n\
                     X-Grpc-Web: 1\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                );
                out.extend(head.bytes());
                out.extend(body);
            }
            Format::ServerSentEvents => {
                let head = format!(
                    "GET /v1/watch?locale={LOCALE} HTTP/1.1\r\nHost: localhost\r\nAccept: text/event-stream\r\n\r\n"
                );
                out.extend(head.bytes());
            }
        }
    }

    fn read<'a>(&mut self, input: &'a [u8], _: &mut Vec<u8>, deliver: Deliver) -> Result<Option<&'a [u8]>> {
        if let Part::Body = self.expected {
            return self.read_body(input, deliver);
        }
        let Some((line, rest)) = split_line(input) else { return Ok(None) };
        if let Part::Status = self.expected {
            self.read_status(line)?;
        } else {
            self.read_header(line);
        }
        Ok(Some(rest))
    }
}

/// The first chunk's bytes, if it is whole, and what follows it.
fn split_chunk(input: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
    let Some((digits, rest)) = split_line(input) else { return Ok(None) };
    let length = usize::from_str_radix(str::from_utf8(digits)?, 16)?;
    ensure!(length > 0, "the server ended the response");
    Ok(split_before_crlf(length, rest))
}

/// Returns what is not a whole message yet.
fn deliver_messages<'a>(mut body: &'a [u8], deliver: Deliver) -> Result<&'a [u8]> {
    while let Some((message, rest)) = split_message(body) {
        ensure!(body[0] != TRAILERS, "the server ended the stream: {}", message.escape_ascii());
        deliver(0, message)?;
        body = rest;
    }
    Ok(body)
}

/// Returns what is not a whole line yet. The daemon writes each clock on one line.
fn deliver_events<'a>(mut body: &'a [u8], deliver: Deliver) -> Result<&'a [u8]> {
    while let Some((line, rest)) = split_line(body) {
        ensure!(line != b"event: end", "the server ended the stream: {}", rest.escape_ascii());
        if let Some(json) = line.strip_prefix(b"data: ") {
            deliver(0, json)?;
        }
        body = rest;
    }
    Ok(body)
}

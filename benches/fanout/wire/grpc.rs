//! gRPC calls on one HTTP/2 connection, to shichen and to etcd.

use anyhow::{Context, Result, bail, ensure};
use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, skip_field};

use super::http2::{self, Frame, Window};
use super::http2::{ACK, DATA, END_HEADERS, END_STREAM, GOAWAY, HEADERS, PING, RST_STREAM, SETTINGS};
use super::{Deliver, Publish, SendCommand, TOPIC, Wire};
use crate::proto::{AdvanceRequest, WatchClockRequest, WatchEventsRequest, WatchPlanRequest};
use crate::recording::LOCALE;

pub const WATCH_CLOCK: &str = "/shichen.v1.ClockService/WatchClock";

pub struct Grpc {
    method: Method,
    /// Whose clock is watched. Empty for the default world.
    world: String,
    subscriptions: u32,
    streams: Vec<Stream>,
    window: Window,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    WatchClock,
    WatchEvents,
    WatchPlan,
    CheckHealth,
    Advance,
    EtcdWatch,
    EtcdPut,
}

#[derive(Default)]
struct Stream {
    /// The start of a message that spans frames.
    partial: Vec<u8>,
    has_data: bool,
    window: Window,
}

impl Grpc {
    pub fn watch_clock(streams: u32) -> Self {
        Self::new(Method::WatchClock, streams)
    }

    pub fn watch_world(world: String) -> Self {
        Self { world, ..Self::watch_clock(1) }
    }

    pub fn watch_events() -> Self {
        Self::new(Method::WatchEvents, 1)
    }

    pub fn watch_plan(streams: u32) -> Self {
        Self::new(Method::WatchPlan, streams)
    }

    pub fn check_health() -> Self {
        Self::new(Method::CheckHealth, 1)
    }

    pub fn advance() -> Self {
        Self::new(Method::Advance, 0)
    }

    pub fn watch_etcd(streams: u32) -> Self {
        Self::new(Method::EtcdWatch, streams)
    }

    pub fn etcd_writer() -> Self {
        Self::new(Method::EtcdPut, 0)
    }

    fn new(method: Method, subscriptions: u32) -> Self {
        Self { method, world: String::new(), subscriptions, streams: Vec::new(), window: Window::default() }
    }

    fn call(&mut self, request: &[u8], out: &mut Vec<u8>) {
        let (path, flags) = match self.method {
            Method::WatchClock => (WATCH_CLOCK, END_STREAM),
            Method::WatchEvents => ("/shichen.v1.ClockService/WatchEvents", END_STREAM),
            Method::WatchPlan => ("/shichen.v1.ClockService/WatchPlan", END_STREAM),
            Method::CheckHealth => ("/grpc.health.v1.Health/Check", END_STREAM),
            Method::Advance => ("/shichen.v1.AdminService/Advance", END_STREAM),
            // Its requests are a stream too.
            Method::EtcdWatch => ("/etcdserverpb.Watch/Watch", 0),
            Method::EtcdPut => ("/etcdserverpb.KV/Put", END_STREAM),
        };
        let headers = [
            (":method", "POST"),
            (":scheme", "http"),
            (":authority", "localhost"),
            (":path", path),
            ("content-type", "application/grpc"),
            ("te", "trailers"),
        ];
        let headers = match self.method {
            Method::Advance if !self.streams.is_empty() => http2::repeated_header_block(headers.len()),
            _ => http2::header_block(&headers),
        };
        let stream = self.streams.len() as u32 * 2 + 1;
        self.streams.push(Stream::default());
        Frame { kind: HEADERS, flags: END_HEADERS, stream, payload: &headers }.write(out);
        Frame { kind: DATA, flags, stream, payload: &framed(request) }.write(out);
    }

    fn read_data(&mut self, frame: &Frame, out: &mut Vec<u8>, deliver: Deliver) -> Result<()> {
        let index = frame.stream as usize / 2;
        let stream = self.streams.get_mut(index).context("data on a stream that was never opened")?;
        stream.has_data = true;
        self.window.consume(frame.payload.len(), http2::CONNECTION_WINDOW, 0, out);
        stream.window.consume(frame.payload.len(), http2::STREAM_WINDOW, frame.stream, out);

        let joined;
        let mut rest = frame.payload;
        if !stream.partial.is_empty() {
            joined = [&stream.partial, rest].concat();
            rest = &joined;
        }
        while let Some((message, after)) = split_message(rest) {
            match self.method {
                Method::EtcdWatch => each_etcd_value(message, |value| deliver(index, value))?,
                Method::EtcdPut => {}
                _ => deliver(index, message)?,
            }
            rest = after;
        }
        rest.clone_into(&mut stream.partial);
        Ok(())
    }
}

impl Wire for Grpc {
    fn subscribe(&mut self, out: &mut Vec<u8>) {
        http2::write_preface(out);
        let request = match self.method {
            Method::WatchClock => watch_clock_request(&self.world),
            Method::WatchEvents => {
                WatchEventsRequest { locales: vec![LOCALE.into()], ..Default::default() }.encode_to_vec()
            }
            Method::WatchPlan => {
                WatchPlanRequest { locales: vec![LOCALE.into()], ..Default::default() }.encode_to_vec()
            }
            Method::CheckHealth | Method::Advance => Vec::new(),
            Method::EtcdWatch | Method::EtcdPut => etcd_watch_request(),
        };
        for _ in 0..self.subscriptions {
            self.call(&request, out);
        }
    }

    fn read<'a>(&mut self, input: &'a [u8], out: &mut Vec<u8>, deliver: Deliver) -> Result<Option<&'a [u8]>> {
        let Some((frame, rest)) = Frame::parse(input) else { return Ok(None) };
        let is_watching = !matches!(self.method, Method::CheckHealth | Method::Advance | Method::EtcdPut);
        match frame.kind {
            DATA => self.read_data(&frame, out, deliver)?,
            SETTINGS if frame.flags & ACK == 0 => Frame { flags: ACK, payload: &[], ..frame }.write(out),
            PING if frame.flags & ACK == 0 => Frame { flags: ACK, ..frame }.write(out),
            HEADERS if is_watching && frame.flags & END_STREAM != 0 => bail!("the server ended a stream"),
            // A refusal has a status and no message.
            HEADERS if self.method == Method::Advance && frame.flags & END_STREAM != 0 => {
                let stream = self.streams.get(frame.stream as usize / 2);
                ensure!(stream.is_some_and(|stream| stream.has_data), "the server refused a command");
            }
            RST_STREAM if is_watching => bail!("the server reset a stream: {}", frame.payload.escape_ascii()),
            GOAWAY => bail!("the server sent GOAWAY: {}", frame.payload.escape_ascii()),
            _ => {}
        }
        Ok(Some(rest))
    }
}

impl Publish for Grpc {
    fn handshake(&mut self, out: &mut Vec<u8>) {
        http2::write_preface(out);
    }

    fn publish(&mut self, message: &[u8], out: &mut Vec<u8>) {
        self.call(&etcd_put_request(message), out);
    }
}

impl SendCommand for Grpc {
    fn send_command(&mut self, command: &AdvanceRequest, out: &mut Vec<u8>) {
        self.call(&command.encode_to_vec(), out);
    }
}

/// gRPC's length-prefixed messages, straight on TCP.
pub struct Framed;

impl Wire for Framed {
    fn subscribe(&mut self, _: &mut Vec<u8>) {}

    fn read<'a>(&mut self, input: &'a [u8], _: &mut Vec<u8>, deliver: Deliver) -> Result<Option<&'a [u8]>> {
        let Some((message, rest)) = split_message(input) else { return Ok(None) };
        deliver(0, message)?;
        Ok(Some(rest))
    }
}

pub fn watch_clock_request(world: &str) -> Vec<u8> {
    WatchClockRequest { world: world.into(), locales: vec![LOCALE.into()], ..Default::default() }.encode_to_vec()
}

pub fn framed(message: &[u8]) -> Vec<u8> {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat()
}

pub fn split_message(input: &[u8]) -> Option<(&[u8], &[u8])> {
    let (&[_compressed, length @ ..], rest) = input.split_first_chunk::<5>()?;
    rest.split_at_checked(u32::from_be_bytes(length) as usize)
}

/// Encodes etcd's `WatchRequest { create_request: { key } }`
fn etcd_watch_request() -> Vec<u8> {
    field(1, &field(1, TOPIC.as_bytes()))
}

/// Encodes etcd's `PutRequest { key, value }`
fn etcd_put_request(value: &[u8]) -> Vec<u8> {
    [field(1, TOPIC.as_bytes()), field(2, value)].concat()
}

/// Visits each `events.kv.value` of etcd's `WatchResponse`.
fn each_etcd_value(response: &[u8], mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    each_field(11, response, |event| each_field(2, event, |pair| each_field(5, pair, &mut visit)))
}

fn field(tag: u32, bytes: &[u8]) -> Vec<u8> {
    let mut field = Vec::new();
    encode_key(tag, WireType::LengthDelimited, &mut field);
    encode_varint(bytes.len() as u64, &mut field);
    field.extend(bytes);
    field
}

/// Visits fields in place, where a derived message would allocate.
fn each_field(wanted: u32, mut message: &[u8], mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    while !message.is_empty() {
        match decode_key(&mut message)? {
            (tag, WireType::LengthDelimited) if tag == wanted => {
                let length = usize::try_from(decode_varint(&mut message)?)?;
                visit(message.split_off(..length).context("a field is cut short")?)?;
            }
            (tag, wire_type) => skip_field(wire_type, tag, &mut message, DecodeContext::default())?,
        }
    }
    Ok(())
}

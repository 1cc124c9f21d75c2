//! The few fields of etcd's v3 messages that a watch and a put need.

use anyhow::{Context, Result};
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, skip_field};

use super::protocol::TOPIC;

pub const WATCH: &str = "/etcdserverpb.Watch/Watch";
pub const PUT: &str = "/etcdserverpb.KV/Put";

/// `WatchRequest { create_request: { key } }`
pub fn watch_request() -> Vec<u8> {
    field(1, &field(1, TOPIC.as_bytes()))
}

/// `PutRequest { key, value }`
pub fn put_request(value: &[u8]) -> Vec<u8> {
    [field(1, TOPIC.as_bytes()), field(2, value)].concat()
}

/// Visits each `events.kv.value` of a `WatchResponse`.
pub fn each_value(response: &[u8], mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    each_field(11, response, |event| each_field(2, event, |pair| each_field(5, pair, &mut visit)))
}

fn field(tag: u32, bytes: &[u8]) -> Vec<u8> {
    let mut field = Vec::new();
    encode_key(tag, WireType::LengthDelimited, &mut field);
    encode_varint(bytes.len() as u64, &mut field);
    field.extend(bytes);
    field
}

/// In place, where a derived message would allocate.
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
